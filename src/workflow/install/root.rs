//! Where skills are installed: a project, or the user's home folder.

use std::collections::BTreeSet;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::conflicts;
use super::lockfile::{self, Lockfile, Skills};
use super::swaps::clear_staging;
use crate::files;
use crate::model::{Error, Result, SetName, SkillName};
use crate::package::{SKILL_MD, Tokens};
use crate::registry::{About, Service};
use crate::workflow::places::{AgentFolder, CodingAgent, agent_folders};

#[derive(Clone, Debug, PartialEq)]
pub struct InstallRoot {
    pub root: PathBuf,
    pub is_global: bool,
    pub lockfile: PathBuf,
    /// Holds the files. Every agent but Claude Code reads it.
    pub skills: PathBuf,
    /// Holds links to them.
    pub claude: PathBuf,
    home: Option<PathBuf>,
}

impl InstallRoot {
    fn at(root: &Path, home: Option<&Path>) -> Self {
        Self {
            home: home.map(Path::to_owned),
            root: root.to_owned(),
            is_global: false,
            lockfile: root.join(lockfile::FILE_NAME),
            skills: root.join(".agents/skills"),
            claude: root.join(".claude/skills"),
        }
    }

    pub fn global(home: Option<&Path>) -> Result<Self> {
        let missing = || Error::unable("install for the user", "there is no home folder");
        home.map(|home| Self::in_home(home, ".agents")).ok_or_else(missing)
    }

    /// The home folder has one lockfile, however it was first installed into. A new one goes in `below`.
    fn in_home(home: &Path, below: &str) -> Self {
        let moved = files::folder_in("CLAUDE_CONFIG_DIR").ok().flatten();
        let [usual, direct, new] =
            [".agents", "", below].map(|it| home.join(it).join(lockfile::FILE_NAME));
        let site = Self::at(home, Some(home));
        Self {
            is_global: true,
            lockfile: [usual, direct].into_iter().find(|it| it.exists()).unwrap_or(new),
            claude: moved.map_or(site.claude, |it| it.join("skills")),
            ..site
        }
    }

    /// The nearest folder, from `folder` up, with a lockfile or a repository; or else `folder`.
    /// The home folder is not the project of what is below it.
    pub fn project(folder: &Path, home: Option<&Path>) -> Self {
        // The current folder has no links in its path, and the home folder may.
        let real_home = home.and_then(|it| it.canonicalize().ok());
        let is_home = |it: &Path| Some(it) == home || Some(it) == real_home.as_deref();
        if let Some(home) = home.filter(|_| is_home(folder)) {
            return Self::in_home(home, "");
        }
        let is_root =
            |it: &&Path| [lockfile::FILE_NAME, ".git"].iter().any(|name| it.join(name).exists());
        Self::at(
            folder.ancestors().take_while(|it| !is_home(it)).find(is_root).unwrap_or(folder),
            home,
        )
    }

    /// Where a link in the project leads into the user's own settings, such as `~/.claude`.
    pub(super) fn way_out(&self) -> Option<PathBuf> {
        if self.is_global {
            return None;
        }
        let root = self.root.canonicalize().ok()?;
        let home = self.home.as_ref()?;
        let real = |path: &PathBuf| path.ancestors().find_map(|it| it.canonicalize().ok());
        let users = Self::in_home(home, "");
        // These may be links themselves, into a folder of dotfiles.
        let agents =
            [&users.skills, &users.claude].into_iter().flat_map(|it| it.ancestors().take(2));
        let (agents, home): (Vec<_>, _) =
            (agents.flat_map(Path::canonicalize).collect(), home.canonicalize().ok()?);
        let is_the_users = |path: &PathBuf| {
            path.strip_prefix(&home).is_ok_and(|it| it.to_string_lossy().starts_with('.'))
                || agents.iter().any(|folder| path.starts_with(folder))
        };
        let lockfile = files::behind_links(&self.lockfile);
        let leads_out = |path: &&PathBuf| {
            let is_new_file = **path == lockfile && !lockfile.exists();
            real(path).is_some_and(|real| {
                !real.starts_with(&root) && (is_the_users(&real) || is_new_file)
            })
        };
        [&self.skills, &self.claude, &lockfile].into_iter().find(leads_out).and_then(real)
    }

    pub fn locked(&self) -> Result<Skills> {
        Ok(self.read_lockfile()?.skills)
    }

    pub fn read_lockfile(&self) -> Result<Lockfile> {
        conflicts::read(&self.lockfile).map(Option::unwrap_or_default)
    }

    /// Those that come from one registry.
    pub fn followed_sets(&self, about: &About) -> Result<BTreeSet<SetName>> {
        let mut sets = self.read_lockfile()?.sets;
        sets.retain(|_, it| it.registry == self.address_of(about) && it.scope() == about.scope);
        Ok(sets.into_keys().collect())
    }

    pub fn folder(&self, name: &SkillName) -> PathBuf {
        self.skills.join(name.as_str())
    }

    /// A path as someone who works here knows it.
    pub fn shown(&self, path: &Path) -> String {
        match path.strip_prefix(&self.root) {
            Ok(inside) if !self.is_global => inside.display().to_string(),
            _ => path.display().to_string(),
        }
    }

    /// Why the skills in one of its agents' folders are not this site's to move, if they are not.
    pub fn why_not_its_own(&self, folder: &AgentFolder) -> Option<String> {
        let mut of_home =
            self.home.iter().filter(|_| !self.is_global).flat_map(|it| agent_folders(it, true));
        let is_for_claude = folder.readers.contains(&CodingAgent::ClaudeCode);
        if of_home.any(|it| it.real == folder.real) {
            Some("your agents load it in every project, so it takes --global".to_owned())
        } else if folder.leads_elsewhere {
            Some(format!("it leads to {}; `skillreg publish` takes that", folder.real.display()))
        } else if self.is_global && folder.path.ends_with(".claude/skills") && !is_for_claude {
            Some("CLAUDE_CONFIG_DIR names another profile".to_owned())
        } else {
            None
        }
    }

    /// Removes what a command that was killed has left. It must be this process's turn.
    pub(super) fn clear_staging(&self) {
        let others =
            agent_folders(&self.root, self.is_global).into_iter().filter(|it| !it.leads_elsewhere);
        let all: BTreeSet<PathBuf> =
            others.map(|it| it.path).chain([self.skills.clone(), self.claude.clone()]).collect();
        all.iter().for_each(|folder| clear_staging(folder));
    }

    /// The same, for a command that has nothing else to do here.
    pub fn tidy(&self) -> Result<()> {
        let _turn = self.take_turn().map_err(files::unable(&self.root))?;
        self.clear_staging();
        Ok(())
    }

    /// How the lockfile names a registry.
    pub fn address_of(&self, about: &About) -> String {
        let is_folder =
            about.service == Service::Embedded && about.address.contains(std::path::is_separator);
        let folder = if is_folder { Path::new(&about.address).canonicalize().ok() } else { None };
        let Some(folder) = folder else {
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
    pub fn cost(&self, known: &HashMap<&SkillName, Tokens>) -> Result<(usize, Tokens)> {
        let read = |name| files::read_text(&self.folder(name).join(SKILL_MD)).ok().flatten();
        let tokens = |name| known.get(name).copied().or_else(|| Some(Tokens::of(&read(name)?)));
        let locked = self.locked()?;
        let all: Vec<Tokens> = locked.keys().filter_map(tokens).collect();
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
