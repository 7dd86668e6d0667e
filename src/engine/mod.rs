//! The embedded registry. Whoever can open its data is its operator.

mod bundled;
mod change;
mod operations;
mod session;
mod store;

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
pub use store::Database;
use store::Store;

use crate::model::Result;
use crate::registry::{About, SharedRegistry};

/// How the engine keeps time. The defaults suit everything but tests.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub clock: fn() -> Timestamp,
    /// How long a request waits for its upload's validation before it is acknowledged as running.
    pub patience: Duration,
    /// How long a running upload is left to its process before any other takes it up.
    pub lease: Duration,
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            clock: Timestamp::now,
            patience: Duration::from_secs(1),
            lease: Duration::from_secs(20),
        }
    }
}

/// An open database. Any number of processes may have the same one open.
#[derive(Clone)]
pub struct Engine {
    store: Arc<Store>,
    timing: Timing,
}

impl Engine {
    pub async fn open(database: &Database, timing: Timing) -> Result<Self> {
        let engine = Self { store: Arc::new(Store::open(database).await?), timing };
        bundled::install(&engine).await?;
        engine.take_up_abandoned().await?;
        Ok(engine)
    }

    /// The registry as `actor` uses it. The history records that name.
    pub fn registry(&self, about: About, actor: &str) -> SharedRegistry {
        Arc::new(session::Session { engine: self.clone(), about, actor: actor.to_owned() })
    }

    /// In whole microseconds, as it is stored.
    fn now(&self) -> Timestamp {
        let now = (self.timing.clock)();
        now.round(jiff::Unit::Microsecond).unwrap_or(now)
    }
}
