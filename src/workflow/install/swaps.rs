//! Changes to folders and links that are undone unless they are kept.

use std::collections::HashMap;
use std::io;
#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_dir as symlink;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

const STAGING: &str = ".skillreg-";

/// A hidden folder. It goes with the last of its spots.
struct Hidden(PathBuf);

impl Drop for Hidden {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir(&self.0);
    }
}

/// The swaps in one folder share a hidden folder there.
#[derive(Default)]
pub(super) struct Staging {
    folders: Mutex<HashMap<PathBuf, Weak<Hidden>>>,
    spots: AtomicUsize,
}

impl Staging {
    pub fn swap_at(&self, place: &Path) -> io::Result<Swap> {
        let parent = place.parent().unwrap_or(place);
        let mut folders = self.folders.lock().unwrap_or_else(PoisonError::into_inner);
        let hidden = match folders.get(parent).and_then(Weak::upgrade) {
            Some(hidden) => hidden,
            None => {
                std::fs::create_dir_all(parent)?;
                let hidden = Arc::new(Hidden(
                    tempfile::Builder::new().prefix(STAGING).tempdir_in(parent)?.keep(),
                ));
                folders.insert(parent.to_owned(), Arc::downgrade(&hidden));
                hidden
            }
        };
        let spot = hidden.0.join(self.spots.fetch_add(1, Ordering::Relaxed).to_string());
        Ok(Swap { place: place.to_owned(), spot, needs_clearing: true, _hidden: hidden })
    }
}

/// A place, and a hidden spot beside it that can trade contents with it. An empty spot removes.
pub(super) struct Swap {
    place: PathBuf,
    pub spot: PathBuf,
    /// False if the spot is known to be empty, or what is in it could not be put back.
    needs_clearing: bool,
    _hidden: Arc<Hidden>,
}

impl Drop for Swap {
    fn drop(&mut self) {
        let _ = match self.needs_clearing.then(|| self.spot.symlink_metadata()) {
            Some(Ok(found)) if found.is_file() => std::fs::remove_file(&self.spot),
            Some(Ok(_)) => std::fs::remove_dir_all(&self.spot),
            _ => Ok(()),
        };
    }
}

impl Swap {
    /// Doing it again undoes it.
    fn trade(&mut self) -> io::Result<()> {
        let (spot, place) = (&self.spot, &self.place);
        let [has_new, has_old] = [spot, place].map(|it| it.symlink_metadata().is_ok());
        match (has_new, has_old) {
            (false, false) => {}
            (true, false) => std::fs::rename(spot, place)?,
            (false, true) => std::fs::rename(place, spot)?,
            (true, true) => self.exchange()?,
        }
        self.needs_clearing = has_old;
        Ok(())
    }

    fn exchange(&self) -> io::Result<()> {
        let (spot, place) = (&self.spot, &self.place);
        #[cfg(any(target_os = "linux", target_os = "macos"))]
        {
            use rustix::fs::{CWD, RenameFlags, renameat_with};
            if renameat_with(CWD, spot, CWD, place, RenameFlags::EXCHANGE).is_ok() {
                return Ok(());
            }
        }
        // A file system that cannot exchange has nothing there for a moment.
        let old = &spot.with_extension("old");
        std::fs::rename(place, old)?;
        std::fs::rename(spot, place).inspect_err(|_| _ = std::fs::rename(old, place))?;
        std::fs::rename(old, spot)
    }
}

/// The swaps that have been made. Dropping it undoes them.
#[derive(Default)]
pub(super) struct Swaps(Vec<Swap>);

impl Swaps {
    pub fn make(&mut self, mut swap: Swap) -> io::Result<()> {
        swap.trade().map(|()| self.0.push(swap))
    }

    /// Puts a link in the swap's place. One is made whole or not at all, so a free place needs no spot.
    pub fn link(&mut self, mut swap: Swap, target: &Path) -> io::Result<()> {
        if symlink(target, &swap.place).is_err() {
            return symlink(target, &swap.spot).and_then(|()| self.make(swap));
        }
        swap.needs_clearing = false;
        self.0.push(swap);
        Ok(())
    }

    pub fn has_replaced_anything(&self) -> bool {
        self.0.iter().any(|it| it.needs_clearing)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Deletes what they replaced.
    pub fn keep(mut self) {
        self.0.clear();
    }
}

impl Drop for Swaps {
    fn drop(&mut self) {
        while let Some(mut swap) = self.0.pop() {
            if swap.trade().is_err() {
                swap.needs_clearing = false;
            }
        }
    }
}

/// Removes what an install that was killed has left in `folder`.
pub(super) fn clear_staging(folder: &Path) {
    let children = std::fs::read_dir(folder).into_iter().flatten().flatten();
    for child in children.filter(|it| it.file_name().to_string_lossy().starts_with(STAGING)) {
        let is_ours = |it: io::Result<std::fs::DirEntry>| {
            let name = it.map(|it| it.file_name()).unwrap_or_default();
            let name = name.to_string_lossy();
            ["spot", "new", "old"].contains(&&*name)
                || name.trim_end_matches(".old").parse::<usize>().is_ok()
        };
        if std::fs::read_dir(child.path()).is_ok_and(|mut inside| inside.all(is_ours)) {
            let _ = std::fs::remove_dir_all(child.path());
        }
    }
}

/// Makes `to` a copy of the file, link or folder `from`, with hard links where it can.
pub(super) fn mirror(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let mut pending = vec![(from.to_owned(), to.to_owned(), from.symlink_metadata()?.file_type())];
    let mut folders = Vec::new();
    while let Some((from, to, kind)) = pending.pop() {
        if kind.is_symlink() {
            symlink(from.read_link()?, to)?;
        } else if kind.is_dir() {
            crate::files::create_private_folder(&to)?;
            folders.push((to.clone(), from.metadata()?.permissions()));
            for child in std::fs::read_dir(from)? {
                let child = child?;
                pending.push((child.path(), to.join(child.file_name()), child.file_type()?));
            }
        } else if std::fs::hard_link(&from, &to).is_err() && kind.is_file() {
            std::fs::copy(from, to)?;
        }
    }
    folders
        .into_iter()
        .rev()
        .try_for_each(|(folder, permissions)| std::fs::set_permissions(folder, permissions))
}

/// Lets nobody read the folder `new`, or one of its `files`, who could not read that of `old`.
#[cfg(unix)]
pub(super) fn keep_private<'a>(
    old: &Path,
    new: &Path,
    files: impl Iterator<Item = &'a String>,
) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    for file in files.map(String::as_str).chain([""]) {
        let Ok(was) = old.join(file).metadata().map(|it| it.permissions().mode()) else { continue };
        let hidden = [0o070, 0o007].into_iter().filter(|class| was & class == 0).sum::<u32>();
        if hidden != 0 {
            let mode = new.join(file).metadata()?.permissions().mode() & !hidden;
            std::fs::set_permissions(new.join(file), PermissionsExt::from_mode(mode))?;
        }
    }
    Ok(())
}

#[cfg(not(unix))]
pub(super) fn keep_private<'a>(
    _: &Path,
    _: &Path,
    _: impl Iterator<Item = &'a String>,
) -> io::Result<()> {
    Ok(())
}
