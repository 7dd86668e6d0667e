//! What an installed folder holds, to tell whether someone has changed it.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest as _, Sha256};

use super::folder::is_executable;
use super::listing::{Entry, FileHash, FileInfo, Kind, Origin, Source};
use super::pack::Package;
use super::{limits, paths, validate};
use crate::model::Digest;

#[derive(Clone, Debug)]
pub struct Footprint {
    /// As a package with exactly these files would have it.
    pub content: Digest,
    /// The same without line ends and executable bits, which version control may convert.
    pub text: Digest,
    /// A short hash of each file's text, to name those that have changed.
    pub files: BTreeMap<String, u32>,
    /// The user's `.env`, `node_modules` and `.venv`, from the folder. They are in neither digest.
    pub own: Vec<PathBuf>,
    /// No package has these, but a skill's scripts may count on them.
    pub empty_folders: Vec<PathBuf>,
}

impl Footprint {
    /// Caches are passed over. Unlike in packing, a file that git ignores counts.
    pub fn of(folder: &Path) -> io::Result<Self> {
        let mut entries = Vec::new();
        let (mut own, mut empty_folders) = (Vec::new(), Vec::new());
        let mut pending = vec![String::new()];
        while entries.len() <= limits::ENTRIES
            && let Some(prefix) = pending.pop()
        {
            let mut children = std::fs::read_dir(folder.join(&prefix))?.peekable();
            if children.peek().is_none() && !prefix.is_empty() {
                empty_folders.push(prefix.trim_end_matches('/').into());
            }
            for child in children {
                let child = child?;
                let name = child.file_name();
                let metadata = child.metadata()?;
                let name = name.to_string_lossy();
                let path = format!("{prefix}{name}");
                let origin = match () {
                    () if paths::is_cache(&name) => continue,
                    () if paths::is_users_own(&name) => {
                        own.push(path.into());
                        continue;
                    }
                    () if metadata.is_dir() => {
                        pending.push(path + "/");
                        continue;
                    }
                    () if metadata.is_file() => Origin::Disk(child.path()),
                    () => Origin::Memory("\0not a file".into()),
                };
                let info = FileInfo { path, size: 0, executable: is_executable(&metadata) };
                entries.push(Entry { info, kind: Kind::File, origin });
            }
        }
        Ok(Self { own, empty_folders, ..Self::of_entries(entries, Source::default())? })
    }

    /// That of a folder into which the package has just been unpacked.
    pub fn of_package(package: &Package) -> io::Result<Self> {
        let is_passed_over = |name| paths::is_cache(name) || paths::is_users_own(name);
        let counted =
            package.entries.iter().filter(|it| !it.info.path.split('/').any(is_passed_over));
        Self::of_entries(counted.cloned().collect(), package.source.clone())
    }

    fn of_entries(mut entries: Vec<Entry>, mut source: Source) -> io::Result<Self> {
        entries.sort_by(|a, b| a.info.path.cmp(&b.info.path));
        let (mut exact, mut loose): (_, Vec<FileHash>) = (Vec::new(), Vec::new());
        for entry in &entries {
            let mut hashers = Hashers::default();
            source.copy(entry, limits::Limits::STANDARD.unpacked + 1, &mut hashers)?;
            let hash: FileHash = hashers.exact.finalize().into();
            exact.push(hash);
            loose.push(hashers.without_returns.map_or(hash, |it| it.finalize().into()));
        }
        let content = validate::content_digest(&entries, &exact);
        entries.iter_mut().for_each(|entry| entry.info.executable = false);
        let short = |(entry, hash): (&Entry, &FileHash)| {
            (entry.info.path.clone(), u32::from_le_bytes([hash[0], hash[1], hash[2], hash[3]]))
        };
        let files = entries.iter().zip(&loose).map(short).collect();
        let text = validate::content_digest(&entries, &loose);
        Ok(Self { content, files, text, own: Vec::new(), empty_folders: Vec::new() })
    }

    /// The first of the user's files that cannot be made again.
    pub fn settings(&self) -> Option<&PathBuf> {
        self.own
            .iter()
            .find(|it| it.file_name().and_then(|it| it.to_str()).is_some_and(paths::is_settings))
    }
}

/// The two hashes of a file are one until its first carriage return, and most files have none.
#[derive(Default)]
struct Hashers {
    exact: Sha256,
    without_returns: Option<Sha256>,
}

impl Write for Hashers {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.without_returns.is_none() && memchr::memchr(b'\r', bytes).is_some() {
            self.without_returns = Some(self.exact.clone());
        }
        if let Some(hasher) = &mut self.without_returns {
            let mut start = 0;
            for end in memchr::memchr_iter(b'\r', bytes).chain([bytes.len()]) {
                hasher.update(&bytes[start..end]);
                start = end + 1;
            }
        }
        self.exact.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
