//! The Workspace view: the skills on this machine.

mod actions;
mod costs;
mod describe;
mod folders;
mod remove;
mod rows;
mod statuses;
mod text;

use std::path::PathBuf;
use std::sync::Arc;

use actions::Selection;
use costs::Costs;
use folders::Folders;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};
use rows::{Column, Entry, shown_path};
use statuses::Statuses;
use text::{Base, Page, Tab};

use crate::model::{Error, Result};
use crate::present::{Sheet, fit, theme};
use crate::tui::browsing;
use crate::tui::context::{Component, Context};
use crate::tui::events::Event;
use crate::tui::keys::{Command, Group, View};
use crate::tui::slot::Slot;
use crate::tui::widgets::frame::{self, draw_error, draw_lines, draw_titles};
use crate::tui::widgets::{Browse, Browser, Head, Marks, Motion, Row, Side, Table};
use crate::workflow::workspace::gather;

const LIST_WIDTH: u16 = 64;
/// With the columns for skills in agents' folders.
const WIDE_LIST_WIDTH: u16 = 120;

#[derive(Default)]
pub struct WorkspaceScreen {
    folders: Folders,
    statuses: Statuses,
    costs: Costs,
    browser: Browser<Entry>,
    heads: Vec<Head<Column>>,
    table: Table<Column>,
    /// The version of the catalogue that the rows hold for.
    listed_for: Option<u64>,
    marks: Marks<PathBuf>,
    /// To be selected once it is listed.
    wanted: Option<PathBuf>,
    /// The tab that was chosen. A skill with no base has only the first.
    tab: Tab,
    has_base: bool,
    text: Slot<Page, Arc<Sheet>>,
}

impl WorkspaceScreen {
    fn selection(&self) -> Selection<'_> {
        Selection { browser: &self.browser, folders: &self.folders, marks: &self.marks }
    }

    fn list(&mut self, cx: &mut Context) {
        self.statuses.fetch_missing(self.folders.all(), cx);
        let skills = gather(self.folders.all(), &cx.root);
        self.browser.needs_width = skills.iter().any(|it| it.local.is_installed);
        let entries =
            rows::entries(skills, self.costs.uses(), cx, |it| self.statuses.of(it, &cx.catalogue));
        let key = cx.keys.key_for(Group::Workspace, Command::New);
        let if_empty = format!("No skills in {}. Press {key} to make one.", cx.root.display());
        if entries.len() != self.browser.count() {
            self.marks.end_range();
        }
        self.heads = rows::heads(&entries);
        self.browser.show(entries, if_empty);
        self.marks.retain(|path| self.folders.get(path).is_some());
        self.wanted.take_if(|path| {
            self.browser.select(&Some(path.clone())) || !self.folders.is_surveying()
        });
    }

    fn follow_text(&mut self, cx: &mut Context) {
        let (selected, width) = (self.selection().selected().ok(), self.browser.text.width());
        let base = selected.and_then(|(listed, local)| Base::of(listed, local, cx));
        let has_base = base.is_some();
        let wanted = selected.filter(|_| width > 0).and_then(|(listed, local)| {
            let seen = (local, self.folders.get(&local.path)?.survey);
            Some(Page::new(listed, seen, base.filter(|_| self.tab == Tab::Diff), width, cx))
        });
        self.browser.title =
            selected.map(|(it, _)| shown_path(&it.path, &cx.root)).unwrap_or_default();
        self.has_base = has_base;
        let has_come = self.text.follow(wanted, &mut cx.tasks, |page, world| async move {
            page.compose(&*world.registry).await
        });
        if has_come && let Some(sheet) = self.text.get() {
            self.browser.text.show(sheet.clone());
        }
    }

    fn show_tab(&mut self, tab: Tab) {
        self.tab = tab;
        self.browser.text.go(Motion::First);
    }

    /// Headings are not counted.
    fn position(&self) -> String {
        let skills = |rows| self.browser.shown().take(rows).filter_map(Entry::listed).count();
        frame::position(skills(self.browser.list.index), skills(usize::MAX))
            + if self.browser.is_incomplete { "…" } else { "" }
    }
}

