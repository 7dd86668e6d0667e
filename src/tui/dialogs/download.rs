//! Asks where to write archives. No file is ever replaced.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::path::typed_path;
use super::{Modal, Reply};
use crate::model::{RevisionId, SkillId, Summary};
use crate::present::theme;
use crate::text::count;
use crate::tui::app::App;
use crate::tui::effects::Task;
use crate::tui::field::{Field, Typed};
use crate::tui::keys::{Command, Context};
use crate::tui::view::widgets::{Popup, draw_lines};

pub struct Download {
    prompt: String,
    field: Field,
    skills: Vec<SkillId>,
    /// Set for one skill, and then the field names a file. Otherwise it names a folder.
    revision: Option<RevisionId>,
}

impl Download {
    pub fn for_one(skill: &Summary, revision: &RevisionId) -> Self {
        Self {
            prompt: format!("Write {}@{revision} to the file:", skill.short_id()),
            field: Field::suggesting(&format!("{}-{revision}.zip", skill.short_id())),
            skills: vec![skill.id.clone()],
            revision: Some(revision.clone()),
        }
    }

    pub fn for_many(skills: &[&Summary]) -> Self {
        Self {
            prompt: format!("Write {} into the folder:", count(skills.len(), "default revision")),
            field: Field::suggesting("."),
            skills: skills.iter().map(|skill| skill.id.clone()).collect(),
            revision: None,
        }
    }
}

impl Modal for Download {
    fn contexts(&self) -> &'static [Context] {
        &[Context::Prompt]
    }

    fn command(&mut self, command: Command, _: &App) -> Reply {
        if command != Command::Enter {
            return Reply::Close;
        }
        let path = typed_path(&self.field.text());
        let wanted = self.skills.iter().map(|id| match &self.revision {
            Some(revision) => (id.clone(), Some(revision.clone()), path.clone()),
            None => (id.clone(), None, path.join(format!("{id}.zip"))),
        });
        Reply::Start("Downloading", self.skills.len(), Task::Download(wanted.collect()))
    }

    fn take(&mut self, typed: Typed) {
        self.field.take(typed);
    }

    fn draw(&self, body: Rect, buffer: &mut Buffer) {
        let popup = Popup::within(body);
        let inside = popup.draw("Download", theme::ACCENT, 2, buffer);
        let rest = draw_lines(
            [crate::present::fit_middle(self.prompt.as_str(), popup.width())],
            inside,
            buffer,
        );
        self.field.draw(rest, buffer);
    }
}
