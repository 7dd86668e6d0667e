//! Finds the skills in a site's agents' folders that its lockfile does not record.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use crate::model::Result;
use crate::package::Validator;
use crate::workflow::install::{InstallRoot, Locked};
use crate::workflow::places::{CodingAgent, agent_folders, skills_in};

/// The copies of one name.
#[derive(Clone, Default)]
pub struct Copies {
    /// In the order of the agents' folders, so the one in `.agents/skills` is the first.
    pub folders: Vec<PathBuf>,
    /// The links that would lead nowhere once those have given way.
    pub links: Vec<PathBuf>,
    pub claude_code: bool,
    /// Set if a skill of this name is installed too, with its folder.
    pub managed: Option<(PathBuf, Locked)>,
}

#[derive(Default)]
pub struct Unmanaged {
    pub by_name: BTreeMap<String, Copies>,
    /// What is kept up elsewhere, each with the reason.
    pub passed: Vec<(PathBuf, String)>,
}

/// What a link may lead to.
enum Target {
    Copy { name: String, moves: bool },
    NotToBeAdopted,
}

impl Unmanaged {
    pub fn at(site: &InstallRoot) -> Result<Self> {
        let managed: HashMap<String, (PathBuf, Locked)> = (site.locked()?.into_iter())
            .map(|(name, locked)| (name.to_string(), (site.folder(&name), locked)))
            .collect();
        let is_managed = |path: &Path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            managed.get(&*name).is_some_and(|(folder, _)| folder == path)
        };
        let (validator, mut found) = (Validator::default(), Self::default());
        let mut reals: HashMap<PathBuf, Target> = HashMap::new();
        let mut links = Vec::new();
        for folder in agent_folders(&site.root, site.is_global) {
            if let Some(why) = site.why_not_its_own(&folder) {
                if skills_in(&folder.path).iter().any(|it| !it.is_symlink() && !is_managed(it)) {
                    found.passed.push((folder.path, why));
                }
                continue;
            }
            let claude_code = folder.readers.contains(&CodingAgent::ClaudeCode);
            for path in skills_in(&folder.path) {
                let own_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                let real = folder.real.join(&own_name);
                if is_managed(&path) {
                    reals.insert(real, Target::NotToBeAdopted);
                } else if path.is_symlink() {
                    links.push((path, claude_code));
                } else if path.join(".git").exists() {
                    reals.insert(real, Target::NotToBeAdopted);
                    found.passed.push((
                        path,
                        "it is a git clone; `skillreg import` follows its repository".into(),
                    ));
                } else {
                    let name = validator.name_of(&path).unwrap_or(own_name);
                    let moves = path != site.skills.join(&name);
                    reals.insert(real, Target::Copy { name: name.clone(), moves });
                    let copies = found.by_name.entry(name.clone()).or_default();
                    copies.managed = managed.get(&name).cloned();
                    copies.claude_code |= claude_code;
                    copies.folders.push(path);
                }
            }
        }
        for (link, claude_code) in links {
            let real = link.canonicalize().unwrap_or_default();
            match reals.get(&real) {
                Some(Target::Copy { name, moves })
                    if let Some(copies) = found.by_name.get_mut(name) =>
                {
                    copies.claude_code |= claude_code;
                    copies.links.extend(moves.then_some(link));
                }
                Some(_) => {}
                None => {
                    let why = format!(
                        "it is a link to {}; `skillreg publish` takes that",
                        real.display()
                    );
                    found.passed.push((link, why));
                }
            }
        }
        Ok(found)
    }
}
