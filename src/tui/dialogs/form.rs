//! Edits the display name, description and labels of one skill, or sets labels on several.

use crossterm::event::KeyCode;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::{Modal, Reply};
use crate::model::{Edit, Label, Labels, Result, Skill, Summary};
use crate::present::theme;
use crate::registry::{Change, Request};
use crate::text::count;
use crate::tui::app::App;
use crate::tui::effects::Task;
use crate::tui::field::{Field, Typed};
use crate::tui::keys::{Command, Context};
use crate::tui::view::widgets::{Popup, draw_lines};

const FOLLOWS: &str = "empty follows the front matter";

struct Entry {
    title: &'static str,
    note: &'static str,
    rows: u16,
    original: String,
    field: Field,
}

impl Entry {
    fn new(title: &'static str, note: &'static str, rows: u16, text: &str) -> Self {
        let field = if rows == 1 { Field::line(text) } else { Field::lines(text) };
        Self { title, note, rows, original: text.to_owned(), field }
    }

    /// Only what was changed is sent, so an untouched caption goes on following the front matter.
    fn changed(&self) -> Option<String> {
        Some(self.field.text()).filter(|text| *text != self.original)
    }
}

pub struct Form {
    title: String,
    skills: Vec<Summary>,
    labels: Labels,
    /// The labels come last.
    entries: Vec<Entry>,
    focus: usize,
    /// A refusal has told the user what changed, so the next try is against the skill as it is.
    was_refused: bool,
}

impl Form {
    pub fn for_one(skill: &Skill) -> Self {
        let labels: String =
            skill.labels.iter().map(|(key, value)| format!("{key}={value}\n")).collect();
        let entries = vec![
            Entry::new("Display name", FOLLOWS, 1, &skill.display_name.text),
            Entry::new("Description", FOLLOWS, 6, &skill.description.text),
            Entry::new("Labels", "one KEY=VALUE on each line", 4, &labels),
        ];
        Self::new(
            format!("Edit {}", skill.id),
            vec![skill.summary()],
            skill.labels.clone(),
            entries,
        )
    }

    pub fn for_many(skills: Vec<Summary>) -> Self {
        let entries = vec![Entry::new("Labels to set", "one KEY=VALUE on each line", 4, "")];
        Self::new(
            format!("Edit {}", count(skills.len(), "marked skill")),
            skills,
            Labels::new(),
            entries,
        )
    }

    fn new(title: String, skills: Vec<Summary>, labels: Labels, entries: Vec<Entry>) -> Self {
        let mut form = Self { title, skills, labels, entries, focus: 0, was_refused: false };
        form.step(0);
        form
    }

    pub fn failed(&mut self) {
        self.was_refused = true;
    }

    fn step(&mut self, by: usize) {
        self.focus = (self.focus + by) % self.entries.len();
        for (index, entry) in self.entries.iter_mut().enumerate() {
            entry.field.set_focus(index == self.focus);
        }
    }

    fn edit(&self) -> Result<Edit> {
        let text = self.entries.last().map(|entry| entry.field.text()).unwrap_or_default();
        let lines = text.lines().filter(|line| !line.trim().is_empty());
        let mut set_labels: Labels =
            lines.map(|line| line.parse().map(|Label(k, v)| (k, v))).collect::<Result<_>>()?;
        let remove_labels =
            self.labels.keys().filter(|key| !set_labels.contains_key(key)).cloned().collect();
        set_labels.retain(|key, value| self.labels.get(key) != Some(value));
        let (display_name, description) = match &self.entries[..] {
            [name, description, _] => (name.changed(), description.changed()),
            _ => (None, None),
        };
        Ok(Edit { display_name, description, set_labels, remove_labels, ..Edit::default() })
    }

    fn save(&self, app: &App) -> Reply {
        let edit = match self.edit() {
            Ok(edit) => edit,
            Err(error) => return Reply::then(|app| app.complain("Not saved", vec![error])),
        };
        let request = |skill: &Summary| {
            let current = app.catalogue.get(&skill.id).filter(|_| self.was_refused);
            Request::as_seen(current.unwrap_or(skill), Change::Edit(edit.clone()))
        };
        Reply::Start(
            "Saving",
            self.skills.len(),
            Task::Apply(self.skills.iter().map(request).collect()),
        )
    }
}

impl Modal for Form {
    fn contexts(&self) -> &'static [Context] {
        &[Context::Form]
    }

    fn command(&mut self, command: Command, app: &App) -> Reply {
        let ends_a_label = self.focus + 1 == self.entries.len()
            && !self.entries[self.focus].field.is_on_blank_line();
        match command {
            Command::Next => self.step(1),
            Command::Previous => self.step(self.entries.len() - 1),
            Command::Enter if ends_a_label => {
                [KeyCode::End, KeyCode::Enter]
                    .into_iter()
                    .for_each(|key| self.take(Typed::Key(key.into())));
            }
            Command::Enter | Command::Save => return self.save(app),
            _ => return Reply::Close,
        }
        Reply::Stay
    }

    fn take(&mut self, typed: Typed) {
        self.entries[self.focus].field.take(typed);
    }

    fn draw(&self, body: Rect, buffer: &mut Buffer) {
        let rows = self.entries.iter().map(|entry| usize::from(entry.rows) + 2).sum::<usize>() - 1;
        let inside = Popup::within(body).draw(&self.title, theme::ACCENT, rows, buffer);
        let heights = self.entries.iter().map(|it| {
            if it.rows == 1 { Constraint::Length(2) } else { Constraint::Fill(it.rows + 1) }
        });
        let areas = Layout::vertical(heights)
            .spacing(u16::from(usize::from(inside.height) == rows))
            .split(inside);
        for (index, (entry, area)) in self.entries.iter().zip(areas.iter()).enumerate() {
            let (mark, style) =
                if index == self.focus { ("› ", theme::HEADING) } else { ("  ", theme::STRONG) };
            let title = Span::styled(format!("{mark}{}", entry.title), style);
            let rest = draw_lines(
                [Line::from(vec![title, Span::styled(format!("  {}", entry.note), theme::QUIET)])],
                *area,
                buffer,
            );
            entry
                .field
                .draw(Rect { x: rest.x + 2, width: rest.width.saturating_sub(2), ..rest }, buffer);
        }
    }
}
