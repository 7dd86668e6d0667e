//! Every change that a command makes at a site, and every check that keeps someone's work from harm.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError, RwLock, RwLockReadGuard};

use rayon::prelude::*;

use super::aside::keep_copy;
use super::link::{Link, Linking};
use super::lockfile::{self, Locked, Lockfile, Skills};
use super::receipts::{Receipt, Receipts, footprint};
use super::root::InstallRoot;
use super::strays::{Read, Stray, as_they_were};
use super::swaps::{Staging, Swaps, keep_private, mirror};
use crate::files::unable;
use crate::model::{Code, Digest, Error, Result, SkillName};
use crate::package::{Footprint, Package};
use crate::text::some_of;

/// A site, while no other process is installing there. Without a commit, all that was done is undone.
pub(super) struct Installer {
    pub site: InstallRoot,
    force: bool,
    receipts: Receipts,
    data: Option<PathBuf>,
    staging: Staging,
    /// Where links lead, once a link has been needed.
    linking: OnceLock<Result<Linking>>,
    done: Mutex<Vec<Swaps>>,
    /// Each job holds it while it works.
    is_abandoned: RwLock<bool>,
    _turn: std::fs::File,
}

/// A package, and what the lockfile has to do with its place.
pub(super) struct Placing<'a> {
    pub package: &'a Package,
    pub before: Option<&'a Locked>,
    /// The same skill under the names that it had.
    pub renamed: &'a Skills,
    /// The text digest is checked, and not filled in.
    pub is_exact: bool,
    /// What is there was withdrawn, so edits to it are no reason to keep it.
    pub is_withdrawn: bool,
    /// The copies that it takes the place of.
    pub strays: &'a [Stray],
}

#[derive(Default)]
pub(super) struct Placed {
    pub is_written: bool,
    /// The folder is its author's own, so nothing was done.
    pub is_authors: bool,
    pub notes: Vec<String>,
}

/// The changes for one skill, which are made together or not at all.
struct Job<'a> {
    installer: &'a Installer,
    swaps: Swaps,
    sets_edits_aside: bool,
    notes: Vec<String>,
    _working: RwLockReadGuard<'a, bool>,
}

pub const FORCE_HINT: &str = "; --force goes ahead anyway";

/// The refusal that `--force` overrides.
pub(super) fn in_the_way(message: String, advice: &str) -> Error {
    let error = Error { can_be_forced: true, ..Error::new(Code::AlreadyExists, message) };
    error.with_hint(format!("{advice}{FORCE_HINT}"))
}

impl Installer {
    pub fn open(site: InstallRoot, data: Option<&Path>, force: bool) -> Result<Self> {
        if !force && let Some(place) = site.way_out() {
            let message = format!("a link in the project leads to {}", place.display());
            return Err(in_the_way(message, "remove the link, unless you made it"));
        }
        let _turn = site.take_turn().map_err(unable(&site.root))?;
        site.clear_staging();
        let receipts = Receipts::of(&site.root, data);
        let data = data.map(Path::to_owned);
        Ok(Self {
            site,
            force,
            receipts,
            data,
            staging: Staging::default(),
            linking: OnceLock::new(),
            done: Mutex::default(),
            is_abandoned: RwLock::default(),
            _turn,
        })
    }

    /// Writes the lockfile, and only then lets go of what was replaced.
    pub fn commit(&self, lockfile: Lockfile, removed: &[SkillName]) -> Result<()> {
        let _working = self.job(false)?;
        let done = std::mem::take(&mut *self.done.lock().unwrap_or_else(PoisonError::into_inner));
        lockfile::write(&self.site.lockfile, lockfile)?;
        removed.iter().for_each(|name| self.receipts.add(name, None));
        match done.iter().filter(|it| it.has_replaced_anything()).count() {
            0 | 1 => done.into_iter().for_each(Swaps::keep),
            _ => done.into_par_iter().for_each(Swaps::keep),
        }
        Ok(())
    }

    /// Waits for the jobs in hand, and undoes all that has not been committed.
    pub fn abandon(&self) {
        *self.is_abandoned.write().unwrap_or_else(PoisonError::into_inner) = true;
        let mut done = self.done.lock().unwrap_or_else(PoisonError::into_inner);
        while done.pop().is_some() {}
    }

