//! Adding an agent from its card, and finding skills of both kinds.

use std::io::Read;

use reqwest::Url;

use crate::model::{Agent, AgentId, AgentOperation, Error, Finding, InlineSkill, Result};
use crate::package::{MAX_CARD_BYTES, agent_id, check_card};
use crate::registry::{AgentEdit, Found, Paging, Query, Registry};

const AGENTS_SHOWN: usize = 5;

/// `source` is a file or a URL. It is fetched here, and never by a server.
async fn read_card(source: &str) -> Result<Vec<u8>> {
    if let Some(mut url) =
        Url::parse(source).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
    {
        if url.path() == "/" {
            url.set_path("/.well-known/agent-card.json");
        }
        let mut bytes = Vec::new();
        let keep = |piece: &[u8]| {
            bytes.extend_from_slice(piece);
            Ok(())
        };
        return crate::remote::fetch(&url, MAX_CARD_BYTES, keep).await.map(|()| bytes);
    }
    let mut bytes = Vec::new();
    let read = std::fs::File::open(crate::files::expand_home(source.as_ref())?)
        .and_then(|file| file.take(MAX_CARD_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|cause| Error::invalid(format!("{source} cannot be read: {cause}")))
}

/// Registers the agent or replaces its card. The findings are the card's warnings.
pub async fn add_agent(
    registry: &dyn Registry,
    source: &str,
    id: Option<AgentId>,
) -> Result<(AgentOperation, Vec<Finding>)> {
    let mut report = check_card(&read_card(source).await?);
    let shown = source.split('?').next().unwrap_or(source);
    report.findings = report.findings.into_iter().map(|finding| finding.in_file(shown)).collect();
    let warnings = report.findings.clone();
    let profile = report.into_profile()?;
    let id = id.map_or_else(|| agent_id(&profile.name), Ok)?;
    let edit = AgentEdit { profile: Some(profile), ..AgentEdit::default() };
    Ok((registry.agents()?.change_agent(&id, Some(edit), None).await?, warnings))
}

pub struct Results {
    pub standalone: Found,
    /// Each with its agent.
    pub inline: Vec<(Agent, InlineSkill)>,
}

pub async fn search_both(registry: &dyn Registry, query: &Query, limit: usize) -> Result<Results> {
    let mut standalone = registry.search(query, &Paging::first(limit)).await?;
    while standalone.page.items.len() < limit
        && let Some(token) = standalone.page.next.take()
    {
        let paging =
            Paging { token: Some(token), ..Paging::first(limit - standalone.page.items.len()) };
        let more = registry.search(query, &paging).await?.page;
        standalone.page.items.extend(more.items);
        standalone.page.next = more.next;
    }
    let agents =
        match async { registry.agents()?.search_agents(query, &Paging::first(AGENTS_SHOWN)).await }
            .await
        {
            _ if query.filter.asks_anything() => Vec::new(),
            // The service has no agents, the caller may not see them, or the query's fields are a skill's.
            Err(error) if error.is_refusal() => Vec::new(),
            other => other?.items,
        };
    let with_agent = |agent: &Agent| {
        agent
            .skills_like(&query.text)
            .into_iter()
            .map(|skill| (agent.clone(), skill.clone()))
            .collect::<Vec<_>>()
    };
    Ok(Results { standalone, inline: agents.iter().flat_map(with_agent).collect() })
}
