//! The `.gitignore` rules that apply inside a skill's folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder, Glob};

pub(super) const FILE_NAME: &str = ".gitignore";

/// One `.gitignore` file.
pub(super) struct Rules {
    folder: PathBuf,
    lines: Vec<String>,
    matcher: Gitignore,
}

impl Rules {
    fn compile(folder: &Path, lines: Vec<String>) -> std::io::Result<Self> {
        let mut builder = GitignoreBuilder::new(folder);
        for line in &lines {
            // Git passes over a pattern that it cannot parse.
            let _ = builder.add_line(None, line);
        }
        let matcher = builder.build().map_err(std::io::Error::other)?;
        Ok(Self { folder: folder.to_owned(), lines, matcher })
    }

    /// A file that is there and cannot be read is an error: it may be what keeps a secret out.
    pub fn read(folder: &Path) -> std::io::Result<Arc<Self>> {
        let path = folder.join(FILE_NAME);
        let bytes = std::fs::read(&path).map_err(|error| {
            std::io::Error::new(error.kind(), format!("{}: {error}", path.display()))
        })?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        Self::compile(folder, text.lines().map(str::to_owned).collect()).map(Arc::new)
    }

    /// These rules, less those that ignore the skill at `root` as a whole.
    pub fn sparing(mut self: Arc<Self>, root: &Path) -> std::io::Result<Arc<Self>> {
        // No rule names this file, so one that ignores it ignores everything in the folder.
        let any_file = root.join("\u{1}");
        while let Match::Ignore(rule) = self.matcher.matched_path_or_any_parents(&any_file, false) {
            let mut lines = self.lines.clone();
            lines.retain(|line| line.trim_end() != rule.original().trim_end());
            self = Arc::new(Self::compile(&self.folder, lines)?);
        }
        Ok(self)
    }
}

/// The rule that ignores `path`, where `stack` runs from the outermost file to the innermost.
pub(super) fn ignored_by<'a>(
    stack: &'a [Arc<Rules>],
    path: &Path,
    is_dir: bool,
) -> Option<&'a Glob> {
    let mut verdicts = stack.iter().rev().map(|rules| rules.matcher.matched(path, is_dir));
    match verdicts.find(|verdict| !verdict.is_none())? {
        Match::Ignore(rule) => Some(rule),
        _ => None,
    }
}

/// The rules in force in a folder, or `None` outside any repository.
type Stack = Option<Vec<Arc<Rules>>>;

/// Remembers the folders above skills, which a whole collection has in common.
#[derive(Default)]
pub(super) struct Surroundings(Mutex<HashMap<PathBuf, Stack>>);

impl Surroundings {
    /// The rules from above `root` up to its repository's root, outermost first.
    pub fn above(&self, root: &Path) -> std::io::Result<Vec<Arc<Rules>>> {
        let stack = self.inherited_by(root)?.unwrap_or_default();
        stack.into_iter().map(|rules| rules.sparing(root)).collect()
    }

    fn inherited_by(&self, folder: &Path) -> std::io::Result<Stack> {
        if folder.join(".git").exists() {
            return Ok(Some(Vec::new()));
        }
        let Some(parent) = folder.parent() else { return Ok(None) };
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(stack) = known().get(parent) {
            return Ok(stack.clone());
        }
        let mut stack = self.inherited_by(parent)?;
        if let Some(stack) = &mut stack
            && parent.join(FILE_NAME).is_file()
        {
            stack.push(Rules::read(parent)?);
        }
        known().insert(parent.to_owned(), stack.clone());
        Ok(stack)
    }
}
