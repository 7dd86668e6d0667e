//! What would be lost or laid open if a skill's copies were adopted.

use std::path::{Path, PathBuf};

use crate::model::{Error, Result};
use crate::package::{FileInfo, Footprint, SKILL_MD, Validator};
use crate::text::some_of;
use crate::workflow::install::InstallRoot;

/// The names of files that people keep beside a skill for themselves, and the scan may find nothing in.
const PERSONAL_ENDS: [&str; 5] = [".env", ".envrc", ".key", ".netrc", ".pem"];
const PERSONAL_STEMS: [&str; 4] = ["cookies", "credentials", "secrets", "token"];

/// `copy` is to become the installed skill `name`.
pub fn require_safe_to_move(
    copy: &Path,
    found: &Footprint,
    name: &str,
    site: &InstallRoot,
    validator: &Validator,
) -> Result<()> {
    let folder = site.skills.join(name);
    if copy == folder {
        return Ok(());
    }
    for file in [PathBuf::from(SKILL_MD)].iter().chain(&found.own) {
        let (old, new) = (copy.join(file), folder.join(file));
        if validator.is_ignored(&old, old.is_dir()) && !validator.is_ignored(&new, old.is_dir()) {
            let rule = if file == SKILL_MD { &folder } else { &new };
            return Err(Error::refused(format!(
                "git ignores {}, and would not in its new place",
                site.shown(&old)
            ))
            .with_hint(format!("have git ignore {} too", site.shown(rule))));
        }
        if old.read_link().is_ok_and(|it| it.starts_with("..")) {
            return Err(Error::refused(format!(
                "the link {} would not survive a move",
                site.shown(&old)
            ))
            .with_hint("give it the full path"));
        }
    }
    Ok(())
}

/// `files` are those in the folder.
pub fn require_all_packed(files: &[String], packed: &[FileInfo]) -> Result<()> {
    let is_packed = |path: &&String| packed.iter().any(|it| it.path.eq_ignore_ascii_case(path));
    match files.iter().filter(|it| !is_packed(it)).collect::<Vec<_>>() {
        none if none.is_empty() => Ok(()),
        some => Err(Error::refused(format!("a package would leave out {}", some_of(&some, 5)))
            .with_hint("move that away, or have git stop ignoring it")),
    }
}

/// Nobody has looked through a folder that is adopted along with many others.
pub fn require_nothing_personal(files: &[String]) -> Result<()> {
    let is_personal = |path: &&String| {
        let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
        let stem = name.strip_suffix(".json").unwrap_or(&name).trim_start_matches('.');
        PERSONAL_ENDS.iter().any(|it| name.ends_with(it)) || PERSONAL_STEMS.contains(&stem)
    };
    match files.iter().filter(is_personal).collect::<Vec<_>>() {
        none if none.is_empty() => Ok(()),
        some => {
            Err(Error::refused(format!("it has {}, which may be yours alone", some_of(&some, 5))))
        }
    }
}
