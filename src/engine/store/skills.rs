use std::collections::BTreeMap;

use bytes::Bytes;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, Row};

use super::filter::{Condition, facet_asked, facets};
use super::{
    Key, SHARED, Write, from_json, page, parsed, parsed_if_set, rows_to_fetch, sized_record, time,
    to_json,
};
use crate::model::{
    Counts, Digest, Etag, Facet, Filter, Labels, Publisher, Result, RevisionId, Role, Scope, Skill,
    SkillId, SkillOrder, SortKey, Summary, Tier,
};
use crate::registry::{Page, Paging};

pub async fn get(db: &mut AnyConnection, key: &Key) -> Result<Option<Skill>> {
    Ok(get_sized(db, key).await?.map(|(skill, _)| skill))
}

/// With the length of its record.
pub async fn get_sized(db: &mut AnyConnection, key: &Key) -> Result<Option<(Skill, usize)>> {
    let query = key.query("SELECT record FROM skills WHERE scope = $1 AND id = $2");
    query.fetch_optional(db).await?.as_ref().map(sized_record).transpose()
}

/// `stored` is the skill as the database has it now.
pub fn put(write: &mut Write, key: &Key, skill: &Skill, stored: Option<&Skill>) -> Result<()> {
    let summary = skill.summary();
    let sql = "INSERT INTO skills (scope, id, publisher, state, default_revision, previous_default,
            etag, create_time, update_time, display_name, record,
            updated_by, size_bytes, tokens, scripts, warnings, labels, waiting, source)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19)
        ON CONFLICT (scope, id) DO UPDATE SET state = $4, default_revision = $5,
            previous_default = $6, etag = $7, update_time = $9, display_name = $10, record = $11,
            updated_by = $12, size_bytes = $13, tokens = $14, scripts = $15, warnings = $16,
            labels = $17, waiting = $18, source = $19";
    write
        .add_for(key, sql)
        .bind(summary.publisher.as_str())
        .bind(summary.state.as_str())
        .bind(summary.default_revision.as_ref().map(RevisionId::as_str))
        .bind(summary.previous_default.as_ref().map(RevisionId::as_str))
        .bind(summary.etag.0)
        .bind(skill.create_time.as_microsecond())
        .bind(skill.update_time.as_microsecond())
        .bind(skill.display_name.text.to_lowercase().replace('\0', ""))
        .bind(to_json(skill)?)
        .bind(skill.updated_by.as_str())
        .bind(skill.size_bytes as i64)
        .bind(i64::from(skill.counts.tokens))
        .bind(i64::from(skill.counts.scripts))
        .bind(i64::from(skill.counts.warnings))
        .bind(to_json(&skill.labels)?)
        .bind(i64::from(skill.waiting))
        .bind(skill.source.as_str());
    let old = stored.map(facets).unwrap_or_default();
    let new = facets(skill);
    if old != new && !old.is_empty() {
        delete_facets(write, key);
    }
    if old != new {
        insert_facets(write, key, new);
    }
    Ok(())
}

fn delete_facets(write: &mut Write, key: &Key) {
    write.add_for(key, "DELETE FROM facets WHERE scope = $1 AND skill = $2");
}

fn insert_facets(write: &mut Write, key: &Key, facets: BTreeMap<String, String>) {
    for facets in facets.into_iter().collect::<Vec<_>>().chunks(16) {
        let rows: Vec<String> = (0..facets.len())
            .map(|at| format!("($1, $2, ${}, ${})", 2 * at + 3, 2 * at + 4))
            .collect();
        let sql =
            format!("INSERT INTO facets (scope, skill, name, value) VALUES {}", rows.join(", "));
        let insert = write.add_for(key, &sql);
        for (name, value) in facets {
            insert.bind(name).bind(value);
        }
    }
}

pub fn delete(write: &mut Write, key: &Key) {
    write.add_for(key, "DELETE FROM skills WHERE scope = $1 AND id = $2");
    delete_facets(write, key);
}

