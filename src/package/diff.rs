//! What differs between two packages.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use similar::{ChangeTag, TextDiff};

use super::contents::{Contents, FileBody};
use super::listing::FileInfo;
use crate::model::Result;

const CONTEXT_LINES: usize = 3;
/// After this the difference is still right, but no longer the shortest.
const PATIENCE: Duration = Duration::from_secs(1);
/// Files that come after this many lines are named without their lines.
const MAX_LINES: usize = 100_000;

#[derive(Clone, Debug, PartialEq)]
pub enum FileStatus {
    Added(FileInfo),
    Removed(FileInfo),
    Changed { old: FileInfo, new: FileInfo },
}

#[derive(Clone, Debug, PartialEq)]
pub enum DiffLine {
    /// A stretch of lines starts here, at this line of the new file.
    Hunk(usize),
    Same(String),
    Added(String),
    Removed(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct FileDiff {
    pub status: FileStatus,
    /// Absent when the file is binary or too large to show.
    pub lines: Option<Vec<DiffLine>>,
}

/// The files that differ, sorted by path.
pub fn diff(old: &Contents, new: &Contents) -> Result<Vec<FileDiff>> {
    let paths: BTreeSet<&str> =
        old.files.iter().chain(&new.files).map(|it| it.path.as_str()).collect();
    let deadline = Instant::now() + PATIENCE;
    let (mut diffs, mut shown) = (Vec::new(), 0);
    for path in paths {
        let status = match (old.file(path).cloned(), new.file(path).cloned()) {
            (Some(a), Some(b)) if a == b && old.hash(path)? == new.hash(path)? => continue,
            (Some(old), Some(new)) => FileStatus::Changed { old, new },
            (None, Some(file)) => FileStatus::Added(file),
            (Some(file), None) => FileStatus::Removed(file),
            (None, None) => continue,
        };
        let side = |contents: &Contents| match contents.file(path) {
            _ if shown > MAX_LINES => Ok(FileBody::TooLarge),
            Some(_) => contents.body(path),
            None => Ok(FileBody::Text(String::new())),
        };
        let lines = match (side(old)?, side(new)?) {
            (FileBody::Text(old), FileBody::Text(new)) => Some(changed_lines(&old, &new, deadline)),
            _ => None,
        };
        shown += lines.as_ref().map_or(0, Vec::len);
        diffs.push(FileDiff { status, lines });
    }
    Ok(diffs)
}

fn changed_lines(old: &str, new: &str, deadline: Instant) -> Vec<DiffLine> {
    // Line ends stay in the text, so that a change from LF to CRLF can be seen.
    let [old, new] = [old, new].map(|text| text.split_terminator('\n').collect::<Vec<_>>());
    let diff = TextDiff::configure().deadline(deadline).diff_slices(&old, &new);
    let mut lines = Vec::new();
    for group in diff.grouped_ops(CONTEXT_LINES) {
        lines.extend(group.first().map(|first| DiffLine::Hunk(first.new_range().start + 1)));
        lines.extend(group.iter().flat_map(|step| diff.iter_changes(step)).map(|change| {
            let text = change.value().to_owned();
            match change.tag() {
                ChangeTag::Equal => DiffLine::Same(text),
                ChangeTag::Insert => DiffLine::Added(text),
                ChangeTag::Delete => DiffLine::Removed(text),
            }
        }));
    }
    lines
}
