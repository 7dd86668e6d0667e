//! The skills on this machine, and where each stands against a registry.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use ignore::{WalkBuilder, WalkState};

use super::install::{Site, Skills};
use crate::model::{Digest, Revision, RevisionId, Severity, SkillId, spelled};
use crate::package::{Validator, is_litter, skill_md_in};

const REPORT_EVERY: Duration = Duration::from_millis(40);
/// Where coding agents look, in a project and in the home folder.
const AGENT_FOLDERS: [&str; 9] = [
    ".agents/skills",
    ".claude/skills",
    ".codex/skills",
    ".gemini/skills",
    ".cursor/skills",
    ".copilot/skills",
    ".github/skills",
    ".opencode/skills",
    ".config/opencode/skills",
];

/// `root`, and the agents' folders in it and in `home`, which git often ignores.
pub fn places(root: &Path, home: Option<&Path>) -> Vec<PathBuf> {
    let of_agents =
        [root].into_iter().chain(home).flat_map(|base| AGENT_FOLDERS.map(|it| base.join(it)));
    [root.to_owned()].into_iter().chain(of_agents.filter(|folder| folder.is_dir())).collect()
}

#[derive(Clone, Debug)]
pub struct Local {
    pub path: PathBuf,
    /// With links followed, so that a skill is listed once.
    pub real: PathBuf,

    pub errors: usize,
    pub warnings: usize,
    /// Present if it is valid.
    pub content: Option<(SkillId, Digest)>,
    /// Set if a lockfile records it: its name there, and whether that is the user's lockfile.
    pub locked: Option<(String, bool)>,
}

impl Local {
    pub fn is_installed(&self) -> bool {
        self.path.parent().is_some_and(|folder| AGENT_FOLDERS.iter().any(|it| folder.ends_with(it)))
    }
}

#[derive(Default)]
pub struct Survey {
    pub skills: Vec<Local>,
    /// The folders in which a change could matter.
    pub folders: Vec<PathBuf>,
}

/// The lockfiles that have been read, by the folder that their skills are in.
#[derive(Default)]
struct Lockfiles(Mutex<HashMap<PathBuf, (Skills, bool)>>);

impl Lockfiles {
    /// The ID of an installed skill, and whether it is installed for the user.
    fn find(&self, folder: &Path) -> Option<(SkillId, bool)> {
        let (skills, root) = (folder.parent()?, folder.ancestors().nth(3)?);
        let read = || {
            let site = Site::project(root, std::env::home_dir().as_deref());
            Some(site)
                .filter(|site| site.skills == skills)
                .and_then(|site| Some((site.locked().ok()?, site.is_global)))
                .unwrap_or_default()
        };
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (locked, is_global) = known.entry(skills.to_owned()).or_insert_with(read);
        Some((locked.get(&folder.file_name()?.to_str()?.parse().ok()?)?.id.clone(), *is_global))
    }
}

fn examine(
    path: &Path,
    validator: &Validator,
    lockfiles: &Lockfiles,
) -> (Local, BTreeSet<PathBuf>) {
    let (report, installed) = (validator.path(path), lockfiles.find(path));
    let content = report.package.as_ref().and_then(|it| {
        let id = installed
            .clone()
            .map(|it| it.0)
            .or_else(|| SkillId::private(&it.front_matter().name).ok());
        Some((id?, it.content_digest().clone()))
    });
    let folders = report
        .files
        .iter()
        .flat_map(|file| Path::new(&file.path).ancestors().skip(1))
        .filter(|_| path.is_dir());
    let folders = folders.map(|folder| path.join(folder)).chain([path.to_owned()]).collect();
    let (errors, warnings) = (report.count(Severity::Error), report.count(Severity::Warning));
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let locked = installed
        .zip(path.file_name())
        .map(|((_, is_global), name)| (name.to_string_lossy().into_owned(), is_global));
    (Local { path: path.to_owned(), real, errors, warnings, content, locked }, folders)
}

/// Finds and validates the skills at and below `roots`, and reports them in batches as it goes.
pub fn survey(roots: &[PathBuf], report: impl Fn(Survey) + Sync) {
    let Some((first, rest)) = roots.split_first() else { return };
    let (validator, pending) =
        (Validator::default(), Mutex::new((Survey::default(), Instant::now())));
    let lockfiles = Lockfiles::default();
    let mut walk = WalkBuilder::new(first);
    rest.iter().for_each(|root| _ = walk.add(root));
    walk.hidden(false)
        .same_file_system(true)
        .filter_entry(|entry| !entry.file_name().to_str().is_some_and(is_litter));
    walk.build_parallel().run(|| {
        Box::new(|entry| {
            let Ok(entry) = entry else { return WalkState::Continue };
            let (path, kind) = (entry.path(), entry.file_type());
            let is_archive = entry.depth() == 0
                && path.is_file()
                && path.extension().is_some_and(|it| it == "zip" || it == "skill");
            if kind.is_some_and(|kind| kind.is_file()) && !is_archive {
                return WalkState::Continue;
            }
            let found = (is_archive || skill_md_in(path).is_some())
                .then(|| examine(path, &validator, &lockfiles));
            let (batch, reported) = &mut *pending.lock().unwrap_or_else(PoisonError::into_inner);
            let state = if found.is_some() { WalkState::Skip } else { WalkState::Continue };
            match found {
                Some((skill, folders)) => {
                    batch.skills.push(skill);
                    batch.folders.extend(folders);
                }
                None => batch.folders.push(path.to_owned()),
            }
            if reported.elapsed() > REPORT_EVERY {
                report(std::mem::take(batch));
                *reported = Instant::now();
            }
            state
        })
    });
    report(pending.into_inner().unwrap_or_else(PoisonError::into_inner).0);
}

spelled! {
    Standing {
        Unpublished = "unpublished",
        /// It is the default revision, or a newer one.
        Same = "same",
        /// It is none of the revisions.
        Modified = "modified",
        /// It is a revision older than the default.
        Outdated = "outdated",
        /// Google keeps no content digests to compare with.
        Published = "published",
    }
}

/// Where content stands among a skill's revisions, which are newest first.
pub fn standing(digest: &Digest, revisions: &[Revision], default: Option<&RevisionId>) -> Standing {
    let own =
        revisions.iter().position(|revision| revision.content_digest.as_ref() == Some(digest));
    match (own, revisions.iter().position(|revision| Some(&revision.id) == default)) {
        (Some(own), default) if own <= default.unwrap_or(0) => Standing::Same,
        (Some(_), _) => Standing::Outdated,
        (None, _) if revisions.iter().any(|revision| revision.content_digest.is_none()) => {
            Standing::Published
        }
        (None, _) => Standing::Modified,
    }
}
