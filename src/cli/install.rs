//! `install`, `sync`, `outdated`, `upgrade`, `budget` and `uninstall`.

use ratatui::text::Span;
use serde_json::{Value, json};

use super::args::{InstallCommand, Placing};
use super::failure::interruptible;
use super::output::Output;
use super::{Done, Failure, json};
use crate::connect::{Connection, Home};
use crate::model::{Error, Result};
use crate::present::{self, findings, installs, theme};
use crate::registry::Feature;
use crate::workflow::budget::{self, Load};
use crate::workflow::install::{
    self, Burden, InstallOp, InstallOutcome, InstallRequest, InstallResult, InstallRoot, Locked,
    OutdatedSkill, Sources,
};
use crate::workflow::places::CodingAgent;

pub fn site(global: bool) -> Result<InstallRoot> {
    if global {
        return InstallRoot::global(std::env::home_dir().as_deref());
    }
    let folder = std::env::current_dir();
    Ok(InstallRoot::project(
        &folder.map_err(|cause| Error::unable("find the current folder", cause))?,
        std::env::home_dir().as_deref(),
    ))
}

fn locked_json(locked: &Locked) -> Value {
    let Locked { id, revision, pinned, registry, .. } = locked;
    json!({ "id": id, "revision": revision, "pinned": pinned, "registry": registry })
}

fn ended_json((asked, end): &InstallResult, site: &InstallRoot) -> Value {
    match end {
        Ok(it) => json::with(
            json!({
                "name": it.name,
                "outcome": it.outcome,
                "path": site.folder(&it.name).to_string_lossy(),
                "deprecation": it.deprecation,
                "withdrawal": it.withdrawal,
                "waiting": it.waiting.is_some(),
                "notes": it.notes,
                "findings": json::findings(&it.findings),
            }),
            locked_json(&it.locked),
        ),
        Err(error) => json!({ "name": asked, "outcome": "refused", "error": error.message }),
    }
}

pub async fn install(command: InstallCommand, connection: Connection, out: &Output) -> Done {
    let (op, Placing { global, force }) = match command {
        InstallCommand::Outdated { global, check } => {
            return outdated(&site(global)?, check, connection, out).await;
        }
        InstallCommand::Budget => return print_budget(out),
        InstallCommand::Install { skills, sets, agents, options } => {
            let claude_code =
                (!agents.is_empty()).then(|| agents.contains(&CodingAgent::ClaudeCode));
            (
                InstallOp::Install {
                    registry: connection.open().await?,
                    skills,
                    sets,
                    claude_code,
                },
                options,
            )
        }
        InstallCommand::Sync(options) if connection.is_chosen() => {
            (InstallOp::Sync(Some(connection.open().await?)), options)
        }
        InstallCommand::Sync(options) => (InstallOp::Sync(None), options),
        InstallCommand::Upgrade { names, options } => (InstallOp::Upgrade(names), options),
        InstallCommand::Uninstall { names, sets, options } => {
            (InstallOp::Uninstall { names, sets }, options)
        }
    };
    let site = site(global)?;
    let is_private = !global
        && matches!(&op, InstallOp::Install { registry, .. } if !registry.about().service.has(Feature::Sharing));

    let progress = out.progress("Installing", 2);
    let step = |total| {
        progress.set_length(total as u64);
        progress.inc(1);
    };
    let chosen = match &op {
        InstallOp::Install { registry, .. } | InstallOp::Sync(Some(registry)) => {
            Some(registry.clone())
        }
        _ => None,
    };
    let order = InstallRequest { site: site.clone(), op, force };
    let data = Home::find().ok().map(|home| home.data);
    let ended = interruptible(async {
        Ok(install::run(order, Sources::new(connection), data, step).await?)
    })
    .await?;
    progress.finish_and_clear();
    if let Some(registry) = chosen {
        registry.close().await;
    }

    out.one(
        || ended.iter().map(|it| ended_json(it, &site)).collect(),
        |sheet| ended.iter().for_each(|it| installs::line(sheet, it)),
    )?;
    let outcome =
        |wanted| ended.iter().any(|(_, end)| end.as_ref().is_ok_and(|it| it.outcome == wanted));
    let Burden { cost, overloads } = Burden::after(&ended, &site, std::env::home_dir().as_deref())?;
    out.say(|sheet| {
        ended.iter().for_each(|it| installs::remarks(sheet, it));
        present::budget::warnings(sheet, &overloads);
        if is_private && ended.iter().any(|(_, end)| end.is_ok()) {
            sheet.push_hanging("note: ", installs::UNREACHABLE);
        }
        if outcome(InstallOutcome::Pinned) {
            let global = if global { " --global" } else { "" };
            findings::hint(
                sheet,
                &format!("`skillreg install SKILL{global}`, without @REV, lifts a pin"),
            );
        }
        if ended.is_empty() || ended.iter().any(|(_, end)| end.is_ok()) {
            sheet.push(Span::styled(installs::cost(&site, cost), theme::QUIET));
        }
    });
    Failure::of_batch(ended.iter().filter_map(|(_, end)| end.as_ref().err()))?;
    if outcome(InstallOutcome::Withdrawn) { Err(Failure::Reported) } else { Ok(()) }
}

