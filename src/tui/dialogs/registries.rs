//! The menu of saved registries, and adding a server to them.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;
use url::Url;

use super::prompt::Prompt;
use super::{Dialog, Modal, Reply};
use crate::connect::Target;
use crate::model::{Result, Secret};
use crate::present::{spread, theme};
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

    fn ask_for_server(&mut self) {
        let take = |app: &mut App, text: &str| match Target::server(text.trim()) {
            Ok(url) => app.ask_for_token(url),
            Err(error) => app.complain("Not connected", vec![error]),
        };
        let label = "Its URL, such as https://skills.example.com:";
        self.dialogs.push(Dialog::Prompt(Prompt::new("Add a server", label, "", take)));
    }

    fn ask_for_token(&mut self, url: Url) {
        let label = format!("Your token for {}, if it needs one:", url.authority());
        let take = move |app: &mut App, text: &str| {
            let token = Some(text.trim()).filter(|it| !it.is_empty()).map(Secret::new);
            app.start("Connecting", 1, Task::AddServer(url.to_string(), token));
        };
        self.dialogs.push(Dialog::Prompt(Prompt::new("Add a server", label, "", take).masked()));
    }
}

impl Registries {
    /// The last row adds a server.
    fn rows(&self) -> usize {
        self.choices.len() + 1
    }
}

impl Modal for Registries {
    fn contexts(&self) -> &'static [Context] {
        &[Context::Menu, Context::Moving]
    }

    fn command(&mut self, command: Command, _: &App) -> Reply {
        match (command, self.choices.get(self.cursor.index)) {
            (Command::Move(motion), _) => self.cursor.go(motion, self.rows()),
            (Command::Enter, None) => return Reply::then(App::ask_for_server),
            (Command::Enter, Some((name, _))) if *name != self.in_use => {
                return Reply::Start("Connecting", 1, Task::Connect(name.clone()));
            }
            _ => return Reply::Close,
        }
        Reply::Stay
    }

    fn settle(&mut self, body: Rect) -> Option<Task> {
        self.cursor.settle(self.rows(), Popup::within(body).most_rows());
        None
    }

    fn draw(&self, body: Rect, buffer: &mut Buffer) {
        let popup = Popup::within(body);
        let longest = self.choices.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        let rows = self.cursor.window(self.rows()).map(|index| {
            let Some((name, target)) = self.choices.get(index) else {
                return highlighted(
                    spread("Add a server…", "", popup.width()),
                    index == self.cursor.index,
                );
            };
            let left =
                vec![Span::raw(format!("{name:longest$}  ")), Span::styled(target, theme::QUIET)];
            let standing =
                Span::styled(if *name == self.in_use { "in use" } else { "" }, theme::GOOD);
            highlighted(spread(left, standing, popup.width()), index == self.cursor.index)
        });
        let inside = popup.draw("Registries", theme::ACCENT, self.rows(), buffer);
        draw_lines(rows, inside, buffer);
    }
}