    pub fn unless_forced(&self, refusal: Error) -> Result<()> {
        if self.force { Ok(()) } else { Err(refusal) }
    }

    /// Whether a folder is as an install left it, or git has taken the skill's files out of it.
    pub fn is_untouched(
        &self,
        name: &SkillName,
        found: &Footprint,
        locked: Option<&Locked>,
    ) -> bool {
        let mut known =
            locked.into_iter().chain(self.receipts.of_folder(name).map(|it| &it.locked));
        found.files.is_empty() || known.any(|it| it.is_held_by(found))
    }

    /// Whether its content was the user's before skillreg recorded it, so that a copy must be kept.
    fn was_there(&self, name: &SkillName) -> bool {
        self.receipts.of_folder(name).next().is_some_and(|it| it.is_adopted)
    }

    /// Whether the folder was there before any lockfile named it.
    fn was_taken_over(&self, name: &SkillName) -> bool {
        self.receipts.of_folder(name).next().is_some_and(|it| it.is_adopted && !it.was_locked)
    }

    /// The folders that were installed here and are still there, though the lockfile has lost them.
    pub fn leftovers(
        &self,
        locked: &Skills,
    ) -> impl Iterator<Item = (&SkillName, &Receipt, Footprint)> {
        let lost = self.receipts.known.iter().filter(|(name, _)| !locked.contains_key(*name));
        lost.filter_map(|(name, all)| {
            let found = footprint(&self.site.folder(name)).ok()??;
            (!self.was_taken_over(name)).then_some((name, all.last()?, found))
        })
    }

