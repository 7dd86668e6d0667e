//! Finds and validates the skills on this machine.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::model::{Digest, Severity, SkillId};
use crate::package::{Footprint, Validator, is_archive, skill_md_in};
use crate::registry::About;
use crate::workflow::discover::{Sighted, Sighting, Walk};
use crate::workflow::install::{InstallRoot, Locked, Skills};
use crate::workflow::places::{AgentFolder, Readers, agent_folders, is_an_agents};

const REPORT_EVERY: Duration = Duration::from_millis(40);

#[derive(Clone, Debug)]
pub struct Local {
    pub path: PathBuf,
    /// With links followed, so that a skill is listed once.
    pub real: PathBuf,
    pub is_link: bool,
    /// That of its front matter, or else of its folder.
    pub name: String,
    pub errors: usize,
    pub warnings: usize,
    /// Present if it is valid.
    pub content: Option<(SkillId, Digest)>,
    pub managed: Option<Managed>,
    /// The lockfile of another installer, if one records it.
    pub other_lockfile: Option<&'static str>,
    /// It is in an agent's folder, or our lockfile or another installer's records it.
    pub is_installed: bool,
    /// The agents that load it by this path.
    pub readers: Readers,
    /// It is in one of the agents' folders of the home folder.
    pub is_personal: bool,
}

/// What our lockfile has of a skill.
#[derive(Clone, Debug)]
pub struct Managed {
    pub name: String,
    pub site: InstallRoot,
    pub locked: Locked,
    pub is_edited: bool,
    pub is_from_this_registry: bool,
}

impl Local {
    /// The skill to compare it with, in the registry that the survey was for.
    pub fn counterpart_id(&self) -> Option<&SkillId> {
        match &self.managed {
            Some(managed) => managed.is_from_this_registry.then_some(&managed.locked.id),
            None => self.content.as_ref().map(|(id, _)| id),
        }
    }
}

#[derive(Default)]
pub struct Survey {
    pub skills: Vec<Local>,
    /// The folders in which a change could matter.
    pub folders: Vec<PathBuf>,
}

struct Surveyor<'a> {
    home: Option<&'a Path>,
    registry: &'a About,
    /// Each with whether it is the home folder's.
    agent_folders: Vec<(AgentFolder, bool)>,
    /// Those that have been read, by the folder that their skills are in.
    lockfiles: Mutex<HashMap<PathBuf, Option<(Skills, InstallRoot)>>>,
    validator: Validator,
    /// An installed skill is compared with a revision as that was stored.
    of_stored: Validator,
}

impl<'a> Surveyor<'a> {
    fn new(root: &Path, home: Option<&'a Path>, registry: &'a About) -> Self {
        let project = InstallRoot::project(root, home).root;
        let mut all: Vec<(AgentFolder, bool)> = Vec::new();
        for base in home.into_iter().chain([&*project, root]) {
            let is_home = Some(base) == home;
            let mut found = agent_folders(base, is_home);
            found.retain(|it| all.iter().all(|(known, _)| known.real != it.real));
            all.extend(found.into_iter().map(|it| (it, is_home)));
        }
        Self {
            home,
            registry,
            agent_folders: all,
            lockfiles: Mutex::default(),
            validator: Validator::default(),
            of_stored: Validator::of_stored(),
        }
    }

    /// What is recorded of an installed skill, and where it is installed.
    fn recorded(&self, folder: &Path) -> Option<(Locked, InstallRoot)> {
        let skills = folder.parent()?;
        let root = folder.ancestors().nth(3)?;
        let read = || {
            let site = InstallRoot::project(root, self.home);
            (site.skills == skills).then(|| Some((site.locked().ok()?, site)))?
        };
        let mut known = self.lockfiles.lock().unwrap_or_else(PoisonError::into_inner);
        let (locked, site) = known.entry(skills.to_owned()).or_insert_with(read).as_ref()?;
        Some((locked.get(&folder.file_name()?.to_str()?.parse().ok()?)?.clone(), site.clone()))
    }

    fn managed(&self, folder: &Path, (locked, site): (Locked, InstallRoot)) -> Managed {
        let is_as_locked = Footprint::of(folder).is_ok_and(|found| locked.is_held_by(&found));
        let is_from_this_registry =
            locked.is_from(&site.address_of(self.registry), &self.registry.scope);
        Managed {
            name: name_of(folder),
            site,
            locked,
            is_edited: !is_as_locked,
            is_from_this_registry,
        }
    }

