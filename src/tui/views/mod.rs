//! The views besides the Registry, and moving between them.

pub mod activity;
pub mod agents;
pub mod search;
pub mod workspace;

use super::app::{App, Pane};
use super::browser::Browser;
use super::field::Field;
use super::keys::Command;
use super::view::Panes;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    Registry,
    Workspace,
    Agents,
    Activity,
    Search,
}

impl App {
    /// Absent on the Registry view.
    pub(super) fn browser(&self) -> Option<&Browser> {
        match self.view {
            View::Registry => None,
            View::Workspace => Some(&self.workspace.browser),
            View::Agents => Some(&self.agents.browser),
            View::Activity => Some(&self.activity.browser),
            View::Search => Some(&self.finder.browser),
        }
    }

    pub(super) fn browser_mut(&mut self) -> Option<&mut Browser> {
        match self.view {
            View::Registry => None,
            View::Workspace => Some(&mut self.workspace.browser),
            View::Agents => Some(&mut self.agents.browser),
            View::Activity => Some(&mut self.activity.browser),
            View::Search => Some(&mut self.finder.browser),
        }
    }

    pub(super) fn show(&mut self, view: View) {
        (self.view, self.focus, self.zoomed) = (view, Pane::Skills, false);
        if view == View::Search {
            self.finder.field =
                Field::suggesting(&self.finder.field.text()).placeholder("describe a task");
        }
    }

    /// Fetches what the view lacks, and fits it to the window.
    pub(super) fn follow_view(&mut self, panes: &Panes) {
        let (width, height) = panes.text_size();
        let fit = |app: &mut Self| {
            app.browser_mut().map(|it| it.settle(panes.rows(Pane::Skills), height))
        };
        fit(self);
        match self.view {
            View::Registry => {}
            View::Workspace => self.follow_workspace(width),
            View::Agents => self.follow_agents(width),
            View::Activity => self.follow_activity(width),
            View::Search => self.follow_search(width),
        }
        fit(self);
    }

    /// Whether what the view should list is on its way.
    pub(super) fn view_is_loading(&self) -> bool {
        match self.view {
            View::Search => self.finder.results.is_pending(),
            View::Workspace => self.workspace_is_loading(),
            _ => self.browser().is_some_and(|browser| browser.absence.is_none()),
        }
    }

    pub(super) fn command_view(&mut self, command: Command) {
        let (view, is_reading) = (self.view, self.focus == Pane::Preview);
        let Some(browser) = self.browser_mut() else { return };
        let rows = browser.sheet.rows().len();
        match command {
            _ if view == View::Search => self.command_finder(command),
            Command::Move(motion) if is_reading => browser.scroll.go(motion, rows),
            Command::Move(motion) => browser.go(motion),
            Command::ScrollPreview(motion) => (0..3).for_each(|_| browser.scroll.go(motion, rows)),
            Command::Search => {
                (self.search, self.focus) = (Some(Field::suggesting(&browser.query)), Pane::Skills)
            }
            Command::Back if !browser.query.is_empty() && !is_reading => browser.filter(""),
            Command::Back if view == View::Workspace && !is_reading => self.clear_workspace_marks(),
            Command::Back | Command::Out => (self.focus, self.zoomed) = (Pane::Skills, false),
            Command::Next if is_reading => self.focus = Pane::Skills,
            Command::Enter | Command::Next => self.focus = Pane::Preview,
            _ => match (self.check(command), view) {
                (Err(reason), _) => self.complain("Not available", vec![reason]),
                (_, View::Agents) => self.command_agents(command),
                (_, View::Workspace) => self.command_workspace(command),
                (_, View::Activity) => self.activity.switch_tab(),
                _ => {}
            },
        }
    }
}
