//! How an engine is to run.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;

#[derive(Clone, Debug)]
pub struct Options {
    pub clock: fn() -> Timestamp,
    /// How long a request waits for its upload's validation before it is acknowledged as running.
    pub validation_wait: Duration,
    /// How long a running upload is left to its process before any other takes it up.
    pub lease: Duration,
    /// How much is kept in memory of what has been read.
    pub cache_bytes: u64,
    /// Anyone may read served skills.
    pub public_read: bool,
    /// Where the search model is, if it is installed.
    pub model: Option<PathBuf>,
    /// Where a registry on PostgreSQL keeps its search index. Without one, that is temporary.
    pub indexes: Option<PathBuf>,
    /// Neither usage nor the vectors that a search makes are stored.
    pub read_only: bool,
    /// Skills are given their vectors in the background, and not by searches. That suits a process that stays.
    pub embeds_in_background: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            clock: Timestamp::now,
            validation_wait: Duration::from_secs(1),
            lease: Duration::from_secs(20),
            cache_bytes: 1 << 20,
            public_read: false,
            model: None,
            indexes: None,
            read_only: false,
            embeds_in_background: false,
        }
    }
}
