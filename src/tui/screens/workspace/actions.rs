//! The commands that act on the Workspace's skills: whether each applies, and the flow that it starts.

use std::path::PathBuf;

use super::folders::Folders;
use super::remove;
use super::rows::{Entry, Listed, shown_path};
use crate::model::{Error, Result, Summary};
use crate::tui::context::Context;
use crate::tui::flows::install::{self, Place};
use crate::tui::flows::upload::{self, Source};
use crate::tui::flows::{adopt, editor, fix};
use crate::tui::keys::Command;
use crate::tui::widgets::{Browser, Marks};
use crate::workflow::workspace::Local;

/// What an action would be done to.
pub struct Selection<'a> {
    pub browser: &'a Browser<Entry>,
    pub folders: &'a Folders,
    pub marks: &'a Marks<PathBuf>,
}

fn is_adoptable(local: &Local) -> bool {
    local.managed.is_none() && !local.readers.is_empty()
}

impl<'a> Selection<'a> {
    pub fn selected(&self) -> Result<(&'a Listed, &'a Local)> {
        let listed = self.browser.selected().and_then(Entry::listed);
        let found = listed.and_then(|it| Some((it, &self.folders.get(&it.path)?.local)));
        found.ok_or_else(|| Error::refused("no skill is selected"))
    }

    /// The marked skills, or else the selected one.
    fn targets(&self) -> Vec<&'a Local> {
        match self.marks.is_empty() {
            true => self.selected().iter().map(|(_, local)| *local).collect(),
            false => self.folders.all().filter(|it| self.marks.has(&it.path)).collect(),
        }
    }

    fn served_namesake<'c>(&self, cx: &'c Context) -> Result<&'c Summary> {
        let skill = self.selected()?.1.content.as_ref().and_then(|(id, _)| cx.catalogue.get(id));
        let served = skill.filter(|skill| skill.state.is_served());
        served.ok_or_else(|| Error::refused("the registry does not serve this skill"))
    }

    pub fn check(&self, command: Command, cx: &Context) -> Result<()> {
        let refuse = |why: &str| Err(Error::refused(why));
        match command {
            Command::Upload | Command::UploadChanged => {
                cx.require_writable().and(self.selected().map(drop))
            }
            Command::Install => self.served_namesake(cx).map(drop),
            Command::Adopt if !self.targets().into_iter().any(is_adoptable) => {
                refuse("only an unmanaged skill in an agent's folder can be adopted")
            }
            Command::AdoptAll if !self.folders.all().any(|it| is_adoptable(it) && !it.is_link) => {
                refuse("the agents' folders have no unmanaged skill")
            }
            Command::Adopt | Command::AdoptAll => cx.require_writable(),
            Command::Upgrade if self.selected()?.1.managed.is_none() => {
                refuse("no lockfile records this skill")
            }
            Command::Delete if !self.selected()?.1.is_installed => {
                refuse("it is not in an agent's folder")
            }
            Command::Edit
            | Command::EditOutside
            | Command::Fix
            | Command::Mark
            | Command::MarkRange => self.selected().map(drop),
            _ => Ok(()),
        }
    }

    pub fn act(&self, command: Command, cx: &mut Context) -> Result<()> {
        let project = Place::Project(cx.root.clone());
        match command {
            Command::New => editor::ask_for_new(cx),
            Command::Edit => editor::open(&self.selected()?.1.path, cx),
            Command::EditOutside => editor::open_outside(&self.selected()?.1.path, 1, cx),
            Command::Fix => fix::offer(&self.selected()?.1.path, cx),
            Command::Install => {
                install::ask(&[self.served_namesake(cx)?.clone()], None, project, cx)
            }
            Command::Sync => install::sync(project, cx),
            Command::SyncGlobal => install::sync(Place::User, cx),
            Command::Upgrade => self.upgrade(cx)?,
            Command::Delete => self.remove(cx)?,
            Command::Adopt => {
                let chosen = self.targets().into_iter().filter(|it| is_adoptable(it));
                adopt::these(chosen.map(|it| (it.path.clone(), it.is_personal)).collect(), cx);
            }
            Command::AdoptAll => adopt::all(cx),
            Command::UploadChanged => upload::review(Source::changed_in(&cx.root), cx),
            Command::Upload => upload::review(
                Source::of(self.targets().iter().map(|it| it.path.clone()).collect()),
                cx,
            ),
            _ => {}
        }
        Ok(())
    }

    fn upgrade(&self, cx: &mut Context) -> Result<()> {
        let Some(site) = self.selected()?.1.managed.as_ref().map(|it| &it.site) else {
            return Ok(());
        };
        let all = self.folders.all().filter_map(|it| it.managed.as_ref());
        let names: Vec<&str> =
            all.filter(|it| it.site.lockfile == site.lockfile).map(|it| &*it.name).collect();
        install::ask_to_upgrade(site.clone(), &shown_path(&site.lockfile, &cx.root), &names, cx);
        Ok(())
    }

    fn remove(&self, cx: &mut Context) -> Result<()> {
        let (listed, local) = self.selected()?;
        if let Some(managed) = &local.managed {
            let lockfile = shown_path(&managed.site.lockfile, &cx.root);
            install::ask_to_uninstall(managed.site.clone(), &lockfile, managed.name.clone(), cx);
            return Ok(());
        }
        let all = self.browser.items().filter_map(Entry::listed);
        let duplicates =
            all.filter(|other| listed.duplicates.iter().any(|it| it.path == other.path));
        remove::ask(listed, &duplicates.flat_map(|it| it.readers.clone()).collect(), cx);
        Ok(())
    }
}
