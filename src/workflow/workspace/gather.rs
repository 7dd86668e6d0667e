//! Makes one skill of a folder and the links to it, and finds the skills that agents load twice.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::survey::Local;
use crate::workflow::places::Readers;

pub struct Gathered<'a> {
    pub local: &'a Local,
    /// The other paths in agents' folders that lead to it.
    pub links: Vec<PathBuf>,
    /// Through its links too.
    pub readers: Readers,
    /// The other folders of its name that agents load. Those that differ from it come first.
    pub duplicates: Vec<Duplicate>,
}

#[derive(Clone, PartialEq)]
pub struct Duplicate {
    pub path: PathBuf,
    pub is_equal: bool,
}

/// The user's own come first, and then those of the project.
pub fn gather<'a>(skills: impl Iterator<Item = &'a Local>, root: &Path) -> Vec<Gathered<'a>> {
    let mut skills: Vec<&Local> = skills.collect();
    skills.sort_by_cached_key(|it| {
        (it.is_link, it.is_installed, it.is_personal, !it.path.starts_with(root))
    });
    let mut all: Vec<Gathered> = Vec::with_capacity(skills.len());
    let mut by_real = HashMap::new();
    for local in skills {
        let at = *by_real.entry(local.real.as_os_str()).or_insert(all.len());
        match all.get_mut(at) {
            Some(known) => {
                known.readers.extend(&local.readers);
                known
                    .links
                    .extend((local.is_link && local.is_installed).then(|| local.path.clone()));
            }
            None => all.push(Gathered {
                local,
                links: Vec::new(),
                readers: local.readers.clone(),
                duplicates: Vec::new(),
            }),
        }
    }
    let mut loaded: HashMap<&str, Vec<&Local>> = HashMap::new();
    for it in all.iter().filter(|it| !it.readers.is_empty()) {
        loaded.entry(&it.local.name).or_default().push(it.local);
    }
    for it in all.iter_mut().filter(|it| !it.readers.is_empty()) {
        let digest = |local: &'a Local| local.content.as_ref().map(|(_, digest)| digest);
        let others = loaded[&*it.local.name].iter().filter(|other| other.path != it.local.path);
        it.duplicates.extend(others.map(|other| Duplicate {
            path: other.path.clone(),
            is_equal: digest(other).is_some() && digest(other) == digest(it.local),
        }));
        it.duplicates.sort_by_key(|it| it.is_equal);
    }
    all
}
