//! The engine as a `Registry`, for one caller in one scope.

use async_trait::async_trait;

use super::Engine;
use super::change::{no_revision, no_skill};
use super::store::{Key, history, operations, revisions, skills};
use crate::model::{
    Code, Digest, Error, Filter, HistoryEntry, Operation, OperationId, Publisher, Result, Revision,
    RevisionId, Skill, SkillId, Summary, lifecycle,
};
use crate::registry::{About, Change, Changes, Download, Page, Paging, Purpose, Registry, Request};
use crate::{blocking, spawned};

pub(super) struct Session {
    pub engine: Engine,
    pub about: About,
    pub actor: String,
}

impl Session {
    async fn db(&self) -> Result<sqlx::pool::PoolConnection<sqlx::Any>> {
        self.engine.store.read().await
    }

    fn key<'a>(&self, id: &'a SkillId) -> Key<'a> {
        Key::new(&self.about.scope, id)
    }
}

#[async_trait]
impl Registry for Session {
    fn about(&self) -> About {
        self.about.clone()
    }

    async fn publishers(&self) -> Result<Vec<Publisher>> {
        skills::publishers(&mut *self.db().await?, &self.about.scope).await
    }

    async fn skills(&self, filter: &Filter, paging: &Paging) -> Result<Page<Skill>> {
        skills::list(&mut *self.db().await?, &self.about.scope, filter, paging).await
    }

    async fn summaries(&self, paging: &Paging) -> Result<Page<Summary>> {
        skills::summaries(&mut *self.db().await?, &self.about.scope, paging).await
    }

    async fn skill(&self, id: &SkillId) -> Result<Skill> {
        skills::get(&mut *self.db().await?, &self.key(id)).await?.ok_or_else(|| no_skill(id))
    }

    async fn revisions(&self, skill: &SkillId, paging: &Paging) -> Result<Page<Revision>> {
        let page = revisions::list(&mut *self.db().await?, &self.key(skill), paging).await?;
        if page.items.is_empty() {
            self.skill(skill).await?;
        }
        Ok(page)
    }

    async fn revision(&self, skill: &SkillId, id: &RevisionId) -> Result<Revision> {
        let found = revisions::get(&mut *self.db().await?, &self.key(skill), id).await?;
        found.ok_or_else(|| no_revision(skill, id))
    }

    async fn download(
        &self,
        id: &SkillId,
        revision: Option<&RevisionId>,
        purpose: Purpose,
    ) -> Result<Download> {
        let skill = self.skill(id).await?;
        let revision = match revision.or(skill.default_revision.as_ref()) {
            Some(revision) => Some(self.revision(id, revision).await?),
            None => None,
        };
        if purpose == Purpose::Serve {
            lifecycle::serve(&skill.summary(), revision.as_ref())?;
        }
        let revision = revision.ok_or_else(|| {
            Error::refused(format!("{id} has no default revision"))
                .with_hint("name one, as in ID@REVISION")
        })?;
        let stored = revisions::archive(&mut *self.db().await?, &revision.sha256).await?;
        let sha256 = revision.sha256.clone();
        match blocking(move || stored.filter(|bytes| Digest::of(bytes) == sha256)).await {
            Some(archive) => Ok(Download { skill, revision, archive }),
            None => {
                // It is no damage if the revision was deleted a moment ago.
                self.revision(id, &revision.id).await?;
                let message = format!("the stored archive of {id}@{} is damaged", revision.id);
                Err(Error::new(Code::DataLoss, message))
            }
        }
    }

    async fn submit(&self, request: Request) -> Result<Operation> {
        self.about.require_writable()?;
        if let Change::Upload(upload) = &request.change {
            request.skill.require_uploadable(upload.provenance.as_ref())?;
        }
        // In a task of its own, a change is not cut short by a caller who stops waiting.
        let (engine, scope, actor) =
            (self.engine.clone(), self.about.scope.clone(), self.actor.clone());
        spawned(async move { engine.submit(&scope, &actor, request).await }).await
    }

    async fn operation(&self, id: &OperationId) -> Result<Operation> {
        self.engine.take_up_abandoned().await?;
        let found = operations::get(&mut *self.db().await?, &self.about.scope, id).await?;
        found.ok_or_else(|| Error::not_found(format!("there is no operation {id}")))
    }

    async fn operations(&self, paging: &Paging) -> Result<Page<Operation>> {
        self.engine.take_up_abandoned().await?;
        operations::list(&mut *self.db().await?, &self.about.scope, paging).await
    }

    async fn history(
        &self,
        skill: Option<&SkillId>,
        paging: &Paging,
    ) -> Result<Page<HistoryEntry>> {
        history::list(&mut *self.db().await?, &self.about.scope, skill, paging).await
    }

    async fn changes(&self, after: Option<i64>) -> Result<Changes> {
        let sequence = self.engine.store.sequence().await?;
        match after.filter(|after| *after < sequence) {
            Some(after) => {
                history::changes(&mut *self.db().await?, &self.about.scope, after, sequence).await
            }
            None => Ok(Changes { sequence, skills: Vec::new(), more: false }),
        }
    }

    async fn close(&self) {
        self.engine.store.close().await;
    }
}
