//! Opens a database, making or migrating it as needed.

use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{AnyConnection, AnyPool, AssertSqlSafe, Connection, Executor, SqlSafeStr};

use super::Store;
use crate::files;
use crate::model::{Code, Error, Result};

/// Only ever added to. A registry's format version is the number of these that it has run.
const MIGRATIONS: [&str; 1] = [include_str!("migrations/0001_registry.sql")];

const SQLITE_TYPES: [(&str, &str); 3] =
    [("{KEY}", "TEXT"), ("{BYTES}", "BLOB"), ("{SEQUENCE}", "INTEGER")];
const POSTGRES_TYPES: [(&str, &str); 3] =
    [("{KEY}", "TEXT COLLATE \"C\""), ("{BYTES}", "BYTEA"), ("{SEQUENCE}", "BIGINT")];

const SQLITE_FILE: &str = "registry.db";
const SQLITE_SETTINGS: &str = "PRAGMA busy_timeout = 60000; PRAGMA synchronous = FULL";

/// Where an embedded registry keeps its data.
#[derive(Clone, PartialEq)]
pub enum Database {
    /// SQLite, in this folder. It is made on first use.
    Folder(PathBuf),
    /// A `postgres://` URL, which may hold a password.
    Postgres(String),
}

impl Database {
    /// Whether there is a registry in `folder` already.
    pub fn is_in(folder: &Path) -> bool {
        folder.join(SQLITE_FILE).is_file()
    }
}

impl Store {
    pub async fn open(database: &Database) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let options =
            AnyPoolOptions::new().max_connections(8).idle_timeout(None).max_lifetime(None);
        let pool = match database {
            Database::Folder(folder) => open_sqlite(folder, options).await?,
            Database::Postgres(url) => {
                // A pool retries a refused connection until it times out, and forgets the cause.
                let unable = |cause| Error::unable("connect to PostgreSQL", cause);
                AnyConnection::connect(url).await.map_err(unable)?.close().await?;
                let pool = options.acquire_timeout(Duration::from_secs(30)).connect_lazy(url)?;
                if !is_current(&pool).await? {
                    migrate(&pool, POSTGRES_TYPES).await?;
                }
                pool
            }
        };
        Ok(Self { pool, turn: Default::default() })
    }
}

async fn open_sqlite(folder: &Path, options: AnyPoolOptions) -> Result<AnyPool> {
    let unable = |cause: &dyn std::fmt::Display| {
        Error::unable(format!("open the registry in {}", folder.display()), cause)
    };
    let file = files::create_private_folder(folder)
        .and_then(|()| std::path::absolute(folder.join(SQLITE_FILE)))
        .map_err(|cause| unable(&cause))?;
    let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let pool = options.test_before_acquire(false).after_connect(|db, _| {
        Box::pin(async move { db.execute(SQLITE_SETTINGS).await.map(drop) })
    });
    // The TUI, a command and the server may start together, and sqlx locks nothing on SQLite.
    let lock = folder.join("registry.lock");
    let lock = crate::blocking(move || files::lock(&lock)).await.map_err(|cause| unable(&cause))?;
    let url = format!("sqlite://{path}?mode=rwc");
    // As with PostgreSQL, only a connection of its own reports why it failed.
    let mut first = AnyConnection::connect(&url).await.map_err(|cause| unable(&cause))?;
    first.execute(SQLITE_SETTINGS).await.map_err(|cause| unable(&cause))?;
    let pool = pool.connect_lazy(&url)?;
    if !is_current(&pool).await? {
        first.execute("PRAGMA journal_mode = WAL").await.map_err(|cause| unable(&cause))?;
        migrate(&pool, SQLITE_TYPES).await?;
    }
    first.close().await?;
    drop(lock);
    Ok(pool)
}

/// A database that cannot say is taken for a new one; migrating it then reports any real fault.
async fn is_current(pool: &AnyPool) -> Result<bool> {
    let newest = sqlx::query_scalar("SELECT MAX(version) FROM _sqlx_migrations");
    let (found, known): (i64, _) =
        (newest.fetch_one(pool).await.unwrap_or(0), MIGRATIONS.len() as i64);
    if found > known {
        let message =
            format!("the registry has format {found}, and this skillreg knows up to {known}");
        return Err(Error::new(Code::Unavailable, message).with_hint("upgrade skillreg to open it"));
    }
    Ok(found == known)
}

async fn migrate(pool: &AnyPool, types: [(&str, &str); 3]) -> Result<()> {
    let migrations = MIGRATIONS.iter().zip(1..).map(|(sql, version)| {
        let sql = types.iter().fold(sql.to_string(), |sql, (mark, name)| sql.replace(mark, name));
        let sql = AssertSqlSafe(sql).into_sql_str();
        Migration::new(
            version,
            format!("format {version}").into(),
            MigrationType::Simple,
            sql,
            false,
        )
    });
    let migrated = Migrator::with_migrations(migrations.collect()).run(pool).await;
    migrated.map_err(|cause| Error::unable("set up the registry's tables", cause))
}
