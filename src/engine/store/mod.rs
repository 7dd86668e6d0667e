//! The SQL, written once for SQLite and PostgreSQL. It stores what it is given and decides nothing.

pub mod history;
mod open;
pub mod operations;
pub mod revisions;
pub mod skills;

use jiff::Timestamp;
pub use open::Database;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::any::AnyRow;
use sqlx::pool::PoolConnection;
use sqlx::{Any, AnyConnection, AnyPool, Row, Transaction};
use tokio::sync::{Mutex, MutexGuard};

use crate::model::{Code, Error, Result, Scope, SkillId};
use crate::registry::{Page, Paging};

const MAX_PAGE: usize = 10_000;
/// The `scope` of first-party skills, which every scope sees.
const SHARED: &str = "";

pub struct Store {
    pool: AnyPool,
    /// Writers of one process queue here, because SQLite makes them sleep and try again.
    turn: Mutex<()>,
}

/// A transaction that no other writer, in any process, overlaps. Dropping it undoes it.
pub struct Write<'a> {
    transaction: Transaction<'static, Any>,
    /// Higher than that of every earlier write.
    pub sequence: i64,
    _turn: MutexGuard<'a, ()>,
}

impl Store {
    pub async fn read(&self) -> Result<PoolConnection<Any>> {
        Ok(self.pool.acquire().await?)
    }

    pub async fn write(&self) -> Result<Write<'_>> {
        let turn = self.turn.lock().await;
        let mut transaction = self.pool.begin().await?;
        let next =
            sqlx::query_scalar("UPDATE registry SET sequence = sequence + 1 RETURNING sequence");
        let sequence = next.fetch_one(&mut *transaction).await?;
        Ok(Write { transaction, sequence, _turn: turn })
    }

    pub async fn sequence(&self) -> Result<i64> {
        Ok(sqlx::query_scalar("SELECT sequence FROM registry").fetch_one(&self.pool).await?)
    }

    pub async fn bundled_edition(&self) -> Result<i64> {
        Ok(sqlx::query_scalar("SELECT bundled_edition FROM registry").fetch_one(&self.pool).await?)
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}

impl Write<'_> {
    pub fn db(&mut self) -> &mut AnyConnection {
        &mut self.transaction
    }

    pub async fn set_bundled_edition(&mut self, edition: i64) -> Result<()> {
        let raise =
            sqlx::query("UPDATE registry SET bundled_edition = $1 WHERE bundled_edition < $1");
        raise.bind(edition).execute(self.db()).await?;
        Ok(())
    }

    pub async fn commit(self) -> Result<()> {
        Ok(self.transaction.commit().await?)
    }
}

/// Where a skill's rows are.
pub struct Key<'a> {
    scope: String,
    pub id: &'a SkillId,
}

impl<'a> Key<'a> {
    pub fn new(scope: &Scope, id: &'a SkillId) -> Self {
        Self { scope: if id.is_private() { scope.to_string() } else { SHARED.to_owned() }, id }
    }

    /// A query with this key as `$1` and `$2`.
    fn query(&self, sql: &'static str) -> Query {
        sqlx::query(sql).bind(self.scope.clone()).bind(self.id.to_string())
    }
}

type Query = sqlx::query::Query<'static, Any, sqlx::any::AnyArguments>;

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        match error {
            sqlx::Error::Database(cause) => Self::unable("use the database", cause.message()),
            other => Self::unable("use the database", other),
        }
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::DataLoss, format!("the registry holds a damaged record: {cause}"))
}

fn parsed<T: std::str::FromStr<Err = Error>>(row: &AnyRow, column: &str) -> Result<T> {
    row.try_get::<&str, _>(column)?.parse().map_err(damaged)
}

fn parsed_if_set<T: std::str::FromStr<Err = Error>>(
    row: &AnyRow,
    column: &str,
) -> Result<Option<T>> {
    row.try_get::<Option<&str>, _>(column)?.map(str::parse).transpose().map_err(damaged)
}

fn from_json<T: DeserializeOwned>(row: &AnyRow, column: &str) -> Result<T> {
    serde_json::from_str(row.try_get(column)?).map_err(damaged)
}

fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|cause| Error::new(Code::Internal, cause.to_string()))
}

fn time(microseconds: i64) -> Result<Timestamp> {
    Timestamp::from_microsecond(microseconds).map_err(damaged)
}

fn bad_token() -> Error {
    Error::invalid("the page token is not one that this list gave")
}

/// One more than the page holds, to learn whether another page follows.
fn rows_to_fetch(paging: &Paging) -> i64 {
    paging.size.clamp(1, MAX_PAGE) as i64 + 1
}

/// The number that a page of a newest-first list starts below.
fn start_below(paging: &Paging) -> Result<i64> {
    paging.token.as_ref().map_or(Ok(i64::MAX), |token| token.parse().map_err(|_| bad_token()))
}

fn page<T>(
    mut rows: Vec<AnyRow>,
    paging: &Paging,
    token: impl Fn(&AnyRow) -> sqlx::Result<String>,
    read: impl Fn(&AnyRow) -> Result<T>,
) -> Result<Page<T>> {
    let has_more = rows.len() as i64 == rows_to_fetch(paging) && rows.pop().is_some();
    let next = rows.last().filter(|_| has_more).map(token).transpose()?;
    Ok(Page { items: rows.iter().map(read).collect::<Result<_>>()?, next })
}

/// A page of a newest-first list whose first column is the number that orders it.
fn numbered_page<T>(
    rows: Vec<AnyRow>,
    paging: &Paging,
    read: impl Fn(&AnyRow) -> Result<T>,
) -> Result<Page<T>> {
    page(rows, paging, |row| row.try_get::<i64, _>(0).map(|number| number.to_string()), read)
}
