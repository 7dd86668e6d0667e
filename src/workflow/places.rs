//! The coding agents, and the folders in which each looks for skills.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use CodingAgent::*;

use crate::files;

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
}

fn moved_folders() -> impl Iterator<Item = (PathBuf, CodingAgent)> {
    let moved = |(name, agent)| Some((files::folder_in(name).ok()??.join("skills"), agent));
    MOVED_BY.into_iter().filter_map(moved)
}

/// Those that exist in a project or a home folder. One that links lead to is there once.
pub fn agent_folders(root: &Path, is_home: bool) -> Vec<AgentFolder> {
    let moved: Vec<_> = moved_folders().filter(|_| is_home).collect();
    let usual = if is_home { IN_THE_HOME } else { IN_A_PROJECT }.map(|(folder, readers)| {
        let has_left = |agent: &CodingAgent| {
            folder != ".agents/skills" && moved.iter().any(|(_, it)| it == agent)
        };
        (root.join(folder), readers.iter().copied().filter(|it| !has_left(it)).collect())
    });
    let moved = moved.into_iter().map(|(path, agent)| (path, Readers::from([agent])));
    let mut all: Vec<AgentFolder> = Vec::new();
    for (path, readers) in usual.into_iter().chain(moved) {
        let Some(real) = path.canonicalize().ok().filter(|it| it.is_dir()) else { continue };
        match all.iter_mut().find(|it| it.real == real) {
            Some(same) => same.readers.extend(readers),
            None => all.push(AgentFolder { path, real, readers }),
        }
    }
    all
}

/// Whether a skill is where a coding agent looks.
pub fn is_an_agents(skill: &Path) -> bool {
    skill.parent().is_some_and(|folder| {
        IN_A_PROJECT.iter().chain(&IN_THE_HOME).any(|(it, _)| folder.ends_with(it))
            || moved_folders().any(|(it, _)| it == folder)
    })
}
