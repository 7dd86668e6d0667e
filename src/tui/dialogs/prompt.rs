//! Asks for one line of text. It stays open until what it started has gone well.

use std::rc::Rc;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::{Modal, Reply};
use crate::present::{fit_middle, theme};
use crate::tui::app::App;
use crate::tui::field::{Field, Typed};
use crate::tui::keys::{Command, Context};
use crate::tui::view::widgets::{Popup, draw_lines};

type Taker = Rc<dyn Fn(&mut App, &str)>;

pub struct Prompt {
    title: &'static str,
    label: String,
    field: Field,
    take: Taker,
}

impl Prompt {
    pub fn new(
        title: &'static str,
        label: impl Into<String>,
        suggestion: &str,
        take: impl Fn(&mut App, &str) + 'static,
    ) -> Self {
        Self {
            title,
            label: label.into(),
            field: Field::suggesting(suggestion),
            take: Rc::new(take),
        }
    }

    pub fn masked(mut self) -> Self {
        self.field.mask();
        self
    }
}

impl Modal for Prompt {
    fn contexts(&self) -> &'static [Context] {
        &[Context::Prompt]
    }

    fn command(&mut self, command: Command, _: &App) -> Reply {
        let (take, text) = (self.take.clone(), self.field.text());
        if command == Command::Enter {
            Reply::then(move |app| take(app, &text))
        } else {
            Reply::Close
        }
    }

    fn take(&mut self, typed: Typed) {
        self.field.take(typed);
    }

    fn draw(&self, body: Rect, buffer: &mut Buffer) {
        let popup = Popup::within(body);
        let inside = popup.draw(self.title, theme::ACCENT, 2, buffer);
        let rest = draw_lines([fit_middle(self.label.as_str(), popup.width())], inside, buffer);
        self.field.draw(rest, buffer);
    }
}
