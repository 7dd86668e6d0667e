//! Writing. Writers that arrive together share one transaction, and so one wait for the disk.

use std::sync::{Arc, OnceLock};

use sqlx::{AnyConnection, Executor};
use tokio::sync::MutexGuard;

use super::Store;
use super::open::require_known;
use super::transaction::Transaction;
use crate::model::{Code, Error, Result};

/// A transaction that writers have finished with, and that waits to be committed.
pub(super) struct Batch {
    transaction: Transaction,
    committed: Arc<OnceLock<Result<()>>>,
}

/// One writer's turn, which no other writer, in any process, overlaps. It must [`Write::end`], and
/// so belongs in a task that is not cancelled; if it is dropped, its whole batch is undone.
pub struct Write<'a> {
    batch: Batch,
    /// Others have written in this transaction before.
    is_shared: bool,
    /// Higher than that of every earlier write.
    pub sequence: i64,
    turn: MutexGuard<'a, Option<Batch>>,
}

impl Store {
    pub async fn write(&self) -> Result<Write<'_>> {
        let mut turn = self.turn.lock().await;
        let is_shared = turn.is_some();
        let mut batch = match turn.take() {
            Some(batch) => batch,
            None => Batch { transaction: self.begin("BEGIN").await?, committed: Arc::default() },
        };
        let next = sqlx::query_as(
            "UPDATE registry SET sequence = sequence + 1 RETURNING sequence, (SELECT MAX(version) FROM _sqlx_migrations)",
        );
        let (sequence, format) = next.fetch_one(batch.transaction.db()).await?;
        require_known(format)?;
        if is_shared {
            batch.transaction.db().execute(sqlx::query("SAVEPOINT turn")).await?;
        }
        Ok(Write { batch, is_shared, sequence, turn })
    }
}

impl Write<'_> {
    pub fn db(&mut self) -> &mut AnyConnection {
        self.batch.transaction.db()
    }

    /// Undoes what was written if `result` is an error. Otherwise it returns once that is on disk.
    pub async fn end<T>(mut self, result: Result<T>) -> Result<T> {
        match (&result, self.is_shared) {
            (Ok(_), _) => {}
            (Err(error), _) if error.code == Code::Unavailable => return result,
            (Err(_), false) => return self.batch.transaction.end("ROLLBACK").await.and(result),
            (Err(_), true) => _ = self.db().execute("ROLLBACK TO SAVEPOINT turn").await?,
        }
        let Self { batch, mut turn, .. } = self;
        let (committed, queue) = (batch.committed.clone(), MutexGuard::mutex(&turn));
        *turn = Some(batch);
        drop(turn);
        let value = result?;

        // The queue is fair, so all who were waiting have had their turn when this one comes again.
        let mut turn = queue.lock().await;
        if let Some(batch) = turn.take_if(|batch| Arc::ptr_eq(&batch.committed, &committed)) {
            let _ = committed.set(batch.transaction.end("COMMIT").await);
        }
        let undone = || Err(Error::unable("use the database", "the transaction was undone"));
        committed.get().cloned().unwrap_or_else(undone).map(|()| value)
    }
}
