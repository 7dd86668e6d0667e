//! Revisions, and the archives that they share by hash.

use bytes::Bytes;
use sqlx::{AnyConnection, AssertSqlSafe, Row};

use super::{
    Key, Write, from_json, from_json_if_set, numbered_page, page, parsed, parsed_if_set,
    rows_to_fetch, sized_record, start_below, to_json,
};
use crate::model::intake::Twin;
use crate::model::{
    ChangeKind, Digest, Release, Result, Revision, RevisionId, Scope, Skill, SkillId, Verdict,
};
use crate::registry::{Page, Paging};

pub async fn get(db: &mut AnyConnection, key: &Key, id: &RevisionId) -> Result<Option<Revision>> {
    Ok(get_sized(db, key, id).await?.map(|(revision, _)| revision))
}

/// With the length of its record.
pub async fn get_sized(
    db: &mut AnyConnection,
    key: &Key,
    id: &RevisionId,
) -> Result<Option<(Revision, usize)>> {
    let query = key.query(
        "SELECT record FROM revisions WHERE scope = $1 AND skill = $2 AND id = $3 AND record IS NOT NULL",
    );
    let row = query.bind(id.as_str()).fetch_optional(db).await?;
    row.as_ref().map(sized_record).transpose()
}

pub async fn list(db: &mut AnyConnection, key: &Key, paging: &Paging) -> Result<Page<Revision>> {
    let query = key.query(
        "SELECT number, record FROM revisions
         WHERE scope = $1 AND skill = $2 AND number < $3 AND record IS NOT NULL
         ORDER BY number DESC LIMIT $4",
    );
    let rows = query.bind(start_below(paging)?).bind(rows_to_fetch(paging)).fetch_all(db).await?;
    numbered_page(rows, paging, |row| from_json(row, "record"))
}

/// A scope's private revisions that have findings.
pub async fn with_findings(
    db: &mut AnyConnection,
    scope: &Scope,
    paging: &Paging,
) -> Result<Page<(SkillId, Revision)>> {
    by_skill(db, scope, "scope = $1 AND findings > 0", paging).await
}

pub async fn waiting(
    db: &mut AnyConnection,
    scope: &Scope,
    paging: &Paging,
) -> Result<Page<(SkillId, Revision)>> {
    by_skill(db, scope, "scope IN ($1, '') AND waiting = 1", paging).await
}

/// A page's token is where its last revision is.
async fn by_skill(
    db: &mut AnyConnection,
    scope: &Scope,
    condition: &'static str,
    paging: &Paging,
) -> Result<Page<(SkillId, Revision)>> {
    let parse = |token: &str| {
        token.split_once('_').and_then(|(skill, number)| {
            Some((skill.parse::<SkillId>().ok()?.to_string(), number.parse::<i64>().ok()?))
        })
    };
    let (skill, number) = paging
        .token
        .as_deref()
        .map_or(Some(Default::default()), parse)
        .ok_or_else(Paging::bad_token)?;
    let query = sqlx::query(AssertSqlSafe(format!(
        "SELECT skill, number, record FROM revisions
         WHERE {condition} AND (skill, number) > ($2, $3) AND record IS NOT NULL
         ORDER BY skill, number LIMIT $4",
    )));
    let rows = query
        .bind(scope.to_string())
        .bind(skill)
        .bind(number)
        .bind(rows_to_fetch(paging))
        .fetch_all(db)
        .await?;
    let token = |row: &sqlx::any::AnyRow| {
        Ok(format!("{}_{}", row.try_get::<&str, _>(0)?, row.try_get::<i64, _>(1)?))
    };
    page(rows, paging, token, |row| Ok((parsed(row, "skill")?, from_json(row, "record")?)))
}

/// One more than the number of every revision that this skill ID has ever had.
pub async fn next_number(db: &mut AnyConnection, key: &Key) -> Result<i64> {
    let query = key.query(
        "SELECT COALESCE(MAX(number), 0) + 1 FROM revisions WHERE scope = $1 AND skill = $2",
    );
    Ok(query.fetch_one(db).await?.try_get(0)?)
}

/// What is known of a revision ID that is, or once was, in use.
pub struct Taken {
    pub number: i64,
    /// The sequence number of its deletion.
    pub deletion: Option<i64>,
    /// It was released, and went with its skill.
    pub was_in_service: bool,
    pub content_digest: Option<Digest>,
    pub verdict: Option<Verdict>,
}

pub async fn taken(db: &mut AnyConnection, key: &Key, id: &RevisionId) -> Result<Option<Taken>> {
    let query = key.query(
        "SELECT number, deleted, waiting, content_digest, verdict,
             (SELECT effect FROM history WHERE sequence = deleted) AS deletion
         FROM revisions WHERE scope = $1 AND skill = $2 AND id = $3",
    );
    let Some(row) = query.bind(id.as_str()).fetch_optional(db).await? else { return Ok(None) };
    Ok(Some(Taken {
        number: row.try_get("number")?,
        deletion: Some(row.try_get("deleted")?).filter(|sequence| *sequence > 0),
        was_in_service: row.try_get::<i64, _>("waiting")? == 0 && went_with_skill(&row)?,
        content_digest: parsed_if_set(&row, "content_digest")?,
        verdict: from_json_if_set(&row, "verdict")?,
    }))
}

