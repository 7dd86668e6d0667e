//! `skills:search`, `skills:retrieve` and `agents:search`.

use crate::model::{Error, Result};
use crate::registry::{Agents, Found, Paging, Query, Registry};
use crate::server::call::{ApiCall, WITHOUT_ARCHIVE, page_size};
use crate::server::reply::{self, Refusal, Reply};
use crate::wire::agent_registry::Skill;
use crate::wire::agents::{Agent, FoundSkills, Retrieved, Search};
use crate::wire::skill_registry::skill_name;
use crate::wire::status::Status;
use crate::wire::{Int64, Word, write_list};

const MOST_RESULTS: usize = 100;

/// The same request comes as a body or as parameters.
async fn asked(
    call: &mut ApiCall<'_>,
    method: &str,
    is_keyword_by_default: bool,
) -> Result<(Query, Paging), Refusal> {
    let text = |name| call.text(name).map(String::from);
    let search = match method {
        "GET" => Search {
            search_string: text("searchString"),
            search_type: text("searchType").map(Word),
            filter: text("filter"),
            order_by: None,
            page_size: call.parsed("pageSize")?.map(Int64),
            page_token: text("pageToken"),
        },
        _ => call.message(WITHOUT_ARCHIVE).await?,
    };
    let kind = search
        .search_type
        .unwrap_or_default()
        .among("", &["KEYWORD", "SEMANTIC"])
        .map_err(|it| it.in_field("searchType"))?;
    let query = Query {
        text: search.search_string.unwrap_or_default(),
        keyword: kind.map_or(is_keyword_by_default, |kind| kind == "KEYWORD"),
        filter: search
            .filter
            .unwrap_or_default()
            .parse()
            .map_err(|it: Error| it.in_field("filter"))?,
    };
    let size = page_size(search.page_size.map(|size| size.0), 20, MOST_RESULTS)
        .map_err(|it| it.in_field("pageSize"))?;
    Ok((
        query,
        Paging {
            token: search.page_token.filter(|token| !token.is_empty()),
            ..Paging::first(size)
        },
    ))
}

pub async fn skills(call: &mut ApiCall<'_>, method: &str) -> Reply {
    let (query, paging) = asked(call, method, false).await?;
    let Found { page, method, fits_poorly } = call.session.search(&query, &paging).await?;
    reply::json(FoundSkills {
        skills: (!page.items.is_empty())
            .then(|| page.items.iter().map(|skill| Skill::of(skill, call.scope())).collect()),
        next_page_token: page.next,
        ranking: Some(method.ranking.into()),
        ranking_error: method.trouble.as_ref().map(Status::of),
        not_embedded: Some(method.not_embedded).filter(|count| *count > 0),
        fits_poorly: fits_poorly.then_some(true),
    })
}

pub async fn agents(call: &mut ApiCall<'_>) -> Reply {
    let (query, paging) = asked(call, "POST", true).await?;
    let page = call.session.search_agents(&query, &paging).await?;
    reply::json(write_list("agents", page, |agent| Agent::of(agent, call.scope())))
}

pub async fn retrieve(call: &ApiCall<'_>) -> Reply {
    let size =
        page_size(call.parsed("topK")?, 10, MOST_RESULTS).map_err(|it| it.in_field("topK"))?;
    let mut page = call
        .session
        .search(&Query::intent(&call.text("query").unwrap_or_default()), &Paging::first(size))
        .await?
        .page;
    page.next = None;
    reply::json(write_list("retrievedSkills", page, |skill| Retrieved {
        skill_name: Some(skill_name(call.scope(), &skill.id)),
        description: Some(skill.description.text.clone()),
    }))
}
