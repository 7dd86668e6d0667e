//! A transaction whose connection is never used again unless it was seen to end.
//!
//! After a full disk, SQLite undoes a transaction by itself, and sqlx's count of open ones goes wrong.

use sqlx::pool::PoolConnection;
use sqlx::{Any, AnyConnection, Executor};

use super::Store;
use crate::model::Result;

pub struct Transaction {
    connection: PoolConnection<Any>,
    is_open: bool,
}

impl Store {
    pub(super) async fn begin(&self, sql: &'static str) -> Result<Transaction> {
        let mut transaction = Transaction { connection: self.read().await?, is_open: true };
        transaction.db().execute(sql).await?;
        Ok(transaction)
    }

    /// Sees the registry as it is now, whatever is written meanwhile.
    pub async fn snapshot(&self) -> Result<Transaction> {
        self.begin(if self.is_sqlite {
            "BEGIN"
        } else {
            "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        })
        .await
    }
}

impl Transaction {
    pub fn db(&mut self) -> &mut AnyConnection {
        &mut self.connection
    }

    pub async fn commit(self) -> Result<()> {
        self.end("COMMIT").await
    }

    pub(super) async fn roll_back(self) -> Result<()> {
        self.end("ROLLBACK").await
    }

    async fn end(mut self, sql: &'static str) -> Result<()> {
        self.db().execute(sql).await?;
        self.is_open = false;
        Ok(())
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if self.is_open {
            self.connection.close_on_drop();
        }
    }
}
