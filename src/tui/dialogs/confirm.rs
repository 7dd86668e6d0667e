//! The question before every change. It names the skills and says what will happen.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Modal, Reply};
use crate::model::{Action, State};
use crate::present::change::{self, Risk};
use crate::present::{Sheet, theme};
use crate::registry::{Change, Request};
use crate::text::{count, some_of};
use crate::tui::actions::Targets;
use crate::tui::app::App;
use crate::tui::effects::Task;
use crate::tui::field::{Field, Typed};
use crate::tui::keys::{Command, Context};
use crate::tui::view::widgets::{Popup, buttons, draw_lines};

enum Answer {
    Buttons {
        agrees: bool,
    },
    Reason(Field),
    /// What cannot be undone is confirmed by typing this text.
    Name(Field, String),
}

pub struct Confirm {
    /// As they were when the question was asked. If one changes meanwhile, it is refused.
    targets: Targets,
    change: Change,
    risk: Risk,
    /// Each consequence, with the skills that it is true of.
    consequences: Vec<(String, Vec<String>)>,
    answer: Answer,
    mistyped: bool,
}

impl Confirm {
    pub fn new(targets: Targets, change: Change, reason: &str) -> Self {
        let (mut risk, mut consequences) = (Risk::Ordinary, Vec::<(String, Vec<String>)>::new());
        for skill in &targets.skills {
            let (own_risk, text) = change::consequence(skill, &change);
            risk = risk.max(own_risk);
            match consequences.iter_mut().find(|(known, _)| *known == text) {
                Some((_, skills)) => skills.push(skill.short_id().to_owned()),
                None => consequences.push((text, vec![skill.short_id().to_owned()])),
            }
        }
        let answer = match (change.action(), &targets.skills[..]) {
            (Action::MoveTo(State::Deprecated), _) => {
                Answer::Reason(Field::line(reason).placeholder("optional"))
            }
            (Action::MoveTo(State::Decommissioned), [skill]) => {
                Answer::Name(Field::line(""), skill.short_id().into())
            }
            (Action::MoveTo(State::Decommissioned), all) => {
                Answer::Name(Field::line(""), count(all.len(), "skill"))
            }
            _ => Answer::Buttons { agrees: risk == Risk::Ordinary },
        };
        Self { targets, change, risk, consequences, answer, mistyped: false }
    }

    fn go_ahead(&self, reason: Option<String>) -> Reply {
        let mut change = self.change.clone();
        if let Change::Edit(edit) = &mut change {
            edit.deprecation_reason = reason.clone();
        }
        let requests: Vec<_> =
            self.targets.skills.iter().map(|it| Request::as_seen(it, change.clone())).collect();
        Reply::then(move |app| {
            app.unsent_reason = reason.unwrap_or_default();
            app.start("Working", requests.len(), Task::Apply(requests));
        })
    }

    fn explanation(&self, width: usize) -> Sheet {
        let mut sheet = Sheet::new(width);
        let subject = match &self.targets.skills[..] {
            [skill] => skill.id.to_string(),
            skills => count(skills.len(), "skill"),
        };
        sheet.push(Span::styled(change::question(&subject, &self.change), theme::STRONG));
        for (text, skills) in &self.consequences {
            sheet.gap();
            if self.targets.skills.len() > 1 {
                sheet.push(Span::styled(some_of(skills, 6), theme::ACCENT));
            }
            sheet.push(text.as_str());
        }
        if let Some(first) = self.targets.skipped.first() {
            sheet.gap();
            let skipped = count(self.targets.skipped.len(), "marked skill");
            sheet
                .push(Span::styled(format!("This leaves out {skipped}: {first}."), theme::CAUTION));
        }
        sheet
    }
}

impl Modal for Confirm {
    fn contexts(&self) -> &'static [Context] {
        match self.answer {
            Answer::Buttons { .. } => &[Context::Buttons],
            _ => &[Context::Prompt],
        }
    }

    fn command(&mut self, command: Command, _: &App) -> Reply {
        match (command, &mut self.answer) {
            (Command::Next, Answer::Buttons { agrees }) => *agrees = !*agrees,
            (Command::Enter, Answer::Buttons { agrees: true }) => return self.go_ahead(None),
            (Command::Enter, Answer::Reason(field)) => {
                let reason = field.text();
                return self.go_ahead(Some(reason));
            }
            (Command::Enter, Answer::Name(field, name)) => {
                let typed = field.text();
                let is_full_id =
                    matches!(&self.targets.skills[..], [it] if it.id.as_str() == typed.trim());
                if typed.trim() == name || is_full_id {
                    return self.go_ahead(None);
                }
                self.mistyped = true;
            }
            _ => return Reply::Close,
        }
        Reply::Stay
    }

    fn take(&mut self, typed: Typed) {
        if let Answer::Reason(field) | Answer::Name(field, _) = &mut self.answer {
            field.take(typed);
            self.mistyped = false;
        }
    }

    fn draw(&self, body: Rect, buffer: &mut Buffer) {
        let popup = Popup::within(body);
        let mut prompt = Sheet::new(popup.width());
        let field = match &self.answer {
            Answer::Buttons { agrees } => {
                prompt.push(buttons(&change::verb(&self.change), *agrees));
                None
            }
            Answer::Reason(field) => {
                prompt.push("The reason, which every consumer is shown:");
                Some(field)
            }
            Answer::Name(field, name) => {
                let lead = Span::styled(
                    if self.mistyped { "That does not match. " } else { "" },
                    theme::BAD,
                );
                prompt.push(vec![
                    lead,
                    "Type ".into(),
                    Span::styled(name, theme::HEADING),
                    " to go ahead:".into(),
                ]);
                Some(field)
            }
        };
        // In a small window it is the explanation that gives way.
        let needed = prompt.rows().len() + usize::from(field.is_some()) + 1;
        let explanation = self.explanation(popup.width());
        let kept = explanation.rows().iter().take(popup.most_rows().saturating_sub(needed));
        let rows: Vec<Line> =
            kept.chain([&Line::default()]).chain(prompt.rows()).cloned().collect();
        let style = if self.risk == Risk::Irreversible { theme::BAD } else { theme::ACCENT };
        let inside = popup.draw(
            &change::verb(&self.change),
            style,
            rows.len() + usize::from(field.is_some()),
            buffer,
        );
        let rest = draw_lines(rows, inside, buffer);
        field.inspect(|field| field.draw(rest, buffer));
    }
}
