//! `skillreg.lock`: what is installed, from where, and with which digests.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::files;
use crate::model::{
    Digest, Error, Location, Project, Result, RevisionId, Scope, SetName, SkillId, SkillName,
};
use crate::package::Footprint;
use crate::workflow::save;

pub const FILE_NAME: &str = "skillreg.lock";
/// One with no sets is written as version 1, which earlier releases read.
const VERSION: u32 = 2;
const HEADER: &str = "# Written by skillreg. `skillreg sync` restores exactly these skills.\n";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Locked {
    /// As `--registry` takes it, without secrets. A folder in the project is relative to it.
    pub registry: String,
    pub project: Project,
    pub location: Location,
    pub id: SkillId,
    pub revision: RevisionId,
    /// An upgrade leaves it alone.
    pub pinned: bool,
    /// It is linked into Claude Code's folder too.
    pub claude_code: bool,
    /// Of the archive.
    pub sha256: Digest,
    pub content_digest: Digest,
    pub text_digest: Digest,
    /// The followed sets that it is in.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub sets: BTreeSet<SetName>,
    /// It was installed by name too, and so stays when it is in none of them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_itself: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct FollowedSet {
    pub registry: String,
    pub project: Project,
    pub location: Location,
    pub claude_code: bool,
    /// The members that were uninstalled by name, and are not to come back.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub except: BTreeSet<SkillId>,
}

impl FollowedSet {
    pub fn scope(&self) -> Scope {
        Scope { project: self.project.clone(), location: self.location.clone() }
    }
}

impl Locked {
    pub fn scope(&self) -> Scope {
        Scope { project: self.project.clone(), location: self.location.clone() }
    }

    /// Version control may have converted line ends or modes, which is no edit.
    pub fn is_held_by(&self, folder: &Footprint) -> bool {
        folder.text == self.text_digest
    }

    pub fn is_from(&self, registry: &str, scope: &Scope) -> bool {
        self.registry == registry && (!self.id.is_private() || self.scope() == *scope)
    }

    pub fn is_same_skill(&self, other: &Self) -> bool {
        self.id == other.id && self.is_from(&other.registry, &other.scope())
    }

    /// Equal where [`Self::is_same_skill`] holds.
    pub(super) fn identity(&self) -> (String, SkillId, Option<Scope>) {
        (self.registry.clone(), self.id.clone(), self.id.is_private().then(|| self.scope()))
    }

    pub fn is_wanted_by_itself(&self) -> bool {
        self.by_itself || self.sets.is_empty()
    }
}

/// By the name of each skill's folder.
pub type Skills = BTreeMap<SkillName, Locked>;

pub type Sets = BTreeMap<SetName, FollowedSet>;

#[derive(Clone, Default, PartialEq)]
pub struct Lockfile {
    pub sets: Sets,
    pub skills: Skills,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    version: u32,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    sets: Sets,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    skills: Skills,
}

pub(super) fn parse(path: &Path, text: &str) -> Result<Lockfile> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    match files::parse_toml::<Versioned>(path, text)?.version {
        1..=VERSION => files::parse_toml(path, text)
            .map(|Written { sets, skills, .. }| Lockfile { sets, skills }),
        other => Err(Error::invalid(format!(
            "{} has version {other}, and this skillreg knows up to {VERSION}",
            path.display()
        ))
        .with_hint("upgrade skillreg to use it")),
    }
}

/// Writes the file, unless it says just this already.
pub fn write(path: &Path, lockfile: Lockfile) -> Result<()> {
    let is_current = match files::read_text(path)? {
        Some(old) => parse(path, &old).is_ok_and(|it| it == lockfile),
        None => lockfile == Lockfile::default(),
    };
    if is_current {
        return Ok(());
    }
    let Lockfile { sets, skills } = lockfile;
    let has_sets = !sets.is_empty() || skills.values().any(|it| !it.sets.is_empty());
    let text =
        toml::to_string(&Written { version: if has_sets { VERSION } else { 1 }, sets, skills })
            .map_err(|cause| Error::unable("write the lockfile", cause))?;
    save(path, format!("{HEADER}{text}").as_bytes(), true)
}

pub(super) fn mismatch(what: &str, expected: &Digest, found: &Digest) -> Error {
    Error::refused(format!("its {what} should be {expected}, and is {found}"))
        .with_hint("the registry or the lockfile has been altered; it was not installed")
}
