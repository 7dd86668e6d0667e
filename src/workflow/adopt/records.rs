//! What other installers have recorded of where a skill came from. These files are only ever read.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::files;
use crate::model::origin::without_password;
use crate::model::{FrontMatter, Origin};
use crate::workflow::install::InstallRoot;

/// An entry of either lockfile of the `skills` CLI. `gh skill` writes the user's too.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SkillsEntry {
    source: String,
    source_type: String,
    source_url: Option<String>,
    #[serde(rename = "ref")]
    reference: Option<String>,
    skill_path: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ApmEntry {
    repo_url: String,
    host: Option<String>,
    port: Option<u16>,
    resolved_ref: Option<String>,
    virtual_path: Option<String>,
    /// Set if it is not from git.
    source: Option<String>,
    deployed_files: Vec<PathBuf>,
}

/// They name no commit, since the folder may have been edited since it was installed.
/// By the name of each skill's folder. A record that cannot be read is as good as none.
pub struct Records(HashMap<String, Origin>);

impl Records {
    pub fn at(site: &InstallRoot) -> Self {
        let mut files = vec![site.root.join("skills-lock.json")];
        if site.is_global {
            let state = files::folder_in("XDG_STATE_HOME").ok().flatten();
            files.push(site.root.join(".agents/.skill-lock.json"));
            files.extend(state.map(|it| it.join("skills/.skill-lock.json")));
        }
        let of_apm = of_apm(&site.root.join("apm.lock.yaml")).into_iter().flatten();
        Self(of_apm.chain(files.iter().filter_map(|it| of_skills(it)).flatten()).collect())
    }

    pub fn origin(&self, folder: &Path, front_matter: &FrontMatter) -> Option<Origin> {
        let listed = || self.0.get(folder.file_name()?.to_str()?).cloned();
        of_gh(front_matter).or_else(listed)
    }
}

fn origin(url: &str, reference: Option<&str>, path: Option<&str>) -> Option<Origin> {
    let reference =
        reference.map(|it| it.trim_start_matches("refs/heads/").trim_start_matches("refs/tags/"));
    let origin = Origin {
        url: without_password(url),
        reference: reference.filter(|it| !it.is_empty()).map(str::to_owned),
        path: path.unwrap_or_default().trim_end_matches("SKILL.md").trim_matches('/').to_owned(),
        ..Origin::default()
    };
    origin.check().is_ok().then_some(origin)
}

/// `repository` may be a URL already.
fn url_on(host: &str, repository: &str) -> String {
    match repository.contains(':') {
        true => repository.to_owned(),
        false => format!("https://{host}/{}", repository.trim_start_matches(&format!("{host}/"))),
    }
}

fn of_skills(file: &Path) -> Option<Vec<(String, Origin)>> {
    #[derive(Deserialize)]
    struct Lockfile {
        skills: HashMap<String, serde_json::Value>,
    }
    let read = |(name, entry)| {
        let entry: SkillsEntry = serde_json::from_value(entry).ok()?;
        let url = match (&*entry.source_type, entry.source_url) {
            ("github" | "gitlab" | "git", Some(url)) => url,
            ("github", None) => url_on("github.com", &entry.source),
            ("gitlab", None) => url_on("gitlab.com", &entry.source),
            ("git", None) => entry.source,
            _ => return None,
        };
        Some((name, origin(&url, entry.reference.as_deref(), entry.skill_path.as_deref())?))
    };
    let lockfile: Lockfile = serde_json::from_str(&files::read_text(file).ok()??).ok()?;
    Some(lockfile.skills.into_iter().filter_map(read).collect())
}

fn of_apm(file: &Path) -> Option<Vec<(String, Origin)>> {
    #[derive(Deserialize)]
    struct Lockfile {
        dependencies: Vec<ApmEntry>,
    }
    let lockfile: Lockfile = serde_yaml::from_str(&files::read_text(file).ok()??).ok()?;
    let mut all = Vec::new();
    for entry in lockfile.dependencies.into_iter().filter(|it| it.source.is_none()) {
        let port = entry.port.map(|port| format!(":{port}")).unwrap_or_default();
        let host = entry.host.as_deref().unwrap_or("github.com").to_owned() + &port;
        let url = url_on(&host, &entry.repo_url);
        let found = origin(&url, entry.resolved_ref.as_deref(), entry.virtual_path.as_deref());
        let Some(found) = found else { continue };
        for file in &entry.deployed_files {
            let name = file.iter().skip_while(|it| *it != "skills").nth(1);
            all.extend(name.map(|it| (it.to_string_lossy().into_owned(), found.clone())));
        }
    }
    Some(all)
}

/// `gh skill install` writes into the skill's own front matter.
fn of_gh(front_matter: &FrontMatter) -> Option<Origin> {
    let field = |key: &str| front_matter.metadata.get(key).map(String::as_str);
    let repository = match (field("github-owner"), field("github-repo")?) {
        (Some(owner), name) if !name.contains('/') => format!("{owner}/{name}"),
        (_, repository) => repository.to_owned(),
    };
    origin(&url_on("github.com", &repository), field("github-ref"), field("github-path"))
}
