//! What the search view asks in each of its modes, and the rows of the answer.

use std::time::Duration;

use super::hits::Hit;
use crate::model::{Error, Result};
use crate::present::search;
use crate::registry::{Grep, Query, Ranking, Registry};
use crate::text::count;
use crate::workflow::grep::grep;
use crate::workflow::search_both;

const RESULTS: usize = 20;
const LINES: usize = 200;
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mode {
    #[default]
    Intent,
    Keywords,
    Text,
}

impl Mode {
    pub fn next(self, has_grep: bool) -> Self {
        match self {
            Self::Intent => Self::Keywords,
            Self::Keywords if has_grep => Self::Text,
            _ => Self::Intent,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Intent => "by intent",
            Self::Keywords => "keywords",
            Self::Text => "text in files",
        }
    }

    pub fn placeholder(self) -> &'static str {
        match self {
            Self::Intent => "describe a task",
            Self::Keywords => "such as name:pdf* AND NOT beta",
            Self::Text => "exact text, in any file",
        }
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Question {
    pub mode: Mode,
    pub text: String,
}

#[derive(Clone, Default)]
pub struct Answer {
    pub hits: Vec<Hit>,
    pub if_empty: &'static str,
    /// How they were found.
    pub method: String,
    pub lacks_model: bool,
    /// Why the model could not be used.
    pub trouble: Option<Error>,
}

impl Question {
    pub async fn ask(self, registry: &dyn Registry) -> Result<Answer> {
        match self.mode {
            Mode::Text => self.ask_for_text(registry).await,
            _ => self.ask_for_skills(registry).await,
        }
    }

    async fn ask_for_skills(self, registry: &dyn Registry) -> Result<Answer> {
        let query = Query { keyword: self.mode == Mode::Keywords, ..Query::intent(&self.text) };
        let results = search_both(registry, &query, RESULTS).await?;
        let method = &results.standalone.method;
        let is_only_a_list = method.ranking == Ranking::Keywords && !query.keyword;
        Ok(Answer {
            hits: Hit::all_of(&results, &self.text),
            if_empty: "No served skill fits that.",
            method: if is_only_a_list { String::new() } else { search::method(method) },
            lacks_model: method.ranking == Ranking::Words,
            trouble: method.trouble.clone(),
        })
    }

    /// Case matters once the text has a capital.
    async fn ask_for_text(self, registry: &dyn Registry) -> Result<Answer> {
        if self.text.is_empty() {
            let if_empty = "Type the text to look for in every file.";
            return Ok(Answer { if_empty, method: "in files".into(), ..Answer::default() });
        }
        let ignores_case = !self.text.contains(char::is_uppercase);
        let wanted = Grep { text: self.text, ignores_case, limit: LINES, ..Grep::default() };
        let found = grep(registry, &wanted, PATIENCE).await?;
        Ok(Answer {
            hits: Hit::of_lines(&found, &wanted),
            if_empty: "No file has that text.",
            method: format!("in files: {}", count(found.lines.len(), "line")),
            ..Answer::default()
        })
    }
}
