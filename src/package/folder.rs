//! Lists a skill's folder, leaving out litter and what git would ignore.

use std::fs::{DirEntry, Metadata};
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::gitignore::{self, Rules, Surroundings};
use super::listing::{Entry, FileInfo, Kind, Listing, Origin};
use super::skill_md::is_skill_md;
use super::{layout, limits, paths};
use crate::model::{Finding, Rule};

/// Folders are not packed, so they do not count as entries, but the walk must end somewhere.
const MAX_FOLDERS: usize = limits::ENTRIES * limits::DEPTH;

pub(super) fn unreadable(cause: io::Error) -> Finding {
    let (message, hint) = match cause.kind() {
        io::ErrorKind::NotFound => ("there is no such file or folder".to_owned(), "check the path"),
        _ => (format!("it cannot be read: {cause}"), "check the path and its permissions"),
    };
    Finding::new(Rule::Unreadable, message).hint(hint)
}

pub(super) fn no_skill(folder: &Path) -> Finding {
    let children = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let files = children.filter(|child| child.path().is_file());
    let names: Vec<String> =
        files.map(|it| it.file_name().to_string_lossy().into_owned()).collect();
    layout::skill_md_missing(&names.iter().map(String::as_str).collect::<Vec<_>>())
}

/// An error is a finding after which nothing more can be learnt.
pub(super) fn list(
    given: &Path,
    surroundings: &Surroundings,
    findings: &mut Vec<Finding>,
) -> Result<Listing, Finding> {
    let root = given.canonicalize().map_err(unreadable)?;
    let rules = surroundings.above(&root).map_err(unreadable)?;
    let mut walk = Walk { root: &root, rules, entries: Vec::new(), folders: 0, findings };
    walk.folder(&root, "")?;
    // A link to a skill's folder is what agents see, so its name is the one that matters.
    let name = given.file_name().or(root.file_name());
    let folder_name = name.map(|name| name.to_string_lossy().into_owned());
    Ok(Listing { entries: walk.entries, folder_name, ..Listing::default() })
}

struct Walk<'a> {
    root: &'a Path,
    rules: Vec<Arc<Rules>>,
    entries: Vec<Entry>,
    folders: usize,
    findings: &'a mut Vec<Finding>,
}

impl Walk<'_> {
    fn folder(&mut self, folder: &Path, prefix: &str) -> Result<(), Finding> {
        let fail = |cause| match prefix {
            "" => unreadable(cause),
            _ => unreadable(cause).in_file(prefix),
        };
        let children = std::fs::read_dir(folder).map_err(fail)?.take(MAX_FOLDERS + 1);
        let mut children: Vec<DirEntry> = children.collect::<io::Result<_>>().map_err(fail)?;
        if children.len() > MAX_FOLDERS {
            return Err(paths::too_many_entries(None));
        }
        children.sort_by_cached_key(DirEntry::file_name);
        let inherited = self.rules.len();
        if children.iter().any(|it| it.file_name() == gitignore::FILE_NAME && it.path().is_file()) {
            let rules = Rules::read(folder).map_err(fail)?;
            self.rules.push(match prefix {
                "" => rules.sparing(self.root).map_err(fail)?,
                _ => rules,
            });
        }
        for child in children {
            self.child(&child, prefix)?;
        }
        self.rules.truncate(inherited);
        Ok(())
    }

    fn child(&mut self, child: &DirEntry, prefix: &str) -> Result<(), Finding> {
        let (name, on_disk) = (child.file_name(), child.path());
        let mut path = format!("{prefix}{}", name.to_string_lossy());
        let metadata = child.metadata().map_err(|cause| unreadable(cause).in_file(&path))?;
        if metadata.is_dir() {
            path.push('/');
        }
        let ignored = gitignore::ignored_by(&self.rules, &on_disk, metadata.is_dir());
        if paths::is_litter(&name.to_string_lossy()) {
            self.findings.push(paths::dropped_as_litter(&path));
        } else if let Some(rule) = ignored.filter(|_| !is_skill_md(&path)) {
            let reason = format!("`{}` in a .gitignore matches it", rule.original());
            self.findings.push(paths::dropped(&path, &reason));
        } else if name.to_str().is_none() {
            self.findings.push(paths::not_unicode(Rule::PathUnsafe, &path));
        } else if metadata.is_dir() {
            self.folders += 1;
            self.folder(&on_disk, &path)?;
        } else if metadata.is_file() || metadata.is_symlink() {
            let kind = if metadata.is_file() { Kind::File } else { Kind::Link };
            let info =
                FileInfo { path, size: metadata.len(), executable: is_executable(&metadata) };
            self.entries.push(Entry { info, kind, origin: Origin::Disk(on_disk) });
        } else {
            self.findings.push(paths::dropped(&path, "it is a socket, a pipe or a device"));
        }
        if self.entries.len() > limits::ENTRIES || self.folders > MAX_FOLDERS {
            return Err(paths::too_many_entries(None));
        }
        Ok(())
    }
}

#[cfg(unix)]
pub(super) fn is_executable(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
pub(super) fn is_executable(_: &Metadata) -> bool {
    false
}
