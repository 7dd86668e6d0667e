//! Copies whole tables between two databases of one format, whatever their kinds.

use futures_util::TryStreamExt;
use sqlx::any::{AnyRow, AnyTypeInfoKind};
use sqlx::{AnyConnection, AssertSqlSafe, Column, Executor, Row, ValueRef};

use super::Store;
use crate::model::Result;

const BATCH_ROWS: usize = 40;

impl Store {
    /// Only for SQLite, which one side of every backup and restore is.
    pub async fn table_names(&self) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            r"SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE '\_%' ESCAPE '\' AND name NOT LIKE 'sqlite%'",
        );
        let mut names: Vec<String> = query.fetch_all(&self.pool).await?;
        // A backup is anyone's file, and its names go into SQL.
        names.retain(|name| is_plain(name));
        Ok(names)
    }
}

fn is_plain(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_')
}

/// Replaces the rows of each table in `to` with those in `from`. `progress` is told of each further number of rows.
pub async fn copy(
    tables: &[String],
    from: &mut AnyConnection,
    to: &mut AnyConnection,
    progress: &(impl Fn(usize) + Sync),
) -> Result<()> {
    for table in tables {
        to.execute(AssertSqlSafe(format!("DELETE FROM {table}"))).await?;
        let rows = sqlx::query(AssertSqlSafe(format!("SELECT * FROM {table}"))).fetch(&mut *from);
        let mut batches = rows.try_chunks(BATCH_ROWS);
        while let Some(batch) = batches.try_next().await.map_err(|failed| failed.1)? {
            insert(to, table, &batch).await?;
            progress(batch.len());
        }
    }
    Ok(())
}

async fn insert(db: &mut AnyConnection, table: &str, rows: &[AnyRow]) -> Result<()> {
    use sqlx::Arguments;
    let columns: Vec<&str> = rows.iter().take(1).flat_map(Row::columns).map(Column::name).collect();
    if !columns.iter().all(|name| is_plain(name)) {
        return Err(super::damaged(format!("{table} has an unknown column")));
    }
    let (mut values, mut tuples) = (sqlx::any::AnyArguments::default(), Vec::new());
    for row in rows {
        let mut places = Vec::new();
        for at in 0..columns.len() {
            let value = row.try_get_raw(at)?;
            // PostgreSQL wants a type for a bound NULL, and SQLite does not say one.
            if value.is_null() {
                places.push("NULL".to_owned());
                continue;
            }
            match value.type_info().kind() {
                AnyTypeInfoKind::Text => values.add(row.try_get::<String, _>(at)?),
                AnyTypeInfoKind::Blob => values.add(row.try_get::<Vec<u8>, _>(at)?),
                _ => values.add(row.try_get::<i64, _>(at)?),
            }
            .map_err(super::damaged)?;
            places.push(format!("${}", values.len()));
        }
        tuples.push(format!("({})", places.join(", ")));
    }
    let sql = format!("INSERT INTO {table} ({}) VALUES {}", columns.join(", "), tuples.join(", "));
    sqlx::query_with(AssertSqlSafe(sql), values).execute(db).await?;
    Ok(())
}

/// Whether anything was ever done here, besides adding the bundled skills.
pub async fn has_been_used(db: &mut AnyConnection) -> Result<bool> {
    let query =
        sqlx::query("SELECT 1 FROM history WHERE scope <> '' OR actor <> 'skillreg' LIMIT 1");
    Ok(query.fetch_optional(db).await?.is_some())
}
