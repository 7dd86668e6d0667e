//! `diff`.

use serde_json::{Value, json};

use super::output::Output;
use super::{Done, json};
use crate::blocking;
use crate::files::expand_home;
use crate::model::{Result, SkillRef};
use crate::package::{Comparison, Contents, FileStatus, Marked, Stretch, compare};
use crate::present::diff;
use crate::registry::Registry;
use crate::workflow::{compare_with_folder, inspect_named, is_a_path};

async fn stored(registry: &dyn Registry, reference: &SkillRef) -> Result<Contents> {
    Ok(inspect_named(registry, reference).await?.1)
}

pub async fn diff(registry: &dyn Registry, from: &SkillRef, to: String, out: &Output) -> Done {
    let old = stored(registry, from).await?;
    let new = match to.strip_prefix('@') {
        _ if is_a_path(&to) => {
            let comparison =
                blocking(move || compare_with_folder(&old, &expand_home(to.as_ref())?)).await?;
            return print(&comparison, out);
        }
        Some(revision) => {
            stored(registry, &SkillRef { revision: Some(revision.parse()?), ..from.clone() })
                .await?
        }
        None => stored(registry, &to.parse()?).await?,
    };
    print(&blocking(move || compare(&old, &new)).await?, out)
}

fn print(comparison: &Comparison, out: &Output) -> Done {
    Ok(out.one(|| as_json(comparison), |sheet| diff::render(sheet, comparison))?)
}

fn as_json(comparison: &Comparison) -> Value {
    let files = comparison.files.iter().map(|diff| {
        let (status, file) = match &diff.status {
            FileStatus::Added(file) => ("added", file),
            FileStatus::Removed(file) => ("removed", file),
            FileStatus::Changed { new, .. } => ("changed", new),
        };
        let signed = |sign: &str, line: &Marked| {
            line.iter().fold(sign.to_owned(), |text, (piece, _)| text + piece)
        };
        let lines = |stretch: &Stretch| match stretch {
            Stretch::Hunk(number) => vec![format!("@ line {number}")],
            Stretch::Same(text) => vec![format!(" {text}")],
            Stretch::Changed { removed, added } => removed
                .iter()
                .map(|it| signed("-", it))
                .chain(added.iter().map(|it| signed("+", it)))
                .collect(),
        };
        let lines =
            diff.lines.as_ref().ok().map(|all| all.iter().flat_map(lines).collect::<Value>());
        json::with(json::file(file), json!({ "status": status, "lines": lines }))
    });
    json!({
        "files": files.collect::<Value>(),
        "newScripts": comparison.new_scripts,
        "newPrivileges": comparison.new_privileges.iter().cloned().collect::<Value>(),
        "newFindings": json::findings(&comparison.new_findings),
    })
}
