//! The one interface that screens, commands and workflows use, whatever is behind it.

mod about;
mod access;
mod agents;
mod discovery;
mod governance;
mod requests;
mod search;

use std::sync::Arc;

pub use about::{About, Feature, Service};
pub use access::{Access, NewToken};
pub use agents::{AgentEdit, Agents};
use async_trait::async_trait;
pub use discovery::{Discovery, Draft, FoundLine, Grep, Grepped, Neighbour, Standing, Standings};
pub use governance::{Governance, Proposal};
pub use requests::{
    Change, Changes, Download, OnFindings, Page, Paging, Purpose, Request, Upload, every_page,
};
pub use search::{Found, Method, Query, Ranking};

use crate::model::{
    Error, Filter, HistoryEntry, Operation, OperationId, Outcome, Publisher, Result, Revision,
    RevisionId, Skill, SkillId, Summary,
};

use crate::runtime::{LONGEST_OPERATION, poll};

pub type SharedRegistry = Arc<dyn Registry>;

/// A registry as one caller sees it, in one scope.
///
/// Skills are listed private first, then by ID. Revisions, history and operations are listed
/// newest first.
#[async_trait]
pub trait Registry: Send + Sync {
    fn about(&self) -> &About;

    async fn publishers(&self) -> Result<Vec<Publisher>>;

    async fn skills(&self, filter: &Filter, paging: &Paging) -> Result<Page<Skill>>;

    /// The whole catalogue in its lightest form.
    async fn summaries(&self, paging: &Paging) -> Result<Page<Summary>> {
        self.skills(&Filter::default(), paging).await?.try_map(|skill| Ok(skill.summary()))
    }

    async fn skill(&self, id: &SkillId) -> Result<Skill>;

    async fn revisions(&self, skill: &SkillId, paging: &Paging) -> Result<Page<Revision>>;

    async fn all_revisions(&self, skill: &SkillId) -> Result<Vec<Revision>> {
        every_page(None, |paging| async move { self.revisions(skill, &paging).await }).await
    }

    async fn revision(&self, skill: &SkillId, id: &RevisionId) -> Result<Revision>;

    /// The archive of a revision or, with `None`, of the default one.
    async fn download(
        &self,
        skill: &SkillId,
        revision: Option<&RevisionId>,
        purpose: Purpose,
    ) -> Result<Download>;

    /// Starts a change. A request that can be turned down at once is an error, not an operation.
    async fn submit(&self, request: Request) -> Result<Operation>;

    /// What an upload would come to, by the same decision. Nothing is changed.
    async fn rehearse(&self, skill: &SkillId, upload: Upload) -> Result<Outcome>;

    async fn operation(&self, id: &OperationId) -> Result<Operation>;

    async fn operations(&self, paging: &Paging) -> Result<Page<Operation>>;

    async fn history(
        &self,
        _skill: Option<&SkillId>,
        _paging: &Paging,
    ) -> Result<Page<HistoryEntry>> {
        Err(self.about().service.lacks(Feature::History))
    }

    /// What changed after a sequence number. With `None`, only the number to start from.
    async fn changes(&self, after: Option<i64>) -> Result<Changes>;

    /// Whether the caller can change or propose anything here. Google does not say, so there it is yes.
    async fn may_write(&self) -> Result<bool> {
        Ok(!self.about().read_only)
    }

    async fn search(&self, query: &Query, paging: &Paging) -> Result<Found>;

    fn agents(&self) -> Result<&dyn Agents> {
        Err(self.about().service.lacks(Feature::Agents))
    }

    fn discovery(&self) -> Result<&dyn Discovery> {
        Err(self.about().service.lacks(Feature::Discovery))
    }

    fn access(&self) -> Result<&dyn Access> {
        Err(self.about().service.lacks(Feature::Access))
    }

    fn governance(&self) -> Result<&dyn Governance> {
        Err(self.about().service.lacks(Feature::Governance))
    }

    /// The items that lists have left out as unreadable, each given once.
    fn take_skipped(&self) -> Vec<Error> {
        Vec::new()
    }

    /// Lets go of connections. Nothing is lost if this is never called.
    async fn close(&self) {}

    /// Submits a change and waits for its end.
    async fn apply(&self, request: Request) -> Result<Outcome> {
        let operation = self.submit(request).await?;
        if let Some(result) = operation.result {
            return result;
        }
        let ask = || self.operation(&operation.id);
        let last = poll(LONGEST_OPERATION, ask, |it| it.result.is_some()).await?;
        last.result.unwrap_or_else(|| Err(Error::still_running(&last.id)))
    }
}
