//! What an open engine holds.

use std::sync::Arc;

use jiff::Timestamp;
use tokio::sync::Semaphore;

use super::cache;
use super::meter::Meter;
use super::options::Options;
use super::search::Search;
use super::store::{self, Store};
use crate::model::Result;

/// An open database. Any number of processes may have the same one open.
#[derive(Clone)]
pub struct Engine(pub(super) Arc<Parts>);

pub(super) struct Parts {
    pub store: Arc<Store>,
    pub cache: cache::Cache,
    pub meter: Arc<Meter>,
    pub search: Arc<Search>,
    pub _temporary: Option<tempfile::TempDir>,
    pub options: Options,
    pub running_uploads: Arc<Semaphore>,
    pub heavy_reads: Semaphore,
}

impl Engine {
    /// Fails if the database cannot be read now.
    pub async fn ping(&self) -> Result<()> {
        self.fresh().await.map(drop)
    }

    pub async fn has_tokens(&self) -> Result<bool> {
        store::tokens::any(&mut *self.store().read().await?).await
    }

    pub async fn close(&self) {
        self.0.meter.flush().await;
        self.store().close().await;
    }

    pub fn search(&self) -> &Arc<Search> {
        &self.0.search
    }

    pub(super) fn store(&self) -> &Arc<Store> {
        &self.0.store
    }

    pub(super) async fn fresh(&self) -> Result<cache::CacheView<'_>> {
        self.0.cache.view(self.store()).await
    }

    /// In whole microseconds, as it is stored.
    pub(super) fn now(&self) -> Timestamp {
        let now = (self.0.options.clock)();
        now.round(jiff::Unit::Microsecond).unwrap_or(now)
    }
}
