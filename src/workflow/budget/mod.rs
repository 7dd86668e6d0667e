//! How much of each agent's listing the skills on this machine take.

mod settings;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use settings::{Claude, Codex};
pub use settings::{Use, uses};

use super::places::{CodingAgent, Readers, agent_folders};
use crate::package::{Brief, SKILL_MD, skill_md_in};

/// One agent's listing.
#[derive(Clone)]
pub struct Load {
    pub agent: CodingAgent,
    /// In characters. Absent if the agent has none, or none is known.
    pub budget: Option<usize>,
    /// Each skill's name and characters, the heaviest first.
    pub skills: Vec<(String, usize)>,
}

impl Load {
    pub fn characters(&self) -> usize {
        self.skills.iter().map(|(_, characters)| characters).sum()
    }

    pub fn percent(&self) -> Option<usize> {
        self.budget.map(|budget| (100 * self.characters()).div_ceil(budget).min(999))
    }

    pub fn is_over(&self) -> bool {
        self.percent() > Some(100)
    }
}

struct Listed {
    folder: PathBuf,
    brief: Brief,
    readers: Readers,
}

/// What has been read already, by the real path of each skill's folder.
pub type Briefs = HashMap<PathBuf, Brief>;

/// Absent if the folder is no skill.
fn read_brief(folder: &Path) -> Option<Brief> {
    let file = Some(skill_md_in(folder).filter(|_| folder.is_dir())?).filter(|it| it.is_file());
    let mut brief = file.and_then(|it| Brief::of(File::open(it).ok()?)).unwrap_or_default();
    if brief.name.is_empty() {
        brief.name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
    }
    Some(brief)
}

/// A folder and the links to it are read once.
fn listed(project: &Path, home: Option<&Path>, mut known: Briefs) -> Vec<Listed> {
    let of_project = (Some(project) != home).then(|| agent_folders(project, false));
    let folders =
        of_project.into_iter().chain(home.map(|home| agent_folders(home, true))).flatten();
    let mut all: BTreeMap<PathBuf, Listed> = BTreeMap::new();
    for place in folders {
        for (folder, real) in place.children() {
            if !all.contains_key(&real)
                && let Some(brief) = known.remove(&real).or_else(|| read_brief(&folder))
            {
                all.insert(real.clone(), Listed { folder, brief, readers: Readers::new() });
            }
            all.entry(real).and_modify(|it| it.readers.extend(&place.readers));
        }
    }
    // Of two with one name, the heavier is counted.
    let mut all: Vec<Listed> = all.into_values().collect();
    all.sort_by_key(|it| std::cmp::Reverse(it.brief.description.len()));
    all
}

/// For each agent that loads any skill in `project`. This reads the disk.
pub fn loads(project: &Path, home: Option<&Path>, known: Briefs) -> Vec<Load> {
    let (claude, codex) = (Claude::read(project, home), Codex::read(home));
    let all = listed(project, home, known);
    let load = |agent: CodingAgent| {
        let mut names = HashSet::new();
        let own =
            all.iter().filter(|it| it.readers.contains(&agent) && names.insert(&it.brief.name));
        let weigh = |it: &Listed| {
            Some((it.brief.name.clone(), line(agent, it, &claude, &codex)?.chars().count() + 1))
        };
        let mut skills: Vec<(String, usize)> = own.filter_map(weigh).collect();
        skills.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        let budget = match agent {
            CodingAgent::ClaudeCode => Some(claude.budget()),
            CodingAgent::Codex => Some(codex.budget()),
            _ => None,
        };
        (!skills.is_empty()).then_some(Load { agent, budget, skills })
    };
    CodingAgent::ALL.into_iter().filter_map(load).collect()
}

/// About what an agent puts in its listing for a skill. Absent if it leaves it out.
fn line(
    agent: CodingAgent,
    Listed { folder, brief, .. }: &Listed,
    claude: &Claude,
    codex: &Codex,
) -> Option<String> {
    let Brief { name, description, is_for_people } = brief;
    let file = folder.join(SKILL_MD);
    Some(match agent {
        CodingAgent::ClaudeCode => match claude.skill_overrides.get(name).map(String::as_str) {
            _ if *is_for_people => return None,
            Some("off" | "user-invocable-only") => return None,
            Some("name-only") => format!("- {name}"),
            _ => format!(
                "- {name}: {}",
                String::from_iter(description.chars().take(claude.longest_description()))
            ),
        },
        CodingAgent::Codex if codex.has_disabled(name, folder) => return None,
        // It names each of its folders once, and then calls it `r0` or so.
        CodingAgent::Codex => {
            let description =
                if codex.lists_descriptions() { format!("{description} ") } else { String::new() };
            format!("- {name}: {description}(file: r0/{name}/{SKILL_MD})")
        }
        _ => format!("- {name}: {description} (file: {})", file.display()),
    })
}
