//! `search`, `agents`, `model install` and `admin reindex`.

use std::path::Path;

use ratatui::text::Span;
use serde_json::{Value, json};

use super::args::{AgentsCommand, Conditions, Search};
use super::output::Output;
use super::{Done, Failure, json, lifecycle, skills};
use crate::connect::{Connection, Home};
use crate::engine::{Engine, Options};
use crate::model::{Agent, Error, Filter, Result, Scope, Skill};
use crate::present::search::with_words_marked;
use crate::present::{agent, findings, theme};
use crate::registry::{Feature, Found, Method, Paging, Query, Ranking, Registry, every_page};
use crate::text::{count, one_line};
use crate::workflow::embedding_model::Edition;
use crate::workflow::{self, Results, search_both};

pub async fn search(registry: &dyn Registry, args: Search, out: &Output) -> Done {
    let filter = filter_of(args.conditions, registry)?;
    let query = Query { text: args.query.join(" "), keyword: args.keyword, filter };
    let progress = out.progress("Searching", 1);
    let Results { standalone, inline } = search_both(registry, &query, args.limit).await?;
    progress.finish_and_clear();
    if let Some(caution) = standalone.caution() {
        out.say(|sheet| sheet.push(Span::styled(caution, theme::CAUTION)));
    }
    let Found { page, method, .. } = standalone;
    if out.json || !page.items.is_empty() || inline.is_empty() {
        let as_json = |it: &Skill| json::skill(it, &registry.about().scope);
        out.many_styled(&page.items, as_json, skills::USUAL_HEADER, |skill| {
            let [id, state, default, description] = skills::usual_cells(skill);
            let marked = |cell| with_words_marked(cell, &query.text);
            [marked(id), state.into(), default.into(), marked(description)]
        })?;
    }
    if !out.json && !inline.is_empty() {
        out.print(|sheet| page.items.iter().take(1).for_each(|_| sheet.push("")))?;
        out.many(
            &inline,
            |_| Value::Null,
            ["INLINE SKILL", "OF THE AGENT", "DESCRIPTION"],
            |(agent, skill)| {
                [
                    skill.id.as_str().into(),
                    agent.id.as_str().into(),
                    one_line(&skill.description).into(),
                ]
            },
        )?;
    }
    explain_method(&method, registry, out);
    Ok(())
}

/// The conditions of a command that has its words elsewhere.
pub fn filter_of(conditions: Conditions, registry: &dyn Registry) -> Result<Filter, Failure> {
    let criteria = conditions.criteria();
    if criteria.has_words() {
        let error = Error::invalid("--filter has words, which only `list` takes there");
        return Err(Failure::Usage(
            error.with_hint("put them in the query, and keep terms such as has:scripts"),
        ));
    }
    registry.about().require_answerable(&criteria.filter, None)?;
    Ok(criteria.filter)
}

/// Says what kept the model from doing its part.
pub fn explain_method(method: &Method, registry: &dyn Registry, out: &Output) {
    let is_local = registry.about().service.has(Feature::LocalModel);
    let place = if is_local { "" } else { " on the server" };
    let note = match method.ranking {
        _ if let Some(mut error) = method.trouble.clone() => {
            let extent = if method.ranking == Ranking::Meaning { " in part" } else { "" };
            error.message = format!("searched by words{extent}, since{place} {}", error.message);
            return out.say(|sheet| findings::explain(sheet, "warning: ", &error));
        }
        Ranking::Words if is_first_offer() => format!(
            "Searched by words. After `skillreg model install`{place}, skills are also found by meaning, from everyday words."
        ),
        _ if method.not_embedded > 0 => format!(
            "The model{place} has yet to read {}, which only words can find.{}",
            count(method.not_embedded, "skill"),
            if is_local { " `skillreg admin reindex` reads them all." } else { "" }
        ),
        _ => return,
    };
    out.say(|sheet| sheet.push(Span::styled(note, theme::QUIET)));
}

/// True once on each machine, or always if that cannot be recorded.
fn is_first_offer() -> bool {
    let Ok(Home { data, .. }) = Home::find() else { return true };
    let record = crate::files::create_private_folder(&data)
        .and_then(|()| std::fs::File::create_new(data.join("model-offered")));
    !record.is_err_and(|it| it.kind() == std::io::ErrorKind::AlreadyExists)
}

