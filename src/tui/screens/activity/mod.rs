//! The Activity view: all of the history, the operations and the bin.

mod bin;
mod entry;
mod pager;

use entry::{Column, Entry, Tab};
use pager::Pager;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};

use crate::model::{Binned, Error, HistoryEntry, Result, Subject};
use crate::present::theme;
use crate::tui::browsing;
use crate::tui::context::{Component, Context, Request};
use crate::tui::events::Event;
use crate::tui::keys::{Command, Group, View};
use crate::tui::widgets::frame::draw_lines;
use crate::tui::widgets::{Browse, Browser, Motion, Side, Strip, Table};

const LIST_WIDTH: u16 = 130;

#[derive(Default)]
pub struct ActivityScreen {
    tab: Tab,
    browser: Browser<Entry>,
    pager: Pager,
    table: Table<Column>,
}

impl ActivityScreen {
    fn tabs(&self) -> Strip<Tab> {
        let mut tabs = Strip::default();
        for (tab, name) in Tab::ALL {
            tabs.push_text(if tabs.width() == 0 { "" } else { "  " });
            tabs.push(Span::styled(name, theme::tab(tab == self.tab)), tab);
        }
        tabs
    }

    fn binned(&self) -> Result<&Binned> {
        let is_newer = |it: &Entry, than: &Binned| matches!(it, Entry::Binned(it) if (&it.skill, &it.revision) == (&than.skill, &than.revision) && it.sequence > than.sequence);
        match self.browser.selected() {
            Some(Entry::Binned(binned)) if self.browser.shown().any(|it| is_newer(it, binned)) => {
                Err(Error::refused("a skill of that ID was deleted later, and comes first"))
            }
            Some(Entry::Binned(binned)) => Ok(binned),
            _ => Err(Error::refused("nothing in the bin is selected")),
        }
    }

    /// What selects the subject of the selected row, and the view that it is in.
    fn destination(&self, cx: &Context) -> Result<(Event, View)> {
        let entry = self.browser.selected().ok_or_else(|| Error::refused("nothing is selected"))?;
        match (entry.skill(), entry) {
            (Some((id, _)), _) if cx.catalogue.is_complete && cx.catalogue.get(id).is_none() => {
                Err(Error::refused(format!("{} has been deleted", id.bare())))
            }
            (Some((id, landing)), _) => Ok((Event::Reveal(id.clone(), landing), View::Registry)),
            (_, Entry::Change(HistoryEntry { subject: Subject::Agent(id), .. })) => {
                Ok((Event::RevealAgent(id.clone()), View::Agents))
            }
            (_, Entry::Change(HistoryEntry { subject: Subject::Project(_), .. })) => {
                Ok((Event::Refresh, View::Review))
            }
            _ => Ok((Event::Refresh, View::Access)),
        }
    }
}

impl Component for ActivityScreen {
    fn groups(&self) -> &'static [Group] {
        browsing::groups(&self.browser, View::Activity.groups())
    }

    fn update(&mut self, body: Rect, cx: &mut Context) {
        self.pager.follow(self.tab, &mut self.browser, cx);
        self.browser.is_incomplete = self.pager.has_more();
        self.browser.needs_width = true;
        self.browser.place(body, LIST_WIDTH, 1);
        self.table = Table::new(&entry::heads(), self.browser.list.width());
        self.browser.describe(Entry::describe);
    }

    fn draw(&self, cx: &Context, buffer: &mut Buffer) {
        let titles = [self.tabs().line, Span::styled(self.browser.position(), theme::QUIET).into()];
        self.browser.draw_list(titles, !cx.has_dialog, buffer, |entry, _| {
            self.table.row(|column| entry.cell(column, cx.now)).into()
        });
        draw_lines([self.table.heads().line], self.browser.head, buffer);
        self.browser.draw_text(buffer);
    }

    fn check(&self, command: Command, cx: &Context) -> Result<()> {
        match command {
            Command::Open => self.destination(cx).map(drop),
            Command::Undelete | Command::Purge => {
                cx.require_writable().and(self.binned().map(drop))
            }
            _ => Ok(()),
        }
    }

    fn command(&mut self, command: Command, cx: &mut Context) {
        let is_on_list = self.browser.focus == Side::List;
        self.pager.wants_all =
            command == Command::Move(Motion::Last) && is_on_list && self.pager.has_more();
        if browsing::browse(&mut self.browser, command) {
            return;
        }
        match command {
            Command::NextTab => {
                let (tab, _) = Tab::ALL[(self.tab as usize + 1) % Tab::ALL.len()];
                *self = Self { tab, ..Self::default() };
            }
            Command::Undelete if let Ok(binned) = self.binned() => bin::ask_to_undelete(binned, cx),
            Command::Purge if let Ok(binned) = self.binned() => bin::ask_to_erase(binned, cx),
            Command::Open if let Ok((event, view)) = self.destination(cx) => {
                cx.broadcast(event);
                cx.request(Request::Show(view));
            }
            _ => {}
        }
    }

    fn notify(&mut self, event: &Event, _: &mut Context) {
        if let Event::Refresh = event {
            self.pager.read_again();
        }
    }

    fn is_loading(&self) -> bool {
        !self.browser.has_loaded()
    }

    fn hint(&self, _: &Context) -> Option<Line<'static>> {
        let error = self.pager.error()?;
        let text = Span::styled(format!("Not all could be read: {error}"), theme::BAD);
        (self.browser.count() > 0).then(|| text.into())
    }

    fn browser(&self) -> Option<&dyn Browse> {
        Some(&self.browser)
    }

    fn browser_mut(&mut self) -> Option<&mut dyn Browse> {
        Some(&mut self.browser)
    }

    fn click(&mut self, at: Position, _: &mut Context) {
        let list = self.browser.split.list;
        let title = Rect { x: list.x + 2, ..list }.intersection(list);
        self.pager.wants_all = false;
        match self.tabs().target_at(title, at) {
            Some(tab) if tab != self.tab => *self = Self { tab, ..Self::default() },
            _ => self.browser.click(at),
        }
    }

    fn scroll(&mut self, at: Position, motion: Motion, _: &mut Context) {
        self.pager.wants_all = false;
        self.browser.scroll(at, motion);
    }
}
