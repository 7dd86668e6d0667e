//! Text in the skills' files, and what the search index says of a draft.

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::{StreamExt, stream};

use super::session::{Admitted, Session};
use super::store::skills;
use crate::model::{Error, Filter, Result, Skill, SkillId, Summary};
use crate::package::Needle;
use crate::registry::{
    Discovery, Draft, FoundLine, Grep, Grepped, Neighbour, Paging, Query, Standings,
};
use crate::{blocking, spawned};

/// After this long a call takes up no further skills.
const TIME_OF_A_CALL: Duration = Duration::from_secs(2);
const SKILLS_LISTED: usize = 2000;
/// How many skills, and how many bytes of archives, are read at once.
const BATCH: (usize, u64) = (32, 2 << 20);
const BATCHES_IN_FLIGHT: usize = 8;

fn batches(skills: Vec<Summary>) -> Vec<Vec<SkillId>> {
    let (mut all, mut bytes): (Vec<Vec<SkillId>>, _) = (Vec::new(), 0);
    for skill in skills {
        bytes += skill.size_bytes;
        match all.last_mut().filter(|it| it.len() < BATCH.0 && bytes <= BATCH.1) {
            Some(batch) => batch.push(skill.id),
            None => {
                all.push(vec![skill.id]);
                bytes = skill.size_bytes;
            }
        }
    }
    all
}

fn grep_skill(skill: Skill, archive: Bytes, needle: &Needle, limit: usize) -> Grepped {
    let id = skill.id;
    let Some((revision, lines)) = skill.default_revision.zip(needle.lines_in(archive, limit))
    else {
        return Grepped { skipped: vec![id.to_string()], ..Grepped::default() };
    };
    let found = |(file, line, text)| FoundLine {
        skill: id.clone(),
        revision: revision.clone(),
        file,
        line,
        text,
    };
    Grepped {
        lines: lines.found.into_iter().map(found).collect(),
        skipped: lines.skipped.iter().map(|file| format!("{id} {file}")).collect(),
        ..Grepped::default()
    }
}

impl Admitted<'_> {
    /// It stops once it has `limit` lines. Its `next` is the last of `ids`.
    async fn grep_batch(&self, ids: Vec<SkillId>, needle: Needle, limit: usize) -> Result<Grepped> {
        let (session, next) = (self.session.clone(), ids.last().cloned());
        // A future that waited in a full buffer would keep its database connection.
        let read = spawned(async move {
            let (paging, among) =
                (Paging::first(ids.len()), Filter::Among(Arc::new(ids.into_iter().collect())));
            skills::with_archives(&mut *session.db().await?, &session.about.scope, &among, &paging)
                .await
        });
        let mut skills = read.await?.items;
        skills.retain(|(skill, _)| self.rights.reads_default_of(skill));
        let look = move || {
            let mut all = Grepped::default();
            for (skill, archive) in skills.into_iter().filter_map(|(it, bytes)| Some((it, bytes?)))
            {
                let Some(room @ 1..) = limit.checked_sub(all.lines.len()) else { break };
                all.go_on_with(grep_skill(skill, archive, &needle, room));
            }
            Grepped { next, ..all }
        };
        Ok(blocking(look).await)
    }

    /// The skills that the caller may ask about the text of.
    async fn readable(&self, filter: &Filter) -> Result<Filter> {
        Ok(self.rights.among_readable(self.narrow(filter).await?))
    }

    /// The skill that a draft names. One that the caller may not read is as none, so it gives nothing away.
    async fn skill_of(&self, draft: &Draft) -> Result<Option<Skill>> {
        let Some(id) = &draft.skill else { return Ok(None) };
        let readable = self.readable(&Filter::default()).await?;
        let skill = self.view.skill(&self.session.key(id)).await?;
        Ok(skill.filter(|it| readable.matches(it)).map(Arc::unwrap_or_clone))
    }
}

#[async_trait]
impl Discovery for Session {
    async fn grep(&self, grep: &Grep, after: Option<&SkillId>) -> Result<Grepped> {
        grep.check()?;
        self.admit().await?;
        let _turn = self.engine.0.heavy_reads.acquire().await;
        let call = self.call().await?;
        let filter = call.narrow(&grep.filter).await?;
        let needle = Needle::new(&grep.text, grep.ignores_case)?;
        let (start, mut all) = (Instant::now(), Grepped::default());
        let mut paging =
            Paging { token: after.map(SkillId::to_string), ..Paging::first(SKILLS_LISTED) };
        loop {
            let page =
                skills::summaries(&mut *self.db().await?, &self.about.scope, &filter, &paging)
                    .await?;
            let look = |ids| call.grep_batch(ids, needle.clone(), grep.limit + 1);
            let mut answers =
                stream::iter(batches(page.items)).map(look).buffered(BATCHES_IN_FLIGHT);
            while let Some(found) = answers.next().await.transpose()? {
                all.go_on_with(found);
                if all.lines.len() > grep.limit {
                    all.lines.truncate(grep.limit);
                    return Ok(Grepped { is_cut: true, next: None, ..all });
                }
                if start.elapsed() > TIME_OF_A_CALL {
                    return Ok(all);
                }
            }
            let Some(next) = page.next else { return Ok(Grepped { next: None, ..all }) };
            paging.token = Some(next);
        }
    }

    async fn similar(&self, draft: &Draft) -> Result<Vec<Neighbour>> {
        let call = self.call().await?;
        let filter = call.readable(&Filter::default()).await?;
        let _turn = self.engine.0.heavy_reads.acquire().await;
        let draft = (draft, call.skill_of(draft).await?);
        let (moment, scope) = (call.view.moment, &self.about.scope);
        let trial = self.engine.search().trial(moment, scope, filter.clone(), draft).await?;
        let percent = |share: f32| (100.0 * share).round() as u8;
        let mut all = Vec::new();
        for like in trial.neighbours().await? {
            // The index is never the last word on what a caller may see.
            let skill = call.view.skill(&self.key(&like.id)).await?;
            all.extend(skill.filter(|it| filter.matches(it)).map(|skill| Neighbour {
                id: like.id,
                state: skill.state,
                description: skill.description.text.clone(),
                is_duplicate: like.is_duplicate,
                text_percent: percent(like.text),
                description_percent: percent(like.description),
            }));
        }
        Ok(all)
    }

    async fn standings(&self, draft: &Draft, prompts: &[String]) -> Result<Standings> {
        if prompts.len() > Draft::MOST_PROMPTS {
            return Err(Error::invalid(format!(
                "a call takes at most {} prompts",
                Draft::MOST_PROMPTS
            )));
        }
        prompts.iter().try_for_each(|it| Query::intent(it).check())?;
        let call = self.call().await?;
        let filter = call.readable(&Filter::served()).await?;
        let _turn = self.engine.0.heavy_reads.acquire().await;
        let draft = (draft, call.skill_of(draft).await?);
        let trial = self.engine.search().trial(call.view.moment, &self.about.scope, filter, draft);
        trial.await?.standings(prompts).await
    }
}