fn print_budget(out: &Output) -> Done {
    let home = std::env::home_dir();
    let (loads, uses) = (
        budget::loads(&site(false)?.root, home.as_deref(), Default::default()),
        home.as_deref().and_then(budget::uses),
    );
    let skill = |(name, characters): &(String, usize)| {
        let used = uses.as_ref().and_then(|it| it.get(name));
        json!({ "name": name, "characters": characters, "uses": used.map(|it| it.usage_count), "lastUseTime": used.map(|it| it.last_used_at) })
    };
    let as_json = |it: &Load| {
        let skills: Value = it.skills.iter().map(skill).collect();
        json!({ "agent": it.agent.name(), "characters": it.characters(), "budget": it.budget, "skills": skills })
    };
    Ok(out.one(
        || loads.iter().map(as_json).collect(),
        |sheet| present::budget::page(sheet, &loads, uses.as_ref(), jiff::Timestamp::now()),
    )?)
}

async fn outdated(site: &InstallRoot, check: bool, connection: Connection, out: &Output) -> Done {
    let all = install::outdated(site, &Sources::new(connection)).await?;
    let as_json = |it: &OutdatedSkill| {
        let error = it.trouble.as_ref().map(|error| &error.message);
        let facts = json!({
            "name": it.name,
            "id": it.id,
            "joined": it.joined,
            "left": it.left,
            "latest": it.latest,
            "withdrawn": it.trouble.as_ref().is_some_and(|error| error.is_withdrawal),
            "deprecation": it.deprecation,
            "error": error,
        });
        let uninstalled = || json!({ "revision": null, "pinned": false });
        json::with(facts, it.locked.as_ref().map_or_else(uninstalled, locked_json))
    };
    if all.is_empty() && !out.json {
        out.say(|sheet| sheet.push("Nothing is outdated."));
    } else {
        out.many(&all, as_json, ["NAME", "INSTALLED", "DEFAULT", "NOTE"], |it| {
            let pin = it.locked.as_ref().is_some_and(|it| it.pinned).then_some("pinned");
            let left = it.left.iter().map(|set| format!("left the set {set}"));
            let moves: Vec<String> =
                it.joined.iter().map(|set| format!("joined the set {set}")).chain(left).collect();
            let notes: Vec<&str> =
                [pin, it.deprecation.as_deref(), it.trouble.as_ref().map(|it| &*it.message)]
                    .into_iter()
                    .flatten()
                    .chain(moves.iter().map(String::as_str))
                    .collect();
            [
                it.name.as_str().into(),
                it.locked.as_ref().map_or("-", |it| it.revision.as_str()).into(),
                it.latest.as_ref().map_or("-", |id| id.as_str()).into(),
                Span::styled(notes.join("; "), theme::CAUTION),
            ]
        })?;
    }
    let cost = site.cost(&Default::default())?;
    out.say(|sheet| sheet.push(Span::styled(installs::cost(site, cost), theme::QUIET)));
    // A registry that could not be asked must not pass for one with no news.
    let troubles: Vec<Error> = all.into_iter().filter_map(|it| it.trouble).collect();
    match troubles.iter().find(|it| it.may_be_an_outage()) {
        Some(error) => Err(error.clone().into()),
        None if check && !troubles.is_empty() => Err(Failure::Reported),
        None => Ok(()),
    }
}
