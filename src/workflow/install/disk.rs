//! Puts one skill's folder in place or takes it away, whole, and never at the cost of someone's work.

use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::lockfile::{Locked, Skills};
use super::receipts::{Receipt, Receipts};
use super::site::Site;
use crate::files::unable;
use crate::model::{Code, Error, Result, SkillName};
use crate::package::{Footprint, Package};
use crate::text::some_of;

const STAGING: &str = ".skillreg-";

/// A site, while no other process is installing there.
pub(super) struct Disk {
    pub site: Site,
    force: bool,
    receipts: Receipts,
    _turn: std::fs::File,
}

/// The refusal that `--force` overrides.
pub(super) fn in_the_way(message: String, advice: &str) -> Error {
    Error::new(Code::AlreadyExists, message)
        .with_hint(format!("{advice}; --force goes ahead anyway"))
}

impl Disk {
    pub fn open(site: Site, data: Option<&Path>, force: bool) -> Result<Self> {
        let _turn = site.take_turn().map_err(unable(&site.root))?;
        // What an install that was killed has left.
        let children = std::fs::read_dir(&site.skills).into_iter().flatten().flatten();
        for child in children.filter(|it| it.file_name().to_string_lossy().starts_with(STAGING)) {
            let _ = std::fs::remove_dir_all(child.path());
        }
        Ok(Self { receipts: Receipts::of(&site, data), site, force, _turn })
    }

    pub fn unless_forced(&self, refusal: Error) -> Result<()> {
        if self.force { Ok(()) } else { Err(refusal) }
    }

    fn shown(&self, path: &Path) -> String {
        let inside = path.strip_prefix(&self.site.root).ok().filter(|_| !self.site.is_global);
        inside.unwrap_or(path).display().to_string()
    }

    /// Absent if there is nothing, or something that is not a folder of its own.
    fn footprint(folder: &Path) -> Result<Option<Footprint>> {
        let is_folder = folder.symlink_metadata().is_ok_and(|it| it.is_dir());
        let read = is_folder.then(|| Footprint::of(folder)).transpose();
        read.map_err(|cause| Error::unable(format!("read {}", folder.display()), cause))
    }

    /// Whether a folder is as an install left it.
    fn is_untouched(&self, name: &SkillName, found: &Footprint, locked: Option<&Locked>) -> bool {
        locked
            .into_iter()
            .chain(self.receipts.of_folder(name).map(|it| &it.locked))
            .any(|it| it.text_digest == found.text)
    }

    fn require_absent(&self, path: &Path) -> Result<()> {
        let message = format!("{} was not installed by skillreg", self.shown(path));
        path.symlink_metadata()
            .map_or(Ok(()), |_| self.unless_forced(in_the_way(message, "move it away")))
    }

    fn require_untouched(
        &self,
        name: &SkillName,
        found: Option<&Footprint>,
        locked: Option<&Locked>,
    ) -> Result<()> {
        let folder = self.site.folder(name);
        match found {
            Some(found) if self.is_untouched(name, found, locked) => Ok(()),
            Some(found) if locked.is_some() => {
                let changes = self
                    .receipts
                    .of_folder(name)
                    .next()
                    .map(|it| format!(": {}", some_of(&it.changes(&found.files), 5)));
                let message = format!(
                    "{} has local changes{}",
                    self.shown(&folder),
                    changes.unwrap_or_default()
                );
                self.unless_forced(in_the_way(message, "publish them, or copy them elsewhere"))
            }
            _ => self.require_absent(&folder),
        }
    }

    /// The folders that were written here and are still as they were, whatever the lockfile says.
    pub fn leftovers(&self, locked: &Skills) -> Skills {
        let last = self
            .receipts
            .known
            .iter()
            .filter(|(name, _)| !locked.contains_key(*name))
            .filter_map(|(name, all)| Some((name, all.last()?)));
        let is_left = |(name, receipt): &(&SkillName, &Receipt)| {
            !receipt.is_adopted
                && Self::footprint(&self.site.folder(name))
                    .ok()
                    .flatten()
                    .is_some_and(|it| it.settings.is_empty() && self.is_untouched(name, &it, None))
        };
        last.filter(is_left).map(|(name, receipt)| (name.clone(), receipt.locked.clone())).collect()
    }

    fn staging(&self) -> Result<TempDir> {
        let skills = &self.site.skills;
        std::fs::create_dir_all(skills)
            .and_then(|()| tempfile::Builder::new().prefix(STAGING).tempdir_in(skills))
            .map_err(unable(skills))
    }

