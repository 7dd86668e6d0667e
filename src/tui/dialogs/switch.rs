//! The question before another revision becomes the default, with what that changes.

use ratatui::text::Span;

use super::question::Question;
use crate::blocking;
use crate::model::{Edit, Result, RevisionId, Summary};
use crate::package::{Comparison, compare};
use crate::present::{Sheet, change, diff, theme};
use crate::registry::{Change, Registry, Request};
use crate::tui::app::App;
use crate::tui::effects::Task;
use crate::workflow::inspect;

pub struct Switch {
    skill: Summary,
    change: Change,
    from: RevisionId,
    to: RevisionId,
}

impl Switch {
    /// Absent unless `change` moves the default from one revision to another.
    pub fn of(skill: &Summary, change: &Change) -> Option<Self> {
        let to = match change {
            Change::Edit(Edit { default_revision, .. }) => default_revision.clone()??,
            Change::RollBack => skill.previous_default.clone()?,
            _ => return None,
        };
        Some(Self {
            skill: skill.clone(),
            change: change.clone(),
            from: skill.default_revision.clone()?,
            to,
        })
    }

    pub async fn compare(&self, registry: &dyn Registry) -> Result<Comparison> {
        let (old, new) = tokio::try_join!(
            inspect(registry, &self.skill.id, &self.from),
            inspect(registry, &self.skill.id, &self.to)
        )?;
        blocking(move || compare(&old, &new)).await
    }
}

impl App {
    pub(in crate::tui) fn compared(
        &mut self,
        Switch { skill, change, .. }: Switch,
        comparison: Result<Comparison>,
    ) {
        self.job = None;
        let verb = if change == Change::RollBack { "Roll back" } else { "Make default" };
        let request = Request::as_seen(&skill, change.clone());
        let compose = move |sheet: &mut Sheet| {
            sheet.push(Span::styled(change::question(skill.id.as_str(), &change), theme::STRONG));
            sheet.push(change::consequence(&skill, &change).1);
            sheet.gap();
            match &comparison {
                Ok(comparison) => diff::render(sheet, comparison),
                Err(error) => sheet.push(Span::styled(
                    format!("The difference cannot be shown: {error}"),
                    theme::CAUTION,
                )),
            }
        };
        self.ask(
            Question::new(verb, compose, move |app| {
                app.start("Working", 1, Task::Apply(vec![request.clone()]))
            })
            .wide(),
        );
    }
}
