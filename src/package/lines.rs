//! The lines of a stored archive that have some text.

use bytes::Bytes;
use regex::{Regex, RegexBuilder};

use super::archive;
use super::listing::{FileInfo, Kind, Listing};
use super::text_file::{is_text, readable};
use crate::model::{Error, Result};
use crate::text::masked;

/// A larger file is not looked through, which bounds the memory.
const MAX_FILE_BYTES: u64 = 16 << 20;
/// A larger font or picture is not inflated whole, only to be passed over.
const JUDGED_BY_ITS_START: u64 = 32 << 10;
/// So much is kept of a long line, before and after the match.
const AROUND: (usize, usize) = (60, 140);

#[derive(Clone)]
pub struct Needle(Regex);

#[derive(Default)]
pub struct Lines {
    /// Each with its file and its number.
    pub found: Vec<(String, usize, String)>,
    /// The text files that are too large.
    pub skipped: Vec<String>,
}

impl Needle {
    pub fn new(text: &str, ignores_case: bool) -> Result<Self> {
        let built = RegexBuilder::new(&regex::escape(text)).case_insensitive(ignores_case).build();
        built.map(Self).map_err(|cause| Error::invalid(cause.to_string()))
    }

    pub fn places<'a>(&'a self, text: &'a str) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.0.find_iter(text).map(|it| it.range())
    }

    fn excerpt(&self, line: &str) -> String {
        let (line, mark) = (line.trim_ascii(), |is_cut| if is_cut { "…" } else { "" });
        // The match may have been among the spaces.
        let found = self.0.find(line).map_or(0..0, |it| it.range());
        let start = line.floor_char_boundary(found.start.saturating_sub(AROUND.0));
        let end = line.floor_char_boundary(found.end + AROUND.1);
        [mark(start > 0), &line[start..end], mark(end < line.len())].concat()
    }

    /// The first `limit`, by file and line. They are matched as they are shown, with secrets masked.
    /// Absent if the archive is damaged.
    pub fn lines_in(&self, archive: Bytes, limit: usize) -> Option<Lines> {
        let Listing { mut entries, mut source, .. } =
            archive::list(archive, &mut Vec::new()).ok()?;
        entries.retain(|entry| entry.kind == Kind::File);
        entries.sort_by(|a, b| a.info.path.cmp(&b.info.path));
        let mut lines = Lines::default();
        for entry in &entries {
            let FileInfo { path, size, .. } = &entry.info;
            if *size > JUDGED_BY_ITS_START && !is_text(path, &source.read(entry, 8 << 10).ok()?) {
                continue;
            }
            if *size > MAX_FILE_BYTES {
                lines.skipped.push(path.clone());
                continue;
            }
            let bytes = source.read(entry, MAX_FILE_BYTES).ok()?;
            let text = if is_text(path, &bytes) { readable(path, &bytes) } else { continue };
            if self.0.is_match(&text) {
                let text = masked(&text);
                let numbered = text.lines().zip(1..).filter(|(line, _)| self.0.is_match(line));
                let found =
                    numbered.map(|(line, number)| (path.clone(), number, self.excerpt(line)));
                lines.found.extend(found.take(limit - lines.found.len()));
            }
            if lines.found.len() == limit {
                break;
            }
        }
        Some(lines)
    }
}
