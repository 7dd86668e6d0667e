//! The coding agents, and the folders in which each looks for skills.

use std::collections::{BTreeSet, HashMap};
use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use CodingAgent::*;

use crate::files;
use crate::model::SkillName;
use crate::package::skill_md_in;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum CodingAgent {
    #[value(alias = "claude")]
    ClaudeCode,
    Codex,
    Cursor,
    #[value(alias = "gemini")]
    GeminiCli,
    #[value(alias = "copilot")]
    GithubCopilot,
    Opencode,
}

impl CodingAgent {
    pub const ALL: [Self; 6] = [ClaudeCode, Codex, Cursor, GeminiCli, GithubCopilot, Opencode];

    pub fn name(self) -> &'static str {
        match self {
            ClaudeCode => "Claude Code",
            Codex => "Codex",
            Cursor => "Cursor",
            GeminiCli => "Gemini CLI",
            GithubCopilot => "Copilot",
            Opencode => "OpenCode",
        }
    }
}

pub type Readers = BTreeSet<CodingAgent>;
type Table = [(&'static str, &'static [CodingAgent]); 7];

const ALL_BUT_CLAUDE: &[CodingAgent] = &[Codex, Cursor, GeminiCli, GithubCopilot, Opencode];
const IN_A_PROJECT: Table = [
    (".agents/skills", ALL_BUT_CLAUDE),
    (".claude/skills", &[ClaudeCode, Cursor, GithubCopilot, Opencode]),
    (".codex/skills", &[Codex, Cursor]),
    (".gemini/skills", &[GeminiCli]),
    (".cursor/skills", &[Cursor]),
    (".github/skills", &[GithubCopilot]),
    (".opencode/skills", &[Opencode]),
];
const IN_THE_HOME: Table = [
    (".agents/skills", ALL_BUT_CLAUDE),
    (".claude/skills", &[ClaudeCode, Cursor, Opencode]),
    (".codex/skills", &[Codex, Cursor]),
    (".gemini/skills", &[GeminiCli]),
    (".cursor/skills", &[Cursor]),
    (".copilot/skills", &[GithubCopilot]),
    (".config/opencode/skills", &[Opencode]),
];
/// The variables that move an agent's own folder out of the home folder.
const MOVED_BY: [(&str, CodingAgent); 2] =
    [("CLAUDE_CONFIG_DIR", ClaudeCode), ("CODEX_HOME", Codex)];

#[derive(Clone, Debug)]
pub struct AgentFolder {
    pub path: PathBuf,
    /// With links followed.
    pub real: PathBuf,
    pub readers: Readers,
    /// It is behind a link to a folder that is kept up for other reasons, such as one of dotfiles.
    pub leads_elsewhere: bool,
}

fn moved_folders() -> impl Iterator<Item = (PathBuf, CodingAgent)> {
    let moved = |(name, agent)| Some((files::folder_in(name).ok()??.join("skills"), agent));
    MOVED_BY.into_iter().filter_map(moved)
}

/// Those that exist in a project or a home folder. One that links lead to is there once.
pub fn agent_folders(root: &Path, is_home: bool) -> Vec<AgentFolder> {
    let moved: Vec<_> = moved_folders().filter(|_| is_home).collect();
    let table = if is_home { IN_THE_HOME } else { IN_A_PROJECT };
    let real_root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
    let usual = table.map(|(folder, readers)| {
        let has_left = |agent: &CodingAgent| {
            folder != ".agents/skills" && moved.iter().any(|(_, it)| it == agent)
        };
        (root.join(folder), readers.iter().copied().filter(|it| !has_left(it)).collect())
    });
    let moved = moved.into_iter().map(|(path, agent)| (path, Readers::from([agent])));
    let mut all: Vec<AgentFolder> = Vec::new();
    for (path, readers) in usual.into_iter().chain(moved) {
        let Some(real) = path.canonicalize().ok().filter(|it| it.is_dir()) else { continue };
        let is_usual = table.iter().any(|(folder, _)| real == real_root.join(folder));
        let leads_elsewhere =
            !is_usual && path.ancestors().take(3).any(|it| it != root && it.is_symlink());
        match all.iter_mut().find(|it| it.real == real) {
            Some(same) => same.readers.extend(readers),
            None => all.push(AgentFolder { path, real, readers, leads_elsewhere }),
        }
    }
    all
}

/// Whether a skill is, at any depth, where a coding agent looks. That is `.NAME/skills` for nearly all.
pub fn is_an_agents(skill: &Path) -> bool {
    skill.ancestors().skip(1).any(|folder| {
        let owner = folder.parent().and_then(Path::file_name).unwrap_or_default();
        let is_usual = folder.ends_with("skills")
            && owner.to_str().and_then(|it| it.strip_prefix('.')).is_some_and(SkillName::has_form);
        is_usual
            || IN_THE_HOME.iter().any(|(it, _)| folder.ends_with(it))
            || moved_folders().any(|(it, _)| it == folder)
    })
}

/// In order, and without the hidden ones.
fn children_of(folder: &Path) -> Vec<DirEntry> {
    let children = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut shown: Vec<DirEntry> =
        children.filter(|it| !it.file_name().to_string_lossy().starts_with('.')).collect();
    shown.sort_by_cached_key(DirEntry::file_name);
    shown
}

impl AgentFolder {
    /// What may be skills, each with where it really is or, for a link, where that leads.
    pub fn children(&self) -> Vec<(PathBuf, PathBuf)> {
        // Most links lead into one folder, which is looked up once.
        let mut parents: HashMap<PathBuf, Option<PathBuf>> = HashMap::new();
        let mut target_of = |link: &Path| {
            let target = self.real.join(link.read_link().ok()?);
            let parent = parents.entry(target.parent()?.to_owned());
            let parent = parent.or_insert_with_key(|it| it.canonicalize().ok()).as_ref()?;
            Some(parent.join(target.file_name()?))
        };
        let locate = |child: DirEntry| {
            let is_link = child.file_type().is_ok_and(|it| it.is_symlink());
            let target = if is_link { target_of(&child.path()) } else { None };
            (child.path(), target.unwrap_or_else(|| self.real.join(child.file_name())))
        };
        children_of(&self.path).into_iter().map(locate).collect()
    }
}

/// Those that an agent finds in one of its folders.
pub fn skills_in(folder: &Path) -> Vec<PathBuf> {
    let paths = children_of(folder).into_iter().map(|it| it.path());
    paths.filter(|it| it.is_dir() && skill_md_in(it).is_some()).collect()
}
