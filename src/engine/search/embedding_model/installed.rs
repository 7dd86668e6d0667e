//! Which model a machine has. Each has a folder of its name, and installing one removes the others.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::editions::{EDITIONS, Edition};
use crate::model::{Code, Error, Result};

/// The files of the model that the first release installed.
pub const RETIRED_FILES: [&str; 2] = ["model_quantized.onnx", "tokenizer.json"];
/// Holds the sizes and times that the files had when their hashes were last checked.
const CHECKED: &str = ".checked";

#[derive(Clone)]
pub struct Installed {
    pub edition: &'static Edition,
    pub folder: PathBuf,
    facts: [Option<(SystemTime, u64)>; 2],
}

impl PartialEq for Installed {
    fn eq(&self, other: &Self) -> bool {
        (&self.folder, self.facts) == (&other.folder, other.facts)
    }
}

impl Installed {
    /// After an interrupted install there may be two, and the newer counts.
    pub fn find(models: &Path) -> Result<Option<Self>> {
        let all = EDITIONS.iter().map(|edition| Self::at(models.join(edition.name), edition));
        let newest = all.filter(|it| it.facts != [None; 2]).max_by_key(|it| it.facts);
        if newest.is_none() && models.join(RETIRED_FILES[0]).exists() {
            let error = Error::refused("the search model is one that is no longer used");
            return Err(error.with_hint("`skillreg model install` gets the better one"));
        }
        Ok(newest)
    }

    fn at(folder: PathBuf, edition: &'static Edition) -> Self {
        let facts = edition.files().map(|file| {
            let found = folder.join(file.name).metadata().ok()?;
            Some((found.modified().ok()?, found.len()))
        });
        Self { edition, folder, facts }
    }

    pub fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(Code::DataLoss, format!("the search model is damaged: {cause}"))
            .with_hint(format!("`{}` mends it", self.edition.command()))
    }

    /// Hashing takes longer than the rest of a search, so it is done when a file has changed.
    pub fn check(&self) -> Result<()> {
        let (record, facts) = (self.folder.join(CHECKED), format!("{:?}", self.facts));
        if std::fs::read_to_string(&record).is_ok_and(|it| it == facts) {
            return Ok(());
        }
        match self.edition.files().iter().find(|it| !it.is_at(&self.folder.join(it.name))) {
            Some(file) => Err(self.damaged(format!("{} is not as it was installed", file.name))),
            // In a folder that cannot be written, they are checked each time.
            None => std::fs::write(record, facts).or(Ok(())),
        }
    }
}
