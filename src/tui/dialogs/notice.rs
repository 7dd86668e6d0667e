//! Errors and warnings. They stay until they are dismissed.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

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
    style: Style,
    compose: Box<dyn Fn(&mut Sheet)>,
    sheet: Sheet,
    scroll: Scroll,
}

impl App {
    /// Shows `errors`, if there are any. Keys typed in the belief that all went well are dropped.
    pub(in crate::tui) fn complain(&mut self, title: &'static str, errors: Vec<Error>) {
        if !errors.is_empty() {
            self.typed_ahead.clear();
            self.refresh();
            self.tell(title, theme::BAD, move |sheet| {
                for error in &errors {
                    sheet.gap();
                    findings::explain(sheet, "", error);
                }
            });
        }
    }

    pub(in crate::tui) fn tell(
        &mut self,
        title: &'static str,
        style: Style,
        compose: impl Fn(&mut Sheet) + 'static,
    ) {
        let (sheet, scroll) = Default::default();
        self.dialogs.push(Dialog::Notice(Notice {
            title,
            style,
            compose: Box::new(compose),
            sheet,
            scroll,
        }));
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
            (self.compose)(&mut self.sheet);
        }
        self.scroll.settle(self.sheet.rows().len(), popup.most_rows());
        None
    }

    fn draw(&self, body: Rect, buffer: &mut Buffer) {
        let inside =
            Popup::within(body).draw(self.title, self.style, self.sheet.rows().len(), buffer);
        draw_scrolled(&self.sheet, self.scroll.top, inside, buffer);
    }
}