/// The highest role that the policy of any skill in `scope` gives.
pub async fn best_grant(
    db: &mut AnyConnection,
    scope: &Scope,
    principal: String,
) -> Result<Option<Role>> {
    let query = sqlx::query("SELECT DISTINCT value FROM facets WHERE scope = $1 AND name = $2");
    let rows = query
        .bind(scope.to_string())
        .bind(facet_asked(&Facet::Grant(principal)).0)
        .fetch_all(db)
        .await?;
    rows.iter().try_fold(None, |best, row| Ok(best.max(Some(parsed(row, "value")?))))
}

/// The first-party publishers that have skills, after `private`, which is always there.
pub async fn publishers(
    db: &mut AnyConnection,
    scope: &Scope,
    filter: &Filter,
) -> Result<Vec<Publisher>> {
    let condition = Condition::new(filter, 1);
    let query = sqlx::query(AssertSqlSafe(format!(
        "SELECT 0 AS rank, 'private' AS publisher, COUNT(*) AS skills FROM skills WHERE scope = $1 AND {0}
         UNION ALL SELECT 1, publisher, COUNT(*) FROM skills WHERE scope = '' AND {0} GROUP BY publisher
         ORDER BY rank, publisher",
        condition.sql
    )));
    let read = |row: &AnyRow| {
        let id = parsed(row, "publisher")?;
        Ok(Publisher { tier: Tier::of(&id), id, skills: row.try_get::<i64, _>("skills")? as usize })
    };
    condition.bind(query.bind(scope.to_string())).fetch_all(db).await?.iter().map(read).collect()
}

pub async fn list(
    db: &mut AnyConnection,
    scope: &Scope,
    filter: &Filter,
    paging: &Paging,
) -> Result<Page<Skill>> {
    select(db, scope, "id, record", filter, paging, |row| from_json(row, "record")).await
}

/// Each skill with the SHA-256 of its default revision, which `filter` must ensure that it has.
pub async fn with_hashes(
    db: &mut AnyConnection,
    scope: &Scope,
    filter: &Filter,
    paging: &Paging,
) -> Result<Page<(Skill, Digest)>> {
    let columns = "id, record, (SELECT sha256 FROM revisions WHERE revisions.scope = skills.scope \
                   AND skill = skills.id AND revisions.id = default_revision) AS sha256";
    select(db, scope, columns, filter, paging, |row| {
        Ok((from_json(row, "record")?, parsed(row, "sha256")?))
    })
    .await
}

pub(super) const WITH_ARCHIVE: &str = "id, record, (SELECT bytes FROM revisions JOIN archives USING (sha256)
    WHERE revisions.scope = skills.scope AND skill = skills.id AND revisions.id = default_revision) AS bytes";

pub(super) fn read_with_archive(row: &AnyRow) -> Result<(Skill, Option<Bytes>)> {
    Ok((from_json(row, "record")?, row.try_get::<Option<Vec<u8>>, _>("bytes")?.map(Bytes::from)))
}

/// Each skill with the archive of its default revision.
pub async fn with_archives(
    db: &mut AnyConnection,
    scope: &Scope,
    filter: &Filter,
    paging: &Paging,
) -> Result<Page<(Skill, Option<Bytes>)>> {
    select(db, scope, WITH_ARCHIVE, filter, paging, read_with_archive).await
}

pub async fn summaries(
    db: &mut AnyConnection,
    scope: &Scope,
    filter: &Filter,
    paging: &Paging,
) -> Result<Page<Summary>> {
    select(db, scope, SUMMARY_COLUMNS, filter, paging, summary).await
}

pub(super) const SUMMARY_COLUMNS: &str = "id, publisher, state, default_revision, previous_default,
    etag, update_time, updated_by, size_bytes, tokens, scripts, warnings, labels, waiting, source";

pub(super) fn summary(row: &AnyRow) -> Result<Summary> {
    let number = |column| row.try_get::<i64, _>(column);
    Ok(Summary {
        id: parsed(row, "id")?,
        publisher: parsed(row, "publisher")?,
        state: parsed(row, "state")?,
        default_revision: parsed_if_set(row, "default_revision")?,
        previous_default: parsed_if_set(row, "previous_default")?,
        etag: Etag(number("etag")?),
        update_time: time(number("update_time")?)?,
        updated_by: row.try_get::<&str, _>("updated_by")?.into(),
        size_bytes: number("size_bytes")? as u64,
        counts: Counts {
            tokens: number("tokens")? as u32,
            scripts: number("scripts")? as u32,
            warnings: number("warnings")? as u32,
        },
        labels: from_json::<Labels>(row, "labels")?.into(),
        waiting: number("waiting")? as u32,
        source: row.try_get::<&str, _>("source")?.into(),
        fetches: 0,
    })
}

