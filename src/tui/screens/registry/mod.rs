//! The Registry view: publishers, the table of skills, their revisions and the preview.

mod actions;
mod draw;
mod filter;
mod input;
mod layout;
mod side_lists;
mod skills;
mod state;
mod table;
mod welcome;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};
pub use state::RegistryScreen;

use self::layout::Pane;
use crate::model::{Criteria, Error, Result};
use crate::present::theme;
use crate::tui::context::{Component, Context};
use crate::tui::events::{Event, Landing};
use crate::tui::keys::{Command, Group, View};
use crate::tui::widgets::{Field, Motion, Typed};

impl Component for RegistryScreen {
    fn groups(&self) -> &'static [Group] {
        match self.footer_field() {
            Some(_) => &[Group::Searching],
            None if self.welcome.is_shown => {
                &[Group::Welcome, Group::Registry, Group::Lifecycle, Group::Views, Group::Moving]
            }
            None => View::Registry.groups(),
        }
    }

    fn update(&mut self, body: Rect, cx: &mut Context) {
        self.follow(body, cx);
    }

    fn draw(&self, cx: &Context, buffer: &mut Buffer) {
        self.draw_panes(cx, buffer);
    }

    fn check(&self, command: Command, cx: &Context) -> Result<()> {
        match command {
            Command::Earlier if !self.filter.has_earlier() => {
                Err(Error::refused("there are no earlier filters"))
            }
            Command::NextMatch | Command::PreviousMatch if self.preview.text.matches().1 == 0 => {
                Err(Error::refused("nothing has been found in the preview"))
            }
            Command::AdoptAll => self.welcome.require_unmanaged(),
            Command::MarkAll if !cx.catalogue.is_complete => {
                Err(Error::refused("the skills are still being loaded"))
            }
            _ => self.selection().check(command, cx),
        }
    }

    fn command(&mut self, command: Command, cx: &mut Context) {
        self.welcome.is_dismissed |= self.welcome.is_shown
            && !matches!(
                command,
                Command::Upload | Command::AdoptAll | Command::New | Command::Back
            );
        self.take_command(command, cx);
    }

    fn type_text(&mut self, typed: Typed, cx: &mut Context) {
        self.take_text(typed, cx);
    }

    fn click(&mut self, at: Position, cx: &mut Context) {
        self.welcome.is_dismissed |=
            self.welcome.is_shown && self.panes.at(at) != Some(Pane::Preview);
        self.take_click(at, cx);
    }

    fn scroll(&mut self, at: Position, motion: Motion, cx: &mut Context) {
        self.welcome.is_dismissed |= self.welcome.is_shown;
        match self.panes.at(at) {
            Some(Pane::Preview) => self.preview.scroll(at, motion),
            Some(pane) => self.go(pane, motion, cx),
            None => {}
        }
    }

    fn notify(&mut self, event: &Event, cx: &mut Context) {
        match event {
            Event::Refresh | Event::Installed => {
                self.refreshes += 1;
                self.preview.refreshes += 1;
            }
            Event::RevealSet(set) => {
                self.filter.text = format!("set:{set}");
                self.skills.filter(
                    Criteria { filter: set.filter(), ..Criteria::default() },
                    &cx.catalogue,
                );
                self.focus = Pane::Skills;
            }
            Event::Finished(skills) => self.skills.marks.unmark(skills),
            Event::Reveal(skill, landing) => {
                self.welcome.is_dismissed = true;
                self.skills.reveal(skill.clone());
                self.landing = Some((skill.clone(), landing.clone()));
                self.focus = match landing {
                    Landing::Skill => Pane::Skills,
                    Landing::Revision(_) => Pane::Revisions,
                    Landing::Diff { .. } | Landing::Line(_) => Pane::Preview,
                };
            }
            _ => {}
        }
    }

    fn is_loading(&self) -> bool {
        self.is_blank || self.preview.is_loading() || self.filter.is_loading()
    }

    fn label(&self, command: Command) -> Option<&'static str> {
        match command {
            Command::Search if self.focus == Pane::Preview => Some("find"),
            Command::Next | Command::Earlier if self.find.is_some() => Some(""),
            // What acts on the marks, or on the preview, needs the room.
            Command::Upload | Command::Sort | Command::Show(View::Search)
                if self.focus == Pane::Preview || !self.skills.marks.is_empty() =>
            {
                Some("")
            }
            Command::Out if self.focus == Pane::Preview => Some("back"),
            Command::Install
            | Command::Edit
            | Command::States
            | Command::Delete
            | Command::Download
            | Command::Mark
                if self.focus == Pane::Preview =>
            {
                Some("")
            }
            Command::JoinSet if !self.skills.marks.is_empty() => Some("set"),
            Command::MarkRange if self.skills.marks.is_ranging() => Some("end the range"),
            _ => None,
        }
    }

    fn footer_field(&self) -> Option<(&'static str, &Field)> {
        let filter = self.filter.field.as_ref().map(|field| ("Filter", field));
        filter.or(self.find.as_ref().map(|field| ("Find", field)))
    }

    fn hint(&self, cx: &Context) -> Option<Line<'static>> {
        if self.footer_field().is_some() {
            return self.filter.hint(cx);
        }
        let key = |command| cx.keys.key_for(Group::Registry, command);
        let is_welcome_in_sight = self.welcome.is_shown && !self.panes.of(Pane::Preview).is_empty();
        let has_only_others = cx.catalogue.skills().first().is_some_and(|it| !it.id.is_private());
        let text = if self.skills.marks.is_ranging() {
            format!("Move to mark a range; {} ends it.", key(Command::MarkRange))
        } else if has_only_others && !is_welcome_in_sight && cx.require_writable().is_ok() {
            let upload = key(Command::Upload);
            format!("No skills of your own yet. Press {upload} to upload a folder or a repository.")
        } else {
            return None;
        };
        Some(Span::styled(text, theme::STRONG).into())
    }

    fn breadcrumb(&self, cx: &Context) -> Option<String> {
        let skill = self.skills.selected(&cx.catalogue)?;
        let mut crumbs = vec![skill.publisher.as_str(), skill.short_id()];
        if matches!(self.focus, Pane::Revisions | Pane::Preview) {
            crumbs.extend(self.preview.revision_id().map(|id| id.as_str()));
        }
        Some(crumbs.join(" › "))
    }
}
