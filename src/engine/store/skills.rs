use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, Row};

use super::{
    Key, SHARED, bad_token, from_json, page, parsed, parsed_if_set, rows_to_fetch, to_json,
};
use crate::model::{
    Etag, Filter, Labels, Publisher, Result, RevisionId, Scope, Skill, SkillId, Summary, Tier,
    TimeField,
};
use crate::registry::{Page, Paging};

pub async fn get(db: &mut AnyConnection, key: &Key<'_>) -> Result<Option<Skill>> {
    let query = key.query("SELECT record FROM skills WHERE scope = $1 AND id = $2");
    query.fetch_optional(db).await?.map(|row| from_json(&row, "record")).transpose()
}

/// `stored_labels` are those that the skill has in the database now.
pub async fn put(
    db: &mut AnyConnection,
    key: &Key<'_>,
    skill: &Skill,
    stored_labels: &Labels,
) -> Result<()> {
    let summary = skill.summary();
    key.query(
        "INSERT INTO skills (scope, id, publisher, state, default_revision, previous_default, etag,
             create_time, update_time, record)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
         ON CONFLICT (scope, id) DO UPDATE SET state = $4, default_revision = $5,
             previous_default = $6, etag = $7, update_time = $9, record = $10",
    )
    .bind(summary.publisher.as_str())
    .bind(summary.state.as_str())
    .bind(summary.default_revision.as_ref().map(RevisionId::as_str))
    .bind(summary.previous_default.as_ref().map(RevisionId::as_str))
    .bind(summary.etag.0)
    .bind(skill.create_time.as_microsecond())
    .bind(skill.update_time.as_microsecond())
    .bind(to_json(skill)?)
    .execute(&mut *db)
    .await?;
    if skill.labels != *stored_labels {
        set_labels(db, key, &skill.labels).await?;
    }
    Ok(())
}

async fn set_labels(db: &mut AnyConnection, key: &Key<'_>, labels: &Labels) -> Result<()> {
    key.query("DELETE FROM labels WHERE scope = $1 AND skill = $2").execute(&mut *db).await?;
    for (name, value) in labels {
        let insert =
            key.query("INSERT INTO labels (scope, skill, name, value) VALUES ($1, $2, $3, $4)");
        insert.bind(name.as_str()).bind(value.as_str()).execute(&mut *db).await?;
    }
    Ok(())
}

pub async fn delete(db: &mut AnyConnection, key: &Key<'_>) -> Result<()> {
    key.query("DELETE FROM skills WHERE scope = $1 AND id = $2").execute(&mut *db).await?;
    set_labels(db, key, &Labels::new()).await
}

/// The first-party publishers that have skills, after `private`, which is always there.
pub async fn publishers(db: &mut AnyConnection, scope: &Scope) -> Result<Vec<Publisher>> {
    let query = sqlx::query(
        "SELECT 0 AS rank, 'private' AS publisher, COUNT(*) AS skills FROM skills WHERE scope = $1
         UNION ALL SELECT 1, publisher, COUNT(*) FROM skills WHERE scope = '' GROUP BY publisher
         ORDER BY rank, publisher",
    );
    let read = |row: &AnyRow| {
        let id = parsed(row, "publisher")?;
        Ok(Publisher { tier: Tier::of(&id), id, skills: row.try_get::<i64, _>("skills")? as usize })
    };
    query.bind(scope.to_string()).fetch_all(db).await?.iter().map(read).collect()
}

pub async fn list(
    db: &mut AnyConnection,
    scope: &Scope,
    filter: &Filter,
    paging: &Paging,
) -> Result<Page<Skill>> {
    select(db, scope, "id, record", filter, paging, |row| from_json(row, "record")).await
}

pub async fn summaries(
    db: &mut AnyConnection,
    scope: &Scope,
    paging: &Paging,
) -> Result<Page<Summary>> {
    let columns = "id, publisher, state, default_revision, previous_default, etag";
    select(db, scope, columns, &Filter::default(), paging, summary).await
}

pub(super) fn summary(row: &AnyRow) -> Result<Summary> {
    Ok(Summary {
        id: parsed(row, "id")?,
        publisher: parsed(row, "publisher")?,
        state: parsed(row, "state")?,
        default_revision: parsed_if_set(row, "default_revision")?,
        previous_default: parsed_if_set(row, "previous_default")?,
        etag: Etag(row.try_get("etag")?),
    })
}

/// Reads the scope's own skills and then the shared ones, each as one range of the primary key.
async fn select<T>(
    db: &mut AnyConnection,
    scope: &Scope,
    columns: &str,
    filter: &Filter,
    paging: &Paging,
    read: fn(&AnyRow) -> Result<T>,
) -> Result<Page<T>> {
    let after: Option<SkillId> =
        paging.token.as_deref().map(str::parse).transpose().map_err(|_| bad_token())?;
    let ranges = match after {
        Some(id) if !id.is_private() => vec![(SHARED.to_owned(), id.to_string())],
        _ => vec![
            (scope.to_string(), paging.token.clone().unwrap_or_default()),
            (SHARED.to_owned(), String::new()),
        ],
    };
    let mut values = Vec::new();
    let condition = condition(filter, &mut values);
    let sql = format!(
        "SELECT {columns} FROM skills WHERE scope = $1 AND id > $2 AND {condition} ORDER BY id LIMIT $3"
    );
    let mut rows = Vec::new();
    for (scope, after) in ranges {
        let wanted = rows_to_fetch(paging) - rows.len() as i64;
        let query = sqlx::query(AssertSqlSafe(sql.as_str())).bind(scope).bind(after).bind(wanted);
        let query = values.iter().fold(query, |query, value| query.bind(value.as_str()));
        rows.extend(query.fetch_all(&mut *db).await?);
    }
    page(rows, paging, |row| row.try_get("id"), read)
}

/// The SQL for `filter`. All its text goes into `values`, to be bound from `$4` on.
fn condition(filter: &Filter, values: &mut Vec<String>) -> String {
    let mut bind = |value: &str| {
        values.push(value.to_owned());
        format!("${}", values.len() + 3)
    };
    match filter {
        Filter::State(state) => format!("state = {}", bind(state.as_str())),
        Filter::Publisher(publisher) => format!("publisher = {}", bind(publisher.as_str())),
        Filter::Label(name, value) => format!(
            "EXISTS (SELECT 1 FROM labels WHERE labels.scope = skills.scope \
             AND labels.skill = skills.id AND name = {} AND value = {})",
            bind(name.as_str()),
            value.as_deref().map_or("value".to_owned(), bind)
        ),
        Filter::Time(field, comparison, time) => {
            let column = if *field == TimeField::Created { "create_time" } else { "update_time" };
            format!("{column} {comparison} {}", time.as_microsecond())
        }
        Filter::Not(inner) => format!("NOT ({})", condition(inner, values)),
        Filter::All(parts) => joined(parts, " AND ", "TRUE", values),
        Filter::Any(parts) => joined(parts, " OR ", "FALSE", values),
    }
}

fn joined(parts: &[Filter], operator: &str, if_empty: &str, values: &mut Vec<String>) -> String {
    let parts: Vec<String> = parts.iter().map(|part| condition(part, values)).collect();
    if parts.is_empty() { if_empty.to_owned() } else { format!("({})", parts.join(operator)) }
}
