use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{Method, Query};
use crate::model::{Error, Filter, Result, RevisionId, SkillId, State};
use crate::text::masked;

/// What only skillreg answers, beyond a search.
#[async_trait]
pub trait Discovery: Send + Sync {
    /// Looks through the default revisions that the caller may read, for a bounded time.
    /// `after` is the `next` of an earlier answer.
    async fn grep(&self, grep: &Grep, after: Option<&SkillId>) -> Result<Grepped>;

    /// The skills in any state that are like it, the closest first.
    async fn similar(&self, draft: &Draft) -> Result<Vec<Neighbour>>;

    /// Where it would come among the served skills, in a search for each prompt.
    async fn standings(&self, draft: &Draft, prompts: &[String]) -> Result<Standings>;
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grep {
    pub text: String,
    pub ignores_case: bool,
    pub filter: Filter,
    /// How many lines are wanted.
    pub limit: usize,
}

impl Grep {
    pub const MOST_LINES: usize = 10_000;
    const MAX_TEXT: usize = 256;

    pub fn check(&self) -> Result<()> {
        let fault = match self.text.chars().count() {
            0 => "give the text to look for".to_owned(),
            length if length > Self::MAX_TEXT => {
                format!("the text to look for is at most {} characters", Self::MAX_TEXT)
            }
            _ if self.text.contains(['\n', '\r']) => "the text to look for is one line".to_owned(),
            _ if !(1..=Self::MOST_LINES).contains(&self.limit) => {
                format!("the limit is from 1 to {} lines", Self::MOST_LINES)
            }
            _ => return Ok(()),
        };
        Err(Error::invalid(fault))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FoundLine {
    pub skill: SkillId,
    pub revision: RevisionId,
    pub file: String,
    /// From 1.
    pub line: usize,
    /// With secrets masked. Of a long line, the part around the match.
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Grepped {
    /// By skill, file and line.
    pub lines: Vec<FoundLine>,
    /// There are more lines than the limit.
    pub is_cut: bool,
    /// The last skill that was looked through, if the time ran out before the end.
    pub next: Option<SkillId>,
    /// The files and archives that were too large or damaged, each as `SKILL FILE` or `SKILL`.
    pub skipped: Vec<String>,
}

impl Grepped {
    /// Adds what was found after this.
    pub fn go_on_with(&mut self, later: Self) {
        self.lines.extend(later.lines);
        self.skipped.extend(later.skipped);
        (self.is_cut, self.next) = (later.is_cut, later.next);
    }
}

/// The text of a skill, published or not.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Draft {
    /// The skill whose place it takes, if there is one of this ID.
    pub skill: Option<SkillId>,
    pub name: String,
    pub description: String,
    pub body: String,
}

impl Draft {
    pub const MOST_PROMPTS: usize = 50;

    /// What comes later in a body says little about when to use the skill.
    pub fn indexed(body: &str) -> &str {
        &body[..body.floor_char_boundary(48 << 10)]
    }

    pub fn check(&self) -> Result<()> {
        [&self.name, &self.description].into_iter().try_for_each(|it| Query::intent(it).check())
    }

    /// As the index has what is published.
    pub fn masked(&self) -> Self {
        let [name, description, body] =
            [&self.name, &self.description, &self.body].map(|it| masked(it).into_owned());
        Self { skill: self.skill.clone(), name, description, body }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Neighbour {
    pub id: SkillId,
    pub state: State,
    pub description: String,
    /// Its text is nearly the same. Otherwise its description competes.
    pub is_duplicate: bool,
    /// About how much of their text the two have in common.
    pub text_percent: u8,
    /// The same for their descriptions, with rare words counting for most.
    pub description_percent: u8,
}

impl Neighbour {
    /// In a large catalogue most skills have some rival, so only a close one is worth a warning.
    pub fn is_close(&self) -> bool {
        self.is_duplicate || self.description_percent >= 40
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Standing {
    /// From 1. Absent if it is no result, or is below [`Self::DEEPEST`].
    pub rank: Option<usize>,
    /// The first [`Self::NAMED`] of those that outrank it.
    pub above: Vec<SkillId>,
}

impl Standing {
    pub const DEEPEST: usize = 100;
    pub const NAMED: usize = 3;
}

#[derive(Clone, Debug)]
pub struct Standings {
    /// One for each prompt.
    pub standings: Vec<Standing>,
    pub method: Method,
}
