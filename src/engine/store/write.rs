//! Writing. Writers that arrive together share one transaction, and so one wait for the disk.

use std::sync::{Arc, OnceLock};

use sqlx::{Any, AnyConnection, Executor, Transaction};
use tokio::sync::MutexGuard;

use super::Store;
use crate::model::{Error, Result};

/// A transaction that writers have finished with, and that waits to be committed.
pub(super) struct Batch {
    transaction: Transaction<'static, Any>,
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
            None => Batch { transaction: self.pool.begin().await?, committed: Arc::default() },
        };
        let next =
            sqlx::query_scalar("UPDATE registry SET sequence = sequence + 1 RETURNING sequence");
        let sequence = next.fetch_one(&mut *batch.transaction).await?;
        if is_shared {
            batch.transaction.execute(sqlx::query("SAVEPOINT turn")).await?;
        }
        Ok(Write { batch, is_shared, sequence, turn })
    }
}

impl Write<'_> {
    pub fn db(&mut self) -> &mut AnyConnection {
        &mut self.batch.transaction
    }

    /// Undoes what was written if `result` is an error. Otherwise it returns once that is on disk.
    pub async fn end<T>(mut self, result: Result<T>) -> Result<T> {
        match (&result, self.is_shared) {
            (Ok(_), _) => {}
            (Err(_), false) => return result,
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
            let _ = committed.set(batch.transaction.commit().await.map_err(Error::from));
        }
        let undone = || Err(Error::unable("use the database", "the transaction was undone"));
        committed.get().cloned().unwrap_or_else(undone).map(|()| value)
    }
}