    fn job(&self, sets_edits_aside: bool) -> Result<Job<'_>> {
        let is_abandoned = self.is_abandoned.read().unwrap_or_else(PoisonError::into_inner);
        if *is_abandoned {
            return Err(Error::unable("go on", "it was cancelled"));
        }
        Ok(Job {
            installer: self,
            swaps: Swaps::default(),
            sets_edits_aside,
            notes: Vec::new(),
            _working: is_abandoned,
        })
    }

    pub fn place(&self, placing: Placing, locked: &mut Locked) -> Result<Placed> {
        let Placing { package, before, renamed, is_exact, is_withdrawn, strays } = placing;
        let name = &package.front_matter().name;
        let folder = self.site.folder(name);
        let mut job = self.job(is_withdrawn)?;
        let found = footprint(&folder)?;
        let (swap, new) = match found.clone().filter(|it| it.content == *package.content_digest()) {
            Some(same) => (None, same),
            None => {
                let swap = self.staging.swap_at(&folder).map_err(unable(&self.site.skills))?;
                let unpacked =
                    package.unpack(&swap.spot).and_then(|()| Footprint::of_package(package));
                (Some(swap), unpacked.map_err(unable(&folder))?)
            }
        };
        if is_exact && locked.text_digest != new.text {
            return Err(lockfile::mismatch("text digest", &locked.text_digest, &new.text));
        }
        locked.text_digest = new.text.clone();

        let strays = as_they_were(strays, &self.site)?;
        let is_stray = |path: &Path| strays.iter().any(|(it, _)| *it == path);
        let last = self.receipts.of_folder(name).next();
        let is_alike = found.as_ref().is_some_and(|it| it.text == new.text);
        let is_wanted = before.is_some() || self.force || !strays.is_empty();
        if is_alike && !is_wanted && last.is_none_or(|it| it.is_adopted) {
            let note = format!(
                "{} has this content and is not skillreg's, so it stays out of the lockfile; --force takes it in",
                self.site.shown(&folder)
            );
            return Ok(Placed { is_authors: true, notes: vec![note], ..Placed::default() });
        }
        let is_adoption = before.is_none() && !strays.is_empty();
        let receipt = Receipt {
            locked: locked.clone(),
            is_adopted: is_adoption || (is_alike && last.is_none_or(|it| it.is_adopted)),
            was_locked: is_adoption || last.map_or(before.is_some(), |it| it.was_locked),
            files: new.files,
        };

        let link = Link::to(&self.site, name);
        let linking = || self.linking.get_or_init(|| Linking::at(&self.site)).clone();
        let target = if locked.claude_code { linking()?.target(name) } else { None };
        let target = target.filter(|_| !link.is_there());
        let has_obstacle = target.as_ref().is_some_and(|it| !link.is_there_as_text(it))
            && !is_stray(&link.path)
            && job.is_foreign(&link.path)?;
        let is_users = swap.is_some()
            && (is_stray(&folder)
                || (!is_alike && job.has_users_work(name, found.as_ref(), before)?));
        let mut earlier = Vec::new();
        for (name, locked) in renamed {
            let found = footprint(&self.site.folder(name))?;
            earlier.push((name, job.has_users_work(name, found.as_ref(), Some(locked))?, found));
        }

        // All checks have passed.
        if let Some(swap) = swap {
            job.set_aside_if(is_users, &folder)?;
            for path in found.iter().flat_map(|it| &it.own) {
                mirror(&folder.join(path), &swap.spot.join(path)).map_err(|cause| {
                    Error::unable(
                        format!("keep {} in the new revision", self.site.shown(&folder.join(path))),
                        cause,
                    )
                    .with_hint("move it away")
                })?;
            }
            let originals =
                strays.iter().map(|(path, _)| *path).chain(found.as_ref().map(|_| &*folder));
            for original in originals {
                keep_private(original, &swap.spot, receipt.files.keys())
                    .map_err(unable(&folder))?;
            }
            self.receipts.add(name, Some(receipt));
            job.swaps.make(swap).map_err(unable(&folder))?;
        } else {
            self.receipts.add(name, Some(receipt));
        }
        // The link comes before the copies go, so that a kill leaves no agent without the skill.
        job.save_from(&strays, &folder, package.content_digest())?;
        if let Some(target) = target {
            job.set_aside_if(has_obstacle, &link.path)?;
            let swap = self.staging.swap_at(&link.path);
            swap.and_then(|it| job.swaps.link(it, &target)).map_err(unable(&link.path))?;
        }
        for (path, _) in strays
            .iter()
            .filter(|(path, _)| *path != folder && (*path != link.path || !link.is_there()))
        {
            job.put(path, |_| Ok(()))?;
        }
        let is_written = !job.swaps.is_empty();
        for (name, is_users, found) in earlier {
            let own = found.map(|it| it.own).unwrap_or_default();
            let is_all_moved = job.move_over(&own, &self.site.folder(name), &folder)?;
            job.take_away(name, is_users || !is_all_moved)?;
        }
        Ok(Placed { is_written, is_authors: false, notes: job.finish() })
    }

    /// What this machine last put into a skill's folder.
    pub fn last_placed(&self, name: &SkillName) -> Option<&Locked> {
        self.receipts.of_folder(name).next().map(|it| &it.locked)
    }

    /// Removes a withdrawn skill whatever is in its folder, and sets aside all that is the user's.
    pub fn take_out(&self, name: &SkillName, locked: &Locked) -> Result<Vec<String>> {
        let mut job = self.job(false)?;
        let is_only_ours = footprint(&self.site.folder(name))?
            .is_some_and(|it| it.own.is_empty() && self.is_untouched(name, &it, Some(locked)));
        let was_there = self.was_there(name);
        job.take_away(name, was_there || !is_only_ours)?;
        Ok(job.finish())
    }

    /// Returns what the user should know.
    pub fn remove(&self, name: &SkillName, locked: &Locked) -> Result<Vec<String>> {
        let folder = self.site.folder(name);
        let mut job = self.job(false)?;
        if self.was_taken_over(name) && !self.force {
            job.unlink(name)?;
            job.notes.push(format!(
                "{} was there before it was installed, so it stays",
                self.site.shown(&folder)
            ));
            return Ok(job.finish());
        }
        let found = footprint(&folder)?;
        let is_users = job.has_users_work(name, found.as_ref(), Some(locked))?;
        if let Some(file) = found.as_ref().and_then(Footprint::settings) {
            let message = format!("{} is yours", self.site.shown(&folder.join(file)));
            self.unless_forced(in_the_way(message, "move it away"))?;
        }
        let was_there = self.was_there(name);
        job.take_away(name, is_users || was_there || found.is_some_and(|it| !it.own.is_empty()))?;
        Ok(job.finish())
    }
}