fn agent_json(agent: &Agent, scope: &Scope) -> Value {
    json!({
        "id": agent.id,
        "name": scope.resource("agents", &agent.id),
        "urn": agent.urn(scope),
        "displayName": agent.name(),
        "description": agent.summary(),
        "version": agent.profile.version,
        "skills": agent.profile.skills,
        "card": agent.profile.card,
    })
}

pub async fn agents(registry: &dyn Registry, command: AgentsCommand, out: &Output) -> Done {
    let agents = registry.agents()?;
    let scope = &registry.about().scope;
    let print = |all: Vec<Agent>| {
        out.many(
            &all,
            |it| agent_json(it, scope),
            ["ID", "VERSION", "SKILLS", "DESCRIPTION"],
            |it| {
                let skills = it.profile.skills.len().to_string();
                [
                    it.id.as_str().into(),
                    it.profile.version.as_str().into(),
                    skills.into(),
                    one_line(it.summary()).into(),
                ]
            },
        )
    };
    let operation = match command {
        AgentsCommand::List => {
            return Ok(print(
                every_page(None, |paging| async move { agents.list_agents(&paging).await }).await?,
            )?);
        }
        AgentsCommand::Search { query, keyword, limit } => {
            let query = Query { keyword, ..Query::intent(&query.join(" ")) };
            return Ok(print(agents.search_agents(&query, &Paging::first(limit)).await?.items)?);
        }
        AgentsCommand::Show { id, card } => {
            let found = agents.agent(&id).await?;
            return Ok(match card {
                true => out.print_json(&json!(found.profile.card)),
                false => out
                    .one(|| agent_json(&found, scope), |sheet| agent::agent(sheet, &found, scope)),
            }?);
        }
        AgentsCommand::Add { card, id } => {
            let (operation, warnings) = workflow::add_agent(registry, &card, id).await?;
            out.say(|sheet| {
                warnings.iter().for_each(|warning| findings::finding(sheet, warning, None))
            });
            operation
        }
        AgentsCommand::Remove { id, yes } => {
            agents.agent(&id).await?;
            if !yes {
                lifecycle::ask(
                    &format!("Remove the agent {id}?"),
                    "Its inline skills go with it.",
                    &[],
                    out,
                )?;
            }
            agents.change_agent(&id, None, None).await?
        }
    };
    let as_json =
        || json::with(agent_json(&operation.agent, scope), json!({ "outcome": operation.effect }));
    Ok(out.one(as_json, |sheet| sheet.push(agent::result(&operation)))?)
}

/// Returns when every skill has its vector, or at once if there is no model.
async fn embed_all(engine: &Engine, out: &Output) -> Result<()> {
    let mut left = engine.search().embed_more(false).await?;
    let progress = out.progress("Reading the skills' meaning", left);
    while left > 0 {
        let before = std::mem::replace(&mut left, engine.search().embed_more(false).await?);
        progress.inc(before.saturating_sub(left) as u64);
    }
    progress.finish_and_clear();
    Ok(())
}

pub async fn install_model(
    edition: &'static Edition,
    from: Option<&Path>,
    connection: &Connection,
    out: &Output,
) -> Done {
    let progress = out.progress("Getting the model, in kB", edition.bytes() as usize >> 10);
    let installed =
        workflow::embedding_model::install(edition, from, |bytes| progress.inc(bytes as u64 >> 10))
            .await;
    progress.finish_and_clear();
    let folder = installed?;
    // A server ranks with the model on its own machine.
    if connection.about()?.service.has(Feature::LocalModel) {
        embed_all(&connection.embedded(Options::default()).await?.0, out).await?;
    }
    Ok(out.one(
        || json!({ "model": edition.name, "path": folder.to_string_lossy() }),
        |sheet| sheet.push(format!("Installed the {} model in {}", edition.name, folder.display())),
    )?)
}

pub async fn reindex(engine: &Engine, out: &Output) -> Done {
    let progress = out.progress("Indexing", 1);
    engine.search().reindex().await?;
    progress.finish_and_clear();
    embed_all(engine, out).await?;
    Ok(out.one(|| json!({}), |sheet| sheet.push("The search index is up to date."))?)
}
