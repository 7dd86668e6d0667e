//! `review`, `bin`, `undo` and `usage`.

use jiff::Timestamp;
use ratatui::text::Span;
use serde_json::json;

use super::args::{ReviewCommand, Switch, TakeBack};
use super::lifecycle::{ask, change, print_outcome};
use super::output::Output;
use super::{Done, json};
use crate::model::{Binned, Release, Ruling, SkillRef, Usage};
use crate::present::{describe, theme, usage};
use crate::registry::{Change, Proposal, Registry, every_page};
use crate::text::{ago, count, number};
use crate::workflow::undo::Undo;
use crate::workflow::{released_default, resolve, resolve_past};

pub async fn review(registry: &dyn Registry, command: ReviewCommand, out: &Output) -> Done {
    let governance = registry.governance()?;
    match command {
        ReviewCommand::List => Ok(print_queue(&governance.queue().await?, out)?),
        ReviewCommand::Approve { target, activate } => {
            let skill = resolve(registry, &target.skill).await?;
            let revision = registry.revision(&skill.id, &target.revision).await?;
            let default = released_default(registry, &skill, &revision.id).await?;
            out.say(|sheet| {
                for caution in skill.cautions(&revision, default.as_ref()) {
                    sheet.push_hanging("note: ", caution.text);
                }
            });
            let ruling =
                Ruling { serve: activate, ..Ruling::new(target.revision, Release::Released) };
            change(registry, &target.skill, Change::Decide(ruling), false, out).await
        }
        ReviewCommand::Reject(args) => take_back(registry, args, Release::Rejected, out).await,
        ReviewCommand::Require { switch } => {
            if let Some(switch) = switch {
                governance.require_review(switch == Switch::On).await?;
            }
            let is_required = governance.requires_review().await?;
            let rule = describe::review_rule(&registry.about().scope.project, is_required);
            Ok(out.one(|| json!({ "required": is_required }), |sheet| sheet.push(rule))?)
        }
    }
}

pub async fn take_back(
    registry: &dyn Registry,
    args: TakeBack,
    release: Release,
    out: &Output,
) -> Done {
    let ruling = Ruling { reason: Some(args.reason), ..Ruling::new(args.target.revision, release) };
    change(registry, &args.target.skill, Change::Decide(ruling), false, out).await
}

fn print_queue(queue: &[Proposal], out: &Output) -> crate::model::Result<()> {
    let as_json = |it: &Proposal| {
        json::with(
            json::revision(&it.revision),
            json!({ "id": it.skill, "revision": it.revision.id }),
        )
    };
    out.many(
        queue,
        as_json,
        ["REVISION", "UPLOADED", "BY", "NOTE"],
        |Proposal { skill, revision }| {
            let warnings = revision.counts.warnings as usize;
            let note =
                revision.objection.clone().or((warnings > 0).then(|| count(warnings, "warning")));
            [
                format!("{skill}@{}", revision.id).into(),
                ago(revision.create_time, Timestamp::now()).into(),
                revision.author.as_str().into(),
                Span::styled(note.unwrap_or_default(), theme::CAUTION),
            ]
        },
    )
}

pub async fn bin(registry: &dyn Registry, out: &Output) -> Done {
    let governance = registry.governance()?;
    let all = every_page(None, |paging| async move { governance.bin(&paging).await }).await?;
    let as_json = |it: &Binned| {
        json!({
            "id": it.skill,
            "revision": it.revision,
            "deletedBy": it.deleted_by,
            "deleteTime": it.delete_time,
            "expireTime": it.expire_time(),
        })
    };
    Ok(out.many(&all, as_json, ["ID", "DELETED", "BY", "KEPT UNTIL"], |it| {
        [
            it.to_string().into(),
            ago(it.delete_time, Timestamp::now()).into(),
            it.deleted_by.as_str().into(),
            describe::time(it.expire_time()).into(),
        ]
    })?)
}

pub async fn undo(registry: &dyn Registry, reference: &SkillRef, yes: bool, out: &Output) -> Done {
    registry.about().require_writable()?;
    let undo = Undo::of_last(registry, &resolve_past(registry, reference).await?).await?;

    let what = format!(
        "It was: {}, at {}.",
        undo.what(),
        describe::time_and_actor(undo.last.time, &undo.last.actor)
    );
    if yes {
        out.say(|sheet| sheet.push(format!("Undoing the last change to {}. {what}", undo.skill)));
    } else {
        ask(&format!("Undo the last change to {}?", undo.skill), &what, &[], out)?;
    }
    print_outcome(&undo.carry_out(registry).await?, registry, out)
}

pub async fn usage(registry: &dyn Registry, reference: Option<SkillRef>, out: &Output) -> Done {
    let governance = registry.governance()?;
    let id = match &reference {
        Some(reference) => Some(resolve(registry, reference).await?.id),
        None => None,
    };
    let mut all = governance.all_usage(id.as_ref()).await?;
    if let Some(revision) = reference.and_then(|it| it.revision) {
        all.retain(|it| it.revision == revision);
    }
    let as_json = |it: &Usage| json!({ "id": it.skill, "day": it.day, "revision": it.revision, "token": it.token, "fetches": it.fetches });
    if out.json || id.is_none() || !all.is_empty() {
        out.many(&all, as_json, ["DAY", "SKILL", "REVISION", "TOKEN", "FETCHES"], |it| {
            [
                it.day.to_string().into(),
                it.skill.as_str().into(),
                it.revision.as_str().into(),
                it.token.as_str().into(),
                number(it.fetches).into(),
            ]
        })?;
    }
    if id.is_some() && !out.json {
        out.say(|sheet| sheet.push(usage::brief(&all, None)));
    }
    Ok(())
}
