//! Asks git for a repository's settings and its index. Nothing that the repository configures is run.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};

use unicode_normalization::UnicodeNormalization;

use super::rules::Rules;
use crate::files;
use crate::model::Origin;
use crate::model::origin::without_password;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tracked {
    File,
    Executable,
    Link,
    Submodule,
    /// A sparse checkout need not have it.
    Skipped,
}

pub(super) struct Settings {
    /// The user's ignore file, then the repository's own.
    pub excludes: Vec<Arc<Rules>>,
    pub folds_case: bool,
    pub trusts_modes: bool,
    /// The URL of the remote `origin`, or else of the first.
    remote: Option<String>,
    /// The names of the settings that give a filter's program.
    filters: Vec<String>,
}

pub(super) struct WorkTree {
    root: PathBuf,
    git_dir: PathBuf,
    /// What all work trees of the repository share.
    common_dir: PathBuf,
    pub is_sparse: bool,
    settings: OnceLock<Result<Settings, String>>,
    /// Most skills raise no question that it answers, so it is read late.
    index: OnceLock<Option<BTreeMap<String, Tracked>>>,
    origin: OnceLock<Origin>,
    /// The tracked paths that are not as the commit has them.
    edited: OnceLock<Option<BTreeSet<String>>>,
}

/// Absent if there is no git.
fn answer_of(git: &mut Command) -> Option<io::Result<String>> {
    let output = git.output().ok()?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Some(match output.status.success() {
        true => Ok(text(&output.stdout)),
        false => Err(io::Error::other(format!("git says: {}", text(&output.stderr).trim()))),
    })
}

impl WorkTree {
    pub fn at(root: &Path) -> Self {
        let read = |file: PathBuf| files::read_text(&file).ok().flatten().unwrap_or_default();
        let pointer = read(root.join(".git"));
        let git_dir = root.join(pointer.strip_prefix("gitdir:").map_or(".git", str::trim));
        Self {
            root: root.to_owned(),
            common_dir: git_dir.join(read(git_dir.join("commondir")).trim()),
            is_sparse: git_dir.join("info/sparse-checkout").exists(),
            git_dir,
            settings: OnceLock::new(),
            index: OnceLock::new(),
            origin: OnceLock::new(),
            edited: OnceLock::new(),
        }
    }

    pub fn is_linked(&self) -> bool {
        self.common_dir != self.git_dir
    }

