//! What the search index is made from, and the vectors.

use std::ops::RangeInclusive;

use bytes::Bytes;
use futures_util::TryStreamExt;
use sqlx::{AnyConnection, AssertSqlSafe, Row};

use super::skills::{WITH_ARCHIVE, read_with_archive};
use super::{Key, Write, damaged};
use crate::model::{Result, Skill, Subject};

/// Every skill and agent, with its scope.
pub async fn subjects(db: &mut AnyConnection) -> Result<Vec<(String, Subject)>> {
    let query = sqlx::query(
        "SELECT scope, 'skill', id FROM skills UNION ALL SELECT scope, 'agent', id FROM agents",
    );
    let mut rows = query.fetch(db);
    let mut all = Vec::new();
    while let Some(row) = rows.try_next().await? {
        all.push((
            row.try_get(0)?,
            Subject::parse(row.try_get(1)?, row.try_get(2)?).map_err(damaged)?,
        ));
    }
    Ok(all)
}

/// A skill with the archive of its default revision.
pub async fn with_archive(
    db: &mut AnyConnection,
    key: &Key,
) -> Result<Option<(Skill, Option<Bytes>)>> {
    let sql = format!("SELECT {WITH_ARCHIVE} FROM skills WHERE scope = $1 AND id = $2");
    let query = sqlx::query(AssertSqlSafe(sql)).bind(key.scope.as_str()).bind(key.id.as_str());
    query.fetch_optional(db).await?.as_ref().map(read_with_archive).transpose()
}

pub fn put_vector(write: &mut Write, text_hash: u64, vector: &[u8]) {
    let sequence = write.sequence;
    let sql = "INSERT INTO vectors (text_hash, sequence, vector) VALUES ($1, $2, $3)
        ON CONFLICT DO NOTHING";
    write.add(sql).bind(text_hash as i64).bind(sequence).bind(vector);
}

/// The vectors with these keys that were stored after one sequence number and up to another.
pub async fn each_vector(
    db: &mut AnyConnection,
    keys: RangeInclusive<u64>,
    (after, up_to): (i64, i64),
    mut take: impl FnMut(u64, &[u8]),
) -> Result<()> {
    // With `+ 0`, the planner goes by the sequence, and reads only what is new.
    let query = sqlx::query(
        "SELECT text_hash, vector FROM vectors WHERE sequence > $1 AND sequence <= $2 AND text_hash + 0 BETWEEN $3 AND $4",
    );
    let mut rows =
        query.bind(after).bind(up_to).bind(*keys.start() as i64).bind(*keys.end() as i64).fetch(db);
    while let Some(row) = rows.try_next().await? {
        take(row.try_get::<i64, _>(0)? as u64, row.try_get(1)?);
    }
    Ok(())
}