impl Component for WorkspaceScreen {
    fn groups(&self) -> &'static [Group] {
        browsing::groups(&self.browser, View::Workspace.groups())
    }

    fn update(&mut self, body: Rect, cx: &mut Context) {
        let version = Some(cx.catalogue.version());
        let has_changed = self.folders.update(cx)
            | self.statuses.receive(cx)
            | self.costs.update(self.folders.surveys(), cx);
        if has_changed || self.listed_for != version {
            self.listed_for = version;
            self.list(cx);
        }
        self.browser.is_incomplete = self.folders.is_first_survey_running();
        let most = if self.browser.needs_width { WIDE_LIST_WIDTH } else { LIST_WIDTH };
        self.browser.place(body, most, u16::from(!self.heads.is_empty()));
        self.table = Table::new(&self.heads, self.browser.list.width());
        self.marks.follow(self.browser.list.index, |row| self.browser.row(row)?.path());
        self.follow_text(cx);
    }

    fn draw(&self, cx: &Context, buffer: &mut Buffer) {
        let marks = Span::styled(self.marks.counted(), theme::HEADING);
        let right = vec![marks, Span::styled(self.position(), theme::QUIET)];
        let titles = [frame::title("Workspace").into(), right.into()];
        self.browser.draw_list(titles, !cx.has_dialog, buffer, |entry, width| match entry {
            Entry::Heading(place) => fit(Span::styled(place, theme::HEADING), width).into(),
            Entry::Skill(it) => Row {
                line: self.table.row(|column| it.cell(column)),
                is_marked: self.marks.has(&it.path),
            },
        });
        draw_lines([self.table.heads().line], self.browser.head, buffer);
        let tabs = if self.has_base { self.tab.strip().line } else { Line::default() };
        draw_titles(frame::title(&self.browser.title), tabs, self.browser.split.text, buffer);
        match self.text.error() {
            Some(error) => draw_error(error, self.browser.text.area(), buffer),
            None => self.browser.text.draw(buffer),
        }
    }

    fn check(&self, command: Command, cx: &Context) -> Result<()> {
        if command == Command::NextTab && !self.has_base {
            return Err(Error::refused("there is nothing to compare it with"));
        }
        self.selection().check(command, cx)
    }

    fn command(&mut self, command: Command, cx: &mut Context) {
        if command == Command::MarkRange {
            self.browser.focus = Side::List;
            return self.marks.toggle_range(self.browser.list.index);
        }
        if !matches!(command, Command::Move(_)) {
            self.marks.end_range();
        }
        if browsing::browse(&mut self.browser, command) {
            return;
        }
        match command {
            Command::NextTab => {
                self.show_tab(if self.tab == Tab::Diff { Tab::Skill } else { Tab::Diff })
            }
            Command::Mark if let Some(path) = self.browser.selected().and_then(Entry::path) => {
                self.marks.toggle(path);
                self.browser.list.go(Motion::Down);
            }
            Command::MarkAll => self.marks.toggle_all(self.browser.shown().filter_map(Entry::path)),
            Command::Budget => self.costs.show(cx),
            Command::Back => self.marks.clear(),
            _ => self.selection().act(command, cx).unwrap_or_else(|reason| cx.refuse(&reason)),
        }
    }

    fn notify(&mut self, event: &Event, _: &mut Context) {
        match event {
            Event::Refresh | Event::Installed => self.folders.look_at_all(),
            Event::FilesChanged(paths) if paths.is_empty() => self.folders.look_at_all(),
            Event::FilesChanged(paths) => paths.iter().for_each(|path| self.folders.look_at(path)),
            Event::Uploaded(paths) => self.marks.unmark(paths),
            Event::Edited(path) => {
                self.folders.look_at(path);
                self.wanted = Some(path.clone());
            }
            _ => {}
        }
    }

    fn is_loading(&self) -> bool {
        let is_awaited = self.browser.count() == 0 || self.wanted.is_some();
        (is_awaited && self.folders.is_surveying()) || self.text.is_pending()
    }

    fn hint(&self, cx: &Context) -> Option<Line<'static>> {
        self.costs.hint(cx)
    }

    fn label(&self, command: Command) -> Option<&'static str> {
        let is_managed = self.selection().selected().is_ok_and(|(_, it)| it.managed.is_some());
        match command {
            Command::Delete if !is_managed => Some("remove"),
            Command::NextTab if self.tab == Tab::Diff => Some("skill"),
            _ => browsing::label(&self.browser, command),
        }
    }

    fn browser(&self) -> Option<&dyn Browse> {
        Some(&self.browser)
    }

    fn browser_mut(&mut self) -> Option<&mut dyn Browse> {
        Some(&mut self.browser)
    }

    fn click(&mut self, at: Position, _: &mut Context) {
        let (tabs, pane) = (self.tab.strip(), self.browser.split.text);
        let x = pane.right().saturating_sub(tabs.width() as u16 + 2);
        match tabs.target_at(Rect { x, ..pane }.intersection(pane), at) {
            Some(tab) if self.has_base => self.show_tab(tab),
            _ => self.browser.click(at),
        }
    }
}
