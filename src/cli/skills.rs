//! The commands that only read a registry.

use std::io::IsTerminal;
use std::path::Path;

use jiff::Timestamp;
use ratatui::text::Span;
use serde_json::{Value, json};

use super::args::List;
use super::output::{Output, Stdout};
use super::{Done, json};
use crate::model::{
    Column, Error, OperationId, PublisherId, Release, Result, Revision, Scope, Skill, SkillRef,
    Sort,
};
use crate::package::{Contents, FileBody};
use crate::present::{activity, cells, describe, recipes, source, theme};
use crate::registry::{Paging, Purpose, Registry, every_page};
use crate::text::{ago, number, one_line, size};
use crate::workflow::listing::Listing;
use crate::workflow::{inspect, listing, resolve, resolve_past};

pub async fn list(registry: &dyn Registry, args: List, out: &Output) -> Done {
    let column = args.sort.or(args.reverse.then_some(Column::Name));
    let sort = column.map(|column| Sort { column, is_reversed: args.reverse });
    let listing = listing::list(registry, &args.conditions.criteria(), sort, args.limit).await?;
    if listing.is_fuzzy {
        let note = "no name has those words as typed; these have their letters in order";
        out.say(|sheet| sheet.push_hanging("note: ", note));
    }
    let extra = column.filter(|it| !matches!(it, Column::Name | Column::State));
    Ok(print_with_column(&listing, &registry.about().scope, extra, out)?)
}

pub const USUAL_HEADER: [&str; 4] = ["ID", "STATE", "DEFAULT", "DESCRIPTION"];

pub fn print_skills(skills: &[Skill], scope: &Scope, out: &Output) -> Result<()> {
    out.many(skills, |it| json::skill(it, scope), USUAL_HEADER, usual_cells)
}

/// `extra` is a column to show besides the usual ones.
fn print_with_column(
    listing: &Listing,
    scope: &Scope,
    extra: Option<Column>,
    out: &Output,
) -> Result<()> {
    let Some(column) = extra else { return print_skills(&listing.skills, scope, out) };
    let as_json = |skill: &Skill| match column {
        Column::Fetches => json::with(
            json::skill(skill, scope),
            json!({ "fetches": listing.summary(skill).fetches }),
        ),
        _ => json::skill(skill, scope),
    };
    let head = column.as_str().to_uppercase();
    out.many(&listing.skills, as_json, ["ID", "STATE", "DEFAULT", &head, "DESCRIPTION"], |skill| {
        let [id, state, default, description] = usual_cells(skill);
        let cell = cells::cell(&listing.summary(skill), column, Timestamp::now()).content;
        [id, state, default, if cell.is_empty() { "-".into() } else { cell.into() }, description]
    })
}

pub fn usual_cells(skill: &Skill) -> [Span<'_>; 4] {
    let default = skill.default_revision.as_ref().map_or("-", |id| id.as_str());
    let reason = skill.deprecation_reason.as_ref().map(|it| format!("[{it}] "));
    let description = one_line(&(reason.unwrap_or_default() + &skill.description.text));
    [skill.id.as_str().into(), describe::state(skill.state), default.into(), description.into()]
}

/// The revision that was named, or else the default, or else the newest.
async fn revision_to_show(
    registry: &dyn Registry,
    skill: &Skill,
    reference: &SkillRef,
) -> Result<Option<Revision>> {
    match reference.revision.as_ref().or(skill.default_revision.as_ref()) {
        Some(id) => registry.revision(&skill.id, id).await.map(Some),
        None => Ok(registry.revisions(&skill.id, &Paging::first(1)).await?.items.pop()),
    }
}

fn warn_if_deprecated(skill: &Skill, out: &Output) {
    if let Some(notice) = skill.deprecation_notice() {
        out.warn(&notice);
    }
}

pub async fn show(
    registry: &dyn Registry,
    reference: &SkillRef,
    file: Option<&str>,
    out: &Output,
) -> Done {
    let skill = resolve(registry, reference).await?;
    let shown = match revision_to_show(registry, &skill, reference).await? {
        Some(revision) => Some((inspect(registry, &skill.id, &revision.id).await, revision)),
        None => None,
    };
    if let Some(path) = file {
        let (contents, revision) =
            shown.ok_or_else(|| Error::not_found(format!("{} has no revisions", skill.id)))?;
        let contents = contents?;
        warn_if_deprecated(&skill, out);
        if revision.release != Release::Released {
            out.warn(&format!("{}@{} is {}", skill.id, revision.id, revision.release_in_words()));
        }
        return Ok(show_file(&contents, path.trim_start_matches("./"), out)?);
    }
    let scope = registry.about().scope.clone();
    // The rest is still worth showing to someone who may not read the files.
    let (contents, revision) = match shown {
        Some((Err(error), _)) if !error.is_refusal() => return Err(error.into()),
        shown => shown.unzip(),
    };
    let lines = revision
        .as_ref()
        .map(|it| recipes::of_skill(&skill, it, registry.about()))
        .unwrap_or_default();
    let as_json = || {
        let contents = contents.as_ref().and_then(|it| it.as_ref().ok());
        let revision = revision.as_ref();
        let files = contents.map(|it| it.files.iter().map(json::file).collect::<Value>());
        json::with(
            json::skill(&skill, &scope),
            json!({ "revision": revision.map(json::revision), "files": files, "install": json::recipes(&lines) }),
        )
    };
    Ok(out.one(as_json, |sheet| {
        describe::skill(sheet, &skill, &scope);
        if let Some((contents, revision)) = contents.as_ref().zip(revision.as_ref()) {
            describe::revision(
                sheet,
                revision,
                contents.as_ref().ok().map(|it| it.document.tokens),
            );
            sheet.heading("Files");
            match contents {
                Ok(contents) => source::files(sheet, &contents.files),
                Err(error) => {
                    sheet.push(Span::styled(format!("Unavailable: {error}"), theme::QUIET))
                }
            }
        }
        recipes::page(sheet, &lines, registry.about());
    })?)
}

