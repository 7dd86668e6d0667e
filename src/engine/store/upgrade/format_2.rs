//! Format 2 has counts for lists, and a decision about each revision.

use std::collections::HashMap;

use futures_util::TryStreamExt;
use serde_json::{Map, Value, json};
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, Row};

use super::story::{Fate, Story};
use crate::blocking;
use crate::model::{Counts, Result};
use crate::package::Validator;
use crate::text::masked;

type Record = Map<String, Value>;

fn record(row: &AnyRow, column: &str) -> Option<Record> {
    serde_json::from_str(row.try_get(column).ok()?).ok()
}

pub async fn to_format_2(db: &mut AnyConnection) -> Result<()> {
    recall_deleted_revisions(db).await?;
    let mut after = (String::new(), String::new());
    loop {
        let query = sqlx::query(
            "SELECT scope, id, record FROM skills WHERE (scope, id) > ($1, $2)
             ORDER BY scope, id LIMIT 256",
        );
        let rows = query.bind(&after.0).bind(&after.1).fetch_all(&mut *db).await?;
        let Some(last) = rows.last() else { return Ok(()) };
        after = (last.try_get("scope")?, last.try_get("id")?);
        for row in &rows {
            if let Some(skill) = record(row, "record") {
                upgrade_skill(db, row.try_get("scope")?, row.try_get("id")?, skill).await?;
            }
        }
    }
}

/// Format 1 forgot a deleted revision's content, but its operations of the last 30 days name it.
async fn recall_deleted_revisions(db: &mut AnyConnection) -> Result<()> {
    let mark = "UPDATE revisions SET deleted = COALESCE((SELECT MAX(sequence) FROM history
        WHERE history.scope = revisions.scope AND subject = skill
        AND (effect = 'deleted' OR history.revision = revisions.id)), 1) WHERE record IS NULL";
    sqlx::query(mark).execute(&mut *db).await?;
    let query = sqlx::query(
        "SELECT scope, skill, result FROM operations WHERE result IS NOT NULL AND EXISTS (SELECT 1 FROM revisions
         WHERE revisions.scope = operations.scope AND revisions.skill = operations.skill AND record IS NULL)",
    );
    let mut rows = query.fetch(&mut *db);
    let mut found = Vec::new();
    while let Some(row) = rows.try_next().await? {
        let result = Value::Object(record(&row, "result").unwrap_or_default());
        let revision = &result["Ok"]["revision"];
        if let (Some(id), Some(digest)) =
            (revision["id"].as_str(), revision["content_digest"].as_str())
        {
            found.push(
                [row.try_get("scope")?, row.try_get("skill")?, id, digest].map(str::to_owned),
            );
        }
    }
    drop(rows);
    for values in found {
        let update = sqlx::query(
            "UPDATE revisions SET content_digest = $4 WHERE scope = $1 AND skill = $2 AND id = $3 AND record IS NULL",
        );
        values.into_iter().fold(update, |it, value| it.bind(value)).execute(&mut *db).await?;
    }
    Ok(())
}

async fn upgrade_skill(
    db: &mut AnyConnection,
    scope: &str,
    id: &str,
    mut skill: Record,
) -> Result<()> {
    let query = sqlx::query_as("SELECT id, number FROM revisions WHERE scope = $1 AND skill = $2");
    let numbers: HashMap<String, i64> =
        query.bind(scope).bind(id).fetch_all(&mut *db).await?.into_iter().collect();
    let story = Story::read(db, scope, id, &numbers).await?;
    let is_held = skill.remove("held") == Some(true.into());
    let default = skill.get("default_revision").and_then(Value::as_str);
    let context = Context {
        scope,
        skill: id,
        default,
        newest_default: story
            .newest_default
            .max(default.and_then(|id| numbers.get(id)).copied().unwrap_or(0)),
        held: if is_held { numbers.values().copied().max() } else { None },
        fates: &story.revisions,
    };
    let Measured { size_bytes, counts, waiting } = upgrade_revisions(db, &context).await?;

    let mut labels = skill.get("labels").and_then(Value::as_object).cloned().unwrap_or_default();
    for value in labels.values_mut() {
        *value = masked(value.as_str().unwrap_or_default()).into();
    }
    if let Some(Value::Array(pair)) = skill.get("default_findings") {
        let named = json!({ "count": pair.first(), "would_block": pair.last() });
        skill.insert("default_findings".into(), named);
    }
    for grant in skill.get_mut("grants").and_then(Value::as_array_mut).into_iter().flatten() {
        *grant = json!({ "role": grant[0], "member": grant[1] });
    }
    if skill.get("state").is_some_and(|it| it == "DISABLED")
        && (is_held || story.disabled.is_some())
    {
        skill.insert("disabled".into(), story.disabled.unwrap_or(json!({})));
    }
    skill.insert("updated_by".into(), json!(story.updated_by));
    skill.insert("size_bytes".into(), json!(size_bytes));
    skill.insert("counts".into(), json!(counts));
    skill.insert("waiting".into(), json!(waiting));

    let update = sqlx::query(
        "UPDATE skills SET record = $3, updated_by = $4, size_bytes = $5, tokens = $6, scripts = $7,
         warnings = $8, labels = $9, waiting = $10 WHERE scope = $1 AND id = $2",
    );
    update
        .bind(scope)
        .bind(id)
        .bind(Value::Object(skill).to_string())
        .bind(story.updated_by)
        .bind(size_bytes)
        .bind(i64::from(counts.tokens))
        .bind(i64::from(counts.scripts))
        .bind(i64::from(counts.warnings))
        .bind(Value::Object(labels).to_string())
        .bind(waiting)
        .execute(db)
        .await?;
    Ok(())
}

