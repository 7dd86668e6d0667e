//! Drawing. It reads the state and does no I/O.

mod bars;
mod browser;
mod layout;
mod lists;
mod preview;
pub mod widgets;

pub use layout::Panes;
use ratatui::buffer::Buffer;
use ratatui::style::Color;

use super::app::{App, Pane};
use super::views::View;
use crate::present::Sheet;
use crate::text::{is_hidden, pieces};

const MIN_WIDTH: u16 = 40;
const MIN_HEIGHT: u16 = 12;

impl App {
    pub fn draw(&self, buffer: &mut Buffer) {
        let area = self.area.intersection(buffer.area);
        // Between a resize and its event the two sizes differ, and the next frame is near.
        if area != self.area {
            return;
        }
        if area.width < MIN_WIDTH || area.height < MIN_HEIGHT {
            let mut notice = Sheet::new(area.width.into());
            notice.push(format!("skillreg needs a window of at least {MIN_WIDTH}x{MIN_HEIGHT}."));
            widgets::draw_lines(notice.rows().iter().cloned(), area, buffer);
            return;
        }
        let panes = Panes::of(self);
        // The focused pane comes last, since it shares its borders with its neighbours.
        let mut visible = panes.visible();
        visible.sort_by_key(|(pane, _)| *pane == self.focus);
        for (pane, area) in &visible {
            widgets::draw_frame(*area, *pane == self.focus && self.dialogs.is_empty(), buffer);
        }
        for (pane, area) in visible {
            let shows_skill = self.view == View::Search && self.finder.selected_skill().is_some();
            match (pane, self.browser()) {
                (Pane::Publishers, None) => lists::publishers(self, area, buffer),
                (Pane::Publishers, Some(_)) => browser::query(self, area, buffer),
                (Pane::Skills, None) => lists::skills(self, area, buffer),
                (Pane::Skills, Some(listed)) => browser::list(self, listed, area, buffer),
                (Pane::Revisions, _) => lists::revisions(self, area, buffer),
                (Pane::Preview, Some(listed)) if !shows_skill => {
                    browser::text(self, listed, area, buffer)
                }
                (Pane::Preview, _) => preview::draw(self, area, buffer),
            }
        }
        self.dialogs.iter().for_each(|dialog| dialog.draw(panes.body, buffer));
        bars::draw(self, &panes, buffer);
        finish(buffer, self.colour);
    }
}

/// Text fields draw their text themselves, so hidden characters are caught here once more.
fn finish(buffer: &mut Buffer, colour: bool) {
    for cell in &mut buffer.content {
        if cell.symbol().contains(is_hidden) && pieces(cell.symbol()).len() > 1 {
            cell.set_char(char::REPLACEMENT_CHARACTER);
        }
        if !colour {
            cell.fg = Color::Reset;
        }
    }
}
