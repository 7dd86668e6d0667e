//! The menu of saved registries.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Dialog, Modal, Reply};
use crate::model::Result;
use crate::present::{fit, spread, theme};
use crate::tui::app::App;
use crate::tui::cursor::Cursor;
use crate::tui::effects::Task;
use crate::tui::keys::{Command, Context};
use crate::tui::view::widgets::{Popup, draw_lines, highlighted};

pub struct Registries {
    /// Each name with its target.
    choices: Vec<(String, String)>,
    in_use: String,
    cursor: Cursor,
}

impl App {
    pub(in crate::tui) fn offer_registries(&mut self, listed: Result<Vec<(String, String)>>) {
        self.job = None;
        match listed {
            Ok(choices) => {
                let (in_use, mut cursor) = (self.about.label.clone(), Cursor::default());
                cursor.index = choices.iter().position(|(name, _)| *name == in_use).unwrap_or(0);
                self.dialogs.push(Dialog::Registries(Registries { choices, in_use, cursor }));
            }
            Err(error) => self.complain("No registries", vec![error]),
        }
    }
}

impl Modal for Registries {
    fn contexts(&self) -> &'static [Context] {
        &[Context::Menu, Context::Moving]
    }

    fn command(&mut self, command: Command, _: &App) -> Reply {
        match (command, self.choices.get(self.cursor.index)) {
            (Command::Move(motion), _) => self.cursor.go(motion, self.choices.len()),
            (Command::Enter, Some((name, _))) if *name != self.in_use => {
                return Reply::Start("Connecting", 1, Task::Connect(name.clone()));
            }
            _ => return Reply::Close,
        }
        Reply::Stay
    }

    fn settle(&mut self, body: Rect) -> Option<Task> {
        self.cursor.settle(self.choices.len(), Popup::within(body).most_rows().saturating_sub(2));
        None
    }

    fn draw(&self, body: Rect, buffer: &mut Buffer) {
        let popup = Popup::within(body);
        let longest = self.choices.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        let rows = self.cursor.window(self.choices.len()).map(|index| {
            let (name, target) = &self.choices[index];
            let left =
                vec![Span::raw(format!("{name:longest$}  ")), Span::styled(target, theme::QUIET)];
            let standing =
                Span::styled(if *name == self.in_use { "in use" } else { "" }, theme::GOOD);
            highlighted(spread(left, standing, popup.width()), index == self.cursor.index)
        });
        let note = fit(
            Span::styled("`skillreg remote add NAME TARGET` saves another.", theme::QUIET),
            popup.width(),
        );
        let inside = popup.draw("Registries", theme::ACCENT, self.choices.len() + 2, buffer);
        draw_lines(rows.chain([Line::default(), note]), inside, buffer);
    }
}
