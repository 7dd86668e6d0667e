//! Errors. They stay until they are dismissed.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::{Dialog, Modal, Reply};
use crate::model::Error;
use crate::present::{Sheet, findings, theme};
use crate::tui::app::App;
use crate::tui::cursor::Scroll;
use crate::tui::effects::Task;
use crate::tui::keys::{Command, Context};
use crate::tui::view::widgets::{Popup, draw_scrolled};

pub struct Notice {
    title: &'static str,
    errors: Vec<Error>,
    sheet: Sheet,
    scroll: Scroll,
}

impl App {
    /// Shows `errors`, if there are any. Keys typed in the belief that all went well are dropped.
    pub(in crate::tui) fn complain(&mut self, title: &'static str, errors: Vec<Error>) {
        if !errors.is_empty() {
            self.typed_ahead.clear();
            self.refresh();
            let notice =
                Notice { title, errors, sheet: Sheet::default(), scroll: Scroll::default() };
            self.dialogs.push(Dialog::Notice(notice));
        }
    }
}

impl Modal for Notice {
    fn contexts(&self) -> &'static [Context] {
        &[Context::Notice, Context::Moving]
    }

    fn command(&mut self, command: Command, _: &App) -> Reply {
        let Command::Move(motion) = command else { return Reply::Close };
        self.scroll.go(motion, self.sheet.rows().len());
        Reply::Stay
    }

    fn settle(&mut self, body: Rect) -> Option<Task> {
        let popup = Popup::within(body);
        if self.sheet.width() != popup.width() {
            self.sheet = Sheet::new(popup.width());
            for error in &self.errors {
                self.sheet.gap();
                findings::explain(&mut self.sheet, "", error);
            }
        }
        self.scroll.settle(self.sheet.rows().len(), popup.most_rows());
        None
    }

    fn draw(&self, body: Rect, buffer: &mut Buffer) {
        let inside =
            Popup::within(body).draw(self.title, theme::BAD, self.sheet.rows().len(), buffer);
        draw_scrolled(&self.sheet, self.scroll.top, inside, buffer);
    }
}
