//! A question with two buttons, under a text that may be long.

use std::rc::Rc;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Dialog, Modal, Reply};
use crate::present::{Sheet, theme};
use crate::tui::app::App;
use crate::tui::cursor::Scroll;
use crate::tui::effects::Task;
use crate::tui::keys::{Command, Context};
use crate::tui::view::widgets::{Popup, buttons, draw_lines, draw_scrolled};

pub struct Question {
    verb: &'static str,
    compose: Box<dyn Fn(&mut Sheet)>,
    go_ahead: Rc<dyn Fn(&mut App)>,
    is_risky: bool,
    width: u16,
    agrees: bool,
    sheet: Sheet,
    scroll: Scroll,
}

impl App {
    pub(in crate::tui) fn ask(&mut self, question: Question) {
        self.dialogs.push(Dialog::Question(question));
    }
}

impl Question {
    pub fn new(
        verb: &'static str,
        compose: impl Fn(&mut Sheet) + 'static,
        go_ahead: impl Fn(&mut App) + 'static,
    ) -> Self {
        let (sheet, scroll) = Default::default();
        Self {
            verb,
            compose: Box::new(compose),
            go_ahead: Rc::new(go_ahead),
            is_risky: false,
            width: Popup::USUAL,
            agrees: true,
            sheet,
            scroll,
        }
    }

    pub fn wide(self) -> Self {
        Self { width: u16::MAX, ..self }
    }

    /// It starts on Cancel.
    pub fn risky(verb: &'static str, text: String, go_ahead: impl Fn(&mut App) + 'static) -> Self {
        Self {
            is_risky: true,
            agrees: false,
            ..Self::new(verb, move |sheet| sheet.push_text(&text, theme::PLAIN), go_ahead)
        }
    }
}

impl Modal for Question {
    fn contexts(&self) -> &'static [Context] {
        &[Context::Buttons, Context::Moving]
    }

    fn command(&mut self, command: Command, _: &App) -> Reply {
        match command {
            Command::Next => self.agrees = !self.agrees,
            Command::Move(motion) => self.scroll.go(motion, self.sheet.rows().len()),
            Command::Enter if self.agrees => {
                let go_ahead = self.go_ahead.clone();
                return Reply::then(move |app| {
                    app.dialogs.pop();
                    go_ahead(app);
                });
            }
            _ => return Reply::Close,
        }
        Reply::Stay
    }

    fn settle(&mut self, body: Rect) -> Option<Task> {
        let popup = Popup::up_to(self.width, body);
        if self.sheet.width() != popup.width() {
            self.sheet = Sheet::new(popup.width());
            (self.compose)(&mut self.sheet);
        }
        self.scroll.settle(self.sheet.rows().len(), popup.most_rows().saturating_sub(2));
        None
    }

    fn draw(&self, body: Rect, buffer: &mut Buffer) {
        let style = if self.is_risky { theme::BAD } else { theme::ACCENT };
        let inside = Popup::up_to(self.width, body).draw(
            self.verb,
            style,
            self.sheet.rows().len() + 2,
            buffer,
        );
        let text = Rect { height: inside.height.saturating_sub(2), ..inside };
        draw_scrolled(&self.sheet, self.scroll.top, text, buffer);
        draw_lines(
            [Line::from(Span::default()), buttons(self.verb, self.agrees)],
            Rect { y: text.bottom(), height: 2, ..inside },
            buffer,
        );
    }
}
