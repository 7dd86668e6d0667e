//! Reads everything, and names what does not hold together.

use futures_util::TryStreamExt;
use serde::de::DeserializeOwned;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, Row, SqlSafeStr};

use super::{Store, from_json, history, skills, tables};
use crate::model::{Agent, Digest, Release, Result, Revision, Skill, Token};

const MAX_FAULTS: usize = 1000;

/// Each query gives a sentence for each fault that it finds.
const CHECKS: [&str; 9] = [
    "SELECT scope || ' ' || skill || '@' || id || ' has lost its archive' FROM revisions
     WHERE (record IS NOT NULL OR binned IS NOT NULL)
     AND NOT EXISTS (SELECT 1 FROM archives WHERE archives.sha256 = revisions.sha256)",
    "SELECT scope || ' ' || skill || '@' || id || ' belongs to no skill' FROM revisions
     WHERE record IS NOT NULL
     AND NOT EXISTS (SELECT 1 FROM skills WHERE skills.scope = revisions.scope AND skills.id = skill)",
    "SELECT scope || ' ' || id || ' has lost its default revision' FROM skills
     WHERE default_revision IS NOT NULL AND NOT EXISTS (SELECT 1 FROM revisions
     WHERE revisions.scope = skills.scope
     AND skill = skills.id AND revisions.id = default_revision AND revisions.record IS NOT NULL)",
    "SELECT scope || ' ' || id || ' has a last change that is not in the history' FROM skills
     WHERE NOT EXISTS (SELECT 1 FROM history WHERE sequence = etag AND subject = id)",
    "SELECT skills.scope || ' ' || skills.id || ' serves a revision that is not released' FROM skills
     JOIN revisions ON revisions.scope = skills.scope AND skill = skills.id AND revisions.id = default_revision
     WHERE state IN ('ACTIVE', 'DEPRECATED') AND (revisions.waiting = 1 OR verdict IS NOT NULL)",
    "SELECT scope || ' ' || id || ' miscounts the revisions that wait' FROM skills
     WHERE waiting <> (SELECT COUNT(*) FROM revisions WHERE revisions.scope = skills.scope
     AND skill = skills.id AND revisions.waiting = 1 AND revisions.record IS NOT NULL)",
    "SELECT 'the archive ' || sha256 || ' belongs to no revision' FROM archives
     WHERE NOT EXISTS (SELECT 1 FROM revisions WHERE revisions.sha256 = archives.sha256)",
    "SELECT 'the operation ' || id || ' can never end' FROM operations
     WHERE end_time IS NULL AND NOT EXISTS (SELECT 1 FROM pending_uploads WHERE operation = id)",
    "SELECT 'the history runs ahead of its counter' FROM registry
     WHERE sequence < (SELECT MAX(sequence) FROM history)",
];

#[derive(Debug, Default)]
pub struct Verdict {
    pub skills: usize,
    pub revisions: usize,
    pub archives: usize,
    /// The first thousand.
    pub faults: Vec<String>,
}

struct Verifier<'a, P> {
    db: &'a mut AnyConnection,
    faults: Vec<String>,
    progress: &'a P,
}

impl<P: Fn(usize)> Verifier<'_, P> {
    /// The first column of `sql` names the row, and `check` says what is wrong with it. Returns the number of rows.
    async fn each(
        &mut self,
        sql: impl SqlSafeStr,
        check: impl Fn(&AnyRow) -> Result<Option<&'static str>>,
    ) -> Result<usize> {
        let mut rows = sqlx::query(sql).fetch(&mut *self.db);
        let mut count = 0;
        while let Some(row) = rows.try_next().await? {
            let fault = check(&row)
                .map(|fault| fault.map(str::to_owned))
                .unwrap_or_else(|error| Some(format!(": {error}")));
            if let Some(fault) = fault
                && self.faults.len() < MAX_FAULTS
            {
                self.faults.push(format!("{}{fault}", row.try_get::<&str, _>(0)?.trim_start()));
            }
            count += 1;
            (self.progress)(1);
        }
        Ok(count)
    }
}

fn is_readable<T: DeserializeOwned>(row: &AnyRow) -> Result<Option<&'static str>> {
    from_json::<T>(row, "record").map(|_| None)
}

fn check_skill(row: &AnyRow) -> Result<Option<&'static str>> {
    let skill: Skill = from_json(row, "record")?;
    Ok(if skill.summary() != skills::summary(row)? {
        Some(" differs from its row")
    } else {
        (skill.state.is_served() && skill.default_revision.is_none())
            .then_some(" is served with no default revision")
    })
}

fn check_revision(row: &AnyRow) -> Result<Option<&'static str>> {
    let revision: Revision = from_json(row, "record")?;
    let agrees = revision.sha256.as_ref().map(Digest::as_str) == row.try_get("sha256")?
        && revision.number == row.try_get::<i64, _>("number")?
        && i64::from(revision.release == Release::Waiting) == row.try_get::<i64, _>("waiting")?;
    Ok((!agrees).then_some(" differs from its row"))
}

fn check_archive(row: &AnyRow) -> Result<Option<&'static str>> {
    let is_whole =
        Digest::of(row.try_get("bytes")?).as_str() == row.try_get::<&str, _>("sha256")?;
    Ok((!is_whole).then_some(" is damaged"))
}

impl Store {
    pub async fn verify(&self, progress: &impl Fn(usize)) -> Result<Verdict> {
        let mut snapshot = self.snapshot().await?;
        let mut it = Verifier { db: snapshot.db(), faults: Vec::new(), progress };
        if self.is_sqlite {
            let own = "SELECT 'SQLite says: ' || integrity_check FROM pragma_integrity_check
                WHERE integrity_check <> 'ok'";
            it.each(own, |_| Ok(Some(""))).await?;
        }
        for sql in CHECKS {
            it.each(sql, |_| Ok(Some(""))).await?;
        }
        let skills =
            it.each("SELECT scope || ' ' || id, skills.* FROM skills", check_skill).await?;
        let revisions = "SELECT scope || ' ' || skill || '@' || id, revisions.* FROM revisions
            WHERE record IS NOT NULL";
        let revisions = it.each(revisions, check_revision).await?;
        let select = "SELECT 'the archive of ' || COALESCE(
                (SELECT MIN(scope || ' ' || skill || '@' || id) FROM revisions
                 WHERE revisions.sha256 = archives.sha256),
                sha256), sha256, bytes FROM archives";
        let mut archives = 0;
        for portion in tables::portions_of_archives(it.db).await? {
            archives +=
                it.each(AssertSqlSafe(format!("{select} WHERE {portion}")), check_archive).await?;
        }
        let binned = "SELECT 'the deleted ' || skill, record FROM bin WHERE record IS NOT NULL";
        it.each(binned, is_readable::<Skill>).await?;
        let binned = "SELECT 'the deleted ' || skill || '@' || id, binned AS record FROM revisions
            WHERE binned IS NOT NULL";
        it.each(binned, is_readable::<Revision>).await?;
        it.each("SELECT 'the token ' || name, record FROM tokens", is_readable::<Token>).await?;
        it.each("SELECT 'the agent ' || id, record FROM agents", is_readable::<Agent>).await?;
        it.each("SELECT 'the history of ' || subject, history.* FROM history", |row| {
            history::entry(row).map(|_| None)
        })
        .await?;
        Ok(Verdict { skills, revisions, archives, faults: it.faults })
    }
}
