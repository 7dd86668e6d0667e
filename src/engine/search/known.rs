//! The vectors of one model's documents, as the database has them.

use foldhash::HashMap;
use tantivy::DocAddress;
use tantivy::columnar::Column;

use super::documents::TEXT_HASH;
use super::embedding_model::{Model, Vector};
use super::snapshot::Snapshot;
use crate::engine::store::{Moment, Store, search};
use crate::model::Result;

#[derive(Default)]
pub struct Known {
    moment: Moment,
    /// The first of the model's keys.
    model: u64,
    vectors: HashMap<u64, Vector>,
}

impl Known {
    pub fn get(&self, key: u64) -> Option<&Vector> {
        self.vectors.get(&key)
    }

    pub fn add(&mut self, key: u64, vector: Vector) {
        self.vectors.insert(key, vector);
    }

    pub fn is_up_to(&self, model: &Model, now: Moment) -> bool {
        self.model == model.key(0) && self.moment.follows(now)
    }

    pub async fn catch_up(&mut self, store: &Store, model: &Model, now: Moment) -> Result<()> {
        if self.moment.identity != now.identity || self.model != model.key(0) {
            *self = Self { model: model.key(0), ..Self::default() };
        }
        let range = (self.moment.sequence, now.sequence.max(self.moment.sequence));
        let add = |key, bytes: &[u8]| self.add(key, Vector::from_bytes(bytes));
        search::each_vector(&mut *store.read().await?, model.keys(), range, add).await?;
        self.moment = Moment { sequence: range.1, ..now };
        Ok(())
    }
}

/// Gives each document's hash of the text that is embedded.
pub struct Hashes(Vec<Column<u64>>);

impl Hashes {
    pub fn of(snapshot: &Snapshot) -> Result<Self> {
        let columns = snapshot.segments().into_iter().map(|it| it.fast_fields().u64(TEXT_HASH));
        Ok(Self(columns.collect::<tantivy::Result<_>>()?))
    }

    pub fn at(&self, address: DocAddress) -> u64 {
        self.0[address.segment_ord as usize].first(address.doc_id).unwrap_or(0)
    }
}
