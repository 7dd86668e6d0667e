//! What this machine has installed at a site, whatever the lockfile says by now. After a pull, that
//! tells a folder that is merely old from one that was edited.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::lockfile::Locked;
use crate::files;
use crate::model::{Digest, Error, Result, SkillName};
use crate::package::Footprint;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Receipt {
    pub locked: Locked,
    /// Its content was the user's already: the folder was there, or `adopt` has made it of their copies.
    pub is_adopted: bool,
    /// All the same it is the lockfile's to remove, as after `adopt` or in a clone that has the folders too.
    #[serde(default)]
    pub was_locked: bool,
    /// As a footprint has them.
    pub files: BTreeMap<String, u32>,
}

/// A file in the data folder, with a line for each folder that was placed or removed.
pub(super) struct Receipts {
    file: Option<PathBuf>,
    opened: OnceLock<Option<File>>,
    /// Oldest first, since the last removal.
    pub known: BTreeMap<SkillName, Vec<Receipt>>,
}

/// The names of the folders that were written for the project at `root`, and not removed since.
pub fn installed_at(root: &Path, data: &Path) -> BTreeSet<String> {
    let known = Receipts::of(root, Some(data)).known.into_iter();
    known
        .filter(|(_, all)| all.last().is_some_and(|it| !it.is_adopted))
        .map(|it| it.0.to_string())
        .collect()
}

impl Receipts {
    pub fn of(root: &Path, data: Option<&Path>) -> Self {
        let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        let name = Digest::of(root.as_os_str().as_encoded_bytes());
        let file = data.map(|data| data.join("installs").join(&name.as_str()[..32]));
        let text =
            file.as_ref().and_then(|it| std::fs::read_to_string(it).ok()).unwrap_or_default();
        let mut known = BTreeMap::<_, Vec<_>>::new();
        for (name, receipt) in text.lines().flat_map(serde_json::from_str) {
            match receipt {
                Some(receipt) => known.entry(name).or_default().push(receipt),
                None => drop(known.remove(&name)),
            }
        }
        Self { file, opened: OnceLock::new(), known }
    }

    /// Newest first.
    pub fn of_folder(&self, name: &SkillName) -> impl Iterator<Item = &Receipt> {
        self.known.get(name).into_iter().flatten().rev()
    }

    /// `None` notes a removal. Without its receipt a folder is only kept more strictly, so a failure is let pass.
    pub fn add(&self, name: &SkillName, receipt: Option<Receipt>) {
        let last = self.of_folder(name).next();
        let gist = |it: &Receipt| (it.locked.clone(), it.was_locked);
        if last.map(gist) == receipt.as_ref().map(gist) {
            return;
        }
        let Some(file) = &self.file else { return };
        let line = format!("{}\n", serde_json::json!([name, receipt]));
        let open = || {
            files::create_private_folder(file.parent()?).ok()?;
            File::options().create(true).append(true).open(file).ok()
        };
        if let Some(mut opened) = self.opened.get_or_init(open).as_ref() {
            let _ = opened.write_all(line.as_bytes());
        }
    }
}

impl Receipt {
    /// Each file that differs, with what happened to it.
    pub fn changes(&self, now: &BTreeMap<String, u32>) -> Vec<String> {
        let differing = now.iter().filter_map(|(path, hash)| match self.files.get(path) {
            None => Some(format!("{path} is new")),
            Some(old) => (old != hash).then(|| format!("{path} was edited")),
        });
        let gone = self.files.keys().filter(|path| !now.contains_key(*path));
        differing.chain(gone.map(|path| format!("{path} is gone"))).collect()
    }
}

/// Absent if there is nothing, or something that is not a folder of its own.
pub(super) fn footprint(folder: &Path) -> Result<Option<Footprint>> {
    let is_folder = folder.symlink_metadata().is_ok_and(|it| it.is_dir());
    let read = is_folder.then(|| Footprint::of(folder)).transpose();
    read.map_err(|cause| Error::unable(format!("read {}", folder.display()), cause))
}
