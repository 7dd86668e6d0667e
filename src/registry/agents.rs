use async_trait::async_trait;

use super::{Page, Paging, Query};
use crate::model::{Agent, AgentId, AgentOperation, Profile, RequestId, Result};

/// Registers or changes an agent. `None` leaves a field alone, and empty text clears it.
#[derive(Clone, Debug, Default)]
pub struct AgentEdit {
    pub profile: Option<Profile>,
    pub display_name: Option<String>,
    pub description: Option<String>,
    /// Refuse unless the agent exists (`true`), or unless it does not (`false`).
    pub must_exist: Option<bool>,
}

/// The agents of a scope, listed by ID.
#[async_trait]
pub trait Agents: Send + Sync {
    async fn list_agents(&self, paging: &Paging) -> Result<Page<Agent>>;

    async fn agent(&self, id: &AgentId) -> Result<Agent>;

    /// Best first. The query's filter does not apply.
    async fn search_agents(&self, query: &Query, paging: &Paging) -> Result<Page<Agent>>;

    /// With no `edit`, the agent is removed.
    async fn change_agent(
        &self,
        id: &AgentId,
        edit: Option<AgentEdit>,
        request: Option<RequestId>,
    ) -> Result<AgentOperation>;
}
