//! The Workspace view: the skills on this machine.

mod describe;
mod folders;
mod rows;
mod statuses;

use std::path::PathBuf;
use std::sync::Arc;

use folders::Folders;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;
use rows::{Entry, shown_path};
use statuses::Statuses;

use crate::blocking;
use crate::model::{Error, Result, Summary};
use crate::present::{Sheet, theme};
use crate::tui::browsing;
use crate::tui::context::{Component, Context};
use crate::tui::dialogs::Question;
use crate::tui::events::Event;
use crate::tui::flows::install::{self, Place};
use crate::tui::flows::upload::{self, Source};
use crate::tui::flows::{editor, fix};
use crate::tui::keys::{Command, Group, View};
use crate::tui::slot::Slot;
use crate::tui::widgets::{
    Browse, Browser, Field, Item, Marks, Motion, Row, Side, frame, typed_path,
};
use crate::workflow::workspace::Local;

const LIST_WIDTH: u16 = 64;

#[derive(Default)]
pub struct WorkspaceScreen {
    folders: Folders,
    statuses: Statuses,
    browser: Browser<Entry>,
    /// The version of the catalogue that the rows hold for.
    listed_for: Option<u64>,
    marks: Marks<PathBuf>,
    /// To be selected once it is listed.
    wanted: Option<PathBuf>,
    /// For a skill, as a survey saw it, at a width.
    text: Slot<(PathBuf, u64, usize), Arc<Sheet>>,
}

impl WorkspaceScreen {
    fn selected(&self) -> Result<&Local> {
        let seen = self.browser.selected().and_then(|entry| self.folders.get(&entry.path));
        seen.map(|seen| &seen.local).ok_or_else(|| Error::refused("no skill is selected"))
    }

    fn served_namesake<'a>(&self, cx: &'a Context) -> Result<&'a Summary> {
        let skill = self.selected()?.content.as_ref().and_then(|(id, _)| cx.catalogue.get(id));
        let served = skill.filter(|skill| skill.state.is_served());
        served.ok_or_else(|| Error::refused("the registry does not serve this skill"))
    }

    fn list(&mut self, cx: &mut Context) {
        let skills = self.folders.in_order(&cx.root);
        self.statuses.fetch_missing(&skills, cx);
        let entries = rows::entries(&skills, &cx.root, |it| self.statuses.of(it, &cx.catalogue));
        let key = cx.keys.key_for(Group::Workspace, Command::New);
        let if_empty = format!("No skills in {}. Press {key} to make one.", cx.root.display());
        if entries.len() != self.browser.count() {
            self.marks.end_range();
        }
        self.browser.show(entries, if_empty);
        self.marks.retain(|path| self.folders.get(path).is_some());
        self.wanted.take_if(|path| self.browser.select(path) || !self.folders.is_surveying());
    }

    fn follow_text(&mut self, cx: &mut Context) {
        let width = self.browser.text.width();
        let seen = self.browser.selected().and_then(|entry| self.folders.get(&entry.path));
        self.browser.title =
            seen.map(|it| shown_path(&it.local.path, &cx.root)).unwrap_or_default();
        let wanted = seen.map(|it| (it.local.path.clone(), it.survey, width)).filter(|it| it.2 > 0);
        let has_come = self.text.follow(wanted, &mut cx.tasks, |(path, ..), _| async move {
            Ok(blocking(move || Arc::new(describe::describe(&path, width))).await)
        });
        if has_come && let Some(sheet) = self.text.get() {
            self.browser.text.show(sheet.clone());
        }
    }

    fn ask_for_name(&self, cx: &mut Context) {
        // A workspace that is itself a skill gets the new one beside it.
        let is_a_skill = self.folders.get(&cx.root).is_some();
        let parent = if is_a_skill { cx.root.parent() } else { None };
        let folder = parent.unwrap_or(&cx.root).to_owned();
        let label = "Its name, such as release-notes:";
        cx.open(Question::prompt("New skill", label, Field::line(""), move |question, cx| {
            editor::open_new(folder.join(typed_path(&question.typed())), question.clone(), cx)
        }));
    }

    fn command_installed(&self, command: Command, cx: &mut Context) {
        let Some((name, root)) = self.selected().ok().and_then(|it| it.locked.clone()) else {
            return;
        };
        let lockfile = shown_path(&root.lockfile, &cx.root);
        if command == Command::Delete {
            return install::ask_to_uninstall(root, &lockfile, name, cx);
        }
        let all = self.folders.in_order(&cx.root).into_iter().filter_map(|it| it.locked.as_ref());
        let names: Vec<&str> =
            all.filter(|(_, own)| own.lockfile == root.lockfile).map(|(name, _)| &**name).collect();
        install::ask_to_upgrade(root, &lockfile, &names, cx);
    }

    fn act(&mut self, command: Command, cx: &mut Context) {
        let path = self.browser.selected().map(Entry::key).unwrap_or_default();
        match command {
            Command::New => self.ask_for_name(cx),
            Command::Edit => editor::open(&path, cx),
            Command::EditOutside => editor::open_outside(&path, 1, cx),
            Command::Fix => fix::offer(&path, cx),
            Command::Install if let Ok(skill) = self.served_namesake(cx).cloned() => {
                install::ask(&[skill], None, Place::Project(cx.root.clone()), cx)
            }
            Command::Sync => install::sync(Place::Project(cx.root.clone()), cx),
            Command::SyncGlobal => install::sync(Place::User, cx),
            Command::Upgrade | Command::Delete => self.command_installed(command, cx),
            Command::UploadChanged => upload::review(Source::changed_in(&cx.root), cx),
            Command::Upload if self.marks.is_empty() => upload::review(Source::of(vec![path]), cx),
            Command::Upload => {
                let marked = self.browser.items().map(Entry::key).filter(|it| self.marks.has(it));
                upload::review(Source::of(marked.collect()), cx);
            }
            Command::Mark => {
                self.marks.toggle(path);
                self.browser.list.go(Motion::Down);
            }
            Command::MarkAll => self.marks.toggle_all(self.browser.shown().map(Entry::key)),
            Command::Back => self.marks.clear(),
            _ => {}
        }
    }
}

