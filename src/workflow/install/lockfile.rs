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

fn parse(path: &Path, text: &str) -> Result<Lockfile> {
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

/// The two sides of a text with git's conflict markers. Without any, both are the text.
fn sides(text: &str) -> [String; 2] {
    let mut sides = [String::new(), String::new()];
    let mut belongs = [true, true];
    for line in text.split_inclusive('\n') {
        let marker = line.get(..7).filter(|it| it.starts_with(['<', '|', '=', '>']));
        match marker {
            Some("<<<<<<<") => belongs = [true, false],
            Some("|||||||") => belongs = [false, false],
            Some("=======") => belongs = [false, true],
            Some(">>>>>>>") => belongs = [true, true],
            _ => {}
        }
        // Blank lines stand in for the rest, so that an error has the right line number.
        for (side, belongs) in sides.iter_mut().zip(belongs) {
            side.push_str(if belongs && marker.is_none() { line } else { "\n" });
        }
    }
    sides
}

/// Absent if there is no such file. A merge conflict is settled, unless both sides changed one skill.
pub fn read(path: &Path) -> Result<Option<Lockfile>> {
    let Some(text) = files::read_text(path)? else { return Ok(None) };
    if !text.contains("<<<<<<<") {
        return parse(path, &text).map(Some);
    }
    let [ours, theirs] = sides(&text);
    let (ours, theirs) = (parse(path, &ours)?, parse(path, &theirs)?);
    let sets = merged(ours.sets, theirs.sets, path)?;
    Ok(Some(Lockfile { sets, skills: merged(ours.skills, theirs.skills, path)? }))
}

fn merged<K: Ord + Clone + std::fmt::Display, V: Clone + PartialEq>(
    mut ours: BTreeMap<K, V>,
    theirs: BTreeMap<K, V>,
    path: &Path,
) -> Result<BTreeMap<K, V>> {
    for (name, theirs) in theirs {
        if *ours.entry(name.clone()).or_insert_with(|| theirs.clone()) != theirs {
            return Err(Error::invalid(format!(
                "{} has a merge conflict about {name}",
                path.display()
            ))
            .with_hint("keep one side's lines for it, and remove the markers"));
        }
    }
    Ok(ours)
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