    fn git(&self) -> Command {
        let mut git = Command::new("git");
        git.arg("-C").arg(&self.root).arg("--git-dir").arg(&self.git_dir).arg("--work-tree=.");
        // Reading an index can start a file monitor, a hook or, in a partial clone, a fetch.
        git.args(["-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null", "--no-pager"]);
        git.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "")]);
        // Inside a hook, these describe the repository that runs it.
        git.env_remove("GIT_INDEX_FILE").env_remove("GIT_COMMON_DIR");
        git
    }

    fn ask(&self, arguments: &[&str]) -> Option<io::Result<String>> {
        answer_of(self.git().args(arguments))
    }

    pub fn settings(&self) -> io::Result<&Settings> {
        let read = || self.read_settings().map_err(|cause| cause.to_string());
        self.settings.get_or_init(read).as_ref().map_err(|cause| io::Error::other(cause.clone()))
    }

    fn read_settings(&self) -> io::Result<Settings> {
        let all = self.ask(&["config", "-z", "--list"]).transpose()?.unwrap_or_default();
        let value = |key: &str| all.rsplit('\0').find_map(|it| it.strip_prefix(key));
        let users = match value("core.excludesfile\n") {
            Some(path) => files::expand_home(path.as_ref()).ok().map(|it| self.root.join(it)),
            None => (std::env::var_os("XDG_CONFIG_HOME").filter(|it| !it.is_empty()))
                .map(PathBuf::from)
                .or_else(|| Some(std::env::home_dir()?.join(".config")))
                .map(|folder| folder.join("git/ignore")),
        };
        let users = users.map(|file| (file, "your own ignore file"));
        let own = (self.common_dir.join("info/exclude"), ".git/info/exclude");
        let mut excludes = Vec::new();
        for (file, name) in users.into_iter().chain([own]).filter(|(file, _)| file.is_file()) {
            excludes.extend(Rules::read(&file, name.to_owned(), 0)?);
        }
        let any_remote = all
            .split('\0')
            .find_map(|it| Some(it.strip_prefix("remote.")?.split_once(".url\n")?.1));
        let keys = all.split('\0').filter_map(|it| it.lines().next());
        Ok(Settings {
            filters: keys.filter(|key| key.starts_with("filter.")).map(Into::into).collect(),
            remote: value("remote.origin.url\n").or(any_remote).map(without_password),
            excludes,
            folds_case: value("core.ignorecase\n") == Some("true"),
            trusts_modes: value("core.filemode\n") != Some("false"),
        })
    }

    /// That of its top, as it is checked out. With no remote, its folder stands for the repository.
    pub fn origin(&self) -> &Origin {
        self.origin.get_or_init(|| {
            let head = self.ask(&["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"]);
            let head = head.and_then(Result::ok).unwrap_or_default();
            let url = match self.settings().ok().and_then(|it| it.remote.as_ref()) {
                Some(url) if url.contains(':') => url.clone(),
                remote => {
                    let folder = remote.map_or(self.common_dir.clone(), |it| self.root.join(it));
                    let folder = folder.canonicalize().unwrap_or(folder);
                    folder.to_string_lossy().trim_end_matches("/.git").to_owned()
                }
            };
            Origin {
                url,
                reference: head
                    .lines()
                    .find_map(|it| it.strip_prefix("refs/heads/"))
                    .map(Into::into),
                commit: head.lines().next().map(Into::into),
                ..Origin::default()
            }
        })
    }

    fn read_edited(&self) -> Option<BTreeSet<String>> {
        let mut git = self.git();
        // To compare a file, git would run its filter. One with `=` in its name cannot be switched off.
        for key in &self.settings().ok()?.filters {
            git.arg("-c").arg(Some(format!("{key}=")).filter(|_| !key.contains('='))?);
        }
        git.args(["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames"]);
        git.args(["--untracked-files=no", "--ignore-submodules=dirty"]);
        let (status, files) =
            (answer_of(&mut git)?.ok()?, self.ask(&["ls-files", "-z", "-v"])?.ok()?);
        let changed = status.split('\0').filter_map(|line| line.get(3..));
        // Any other letter marks a file that git has been told not to look at.
        let unwatched =
            files.split('\0').filter(|it| !it.starts_with('H')).filter_map(|it| it.get(2..));
        Some(changed.chain(unwatched).map(|path| self.key(path)).collect())
    }

    /// Whether every tracked path that starts with `prefix` is known to be as the commit has it.
    pub fn is_committed(&self, prefix: &str) -> bool {
        let prefix = self.key(prefix);
        self.edited.get_or_init(|| self.read_edited()).as_ref().is_some_and(|edited| {
            edited.range(prefix.clone()..).next().is_none_or(|path| !path.starts_with(&prefix))
        })
    }

    /// A file system may spell a name otherwise than the index does.
    fn key(&self, path: &str) -> String {
        let key: String = if path.is_ascii() { path.to_owned() } else { path.nfc().collect() };
        if self.settings().is_ok_and(|it| it.folds_case) { key.to_ascii_lowercase() } else { key }
    }

    fn index(&self) -> Option<&BTreeMap<String, Tracked>> {
        let entry = |line: &str| {
            let (facts, path) = line.split_once('\t')?;
            let tracked = match facts.split_once(' ')? {
                ("S", _) if self.is_sparse => Tracked::Skipped,
                (_, mode) if mode.starts_with("120") => Tracked::Link,
                (_, mode) if mode.starts_with("160") => Tracked::Submodule,
                (_, mode) if mode.starts_with("100755") => Tracked::Executable,
                _ => Tracked::File,
            };
            Some((self.key(path), tracked))
        };
        let read = || match self.git_dir.join("index").exists() {
            true => self.ask(&["ls-files", "-z", "-t", "--stage"])?.ok(),
            false => Some(String::new()),
        };
        self.index.get_or_init(|| Some(read()?.split('\0').filter_map(entry).collect())).as_ref()
    }

    pub fn is_unknown(&self) -> bool {
        self.index().is_none()
    }

    pub fn tracked(&self, path: &str) -> Option<Tracked> {
        self.index()?.get(&self.key(path)).copied()
    }

    /// The paths that start with `prefix`, each without it.
    pub fn tracked_below<'a>(
        &'a self,
        prefix: &str,
    ) -> impl Iterator<Item = (&'a str, Tracked)> + use<'a> {
        let prefix = self.key(prefix);
        let from = self.index().map(|index| index.range(prefix.clone()..)).unwrap_or_default();
        from.map_while(move |(path, tracked)| Some((path.strip_prefix(&prefix)?, *tracked)))
    }
}
