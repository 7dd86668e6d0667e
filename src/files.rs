//! The few things with files that several layers do.

use std::fs::File;
use std::io;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::model::{Error, Result};

/// For its owner alone, since skills and settings can be private.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Waits until no other process holds this file, and holds it until the result is dropped.
pub fn lock(path: &Path) -> io::Result<File> {
    let file = File::options().create(true).append(true).open(path)?;
    file.lock().map(|()| file)
}

/// Absent if there is no such file. An error never quotes the file, which may hold a secret.
pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let bytes = match std::fs::read(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other.map_err(|cause| Error::unable(format!("read {}", path.display()), cause))?,
    };
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    toml::from_str(&text).map(Some).map_err(|error| {
        let line = text[..error.span().map_or(0, |span| span.start)].matches('\n').count() + 1;
        let error = Error::invalid(format!("{}:{line}: {}", path.display(), error.message()));
        match text.contains("\n<<<<<<<") {
            true => error.with_hint("it has a merge conflict"),
            false => error,
        }
    })
}
