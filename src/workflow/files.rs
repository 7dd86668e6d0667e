//! Getting at the files of a revision, and writing an archive to disk.

use std::io::Write;
use std::path::Path;

use super::resolve::resolve;
use crate::blocking;
use crate::model::{Code, Error, Result, RevisionId, SkillId, SkillRef};
use crate::package::{Comparison, Contents, Validator, compare};
use crate::registry::{Purpose, Registry};

/// Opens a revision for review, whether or not it is served.
pub async fn inspect(
    registry: &dyn Registry,
    skill: &SkillId,
    revision: &RevisionId,
) -> Result<Contents> {
    let download = registry.download(skill, Some(revision), Purpose::Inspect).await?;
    blocking(move || Contents::open(download.archive)).await
}

/// The same, for the revision that is named or else the default.
pub async fn inspect_named(
    registry: &dyn Registry,
    reference: &SkillRef,
) -> Result<(SkillId, Contents)> {
    let skill = resolve(registry, reference).await?;
    let revision = reference.revision.as_ref().or(skill.default_revision.as_ref());
    let missing = || {
        Error::refused(format!("{} has no default revision", skill.id))
            .with_hint("name one, as in ID@REVISION")
    };
    let contents = inspect(registry, &skill.id, revision.ok_or_else(missing)?).await?;
    Ok((skill.id, contents))
}

/// Whether an argument that may name a skill or a path is the path.
pub fn is_a_path(text: &str) -> bool {
    Path::new(text).exists() || text.starts_with(['.', '/', '~'])
}

/// A folder's files, as they would be published.
pub fn contents_of(path: &Path) -> Result<Contents> {
    read_with(Validator::default().allowing_findings(true), path)
}

fn read_with(validator: Validator, path: &Path) -> Result<Contents> {
    Contents::open(validator.path(path).into_package()?.archive()?)
}

/// With the folder as it would be published, unless it is the very revision as that was stored.
pub fn compare_with_folder(old: &Contents, path: &Path) -> Result<Comparison> {
    match read_with(Validator::of_stored(), path).and_then(|new| compare(old, &new)) {
        Ok(same) if same.files.is_empty() => Ok(same),
        _ => compare(old, &contents_of(path)?),
    }
}

/// Writes `bytes` to `path`, whole or not at all.
pub fn save(path: &Path, bytes: &[u8], replace: bool) -> Result<()> {
    let write = || {
        // Renaming over a device or a pipe would replace it.
        if replace && path.metadata().is_ok_and(|it| !it.is_file()) {
            return std::fs::write(path, bytes);
        }
        // A link stays a link, and a file keeps its permissions.
        let path = &if replace { crate::files::behind_links(path) } else { path.to_owned() };
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut file = builder.tempfile_in(std::path::absolute(path)?.parent().unwrap_or(path))?;
        if let Ok(old) = path.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        if replace { file.persist(path) } else { file.persist_noclobber(path) }?;
        Ok(())
    };
    write().map_err(|cause: std::io::Error| match cause.kind() {
        std::io::ErrorKind::AlreadyExists => {
            Error::new(Code::AlreadyExists, format!("{} already exists", path.display()))
                .with_hint("choose another name")
        }
        std::io::ErrorKind::NotFound => {
            Error::unable(format!("write {}", path.display()), "its folder does not exist")
        }
        _ => Error::unable(format!("write {}", path.display()), cause),
    })
}
