//! A skill's text as a draft, to be compared with the catalogue and ranked for its prompts.

use std::path::Path;

use super::files::{contents_of, inspect_named, is_a_path};
use crate::blocking;
use crate::files::{expand_home, read_text};
use crate::model::{Error, Result, SkillId};
use crate::package::{Brief, Contents, FileBody, FileInfo, Prompt, Prompts, split_front_matter};
use crate::registry::{Draft, Method, Ranking, Registry, Standing};

const MAX_EVALS_BYTES: u64 = 2 << 20;
const MOST_PROMPTS: usize = 500;

/// Without `skill`, it stands in for the private skill of its name.
pub fn of_text(skill_md: &str, skill: Option<SkillId>) -> Draft {
    let Brief { name, description, .. } = Brief::of(skill_md.as_bytes()).unwrap_or_default();
    let body = split_front_matter(skill_md).map_or("", |(_, body)| body);
    let skill = skill.or_else(|| SkillId::private(&name.parse().ok()?).ok());
    Draft { skill, name, description, body: Draft::indexed(body).to_owned() }
}

/// `subject` is a path, or else a skill in the registry.
pub async fn open(registry: &dyn Registry, subject: String) -> Result<(Draft, Contents)> {
    let (skill, contents) = match is_a_path(&subject) {
        true => (None, blocking(move || contents_of(&expand_home(subject.as_ref())?)).await?),
        false => {
            let (skill, contents) = inspect_named(registry, &subject.parse()?).await?;
            (Some(skill), contents)
        }
    };
    Ok((of_text(&contents.document.text, skill), contents))
}

fn prompts(name: &str, files: &[FileInfo], read: impl Fn(&str) -> Option<String>) -> Prompts {
    let text_of = |file: &FileInfo| match file.size > MAX_EVALS_BYTES {
        true => Err("it is over 2 MB".to_owned()),
        false => read(&file.path).ok_or("it cannot be read as text".to_owned()),
    };
    let evals = files.iter().filter(|it| Prompts::may_be_in(&it.path));
    Prompts::of(name, evals.map(|file| (file.path.clone(), text_of(file))))
}

pub fn prompts_in(name: &str, contents: &Contents) -> Prompts {
    prompts(name, &contents.files, |path| match contents.body(path) {
        Ok(FileBody::Text(text)) => Some(text),
        _ => None,
    })
}

/// `files` are those of the skill in `folder`, which need not be valid.
pub fn prompts_in_folder(name: &str, folder: &Path, files: &[FileInfo]) -> Prompts {
    prompts(name, files, |path| read_text(&folder.join(path)).ok()?)
}

/// Where a draft ranks for each prompt.
pub struct Ranks {
    pub all: Vec<(Prompt, Standing)>,
    pub method: Method,
}

pub async fn rank(registry: &dyn Registry, draft: &Draft, prompts: &[Prompt]) -> Result<Ranks> {
    if prompts.len() > MOST_PROMPTS {
        let message =
            format!("there are {} prompts, and the limit is {MOST_PROMPTS}", prompts.len());
        return Err(Error::invalid(message).with_hint("give the ones that matter as arguments"));
    }
    let mut ranks = Ranks { all: Vec::new(), method: Method::of(Ranking::Words) };
    for some in prompts.chunks(Draft::MOST_PROMPTS) {
        let texts: Vec<String> = some.iter().map(|it| it.text.clone()).collect();
        let answer = registry.discovery()?.standings(draft, &texts).await?;
        ranks.all.extend(some.iter().cloned().zip(answer.standings));
        ranks.method.join(answer.method);
    }
    Ok(ranks)
}
