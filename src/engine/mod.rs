//! The embedded registry. Whoever can open its data is its operator.

mod access;
mod agents;
mod backup;
mod bundled;
mod cache;
mod change;
mod content;
mod deletion;
mod discovery;
mod governance;
mod meter;
mod operations;
mod options;
mod parts;
mod payload;
mod rights;
mod search;
mod session;
mod sources;
mod store;
mod upload;

use std::sync::Arc;

pub use options::Options;
pub use parts::Engine;
use parts::Parts;
pub use rights::Caller;
pub use search::{Search, embedding_model};
pub use session::Session;
use store::Store;
pub use store::{Database, Verdict};
use tokio::sync::Semaphore;

use crate::model::{Digest, Error, Result};
use crate::registry::About;

/// Beyond this many, a request waits for its validation, which bounds the archives in memory.
const MAX_RUNNING_UPLOADS: usize = 8;
/// Each may take seconds of every processor, and must leave room for other requests.
const MAX_HEAVY_READS: usize = 2;

impl Engine {
    pub async fn open(database: &Database, options: Options) -> Result<Self> {
        let store = Arc::new(Store::open(database).await?);
        let mut temporary = None;
        let index = match (database, &options.indexes) {
            (Database::Folder(_), _) if store.is_frozen() => match tempfile::tempdir() {
                Ok(folder) => temporary.insert(folder).path().join("index"),
                // Only a search needs it, and that will say what is wrong.
                Err(_) => std::env::temp_dir().join(uuid::Uuid::new_v4().to_string()),
            },
            (Database::Folder(folder), _) => folder.join("index"),
            (Database::Postgres(url), Some(folder)) => folder
                .join(&Digest::of(url.rsplit('@').next().unwrap_or(url).as_bytes()).as_str()[..16]),
            (Database::Postgres(_), None) => {
                let folder = tempfile::tempdir()
                    .map_err(|cause| Error::unable("make a folder for the search index", cause))?;
                temporary.insert(folder).path().join("index")
            }
        };
        let engine = Self(Arc::new(Parts {
            search: Arc::new(Search::new(&store, index, &options)),
            _temporary: temporary,
            meter: meter::Meter::new(
                (!options.read_only && !store.is_frozen()).then(|| store.clone()),
            ),
            store,
            cache: cache::Cache::new(options.cache_bytes),
            options,
            heavy_reads: Semaphore::new(MAX_HEAVY_READS),
            running_uploads: Arc::new(Semaphore::new(MAX_RUNNING_UPLOADS)),
        }));
        if !engine.store().is_frozen() {
            bundled::install(&engine).await?;
            engine.tend().await?;
        }
        Ok(engine)
    }

    /// The registry as `caller` uses it. A token is checked anew on every call.
    pub fn session(&self, about: About, caller: Caller) -> Session {
        Session { engine: self.clone(), about, caller, owns_engine: false, began: None }
    }

    /// As [`Self::session`], for an engine that has no other user. Closing the session closes it.
    pub fn into_session(self, about: About, caller: Caller) -> Session {
        Session { owns_engine: true, ..self.session(about, caller) }
    }
}
