//! What the agents' own files say of how they list skills, and of use. No conversation is read.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::files;

/// Claude Code's budget on its default model, and what its own skills take of that, as seen in 2.1.358.
const CLAUDE_CHARACTERS: f64 = 30_000.0;
const CLAUDE_FRACTION: f64 = 0.01;
const CLAUDE_BUILT_IN: usize = 6451;
const CLAUDE_DESCRIPTION: usize = 1536;

/// A file that cannot be read says nothing.
fn json<T: DeserializeOwned + Default>(path: &Path) -> T {
    let text = files::read_text(path).ok().flatten().unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

fn moved(variable: &str) -> Option<PathBuf> {
    files::folder_in(variable).ok().flatten()
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Claude {
    skill_listing_budget_fraction: Option<f64>,
    skill_listing_max_desc_chars: Option<usize>,
    pub skill_overrides: HashMap<String, String>,
}

impl Claude {
    pub fn read(project: &Path, home: Option<&Path>) -> Self {
        let users = home.map(|home| {
            moved("CLAUDE_CONFIG_DIR").unwrap_or(home.join(".claude")).join("settings.json")
        });
        let projects =
            ["settings.json", "settings.local.json"].map(|it| project.join(".claude").join(it));
        let mut all = Self::default();
        for later in users.iter().chain(&projects).map(|path| json::<Self>(path)) {
            all.skill_listing_budget_fraction =
                later.skill_listing_budget_fraction.or(all.skill_listing_budget_fraction);
            all.skill_listing_max_desc_chars =
                later.skill_listing_max_desc_chars.or(all.skill_listing_max_desc_chars);
            all.skill_overrides.extend(later.skill_overrides);
        }
        all
    }

    /// The characters that its own skills leave.
    pub fn budget(&self) -> usize {
        let fraction = self.skill_listing_budget_fraction.unwrap_or(CLAUDE_FRACTION);
        let given =
            std::env::var("SLASH_COMMAND_TOOL_CHAR_BUDGET").ok().and_then(|it| it.parse().ok());
        let whole = given.unwrap_or((CLAUDE_CHARACTERS * fraction / CLAUDE_FRACTION) as usize);
        whole.saturating_sub(CLAUDE_BUILT_IN).max(1)
    }

    pub fn longest_description(&self) -> usize {
        self.skill_listing_max_desc_chars.unwrap_or(CLAUDE_DESCRIPTION)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Codex {
    features: CodexFeatures,
    skills: CodexSkills,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CodexFeatures {
    omit_skill_descriptions: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CodexSkills {
    max_context_tokens: Option<usize>,
    config: Vec<CodexSkill>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CodexSkill {
    name: Option<String>,
    path: Option<PathBuf>,
    enabled: Option<bool>,
}

/// Codex's budget is 2% of a window of 272,000 tokens, at four characters each.
const CODEX_TOKENS: usize = 5440;

impl Codex {
    pub fn read(home: Option<&Path>) -> Self {
        let file =
            home.map(|home| moved("CODEX_HOME").unwrap_or(home.join(".codex")).join("config.toml"));
        file.and_then(|it| files::read_toml(&it).ok()?).unwrap_or_default()
    }

    pub fn budget(&self) -> usize {
        self.skills.max_context_tokens.unwrap_or(CODEX_TOKENS).saturating_mul(4).max(1)
    }

    pub fn lists_descriptions(&self) -> bool {
        self.features.omit_skill_descriptions == Some(false)
    }

    pub fn has_disabled(&self, name: &str, folder: &Path) -> bool {
        let is_it = |it: &&CodexSkill| {
            it.name.as_deref() == Some(name)
                || it.path.as_ref().is_some_and(|it| it.starts_with(folder))
        };
        self.skills.config.iter().filter(is_it).any(|it| it.enabled == Some(false))
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Use {
    pub usage_count: u64,
    #[serde(with = "jiff::fmt::serde::timestamp::millisecond::required")]
    pub last_used_at: Timestamp,
}

/// Claude Code's counter, by name. Absent if it has none.
pub fn uses(home: &Path) -> Option<HashMap<String, Use>> {
    #[derive(Default, Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct State {
        skill_usage: Option<HashMap<String, Use>>,
    }
    json::<State>(&moved("CLAUDE_CONFIG_DIR").unwrap_or(home.to_owned()).join(".claude.json"))
        .skill_usage
}