/// What the upgrade of a skill's revisions needs to know of it.
struct Context<'a> {
    scope: &'a str,
    skill: &'a str,
    default: Option<&'a str>,
    newest_default: i64,
    /// The number of the newest revision, if someone had decided against serving that.
    held: Option<i64>,
    fates: &'a HashMap<String, Fate>,
}

/// The default revision's size and counts, and how many revisions wait.
#[derive(Default)]
struct Measured {
    size_bytes: i64,
    counts: Counts,
    waiting: i64,
}

async fn upgrade_revisions(db: &mut AnyConnection, of: &Context<'_>) -> Result<Measured> {
    let mut measured = Measured::default();
    let mut number = 0_i64;
    loop {
        let query = sqlx::query(
            "SELECT number, id, record, bytes FROM revisions
             LEFT JOIN archives ON archives.sha256 = revisions.sha256
             WHERE scope = $1 AND skill = $2 AND number > $3 AND record IS NOT NULL ORDER BY number LIMIT 1",
        );
        let next =
            query.bind(of.scope).bind(of.skill).bind(number).fetch_optional(&mut *db).await?;
        let Some(row) = next else { return Ok(measured) };
        number = row.try_get("number")?;
        let id: &str = row.try_get("id")?;
        let Some(mut revision) = record(&row, "record") else { continue };
        let archive = row.try_get::<Option<Vec<u8>>, _>("bytes")?.unwrap_or_default();
        let size_bytes = archive.len() as i64;
        let counts = blocking(move || Validator::default().archive(archive.into()).counts()).await;
        if Some(id) == of.default {
            measured = Measured { size_bytes, counts, ..measured };
        }
        let waits = number > of.newest_default;
        measured.waiting += i64::from(waits);
        let fate = of.fates.get(id);
        revision.insert("counts".into(), json!(counts));
        revision.insert("number".into(), json!(number));
        revision.insert("release".into(), json!(if waits { "waiting" } else { "released" }));
        revision.insert("decision".into(), json!(fate.map(|it| &it.released)));
        revision.insert("rolled_back".into(), json!(fate.map(|it| &it.rolled_back)));
        if waits && of.held == Some(number) {
            revision.insert(
                "objection".into(),
                json!(format!("{id} has this content, and was held back")),
            );
        }
        let rollback = fate.and_then(|it| it.rolled_back.as_ref());
        let update = sqlx::query(
            "UPDATE revisions SET content_digest = $4, record = $5, waiting = $6, decided = $7, verdict = $8
             WHERE scope = $1 AND skill = $2 AND number = $3",
        );
        let update = update.bind(of.scope).bind(of.skill).bind(number);
        update
            .bind(revision.get("content_digest").and_then(Value::as_str).map(str::to_owned))
            .bind(Value::Object(revision).to_string())
            .bind(i64::from(waits))
            .bind(fate.map_or(0, |it| it.decided))
            .bind(rollback.map(|it| json!({ "release": "released", "decision": it }).to_string()))
            .execute(&mut *db)
            .await?;
    }
}
