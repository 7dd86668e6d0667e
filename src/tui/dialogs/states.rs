//! The menu of states. One that cannot be reached stays listed, and says why.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Modal, Reply};
use crate::model::Error;
use crate::present::{Sheet, findings, spread, theme};
use crate::text::count;
use crate::tui::app::App;
use crate::tui::keys::{Binding, Command, Context};
use crate::tui::view::widgets::{Popup, draw_lines};

/// Room for a refusal and its hint, so that the menu keeps its size.
const REASON_ROWS: usize = 4;

pub struct States {
    title: String,
    choices: Vec<(Binding, Option<Error>)>,
    index: usize,
    /// The state of the one skill that the menu is for.
    current: Option<Command>,
}

impl States {
    pub fn new(app: &App) -> Self {
        let bindings = app.keys.bindings(Context::Lifecycle).iter();
        let choices: Vec<_> =
            bindings.map(|binding| (binding.clone(), app.check(binding.command).err())).collect();
        let (title, current) = match app.catalogue.targets()[..] {
            [skill] => (
                format!("{} is {}", skill.short_id(), skill.state),
                Some(Command::MoveTo(skill.state)),
            ),
            ref marked => (count(marked.len(), "marked skill"), None),
        };
        Self {
            title,
            current,
            index: choices.iter().position(|(_, reason)| reason.is_none()).unwrap_or(0),
            choices,
        }
    }
}

impl Modal for States {
    fn contexts(&self) -> &'static [Context] {
        &[Context::Menu, Context::Lifecycle, Context::Moving]
    }

    fn command(&mut self, command: Command, _: &App) -> Reply {
        match command {
            Command::Back => return Reply::Close,
            Command::Move(motion) => {
                self.index = motion.from(self.index, self.choices.len() - 1, self.choices.len());
                return Reply::Stay;
            }
            _ => {
                self.index = self
                    .choices
                    .iter()
                    .position(|(it, _)| it.command == command)
                    .unwrap_or(self.index)
            }
        }
        match self.choices[self.index] {
            (_, Some(_)) => Reply::Stay,
            (Binding { command, .. }, None) => Reply::then(move |app| {
                app.dialogs.pop();
                app.act(command);
            }),
        }
    }

    fn offers(&self, command: Command) -> bool {
        !matches!(command, Command::MoveTo(_))
    }

    fn draw(&self, body: Rect, buffer: &mut Buffer) {
        let popup = Popup::within(body);
        let rows = self.choices.iter().enumerate().map(|(index, (binding, reason))| {
            let left = vec![
                Span::styled(format!("{}  ", binding.first_key()), theme::HEADING),
                binding.help.into(),
            ];
            let note = match reason {
                _ if self.current == Some(binding.command) => "current",
                Some(_) => "unavailable",
                None => "",
            };
            let row = spread(left, note, popup.width());
            match (index == self.index, reason) {
                (true, _) => Line::styled(row.to_string(), theme::SELECTED),
                (false, Some(_)) => Line::styled(row.to_string(), theme::QUIET),
                (false, None) => row,
            }
        });
        let mut reason = Sheet::new(popup.width());
        if let Some(error) = &self.choices[self.index].1 {
            reason.push(Span::styled(&error.message, theme::CAUTION));
            error.hint.as_ref().inspect(|hint| findings::hint(&mut reason, hint));
        }
        let inside =
            popup.draw(&self.title, theme::ACCENT, self.choices.len() + REASON_ROWS, buffer);
        draw_lines(
            rows.chain([Line::default()]).chain(reason.rows().iter().cloned()),
            inside,
            buffer,
        );
    }
}