/// A pipe gets the exact bytes. A terminal gets text, with hidden characters marked.
fn show_file(contents: &Contents, path: &str, out: &Output) -> Result<()> {
    if !out.json && !std::io::stdout().is_terminal() {
        return contents.copy(path, &mut Stdout);
    }
    let FileBody::Text(text) = contents.body(path)? else {
        let error = Error::invalid(format!("{path} is binary or too large to show as text"));
        return Err(error.with_hint("send the output to a file, without --json"));
    };
    let as_json =
        || json::with(contents.file(path).map(json::file).into(), json!({ "text": text }));
    out.one(as_json, |sheet| sheet.push_text(&text, theme::PLAIN))
}

pub async fn revisions(registry: &dyn Registry, reference: &SkillRef, out: &Output) -> Done {
    let skill = &resolve(registry, reference).await?;
    let revisions = registry.all_revisions(&skill.id).await?;
    let is_default = |revision: &Revision| skill.default_revision.as_ref() == Some(&revision.id);
    let as_json =
        |it: &Revision| json::with(json::revision(it), json!({ "default": is_default(it) }));
    Ok(out.many(
        &revisions,
        as_json,
        ["ID", "UPLOADED", "BY", "SIZE", "DIGEST", "RELEASE"],
        |revision| {
            [
                revision.id.as_str().into(),
                ago(revision.create_time, Timestamp::now()).into(),
                revision.author.as_str().into(),
                size(revision.size_bytes).into(),
                revision.content_digest.as_ref().map_or("-", |it| &it.as_str()[..12]).into(),
                describe::standing(revision, skill, true),
            ]
        },
    )?)
}

pub async fn publishers(registry: &dyn Registry, id: Option<PublisherId>, out: &Output) -> Done {
    let mut publishers = registry.publishers().await?;
    let scope = registry.about().scope.clone();
    if let Some(id) = id {
        publishers.retain(|publisher| publisher.id == id);
        let missing = Error::not_found(format!("there is no publisher {id}"));
        let publisher =
            publishers.first().ok_or(missing.with_hint("`skillreg publishers` lists them"))?;
        if out.json {
            return Ok(out.print_json(&json::publisher(publisher, &scope))?);
        }
    }
    Ok(out.many(
        &publishers,
        |it| json::publisher(it, &scope),
        ["ID", "TIER", "SKILLS"],
        |publisher| {
            [
                publisher.id.as_str().into(),
                publisher.tier.as_str().into(),
                number(publisher.skills as u64).into(),
            ]
        },
    )?)
}

pub async fn download(
    registry: &dyn Registry,
    reference: &SkillRef,
    output: &Path,
    out: &Output,
) -> Done {
    let id = resolve(registry, reference).await?.id;
    let download = registry.download(&id, reference.revision.as_ref(), Purpose::Install).await?;
    warn_if_deprecated(&download.skill, out);
    download.revision.waiting_notice(&id).inspect(|notice| out.warn(notice));
    let facts = json!({ "output": output.to_string_lossy(), "revision": json::revision(&download.revision) });
    let facts = json::with(json::skill(&download.skill, &registry.about().scope), facts);
    Ok(out.archive(output, &download.archive, facts, &format!("{id}@{}", download.revision.id))?)
}

pub async fn history(
    registry: &dyn Registry,
    skill: Option<SkillRef>,
    limit: Option<usize>,
    out: &Output,
) -> Done {
    let id = match &skill {
        Some(reference) => Some(resolve_past(registry, reference).await?),
        None => None,
    };
    let id = id.as_ref();
    let entries =
        every_page(limit, |paging| async move { registry.history(id, &paging).await }).await?;
    Ok(out.many(&entries, json::history, ["TIME", "BY", "SUBJECT", "CHANGE"], |entry| {
        [
            describe::time(entry.time).into(),
            entry.actor.as_str().into(),
            entry.subject.to_string().into(),
            entry.what().into(),
        ]
    })?)
}

pub async fn operations(
    registry: &dyn Registry,
    id: Option<OperationId>,
    limit: Option<usize>,
    out: &Output,
) -> Done {
    let scope = registry.about().scope.clone();
    let Some(id) = id else {
        let operations =
            every_page(limit, |paging| async move { registry.operations(&paging).await }).await?;
        let header = ["ID", "STARTED", "VERB", "RESULT", "SKILL"];
        return Ok(out.many(
            &operations,
            |it| json::operation(it, &scope),
            header,
            |it| {
                let started = ago(it.create_time, Timestamp::now());
                [
                    it.id.as_str().into(),
                    started.into(),
                    it.verb.as_str().into(),
                    activity::status(it),
                    it.skill.as_str().into(),
                ]
            },
        )?);
    };
    let operation = registry.operation(&id).await?;
    Ok(out.one(
        || json::operation(&operation, &scope),
        |sheet| activity::operation(sheet, &operation),
    )?)
}