async fn select<T>(
    db: &mut AnyConnection,
    scope: &Scope,
    columns: &str,
    filter: &Filter,
    paging: &Paging,
    read: fn(&AnyRow) -> Result<T>,
) -> Result<Page<T>> {
    if paging.order != SkillOrder::default() {
        return select_sorted(db, scope, columns, filter, paging, read).await;
    }
    let after: Option<SkillId> =
        paging.token.as_deref().map(str::parse).transpose().map_err(|_| Paging::bad_token())?;
    // The scope's own skills and then the shared ones, each as one range of the primary key.
    let ranges = match after {
        Some(id) if !id.is_private() => vec![(SHARED.to_owned(), id.to_string())],
        _ => vec![
            (scope.to_string(), paging.token.clone().unwrap_or_default()),
            (SHARED.to_owned(), String::new()),
        ],
    };
    let condition = Condition::new(filter, 3);
    let sql = format!(
        "SELECT {columns} FROM skills WHERE scope = $1 AND id > $2 AND {} ORDER BY id LIMIT $3",
        condition.sql
    );
    let mut rows = Vec::new();
    for (scope, after) in ranges {
        let wanted = rows_to_fetch(paging) - rows.len() as i64;
        let query = sqlx::query(AssertSqlSafe(sql.as_str())).bind(scope).bind(after).bind(wanted);
        rows.extend(condition.bind(query).fetch_all(&mut *db).await?);
    }
    page(rows, paging, |row| row.try_get("id"), read)
}

/// Any order but the usual one. A page's token is its last ID and that row's sort key, in hex.
async fn select_sorted<T>(
    db: &mut AnyConnection,
    scope: &Scope,
    columns: &str,
    filter: &Filter,
    paging: &Paging,
    read: fn(&AnyRow) -> Result<T>,
) -> Result<Page<T>> {
    let (key, is_number) = match paging.order.key {
        SortKey::Name => ("(CASE WHEN scope = '' THEN 1 ELSE 0 END)", true),
        SortKey::DisplayName => ("display_name", false),
        SortKey::Created => ("create_time", true),
        SortKey::Updated => ("update_time", true),
    };
    let decode = |token: &str| {
        let (id, value) = token.split_once('_')?;
        let value = String::from_utf8(hex::decode(value).ok()?).ok()?;
        let is_valid = if is_number { value.parse::<i64>().is_ok() } else { !value.contains('\0') };
        let id: SkillId = id.parse().ok()?;
        is_valid.then(|| (id.to_string(), value))
    };
    let (id, value) = match &paging.token {
        Some(token) => decode(token).ok_or_else(Paging::bad_token)?,
        None => (String::new(), "0".to_owned()),
    };
    let (beyond, direction) = if paging.order.descending { ("<", "DESC") } else { (">", "ASC") };
    let condition = Condition::new(filter, 4);
    let last = if is_number { "CAST($3 AS BIGINT)" } else { "$3" };
    let query = sqlx::query(AssertSqlSafe(format!(
        "SELECT {columns}, CAST({key} AS TEXT) AS sort_key FROM skills
         WHERE scope IN ($1, '') AND ($2 = '' OR ({key}, id) {beyond} ({last}, $2)) AND {}
         ORDER BY {key} {direction}, id {direction} LIMIT $4",
        condition.sql
    )));
    let query = query.bind(scope.to_string()).bind(id).bind(value).bind(rows_to_fetch(paging));
    let token = |row: &AnyRow| {
        let [id, value] = ["id", "sort_key"].map(|column| row.try_get::<&str, _>(column));
        Ok(format!("{}_{}", id?, hex::encode(value?)))
    };
    page(condition.bind(query).fetch_all(db).await?, paging, token, read)
}