    /// The skill, and its folders.
    fn examine(
        &self,
        Sighted { path, real, lockfile, is_link }: Sighted,
    ) -> (Option<Local>, BTreeSet<PathBuf>) {
        // A folder that cannot be read is no news to someone who only opened the view.
        if !path.is_file() && skill_md_in(&path).is_none() {
            return (None, BTreeSet::new());
        }
        let recorded = self.recorded(&path);
        let report = if recorded.is_some() { &self.of_stored } else { &self.validator }.path(&path);
        let package = report.package.as_ref();
        let managed = recorded.map(|it| self.managed(&path, it));
        let content = package.and_then(|it| {
            let own_id = || SkillId::private(&it.front_matter().name).ok();
            let id = managed.as_ref().map(|it| it.locked.id.clone()).or_else(own_id)?;
            Some((id, it.content_digest().clone()))
        });
        let mut folders = BTreeSet::from([path.clone()]);
        if path.is_dir() {
            let inner =
                report.files.iter().flat_map(|file| Path::new(&file.path).ancestors().skip(1));
            folders.extend(inner.map(|folder| path.join(folder)));
        }
        let place = self.agent_folders.iter().find(|(it, _)| path.starts_with(&it.path));
        let direct = place.filter(|(it, _)| path.parent() == Some(&it.path));
        let local = Local {
            name: report.name.clone().unwrap_or_else(|| name_of(&path)),
            errors: report.count(Severity::Error),
            warnings: report.count(Severity::Warning),
            other_lockfile: lockfile.filter(|it| it.ends_with(".json")),
            is_installed: lockfile.is_some() || place.is_some() || is_an_agents(&path),
            readers: direct.map(|(it, _)| it.readers.clone()).unwrap_or_default(),
            is_personal: place.is_some_and(|(_, is_home)| *is_home),
            path,
            real,
            is_link,
            content,
            managed,
        };
        (Some(local), folders)
    }
}

fn name_of(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Finds and validates the skills in `root` and the agents' folders, and reports them in batches as it
/// goes. With `changed` it looks only there. It returns the paths that it has covered.
pub fn survey(
    root: &Path,
    home: Option<&Path>,
    registry: &About,
    changed: Option<&BTreeSet<PathBuf>>,
    report: impl Fn(Survey) + Sync,
) -> Vec<PathBuf> {
    let surveyor = Surveyor::new(root, home, registry);
    // Git often ignores the agents' folders, so each is a place of its own.
    let of_agents = surveyor.agent_folders.iter().map(|(it, _)| it.path.clone());
    let places: Vec<PathBuf> = [root.to_owned()].into_iter().chain(of_agents).collect();
    let pending = Mutex::new((Survey::default(), Instant::now()));
    let see = |sighting| {
        let (skill, folders) = match sighting {
            Sighting::Skill(sighted) => surveyor.examine(sighted),
            Sighting::Folder(path) => (None, BTreeSet::from([path])),
            Sighting::Passed(_) => return,
        };
        let (batch, reported) = &mut *pending.lock().unwrap_or_else(PoisonError::into_inner);
        batch.skills.extend(skill);
        batch.folders.extend(folders);
        if reported.elapsed() > REPORT_EVERY {
            report(std::mem::take(batch));
            *reported = Instant::now();
        }
    };
    let is_outside = |path: &&PathBuf| !places.iter().any(|place| path.starts_with(place));
    let has_changes = |place: &&PathBuf| {
        changed
            .is_none_or(|all| all.iter().any(|it| it.starts_with(place) || place.starts_with(it)))
    };
    let walk = Walk {
        validator: &surveyor.validator,
        within: changed,
        keeps_to_one_disk: true,
        see: &see,
    };
    let roots =
        places.iter().filter(has_changes).chain(changed.into_iter().flatten().filter(is_outside));
    roots
        .filter(|root| root.is_dir() || root.to_str().is_some_and(is_archive))
        .for_each(|root| walk.from(root));
    report(pending.into_inner().unwrap_or_else(PoisonError::into_inner).0);
    changed.map_or(places, |changed| changed.iter().cloned().collect())
}
