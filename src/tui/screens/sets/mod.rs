//! The Sets view: each set's skills, and the ways to install it.

use std::collections::BTreeSet;
use std::path::Path;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use crate::blocking;
use crate::model::{Error, Result, SetName, Summary};
use crate::present::{self, spread, theme};
use crate::registry::About;
use crate::text::count;
use crate::tui::browsing;
use crate::tui::context::{Component, Context, Request};
use crate::tui::events::Event;
use crate::tui::flows::install::{self, Place};
use crate::tui::flows::recipes;
use crate::tui::keys::{Command, Group, View};
use crate::tui::slot::Slot;
use crate::tui::widgets::{Browse, Browser, Item, frame};
use crate::workflow::install::InstallRoot;
use crate::workflow::sets::sets_in;

const LIST_WIDTH: u16 = 56;

struct Set {
    name: SetName,
    members: Vec<Summary>,
}

impl Item for Set {
    type Key = SetName;

    fn key(&self) -> SetName {
        self.name.clone()
    }

    fn words(&self) -> String {
        self.name.to_string()
    }
}

/// The sets of this registry that the two lockfiles have.
struct Followed {
    by_project: BTreeSet<SetName>,
    by_user: BTreeSet<SetName>,
}

impl Followed {
    fn read(root: &Path, home: Option<&Path>, about: &About) -> Self {
        let by = |site: Option<InstallRoot>| {
            site.and_then(|it| it.followed_sets(about).ok()).unwrap_or_default()
        };
        let project = Some(InstallRoot::project(root, home)).filter(|it| !it.is_global);
        Self { by_project: by(project), by_user: by(InstallRoot::global(home).ok()) }
    }
}

#[derive(Default)]
pub struct SetsScreen {
    browser: Browser<Set>,
    /// The version of the catalogue that the rows hold for, and whether that was complete.
    listed_for: Option<(u64, bool)>,
    /// After so many installs and refreshes.
    followed: Slot<u64, Followed>,
    refreshes: u64,
}

impl SetsScreen {
    fn selected(&self) -> Result<&Set> {
        self.browser.selected().ok_or_else(|| Error::refused("no set is selected"))
    }

    fn place_that_follows(&self, set: &SetName, cx: &Context) -> Option<Place> {
        let followed = self.followed.get()?;
        let project = followed.by_project.contains(set).then(|| Place::Project(cx.root.clone()));
        project.or(followed.by_user.contains(set).then_some(Place::User))
    }
}

impl Component for SetsScreen {
    fn groups(&self) -> &'static [Group] {
        browsing::groups(&self.browser, View::Sets.groups())
    }

    fn update(&mut self, body: Rect, cx: &mut Context) {
        let version = Some((cx.catalogue.version(), cx.catalogue.is_complete));
        if std::mem::replace(&mut self.listed_for, version) != version {
            let sets = sets_in(cx.catalogue.skills()).into_iter();
            let sets = sets.map(|(name, members)| Set {
                name,
                members: members.into_iter().cloned().collect(),
            });
            let key = cx.keys.key_for(Group::Registry, Command::JoinSet);
            let if_empty = format!(
                "No sets yet. Mark skills in the Registry view, and press {key} to make one."
            );
            self.browser.is_incomplete = !cx.catalogue.is_complete;
            self.browser.show(sets, if_empty);
        }
        let root = &cx.root;
        self.followed.follow(Some(self.refreshes), &mut cx.tasks, |_, world| {
            let root = root.clone();
            blocking(move || {
                Ok(Followed::read(&root, world.home.as_deref(), world.registry.about()))
            })
        });
        self.browser.place(body, LIST_WIDTH, 0);
        self.browser.describe(|Set { name, members }, sheet| {
            present::sets::set(sheet, name, &Vec::from_iter(members), &cx.about);
            name.to_string()
        });
    }

    fn draw(&self, cx: &Context, buffer: &mut Buffer) {
        let position = Span::styled(self.browser.position(), theme::QUIET);
        let titles = [frame::title("Sets").into(), position.into()];
        self.browser.draw_list(titles, !cx.has_dialog, buffer, |set, width| {
            let followed = match self.place_that_follows(&set.name, cx) {
                Some(Place::User) => "followed by you · ",
                Some(_) => "followed here · ",
                None => "",
            };
            let right = vec![
                Span::styled(followed, theme::GOOD),
                Span::styled(count(set.members.len(), "skill"), theme::QUIET),
            ];
            spread(set.name.as_str(), right, width).into()
        });
        self.browser.draw_text(buffer);
    }

    fn check(&self, command: Command, cx: &Context) -> Result<()> {
        match command {
            Command::Delete if self.place_that_follows(&self.selected()?.name, cx).is_none() => {
                Err(Error::refused("it is not followed here"))
            }
            Command::Install | Command::InstallGlobally | Command::CopyRecipe | Command::Open => {
                self.selected().map(drop)
            }
            _ => Ok(()),
        }
    }

    fn command(&mut self, command: Command, cx: &mut Context) {
        if browsing::browse(&mut self.browser, command) {
            return;
        }
        let Some(Set { name, members }) = self.browser.selected() else { return };
        match command {
            Command::Install => {
                install::ask_to_follow(name.clone(), members, Place::Project(cx.root.clone()), cx)
            }
            Command::InstallGlobally => {
                install::ask_to_follow(name.clone(), members, Place::User, cx)
            }
            Command::Delete if let Some(place) = self.place_that_follows(name, cx) => {
                install::ask_to_unfollow(name.clone(), place, cx)
            }
            Command::CopyRecipe => recipes::offer(present::recipes::of_set(name, &cx.about), cx),
            Command::Open => {
                cx.broadcast(Event::RevealSet(name.clone()));
                cx.request(Request::Show(View::Registry));
            }
            _ => {}
        }
    }

    fn notify(&mut self, event: &Event, _: &mut Context) {
        self.refreshes += u64::from(matches!(event, Event::Refresh | Event::Installed));
    }

    fn browser(&self) -> Option<&dyn Browse> {
        Some(&self.browser)
    }

    fn browser_mut(&mut self) -> Option<&mut dyn Browse> {
        Some(&mut self.browser)
    }
}
