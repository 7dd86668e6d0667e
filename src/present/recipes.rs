//! The lines with which each client installs a skill or a set. None has a token in it.

use ratatui::text::Span;

use super::{Sheet, theme};
use crate::model::lifecycle::serve;
use crate::model::{
    Recipient, Revision, SET_FOLDER, SKILL_FOLDER, SetName, Shelf, Skill, SkillRef,
};
use crate::registry::{About, Service};
use crate::workflow::places::CodingAgent;

const TOKEN: &str = "$SKILLREG_TOKEN";

#[derive(Clone)]
pub struct Recipe {
    pub client: &'static str,
    pub lines: Vec<String>,
}

/// Any revision but the default is pinned. One that is not served has none.
pub fn of_skill(skill: &Skill, revision: &Revision, about: &About) -> Vec<Recipe> {
    if serve(skill, Some(revision), Recipient::Anyone).is_err() {
        return Vec::new();
    }
    let (id, name) = (&skill.id, &revision.front_matter.name);
    let pin = Some(&revision.id).filter(|it| skill.default_revision.as_ref() != Some(it));
    let at = pin.map(|it| format!("@{it}")).unwrap_or_default();
    recipes(
        &format!("{id}{at}"),
        &Shelf::Skill(SkillRef { revision: pin.cloned(), ..SkillRef::exact(id.clone()) }),
        name.as_str(),
        about,
    )
}

pub fn of_set(set: &SetName, about: &About) -> Vec<Recipe> {
    recipes(&format!("--set {set}"), &Shelf::Set(set.clone()), &set.plugin(), about)
}

fn recipes(argument: &str, shelf: &Shelf, plugin: &str, about: &About) -> Vec<Recipe> {
    let mut all = vec![Recipe {
        client: "skillreg",
        lines: vec![format!("skillreg install {argument}{}", about.options())],
    }];
    if about.service != Service::Server {
        return all;
    }
    let quoted = |text: &str| shlex::try_quote(text).unwrap_or_default().into_owned();
    let plain = shelf.marketplace_url(&about.address, &about.scope);
    let (url, market) = (quoted(&plain), shelf.marketplace_name(&about.scope));
    let key = quoted(&format!("credential.{}.helper", about.address.trim_end_matches('/')));
    let helper = format!(
        "git config --global {key} '!f() {{ echo username=token; echo password={TOKEN}; }}; f'"
    );
    // Gemini CLI asks no credential helper, and keeps no record of the URL.
    let (scheme, rest) = plain.split_once("://").unwrap_or_default();
    let with_token = format!("\"{scheme}://token:{TOKEN}@\"{}", quoted(rest));
    let folder = if matches!(shelf, Shelf::Set(_)) { SET_FOLDER } else { SKILL_FOLDER };
    let mut add = |client, lines: &[String]| all.push(Recipe { client, lines: lines.to_vec() });
    add("git", &[helper]);
    add(
        CodingAgent::ClaudeCode.name(),
        &[
            format!("claude plugin marketplace add {url}"),
            format!("claude plugin install {plugin}@{market}"),
        ],
    );
    add(
        CodingAgent::Codex.name(),
        &[
            format!("codex plugin marketplace add {url}"),
            format!("codex plugin add {plugin}@{market}"),
        ],
    );
    add(
        CodingAgent::GeminiCli.name(),
        &[format!("gemini skills install {with_token} --path plugins/{plugin}/{folder}")],
    );
    add("skills", &[format!("npx skills add {url}")]);
    all
}

impl Recipe {
    pub fn title(&self) -> String {
        match self.client {
            "git" => format!("Once, so that git sends {TOKEN} for the clients below"),
            client => format!("With {client}"),
        }
    }
}

/// In a shell no line is broken, so that it can be copied.
pub fn page(sheet: &mut Sheet, recipes: &[Recipe], about: &About) {
    if recipes.is_empty() {
        return;
    }
    sheet.heading("Installing");
    for recipe in recipes {
        sheet.push(Span::styled(recipe.title() + ":", theme::QUIET));
        for line in &recipe.lines {
            match sheet.shell_options() {
                Some(_) => sheet.push_unbroken(format!("  {line}")),
                None => sheet.push_hanging("  ", line.as_str()),
            }
        }
    }
    if about.service == Service::Embedded {
        sheet.push_text(
            "The agents' own installers need a server; its lines are shown when you connect to it.",
            theme::QUIET,
        );
    }
}
