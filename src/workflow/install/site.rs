//! Where skills are installed: a project, or the user's home folder.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::lockfile::{self, Skills};
use crate::files;
use crate::model::{Digest, Error, Result, SkillName};
use crate::package::{SKILL_MD, Tokens};
use crate::registry::{About, Service};

#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    pub root: PathBuf,
    pub is_global: bool,
    pub lockfile: PathBuf,
    /// Holds the files. Every agent but Claude Code reads it.
    pub skills: PathBuf,
    /// Holds links to them.
    pub claude: PathBuf,
}

impl Site {
    fn at(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            is_global: false,
            lockfile: root.join(lockfile::FILE_NAME),
            skills: root.join(".agents/skills"),
            claude: root.join(".claude/skills"),
        }
    }

    pub fn global(home: Option<&Path>) -> Result<Self> {
        let home =
            home.ok_or_else(|| Error::unable("install for the user", "there is no home folder"))?;
        let moved = std::env::var_os("CLAUDE_CONFIG_DIR").filter(|it| !it.is_empty());
        let site = Self::at(home);
        Ok(Self {
            is_global: true,
            lockfile: home.join(".agents").join(lockfile::FILE_NAME),
            claude: moved.map_or(site.claude, |it| Path::new(&it).join("skills")),
            ..site
        })
    }

    /// The nearest folder with a lockfile, from `folder` up to its repository's root; or else `folder`.
    pub fn project(folder: &Path) -> Self {
        let has = |it: &Path, name| it.join(name).exists();
        let nearest = folder.ancestors().find(|it| has(it, lockfile::FILE_NAME) || has(it, ".git"));
        Self::at(nearest.filter(|it| has(it, lockfile::FILE_NAME)).unwrap_or(folder))
    }

    pub fn locked(&self) -> Result<Skills> {
        lockfile::read(&self.lockfile).map(Option::unwrap_or_default)
    }

    pub fn folder(&self, name: &SkillName) -> PathBuf {
        self.skills.join(name.as_str())
    }

    /// How the lockfile names a registry.
    pub(super) fn address_of(&self, about: &About) -> String {
        let folder = Some(Path::new(&about.address)).filter(|_| about.service == Service::Embedded);
        let is_folder = about.address.contains(std::path::is_separator);
        let Some(folder) = folder.filter(|_| is_folder).and_then(|it| it.canonicalize().ok())
        else {
            return Some(&*about.address).filter(|it| !it.is_empty()).unwrap_or("embedded").into();
        };
        let inside = self
            .root
            .canonicalize()
            .ok()
            .and_then(|root| Some(Path::new(".").join(folder.strip_prefix(root).ok()?)));
        inside.unwrap_or(folder).to_string_lossy().into_owned()
    }

    /// How many skills are installed, and what they cost in an agent's context.
    pub fn cost(&self) -> Result<(usize, Tokens)> {
        let read = |name| files::read_text(&self.folder(name).join(SKILL_MD)).ok().flatten();
        let all: Vec<Tokens> =
            self.locked()?.keys().filter_map(read).map(|it| Tokens::of(&it)).collect();
        let sum = |part: fn(&Tokens) -> usize| all.iter().map(part).sum();
        Ok((all.len(), Tokens { description: sum(|it| it.description), body: sum(|it| it.body) }))
    }

    /// Waits until no other process is installing here.
    pub(super) fn take_turn(&self) -> std::io::Result<std::fs::File> {
        if cfg!(unix) {
            std::fs::create_dir_all(&self.root)?;
            let folder = std::fs::File::open(&self.root)?;
            return folder.lock().map(|()| folder);
        }
        std::fs::create_dir_all(&self.skills)?;
        files::lock(&self.skills.join(".skillreg"))
    }
}

/// The texts that this machine has installed at one site. When the lockfile has moved on, as after
/// a pull, they tell a folder that is merely old from one that was edited.
pub(super) struct Receipts {
    file: Option<PathBuf>,
    known: String,
}

impl Receipts {
    pub fn of(site: &Site, data: Option<&Path>) -> Self {
        let root = site.root.canonicalize().unwrap_or_else(|_| site.root.clone());
        let name = Digest::of(root.as_os_str().as_encoded_bytes());
        let file = data.map(|data| data.join("installs").join(&name.as_str()[..32]));
        let known = file.as_ref().and_then(|it| std::fs::read_to_string(it).ok());
        Self { file, known: known.unwrap_or_default() }
    }

    pub fn has(&self, text: &Digest) -> bool {
        self.known.contains(text.as_str())
    }

    /// Without its receipt, a folder only takes `--force` to replace, so a failure here is let pass.
    pub fn add(&self, text: &Digest) {
        let Some(file) = self.file.as_ref().filter(|_| !self.has(text)) else { return };
        let _ = file.parent().map(files::create_private_folder);
        let opened = std::fs::File::options().create(true).append(true).open(file);
        let _ = opened.and_then(|mut file| file.write_all(format!("{text}\n").as_bytes()));
    }
}
