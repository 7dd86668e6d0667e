//! The repositories that are kept, and the limits on making and sending them.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::layout;
use super::repository::{Repository, Writer};
use super::stock::Stock;
use crate::blocking;
use crate::engine::Session;
use crate::model::{Code, Error, Result};
use crate::server::catalog::kept::{self, Kept, Weighed};

const KEPT_BYTES: u64 = 2 << 30;
/// After this, what has been erased from the registry is in no repository either.
const KEPT_FOR: Duration = Duration::from_secs(600);
const MADE_AT_ONCE: usize = 2;
const SENT_AT_ONCE: usize = 16;
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub struct Marketplaces {
    kept: Kept<Arc<Repository>>,
    making: Arc<Semaphore>,
    sending: Arc<Semaphore>,
    listing: Arc<Semaphore>,
}

impl Weighed for Arc<Repository> {
    /// Each holds a file open, so not too many small ones are kept.
    fn bytes(&self) -> u64 {
        self.bytes.max(KEPT_BYTES / 128)
    }
}

async fn turn_at(places: &Arc<Semaphore>) -> Result<OwnedSemaphorePermit> {
    let turn = tokio::time::timeout(LONGEST_WAIT, places.clone().acquire_owned()).await;
    turn.ok().and_then(Result::ok).ok_or_else(|| {
        Error::new(Code::ResourceExhausted, "too many clones are in flight")
            .with_hint("try again in a moment")
    })
}

impl Marketplaces {
    pub fn new() -> Self {
        Repository::sweep();
        let [making, sending, listing] =
            [MADE_AT_ONCE, SENT_AT_ONCE, SENT_AT_ONCE].map(|it| Arc::new(Semaphore::new(it)));
        Self { kept: kept::within(KEPT_BYTES), making, sending, listing }
    }

    pub fn forget_old(&self) {
        self.kept.retain(|_, it| it.made.elapsed() < KEPT_FOR);
    }

    pub fn forget_all(&self) {
        self.kept.clear();
    }

    pub(super) async fn turn_to_answer(&self, sends_content: bool) -> Result<OwnedSemaphorePermit> {
        turn_at(if sends_content { &self.sending } else { &self.listing }).await
    }

    pub(super) async fn repository(
        &self,
        stock: &Stock,
        session: &Session,
    ) -> Result<Arc<Repository>> {
        let make = async {
            let _turn = turn_at(&self.making).await?;
            let writer = layout::write(stock, session, blocking(Writer::start).await?).await?;
            blocking(move || writer.finish().map(Arc::new)).await
        };
        self.kept.get_or_insert_async(&stock.key(), make).await
    }
}
