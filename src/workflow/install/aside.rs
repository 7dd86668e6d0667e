//! `set-aside/` in the data folder, where what is the user's goes instead of being deleted.

use std::io;
use std::path::{Path, PathBuf};

use super::swaps::{Staging, Swaps, mirror};
use crate::files::{self, unable};
use crate::model::{Error, Result};

/// It says where the copy is.
pub(super) fn keep_copy(path: &Path, data: Option<&Path>) -> io::Result<PathBuf> {
    let aside = data.ok_or(io::ErrorKind::NotFound)?.join("set-aside");
    files::create_private_folder(&aside)?;
    let day = jiff::Zoned::now().strftime("%F-").to_string();
    let folder = tempfile::Builder::new().prefix(&day).tempdir_in(aside)?;
    let name = path.file_name().unwrap_or_default();
    mirror(path, &folder.path().join(name)).map(|()| folder.keep().join(name))
}

/// Folders and links that were taken away together, each with where its copy is.
#[derive(Clone)]
pub struct Removal(Vec<(PathBuf, PathBuf)>);

impl Removal {
    pub fn of(paths: &[PathBuf], data: &Path) -> Result<Self> {
        let (mut swaps, mut kept) = (Swaps::default(), Vec::new());
        for path in paths {
            kept.push((path.clone(), keep_copy(path, Some(data)).map_err(unable(path))?));
            Staging::default()
                .swap_at(path)
                .and_then(|swap| swaps.make(swap))
                .map_err(unable(path))?;
        }
        swaps.keep();
        Ok(Self(kept))
    }

    pub fn undo(&self) -> Result<()> {
        let mut swaps = Swaps::default();
        for (path, copy) in &self.0 {
            if path.symlink_metadata().is_ok() {
                return Err(Error::refused(format!("something else is at {} now", path.display()))
                    .with_hint(format!("what was there is in {}", copy.display())));
            }
            let swap = Staging::default().swap_at(path).map_err(unable(path))?;
            mirror(copy, &swap.spot).and_then(|()| swaps.make(swap)).map_err(unable(path))?;
        }
        swaps.keep();
        for folder in self.0.iter().filter_map(|(_, copy)| copy.parent()) {
            let _ = std::fs::remove_dir_all(folder);
        }
        Ok(())
    }
}
