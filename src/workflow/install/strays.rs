//! The unmanaged copies that give way to a skill as it is adopted.

use std::path::{Path, PathBuf};

use super::receipts::footprint;
use super::root::InstallRoot;
use crate::model::{Code, Digest, Error, Result};
use crate::package::Footprint;

/// An unmanaged folder or link in an agent's folder, as it was when someone chose to adopt its skill.
#[derive(Clone, Debug)]
pub struct Stray {
    pub path: PathBuf,
    /// Absent for a link.
    pub content: Option<Digest>,
}

/// A link has no footprint.
pub(super) type Read<'a> = (&'a Path, Option<Footprint>);

/// It fails if one of them has changed.
pub(super) fn as_they_were<'a>(strays: &'a [Stray], site: &InstallRoot) -> Result<Vec<Read<'a>>> {
    let read = |Stray { path, content }: &'a Stray| {
        let found = footprint(path)?;
        if found.as_ref().map(|it| &it.content) != content.as_ref() {
            let message = format!("{} has changed meanwhile", site.shown(path));
            return Err(Error::new(Code::Aborted, message).with_hint("adopt it again"));
        }
        Ok((path.as_path(), found))
    };
    strays.iter().map(read).collect()
}