fn went_with_skill(row: &sqlx::any::AnyRow) -> Result<bool> {
    Ok(row.try_get::<Option<String>, _>("deletion")?.as_deref()
        == Some(ChangeKind::Deleted.as_str()))
}

/// The revisions that have or had this content. The one that was last decided on comes first.
pub async fn twins(db: &mut AnyConnection, key: &Key, content: &Digest) -> Result<Vec<Twin>> {
    let query = key.query(
        "SELECT id, record, verdict, (SELECT effect FROM history WHERE sequence = deleted) AS deletion
         FROM revisions WHERE scope = $1 AND skill = $2 AND content_digest = $3
         ORDER BY CASE WHEN deleted > 0 THEN deleted ELSE decided END DESC, decided DESC, number DESC LIMIT 200",
    );
    let twin = |row: &sqlx::any::AnyRow| match from_json_if_set(row, "record")? {
        Some(revision) => Ok(Twin::Kept(revision)),
        None => Ok(Twin::Deleted {
            id: parsed(row, "id")?,
            verdict: from_json_if_set(row, "verdict")?,
            went_with_skill: went_with_skill(row)?,
        }),
    };
    query.bind(content.as_str()).fetch_all(db).await?.iter().map(twin).collect()
}

/// Stores a revision that is new or has been decided on.
pub fn put(write: &mut Write, key: &Key, revision: &Revision) -> Result<()> {
    let sql = "INSERT INTO revisions
            (scope, skill, number, id, sha256, record, findings, content_digest, waiting, verdict, decided)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
        ON CONFLICT (scope, skill, number) DO UPDATE SET sha256 = $5, record = $6, findings = $7,
            waiting = $9, verdict = $10, decided = $11, deleted = 0, binned = NULL";

    let sequence = write.sequence;
    write
        .add_for(key, sql)
        .bind(revision.number)
        .bind(revision.id.as_str())
        .bind(revision.sha256.as_ref().map(Digest::as_str))
        .bind(to_json(revision)?)
        .bind(revision.findings.len() as i64)
        .bind(revision.content_digest.as_ref().map(Digest::as_str))
        .bind(i64::from(revision.release == Release::Waiting))
        .bind(revision.verdict().as_ref().map(to_json).transpose()?)
        .bind(sequence);
    Ok(())
}

/// Those of a skill's revisions in which the scan found something.
pub async fn flagged(db: &mut AnyConnection, key: &Key) -> Result<Vec<Revision>> {
    let query = key.query(
        "SELECT record FROM revisions
         WHERE scope = $1 AND skill = $2 AND findings > 0 AND record IS NOT NULL",
    );
    query.fetch_all(db).await?.iter().map(|row| from_json(row, "record")).collect()
}

/// One that is there already is mended, if it is damaged.
pub fn put_archive(write: &mut Write, sha256: &Digest, bytes: &[u8]) {
    let sql = "INSERT INTO archives (sha256, bytes) VALUES ($1, $2)
         ON CONFLICT (sha256) DO UPDATE SET bytes = excluded.bytes
         WHERE archives.bytes <> excluded.bytes";
    write.add(sql).bind(sha256.as_str()).bind(bytes);
}

pub async fn archive(db: &mut AnyConnection, sha256: &Digest) -> Result<Option<Bytes>> {
    let query = sqlx::query_scalar("SELECT bytes FROM archives WHERE sha256 = $1");
    let bytes: Option<Vec<u8>> = query.bind(sha256.as_str()).fetch_optional(db).await?;
    Ok(bytes.map(Bytes::from))
}

/// A skill and its default revision, each with the length of its record, and the archive if it is within `limit`.
pub async fn with_default(
    db: &mut AnyConnection,
    key: &Key,
    limit: usize,
) -> Result<Option<((Skill, usize), (Revision, usize), Bytes)>> {
    let query = key.query(
        "SELECT skills.record AS skill, revisions.record, bytes FROM skills
         JOIN revisions ON revisions.scope = skills.scope AND skill = skills.id
             AND revisions.id = default_revision
         JOIN archives ON archives.sha256 = revisions.sha256
         WHERE skills.scope = $1 AND skills.id = $2 AND length(bytes) < $3",
    );
    let Some(row) = query.bind(limit as i64).fetch_optional(db).await? else { return Ok(None) };
    let skill = (from_json(&row, "skill")?, row.try_get::<&str, _>("skill")?.len());
    Ok(Some((skill, sized_record(&row)?, row.try_get::<Vec<u8>, _>("bytes")?.into())))
}
