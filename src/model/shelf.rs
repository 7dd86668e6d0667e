//! The parts of a catalogue that have a URL of their own, for other people's installers.

use super::{Filter, PublisherId, Result, Scope, SetName, SkillRef};

pub const MARKETPLACE: &str = "marketplace.git";
/// At a plugin's top, a skill's own `hooks/` or `.mcp.json` would be taken for the plugin's.
pub const SKILL_FOLDER: &str = "skills";
/// Where a set's plugin has its skills. The `skills` CLI updates no skill that it finds twice, and
/// does not look into a folder of this name.
pub const SET_FOLDER: &str = "dist";

#[derive(Clone, Debug, PartialEq)]
pub enum Shelf {
    All,
    Publisher(PublisherId),
    Set(SetName),
    /// Without a revision it follows the default.
    Skill(SkillRef),
}

impl Shelf {
    /// `path` is what follows the scope in a URL.
    pub fn parse(path: &[&str]) -> Option<Result<Self>> {
        Some(match path {
            [] => Ok(Self::All),
            ["publishers", id] => id.parse().map(Self::Publisher),
            ["sets", name] => name.parse().map(Self::Set),
            ["skills", skill] => skill.parse().map(Self::Skill),
            _ => return None,
        })
    }

    /// For a shelf of one skill, which is found by its name, it lets everything through.
    pub fn filter(&self) -> Filter {
        match self {
            Self::Publisher(id) => Filter::Publisher(id.clone()),
            Self::Set(name) => name.filter(),
            Self::All | Self::Skill(_) => Filter::default(),
        }
    }

    /// Below the URL of its scope.
    fn path(&self) -> String {
        match self {
            Self::All => String::new(),
            Self::Publisher(id) => format!("/publishers/{id}"),
            Self::Set(name) => format!("/sets/{name}"),
            Self::Skill(skill) => format!("/skills/{skill}"),
        }
    }

    pub fn marketplace_url(&self, server: &str, scope: &Scope) -> String {
        let Scope { project, location } = scope;
        format!(
            "{}/catalog/{project}/{location}{}/{MARKETPLACE}",
            server.trim_end_matches('/'),
            self.path()
        )
    }

    /// Agents keep their marketplaces by name, so each shelf has its own.
    pub fn marketplace_name(&self, scope: &Scope) -> String {
        let place = match *scope == Scope::default() {
            true => String::new(),
            false => format!("{}-{}", scope.project, scope.location),
        };
        let name = format!("skillreg-{place}{}", self.path()).to_lowercase();
        let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        words.collect::<Vec<_>>().join("-")
    }
}

impl SetName {
    pub fn plugin(&self) -> String {
        format!("set-{self}")
    }
}
