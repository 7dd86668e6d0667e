//! What each command does on the Registry view, and where input goes.

use super::app::{App, Pane};
use super::cursor::Motion;
use super::effects::{Effect, Task};
use super::field::{Field, Typed};
use super::keys::{Command, Context, TOGETHER};
use super::views::View;

const PANES: [Pane; 4] = [Pane::Publishers, Pane::Skills, Pane::Revisions, Pane::Preview];

impl App {
    pub(super) fn contexts(&self) -> Vec<Context> {
        let own = match self.dialogs.last() {
            Some(dialog) => dialog.contexts(),
            None if self.search.is_some() => &[Context::Searching],
            None => TOGETHER.get(self.view as usize).copied().unwrap_or(&[Context::Finding]),
        };
        [own, &[Context::Anywhere]].concat()
    }

    /// Whether `command` acts on something that has not arrived yet.
    pub(super) fn lacks_data_for(&self, command: Command) -> bool {
        if let Some(dialog) = self.dialogs.last() {
            return dialog.lacks_data_for(command);
        }
        match command {
            Command::Quit
            | Command::Help
            | Command::Back
            | Command::Refresh
            | Command::Switch
            | Command::Show(_) => false,
            Command::Move(_) | Command::Next if self.view == View::Search => false,
            _ if self.view == View::Workspace => self.workspace_lacks_data_for(command),
            _ if self.view != View::Registry => self.view_is_loading(),
            Command::Move(_) | Command::Search | Command::Mark if self.focus == Pane::Skills => {
                false
            }
            // Whatever is done next is done to the best match in the whole catalogue.
            Command::Enter if self.search.is_some() && self.focus == Pane::Skills => {
                !self.catalogue.complete && self.trouble.is_none()
            }
            Command::Move(_) if self.focus == Pane::Revisions => self.detail.is_pending(),
            Command::ScrollPreview(_) | Command::NextMatch | Command::PreviousMatch => {
                self.is_loading()
            }
            _ if self.focus == Pane::Preview => self.is_loading(),
            _ => self.detail.is_pending() || (self.catalogue.total() == 0 && self.is_loading()),
        }
    }

    pub(super) fn execute(&mut self, command: Command) {
        match command {
            Command::Quit => self.effects.push(Effect::Quit),
            Command::Suspend => self.effects.push(Effect::Suspend),
            Command::Help => self.open_help(),
            _ if !self.dialogs.is_empty() => self.command_dialog(command),
            _ if self.search.is_some() => self.command_search(command),
            Command::Show(view) => self.show(view),
            Command::Palette => self.open_palette(),
            Command::Zoom => self.zoomed = !self.zoomed,
            Command::Refresh => self.reload(),
            Command::Switch => self.start("Reading the settings", 1, Task::ListRegistries),
            _ if self.view == View::Registry => self.command_registry(command),
            _ => self.command_view(command),
        }
    }

    /// Text is taken only by a field, so a paste can never run as commands.
    pub(super) fn type_text(&mut self, typed: Typed) {
        if let Some(dialog) = self.dialogs.last_mut() {
            dialog.take(typed);
        } else if let Some(field) = &mut self.search {
            field.take(typed);
            let query = field.text();
            self.apply_search(&query);
        } else if self.view == View::Search {
            self.finder.field.take(typed);
        }
    }

    fn apply_search(&mut self, query: &str) {
        if let Some(browser) = self.browser_mut() {
            return browser.filter(query);
        }
        match self.focus {
            Pane::Preview => self.preview.find(query),
            _ => self.catalogue.filter(query),
        }
    }

    fn command_search(&mut self, command: Command) {
        match command {
            Command::Move(motion) if self.focus == Pane::Preview => {
                self.preview.step_match(motion == Motion::Down)
            }
            Command::Move(motion) if let Some(browser) = self.browser_mut() => browser.go(motion),
            Command::Move(motion) => self.catalogue.go(motion),
            Command::Back => {
                self.search = None;
                self.apply_search("");
            }
            _ => self.search = None,
        }
    }

    fn command_registry(&mut self, command: Command) {
        match command {
            Command::Move(motion) => self.go(motion),
            Command::ScrollPreview(motion) => (0..3).for_each(|_| self.preview.go(motion)),
            Command::Enter if self.focus == Pane::Preview => self.preview.open_file(),
            Command::Enter | Command::Next => self.step_focus(1),
            Command::Previous => self.step_focus(PANES.len() - 1),
            Command::Back => self.back(),
            Command::Out => self.out(),
            Command::NextTab | Command::PreviousTab => {
                self.preview.step_tab(command == Command::NextTab)
            }
            Command::Raw => self.preview.toggle_raw(),
            Command::Search => self.begin_search(),
            Command::NextMatch | Command::PreviousMatch => {
                self.preview.step_match(command == Command::NextMatch)
            }
            Command::Mark => self.catalogue.toggle_mark(),
            Command::MarkAll => self.catalogue.toggle_all_marks(),
            _ => self.act(command),
        }
    }

    fn go(&mut self, motion: Motion) {
        match self.focus {
            Pane::Publishers => {
                self.publishers.go(motion, self.catalogue.publishers.len() + 1);
                self.catalogue.choose_publisher(self.publishers.index);
            }
            Pane::Skills => self.catalogue.go(motion),
            Pane::Revisions => {
                let Some(detail) = self.detail.get() else { return };
                self.revisions.go(motion, detail.revisions.len());
                let revision = detail.revisions.get(self.revisions.index);
                self.picked =
                    revision.map(|revision| (detail.skill.id.clone(), revision.id.clone()));
            }
            Pane::Preview => self.preview.go(motion),
        }
    }

    fn step_focus(&mut self, step: usize) {
        self.focus = PANES[(self.focus as usize + step) % PANES.len()];
    }

    fn begin_search(&mut self) {
        if self.focus == Pane::Preview && self.preview.file_list().is_none() {
            self.search = Some(Field::suggesting(&self.preview.query));
        } else {
            self.focus = Pane::Skills;
            self.search = Some(Field::suggesting(&self.catalogue.query));
        }
    }

    fn back(&mut self) {
        let in_list = matches!(self.focus, Pane::Publishers | Pane::Skills);
        if !self.preview.query.is_empty() {
            self.preview.find("");
        } else if in_list && !self.catalogue.query.is_empty() {
            self.catalogue.filter("");
        } else if in_list && !self.catalogue.marks.is_empty() {
            self.catalogue.marks.clear();
        } else if !std::mem::take(&mut self.zoomed) {
            self.out();
        }
    }

    fn out(&mut self) {
        let closed_file = self.focus == Pane::Preview && self.preview.view.file.take().is_some();
        if !closed_file && self.focus != Pane::Publishers {
            self.step_focus(PANES.len() - 1);
        }
    }
}
