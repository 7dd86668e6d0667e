//! The prompts in a skill's evals files, which each tool writes in a shape of its own.

use std::collections::HashSet;

use serde_json::Value;

use super::skill_md::split_front_matter;
use crate::text::{clip, masked};

const LISTS: [&str; 4] = ["evals", "queries", "scenarios", "stimuli"];
const TEXTS: [&str; 4] = ["query", "prompt", "question", "q"];
/// A search takes no more.
const MAX_CHARACTERS: usize = 4000;

#[derive(Clone, Debug, PartialEq)]
pub struct Prompt {
    pub text: String,
    /// False for a near miss, which another skill or none should answer.
    pub should_trigger: bool,
}

impl Prompt {
    pub fn new(text: &str, should_trigger: bool) -> Self {
        Self { text: clip(&masked(text.trim()), MAX_CHARACTERS), should_trigger }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prompts {
    pub all: Vec<Prompt>,
    /// Each file that could not be read, with the cause.
    pub unread: Vec<String>,
}

fn should_trigger(case: &Value, skill: &str) -> bool {
    let flag = ["should_trigger", "expect_activation"].iter().find_map(|key| match &case[key] {
        Value::String(word) => word.to_lowercase().parse().ok(),
        other => other.as_bool(),
    });
    let expect = || case["expect"].as_str().map(|it| !it.starts_with("no"));
    let named = || Some(case.get("expected_skill")?.as_str() == Some(skill));
    flag.or_else(expect).or_else(named).unwrap_or(true)
}

fn read(path: &str, text: &str, skill: &str) -> Result<Vec<Prompt>, String> {
    let whole: Value = match path.rsplit('.').next() {
        Some("md") => {
            let text = split_front_matter(text).map_or(text, |(_, body)| body);
            return Ok(vec![Prompt::new(text, true)]);
        }
        Some("json") => serde_json::from_str(text).map_err(|it| it.to_string())?,
        _ => serde_yaml::from_str(text).map_err(|it| it.to_string())?,
    };
    let cases = whole.as_array().or_else(|| LISTS.iter().find_map(|key| whole[key].as_array()));
    let prompt = |case: &Value| {
        let text = TEXTS.iter().find_map(|key| case[key].as_str())?;
        Some(Prompt::new(text, should_trigger(case, skill)))
    };
    Ok(cases.map_or(std::slice::from_ref(&whole), |it| it).iter().filter_map(prompt).collect())
}

impl Prompts {
    /// Whether a file of a skill is one that may have prompts.
    pub fn may_be_in(path: &str) -> bool {
        let is_data = |name: &str| [".json", ".yaml", ".yml"].iter().any(|it| name.ends_with(it));
        match path.split('/').collect::<Vec<_>>()[..] {
            [name] => name.starts_with("eval") && is_data(name),
            ["evals" | "eval", name] => is_data(name),
            ["evals", _, "prompt.md" | "case.yaml"] => true,
            _ => false,
        }
    }

    /// `files` are paths, each with its text or why that cannot be had.
    pub fn of(skill: &str, files: impl Iterator<Item = (String, Result<String, String>)>) -> Self {
        let (mut prompts, mut seen) = (Self::default(), HashSet::new());
        for (path, text) in files {
            match text.and_then(|text| read(&path, &text, skill)) {
                Ok(found) => prompts.all.extend(found),
                Err(cause) => {
                    prompts.unread.push(format!("{path}: {}", clip(&masked(&cause), 200)))
                }
            }
        }
        prompts.all.retain(|it| !it.text.is_empty() && seen.insert(it.text.clone()));
        prompts
    }
}
