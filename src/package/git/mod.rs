//! What git makes of a folder: which of its files are ignored, and which are tracked.

mod rules;
mod work_tree;

use std::collections::HashMap;
use std::fs::DirEntry;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use gix_ignore::glob::pattern::Case;
use rules::Rules;
pub(super) use work_tree::Tracked;
use work_tree::WorkTree;

use crate::model::Origin;

const IGNORE_FILE: &str = ".gitignore";

/// Which of git's own files a folder has.
#[derive(Clone, Copy)]
pub struct Marks {
    is_work_tree: bool,
    has_rules: bool,
}

impl Marks {
    pub fn among(children: &[DirEntry]) -> Self {
        let find = |name: &str| children.iter().find(|child| child.file_name() == name);
        Self {
            is_work_tree: find(".git").is_some(),
            has_rules: find(IGNORE_FILE).is_some_and(|it| it.path().is_file()),
        }
    }

    fn of(folder: &Path) -> Self {
        Self {
            is_work_tree: folder.join(".git").exists(),
            has_rules: folder.join(IGNORE_FILE).is_file(),
        }
    }
}

/// Remembers the repositories and folders that a collection of skills has in common.
#[derive(Default)]
pub struct Git {
    /// The files are those of a commit, so none is ignored and no repository around them counts.
    is_off: bool,
    folders: Mutex<HashMap<PathBuf, Folder>>,
    reals: Mutex<HashMap<PathBuf, PathBuf>>,
    trees: Mutex<HashMap<PathBuf, Arc<WorkTree>>>,
}

impl Git {
    pub fn off() -> Self {
        Self { is_off: true, ..Self::default() }
    }

    /// `path` with links followed. That takes a call for each folder above it, which siblings share.
    pub fn real(&self, path: &Path) -> io::Result<PathBuf> {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return path.canonicalize();
        };
        if parent.as_os_str().is_empty() || parent.join(name).is_symlink() {
            return path.canonicalize();
        }
        let known = || self.reals.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(real) = known().get(parent) {
            return Ok(real.join(name));
        }
        let real = self.real(parent)?;
        Ok(known().entry(parent.to_owned()).or_insert(real).join(name))
    }

    /// `real` has no links in it. Outside a repository, no rule from above it counts.
    pub fn folder(&self, real: &Path, marks: Option<Marks>) -> io::Result<Folder> {
        let marks = marks.unwrap_or_else(|| Marks::of(real));
        let above = match real.parent() {
            Some(parent) if !marks.is_work_tree => self.remembered(parent)?,
            _ => Folder::default(),
        };
        self.enter(&above, real, marks)
    }

    fn remembered(&self, real: &Path) -> io::Result<Folder> {
        let known = || self.folders.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(folder) = known().get(real) {
            return Ok(folder.clone());
        }
        let folder = self.folder(real, None)?;
        known().insert(real.to_owned(), folder.clone());
        Ok(folder)
    }

    /// The folder at `real`, which is directly in `above`.
    pub fn enter(&self, above: &Folder, real: &Path, marks: Marks) -> io::Result<Folder> {
        let name = real.file_name().unwrap_or_default().to_string_lossy();
        if self.is_off {
            return Ok(above.below(&name));
        }
        // A stray repository in a skill must not free its files from the author's rules.
        let is_a_part = above.is_in_a_skill
            && above.tree.is_some()
            && marks.is_work_tree
            && !above.has_submodule(&name);
        let mut folder = match marks.is_work_tree && !is_a_part {
            true => {
                Folder { is_in_a_skill: above.is_in_a_skill, ..Folder::at_top_of(self.tree(real))? }
            }
            false => above.below(&name),
        };
        if marks.has_rules && (folder.tree.is_some() || folder.is_in_a_skill) {
            folder.read_rules(real)?;
        }
        Ok(folder)
    }

    /// The folder of a skill. Its own rules count also outside a repository.
    pub fn skill(&self, real: &Path, marks: Marks, skill_md: &str) -> io::Result<Folder> {
        let mut folder = Folder { is_in_a_skill: true, ..self.folder(real, Some(marks))? };
        if marks.has_rules && folder.tree.is_none() && !self.is_off {
            folder.read_rules(real)?;
        }
        // A skill that git ignores as a whole was asked for by name.
        for spares_own_rules in [false, true] {
            if folder.ignores(skill_md, false).is_some() {
                folder = folder.spared(spares_own_rules);
            }
        }
        Ok(folder)
    }

    fn tree(&self, root: &Path) -> Arc<WorkTree> {
        let mut trees = self.trees.lock().unwrap_or_else(PoisonError::into_inner);
        trees.entry(root.to_owned()).or_insert_with(|| Arc::new(WorkTree::at(root))).clone()
    }
}

/// One folder, as git sees it.
#[derive(Clone, Default)]
pub struct Folder {
    tree: Option<Arc<WorkTree>>,
    /// From the top of the work tree, with a `/` after each name.
    path: String,
    /// From the weakest to the strongest.
    rules: Vec<Arc<Rules>>,
    folds_case: bool,
    /// The rule that matches this folder or one above it.
    matched: Option<String>,
    is_in_a_skill: bool,
}