impl Component for WorkspaceScreen {
    fn groups(&self) -> &'static [Group] {
        browsing::groups(&self.browser, View::Workspace.groups())
    }

    fn update(&mut self, body: Rect, cx: &mut Context) {
        let version = Some(cx.catalogue.version());
        let has_changed = self.folders.update(cx) | self.statuses.receive(cx);
        if has_changed || self.listed_for != version {
            self.listed_for = version;
            self.list(cx);
        }
        self.browser.is_incomplete = self.folders.is_first_survey_running();
        self.browser.place(body, LIST_WIDTH, 0);
        self.marks.follow(self.browser.list.index, |row| self.browser.row(row).map(Entry::key));
        self.follow_text(cx);
    }

    fn draw(&self, cx: &Context, buffer: &mut Buffer) {
        let marks = Span::styled(self.marks.counted(), theme::HEADING);
        let right = vec![marks, Span::styled(self.browser.position(), theme::QUIET)];
        let titles = [frame::title("Workspace").into(), right.into()];
        self.browser.draw_list(titles, !cx.has_dialog, buffer, |entry, width| Row {
            line: entry.row(width),
            is_marked: self.marks.has(&entry.path),
        });
        self.browser.draw_text(buffer);
    }

    fn check(&self, command: Command, cx: &Context) -> Result<()> {
        match command {
            Command::Upload | Command::UploadChanged => {
                cx.require_writable().and(self.selected().map(drop))
            }
            Command::Install => self.served_namesake(cx).map(drop),
            Command::Delete | Command::Upgrade if self.selected()?.locked.is_none() => {
                Err(Error::refused("no lockfile records this skill"))
            }
            Command::Edit
            | Command::EditOutside
            | Command::Fix
            | Command::Mark
            | Command::MarkRange => self.selected().map(drop),
            _ => Ok(()),
        }
    }

    fn command(&mut self, command: Command, cx: &mut Context) {
        if command == Command::MarkRange {
            self.browser.focus = Side::List;
            return self.marks.toggle_range(self.browser.list.index);
        }
        if !matches!(command, Command::Move(_)) {
            self.marks.end_range();
        }
        if !browsing::browse(&mut self.browser, command) {
            self.act(command, cx);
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

    fn browser(&self) -> Option<&dyn Browse> {
        Some(&self.browser)
    }

    fn browser_mut(&mut self) -> Option<&mut dyn Browse> {
        Some(&mut self.browser)
    }
}
