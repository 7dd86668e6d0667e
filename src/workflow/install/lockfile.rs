//! `skillreg.lock`: what is installed, from where, and with which digests.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::files;
use crate::model::{
    Digest, Error, Location, Project, Result, RevisionId, Scope, SkillId, SkillName,
};
use crate::package::Footprint;
use crate::workflow::save;

pub const FILE_NAME: &str = "skillreg.lock";
const VERSION: u32 = 1;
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
}

impl Locked {
    pub fn scope(&self) -> Scope {
        Scope { project: self.project.clone(), location: self.location.clone() }
    }

    /// Version control may have converted line ends or modes, which is no edit.
    pub fn is_held_by(&self, folder: &Footprint) -> bool {
        folder.text == self.text_digest
    }

    pub fn is_same_skill(&self, other: &Self) -> bool {
        (&self.registry, &self.id) == (&other.registry, &other.id)
            && (!self.id.is_private() || self.scope() == other.scope())
    }
}

/// By the name of each skill's folder.
pub type Skills = BTreeMap<SkillName, Locked>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Lockfile {
    version: u32,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    skills: Skills,
}

fn parse(path: &Path, text: &str) -> Result<Skills> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    match files::parse_toml::<Versioned>(path, text)?.version {
        VERSION => Ok(files::parse_toml::<Lockfile>(path, text)?.skills),
        other => Err(Error::invalid(format!(
            "{} has version {other}, and this skillreg knows version {VERSION}",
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
pub fn read(path: &Path) -> Result<Option<Skills>> {
    let Some(text) = files::read_text(path)? else { return Ok(None) };
    if !text.contains("<<<<<<<") {
        return parse(path, &text).map(Some);
    }
    let [ours, theirs] = sides(&text);
    let mut skills = parse(path, &ours)?;
    for (name, theirs) in parse(path, &theirs)? {
        if *skills.entry(name.clone()).or_insert_with(|| theirs.clone()) != theirs {
            return Err(Error::invalid(format!(
                "{} has a merge conflict about {name}",
                path.display()
            ))
            .with_hint("keep one side's lines for that skill, and remove the markers"));
        }
    }
    Ok(Some(skills))
}

/// Writes the file, unless it says just this already.
pub fn write(path: &Path, skills: Skills) -> Result<()> {
    let old = files::read_text(path)?;
    let is_current = |old: &String| parse(path, old).is_ok_and(|it| it == skills);
    if old.as_ref().map_or(skills.is_empty(), is_current) {
        return Ok(());
    }
    let text = toml::to_string(&Lockfile { version: VERSION, skills })
        .map_err(|cause| Error::unable("write the lockfile", cause))?;
    save(path, format!("{HEADER}{text}").as_bytes(), true)
}

pub(super) fn mismatch(what: &str, expected: &Digest, found: &Digest) -> Error {
    Error::refused(format!("its {what} should be {expected}, and is {found}"))
        .with_hint("the registry or the lockfile has been altered; it was not installed")
}