impl Folder {
    fn at_top_of(tree: Arc<WorkTree>) -> io::Result<Self> {
        let settings = tree.settings()?;
        let rules = settings.excludes.clone();
        let folds_case = settings.folds_case;
        Ok(Self { tree: Some(tree), rules, folds_case, ..Self::default() })
    }

    fn below(&self, name: &str) -> Self {
        let path = format!("{}{name}/", self.path);
        let matched = self.matching(name, true);
        Self { path, matched, ..self.clone() }
    }

    fn read_rules(&mut self, real: &Path) -> io::Result<()> {
        let name = format!("{}{IGNORE_FILE}", if self.tree.is_some() { &self.path } else { "" });
        self.rules.extend(Rules::read(&real.join(IGNORE_FILE), name, self.path.len())?);
        Ok(())
    }

    fn case(&self) -> Case {
        if self.folds_case { Case::Fold } else { Case::Sensitive }
    }

    fn matching(&self, name: &str, is_dir: bool) -> Option<String> {
        if self.matched.is_some() || self.rules.is_empty() {
            return self.matched.clone();
        }
        rules::ignoring(&self.rules, &format!("{}{name}", self.path), is_dir, self.case())
    }

    /// The rule by which git ignores a child. It ignores nothing that it tracks.
    pub fn ignores(&self, name: &str, is_dir: bool) -> Option<String> {
        let rule = self.matching(name, is_dir)?;
        if self.tracks(name) { None } else { Some(rule) }
    }

    /// The rule by which git ignores this folder as a whole.
    pub fn ignored_by(&self) -> Option<String> {
        let rule = self.matched.clone()?;
        if self.tracked_below("").next().is_some() { None } else { Some(rule) }
    }

    pub fn spared_if_ignored(self) -> Self {
        if self.ignored_by().is_some() { self.spared(false) } else { self }
    }

    /// This folder, without the rules that ignore all of it.
    fn spared(self, own_rules_too: bool) -> Self {
        // No rule names this file, so one that matches it matches everything in the folder.
        let any_file = format!("{}\u{1}", self.path);
        let rules = self.rules.iter().map(|it| match own_rules_too || !it.start_at(&self.path) {
            true => it.without_those_of(&any_file, self.case()),
            false => it.clone(),
        });
        Self { rules: rules.collect(), matched: None, ..self }
    }

    /// Whether a child is tracked, or holds something that is.
    pub fn tracks(&self, name: &str) -> bool {
        self.tracked(name).is_some() || self.tracked_below(&format!("{name}/")).next().is_some()
    }

    /// Where git is told that the file system keeps no modes, its index has them.
    pub fn is_executable(&self, name: &str) -> Option<bool> {
        self.tree.as_ref()?.settings().ok().filter(|it| !it.trusts_modes)?;
        self.tracked(name).map(|it| it == Tracked::Executable)
    }

    pub fn has_submodule(&self, name: &str) -> bool {
        self.tracked(name) == Some(Tracked::Submodule)
    }

    pub(super) fn tracked(&self, name: &str) -> Option<Tracked> {
        self.tree.as_ref()?.tracked(&format!("{}{name}", self.path))
    }

    fn tracked_below(&self, prefix: &str) -> impl Iterator<Item = (&str, Tracked)> {
        let prefix = format!("{}{prefix}", self.path);
        self.tree.as_ref().map(|tree| tree.tracked_below(&prefix)).into_iter().flatten()
    }

    /// The paths from here that a sparse checkout has left out.
    pub fn not_checked_out(&self) -> Vec<&str> {
        if !self.tree.as_ref().is_some_and(|tree| tree.is_sparse) {
            return Vec::new();
        }
        self.tracked_below("").filter(|(_, it)| *it == Tracked::Skipped).map(|it| it.0).collect()
    }

    /// It names the commit only if that has these `files`, as they are.
    pub fn origin<'a>(&self, mut files: impl Iterator<Item = &'a str>) -> Option<Origin> {
        let tree = self.tree.as_ref()?;
        let top = tree.origin().clone();
        let is_committed =
            files.all(|it| self.tracked(it).is_some()) && tree.is_committed(&self.path);
        let commit = top.commit.filter(|_| is_committed);
        Some(Origin { commit, path: self.path.trim_end_matches('/').to_owned(), ..top })
    }

    pub fn is_in_a_repository(&self) -> bool {
        self.tree.is_some()
    }

    /// Whether it is the top of a second checkout, which `git worktree` made.
    pub fn is_linked_worktree(&self) -> bool {
        self.path.is_empty() && self.tree.as_ref().is_some_and(|tree| tree.is_linked())
    }

    /// Whether files are tracked here, and git could not be asked which.
    pub fn is_unknown(&self) -> bool {
        self.tree.as_ref().is_some_and(|tree| tree.is_unknown())
    }
}