impl Job<'_> {
    /// Whether there is something at `path`, which only force may replace.
    fn is_foreign(&self, path: &Path) -> Result<bool> {
        let message = format!("{} was not installed by skillreg", self.installer.site.shown(path));
        let refuse =
            |_| self.installer.unless_forced(in_the_way(message, "move it away")).map(|()| true);
        path.symlink_metadata().map_or(Ok(false), refuse)
    }

    /// Whether a skill's folder holds more than an install put there. Only force may replace an edited one.
    fn has_users_work(
        &self,
        name: &SkillName,
        found: Option<&Footprint>,
        locked: Option<&Locked>,
    ) -> Result<bool> {
        let installer = self.installer;
        let folder = self.installer.site.folder(name);
        match found {
            Some(found) if installer.is_untouched(name, found, locked) => {
                Ok(installer.was_taken_over(name))
            }
            Some(_) if self.sets_edits_aside => Ok(true),
            Some(found) if locked.is_some() => {
                let last = installer.receipts.of_folder(name).next();
                let changes = last.map(|it| format!(": {}", some_of(&it.changes(&found.files), 5)));
                let message = format!(
                    "{} has local changes{}",
                    installer.site.shown(&folder),
                    changes.unwrap_or_default()
                );
                installer
                    .unless_forced(in_the_way(message, "publish them, or copy them elsewhere"))
                    .map(|()| true)
            }
            _ => self.is_foreign(&folder),
        }
    }

    fn set_aside_if(&mut self, is_users: bool, path: &Path) -> Result<()> {
        // A link holds nothing of its own.
        if !is_users || path.is_symlink() || !path.exists() {
            return Ok(());
        }
        let shown = self.installer.site.shown(path);
        let copy = keep_copy(path, self.installer.data.as_deref())
            .map_err(|cause| Error::unable(format!("keep a copy of {shown}"), cause))?;
        self.notes.push(format!("{shown} held files of yours, and is kept in {}", copy.display()));
        Ok(())
    }

    /// Replaces whatever is at `place` with what `make` makes, which may be nothing.
    fn put(&mut self, place: &Path, make: impl FnOnce(&Path) -> std::io::Result<()>) -> Result<()> {
        let put = self
            .installer
            .staging
            .swap_at(place)
            .and_then(|swap| make(&swap.spot).and_then(|()| self.swaps.make(swap)));
        put.map_err(unable(place))
    }

    /// Says whether all went. One that `to` has already does not.
    fn move_over(&mut self, own: &[PathBuf], from: &Path, to: &Path) -> Result<bool> {
        let free: Vec<_> =
            own.iter().filter(|it| to.join(it).symlink_metadata().is_err()).collect();
        for path in &free {
            self.put(&to.join(path), |spot| mirror(&from.join(path), spot))?;
        }
        Ok(free.len() == own.len())
    }

    /// Moves what is the user's to `folder`, and sets aside each copy that has more than `content` and that.
    fn save_from(&mut self, strays: &[Read], folder: &Path, content: &Digest) -> Result<()> {
        for (path, found) in strays {
            if let Some(found) = found.as_ref().filter(|_| *path != folder) {
                let is_all_moved = self.move_over(&found.own, path, folder)?;
                self.move_over(&found.empty_folders, path, folder)?;
                self.set_aside_if(found.content != *content || !is_all_moved, path)?;
            }
        }
        Ok(())
    }

    fn unlink(&mut self, name: &SkillName) -> Result<()> {
        let link = Link::to(&self.installer.site, name);
        if link.is_there() { self.put(&link.path, |_| Ok(())) } else { Ok(()) }
    }

    fn take_away(&mut self, name: &SkillName, is_users: bool) -> Result<()> {
        let folder = self.installer.site.folder(name);
        self.set_aside_if(is_users, &folder)?;
        self.unlink(name)?;
        if folder.symlink_metadata().is_ok() { self.put(&folder, |_| Ok(())) } else { Ok(()) }
    }

    fn finish(self) -> Vec<String> {
        self.installer.done.lock().unwrap_or_else(PoisonError::into_inner).push(self.swaps);
        self.notes
    }
}