    /// Says whether anything was written. The text digest of `locked` is checked if `is_exact`, and otherwise filled in.
    pub fn place(
        &self,
        package: &Package,
        before: Option<&Locked>,
        locked: &mut Locked,
        is_exact: bool,
    ) -> Result<bool> {
        let name = &package.front_matter().name;
        let folder = self.site.folder(name);
        let link = if locked.claude_code { self.missing_link(name)? } else { None };
        link.iter()
            .filter(|link| !self.stands_in_for_our_link(link, name))
            .try_for_each(|link| self.require_absent(link))?;
        let mut accept = |new: &Footprint, is_adopted| match std::mem::replace(
            &mut locked.text_digest,
            new.text.clone(),
        ) {
            expected if is_exact && expected != new.text => {
                Err(super::mismatch("text digest", &expected, &new.text))
            }
            _ => {
                self.receipts.add(
                    name,
                    Some(Receipt { locked: locked.clone(), is_adopted, files: new.files.clone() }),
                );
                Ok(())
            }
        };

        let found = Self::footprint(&folder)?;
        let is_there = found.as_ref().filter(|found| found.content == *package.content_digest());
        if let Some(found) = is_there {
            accept(found, self.receipts.of_folder(name).next().is_none_or(|it| it.is_adopted))?;
        } else {
            let staging = self.staging()?;
            let new = staging.path().join("new");
            let unpacked =
                package.unpack(&new).and_then(|()| Footprint::of(&new)).map_err(unable(&folder))?;
            if found.as_ref().is_none_or(|found| found.text != unpacked.text) {
                self.require_untouched(name, found.as_ref(), before)?;
            }
            accept(&unpacked, false)?;
            let mut settings = found.iter().flat_map(|found| &found.settings);
            settings
                .try_for_each(|file| carry_over(&folder.join(file), &new.join(file)))
                .and_then(|()| swap(&new, &folder))
                .map_err(unable(&folder))?;
        }
        link.iter().try_for_each(|link| self.link(link, name).map_err(unable(link)))?;
        Ok(is_there.is_none() || link.is_some())
    }

    /// Where git cannot make a link, it writes the target into a file.
    fn stands_in_for_our_link(&self, link: &Path, name: &SkillName) -> bool {
        let text = crate::files::read_text(link).ok().flatten();
        text.is_some_and(|text| {
            self.link_target(name).is_ok_and(|target| target == Path::new(&text))
        })
    }

    /// Where Claude Code looks for the skill, unless that leads to it already.
    fn missing_link(&self, name: &SkillName) -> Result<Option<PathBuf>> {
        let Site { skills, claude, .. } = &self.site;
        let real = |folder| {
            std::fs::create_dir_all(folder)
                .and_then(|()| Path::canonicalize(folder))
                .map_err(unable(folder))
        };
        let is_one_folder = real(skills)? == real(claude)?;
        Ok(Some(claude.join(name.as_str()))
            .filter(|link| !is_one_folder && !self.is_our_link(link, name)))
    }

    fn link_target(&self, name: &SkillName) -> io::Result<PathBuf> {
        let target = self.site.skills.canonicalize()?.join(name.as_str());
        Ok(pathdiff::diff_paths(&target, self.site.claude.canonicalize()?).unwrap_or(target))
    }

    fn is_our_link(&self, link: &Path, name: &SkillName) -> bool {
        let is_ours = |target: PathBuf| {
            let parent =
                target.parent().and_then(|it| self.site.claude.join(it).canonicalize().ok());
            target.ends_with(name.as_str())
                && parent.is_some()
                && parent == self.site.skills.canonicalize().ok()
        };
        link.read_link().is_ok_and(is_ours)
    }

    fn link(&self, link: &Path, name: &SkillName) -> io::Result<()> {
        #[cfg(unix)]
        use std::os::unix::fs::symlink;
        #[cfg(windows)]
        use std::os::windows::fs::symlink_dir as symlink;

        match link.symlink_metadata() {
            Ok(found) if found.is_file() => std::fs::remove_file(link)?,
            Ok(_) => std::fs::remove_dir_all(link)?,
            Err(_) => {}
        }
        symlink(self.link_target(name)?, link)
    }

    pub fn remove(&self, name: &SkillName, locked: &Locked) -> Result<()> {
        let (folder, link) = (self.site.folder(name), self.site.claude.join(name.as_str()));
        let found = Self::footprint(&folder)?;
        self.require_untouched(name, found.as_ref(), Some(locked))?;
        if let Some(file) = found.iter().flat_map(|found| &found.settings).next() {
            let message = format!("{} is yours", self.shown(&folder.join(file)));
            self.unless_forced(in_the_way(message, "move it away"))?;
        }
        if self.is_our_link(&link, name) {
            // On a link, this removes the link alone, on every platform.
            std::fs::remove_dir_all(&link).map_err(unable(&link))?;
        }
        if folder.symlink_metadata().is_ok() {
            std::fs::rename(&folder, self.staging()?.path().join("old"))
                .map_err(unable(&folder))?;
        }
        self.receipts.add(name, None);
        Ok(())
    }
}

fn carry_over(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::hard_link(from, to).or_else(|_| std::fs::copy(from, to).map(drop))
}

/// Moves `new` to `place`, and whatever was there to beside `new`.
fn swap(new: &Path, place: &Path) -> io::Result<()> {
    if place.symlink_metadata().is_err() {
        return std::fs::rename(new, place);
    }
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, new, CWD, place, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
    }
    // A file system that cannot exchange has no skill there for a moment.
    let old = new.with_file_name("old");
    std::fs::rename(place, &old)?;
    std::fs::rename(new, place).inspect_err(|_| _ = std::fs::rename(&old, place))
}
