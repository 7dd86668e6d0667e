//! A target in, a `Registry` out.

use std::path::PathBuf;

use reqwest::Url;

use crate::engine::{Database, Engine, Timing};
use crate::model::{Code, Error, Result, Scope};
use crate::registry::{About, SharedRegistry};

/// Which registry to use, and how.
#[derive(Clone, Default)]
pub struct Connection {
    /// A folder or a `postgres://` URL. With none, the registry in the data folder.
    pub target: Option<String>,
    pub scope: Scope,
    pub read_only: bool,
}

impl Connection {
    pub async fn open(self) -> Result<SharedRegistry> {
        let (database, label) = match self.target.as_deref().filter(|target| !target.is_empty()) {
            None => (Database::Folder(data_folder()?), "embedded".to_owned()),
            Some(target) => parse_target(target)?,
        };
        let engine = Engine::open(&database, Timing::default()).await?;
        let actor = whoami::username().unwrap_or_else(|_| "operator".to_owned());
        Ok(engine.registry(About { label, scope: self.scope, read_only: self.read_only }, &actor))
    }
}

/// The database, and a label for it that holds no password.
fn parse_target(target: &str) -> Result<(Database, String)> {
    match target.split_once("://") {
        Some(("postgres" | "postgresql", _)) => {
            let url = Url::parse(target).map_err(|cause| {
                Error::invalid(format!("the PostgreSQL URL is not valid: {cause}"))
                    .with_hint("percent-encode any `/`, `#`, `?` or `@` in the password")
            })?;
            let label = format!("postgres://{}{}", url.host_str().unwrap_or_default(), url.path());
            Ok((Database::Postgres(target.to_owned()), label))
        }
        Some((scheme, _)) => {
            let message = format!("this version cannot use a {scheme}:// registry");
            Err(Error::new(Code::Unimplemented, message)
                .with_hint("give a folder or a postgres:// URL"))
        }
        None if target.contains(std::path::is_separator) => {
            Ok((Database::Folder(target.into()), target.to_owned()))
        }
        None => Err(Error::not_found(format!("there is no registry named {target}"))
            .with_hint(format!("a folder has a `/` in it, as in ./{target}"))),
    }
}

fn data_folder() -> Result<PathBuf> {
    if let Some(home) = std::env::var_os("SKILLREG_HOME").filter(|home| !home.is_empty()) {
        return Ok(home.into());
    }
    let folders = directories::ProjectDirs::from("", "", "skillreg").ok_or_else(|| {
        Error::unable("find a folder for the registry", "there is no home folder")
            .with_hint("set SKILLREG_HOME")
    })?;
    Ok(folders.data_local_dir().to_owned())
}
