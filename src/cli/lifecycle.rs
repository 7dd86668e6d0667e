//! The commands that change one skill.

use std::io::IsTerminal;

use ratatui::text::Span;

use super::args::{Asking, Update};
use super::output::Output;
use super::{Done, Failure, json};
use crate::model::lifecycle::permit;
use crate::model::{
    Action, ChangeKind, Edit, Error, Label, Outcome, Release, Ruling, SkillId, SkillRef, State,
};
use crate::present::change::{self, Risk};
use crate::present::{findings, theme, usage};
use crate::registry::{Change, Registry, Request};
use crate::workflow::{resolve, resolve_past};

pub fn edit(args: Update) -> Edit {
    Edit {
        display_name: args.display_name,
        description: args.description,
        set_labels: args.labels.into_iter().map(|Label(key, value)| (key, value)).collect(),
        remove_labels: args.remove_labels,
        default_revision: args.default_revision.map(Some).or(args.clear_default.then_some(None)),
        ..Edit::default()
    }
}

pub async fn deprecate(
    registry: &dyn Registry,
    target: Asking,
    reason: Option<String>,
    successor: Option<SkillRef>,
    out: &Output,
) -> Done {
    let mut edit = Edit { deprecation_reason: reason, ..Edit::move_to(State::Deprecated) };
    if let Some(successor) = successor {
        let found =
            resolve(registry, &successor).await.map_err(|it| it.in_field("--replaced-by"))?;
        edit.replaced_by = Some(Some(found.id));
    }
    change(registry, &target.skill, Change::Edit(edit), target.yes, out).await
}

/// Withdrawing the default is what makes it fall back.
pub async fn roll_back_and_withdraw(
    registry: &dyn Registry,
    reference: &SkillRef,
    reason: Option<String>,
    out: &Output,
) -> Done {
    let skill = resolve(registry, reference).await?.summary();
    permit(&skill, Action::RollBack)?;
    let default = skill.default_revision.clone();
    let default = default.ok_or_else(|| {
        Error::refused(format!("{} has no default revision to withdraw", skill.id))
    })?;
    let reason = reason.or(Some("it was rolled back".to_owned()));
    let change = Change::Decide(Ruling { reason, ..Ruling::new(default, Release::Withdrawn) });
    registry.about().permit(&change)?;
    say_usage(registry, &skill.id, &change, out).await;
    print_outcome(&registry.apply(Request::as_seen(&skill, change)).await?, registry, out)
}

/// For a change to what may lie in the bin.
pub async fn change_deleted(
    registry: &dyn Registry,
    reference: &SkillRef,
    change: Change,
    yes: bool,
    out: &Output,
) -> Done {
    registry.about().permit(&change)?;
    let id = resolve_past(registry, reference).await?;
    if matches!(change, Change::Purge(_)) && !yes {
        say_usage(registry, &id, &change, out).await;
        ask(&change::question(id.as_str(), &change), "This cannot be undone.", &[], out)?;
    }
    print_outcome(&registry.apply(Request::new(id, change)).await?, registry, out)
}

pub async fn change(
    registry: &dyn Registry,
    reference: &SkillRef,
    change: Change,
    yes: bool,
    out: &Output,
) -> Done {
    registry.about().permit(&change)?;
    let skill = resolve(registry, reference).await?.summary();
    // Nobody should be asked about something that would then be refused.
    permit(&skill, change.action())?;
    if let Change::DeleteRevision(id) = &change {
        registry.revision(&skill.id, id).await?;
    }
    say_usage(registry, &skill.id, &change, out).await;
    let (risk, consequence) = change::consequence(&skill, &change, registry.about());
    let request = if risk > Risk::Ordinary && !yes {
        let names = change::words_to_type(std::slice::from_ref(&skill), &change);
        ask(&change::question(skill.id.as_str(), &change), &consequence, &names, out)?;
        Request::as_seen(&skill, change)
    } else {
        Request::new(skill.id, change)
    };
    print_outcome(&registry.apply(request).await?, registry, out)
}

/// Says who would lose something by `change`. If that cannot be read, the change is still the caller's to make.
async fn say_usage(registry: &dyn Registry, id: &SkillId, change: &Change, out: &Output) {
    if change::takes_away(change)
        && let Ok(governance) = registry.governance()
        && let Ok(all) = governance.all_usage(Some(id)).await
        && all.iter().any(|it| change.revision().is_none_or(|id| it.revision == *id))
    {
        out.say(|sheet| sheet.push_hanging("note: ", usage::brief(&all, change.revision())));
    }
}

pub fn print_outcome(outcome: &Outcome, registry: &dyn Registry, out: &Output) -> Done {
    out.one(
        || json::outcome(outcome, &registry.about().scope),
        |sheet| sheet.push(change::result(outcome)),
    )?;
    out.say(|sheet| {
        outcome.withheld.iter().for_each(|it| findings::explain(sheet, "warning: ", it));
        if let (ChangeKind::Released, Some(revision)) = (outcome.effect, &outcome.revision)
            && outcome.skill.was_never_served()
        {
            let command = format!("skillreg activate {}@{}", outcome.skill.id, revision.id);
            findings::hint(
                sheet,
                &format!("nobody can install it yet; to serve it, run: {command}"),
            );
        }
    });
    Ok(())
}

/// With `names`, one of them must be typed to go ahead.
pub fn ask(question: &str, consequence: &str, names: &[String], out: &Output) -> Done {
    if !std::io::stdin().is_terminal() {
        let error = Error::invalid(format!("{question} {consequence}"));
        return Err(Failure::Usage(
            error.with_hint("there is no terminal to ask on; add --yes to go ahead"),
        ));
    }
    out.say(|sheet| {
        sheet.push(vec![Span::styled(question, theme::STRONG), " ".into(), consequence.into()])
    });
    match names.first() {
        Some(name) => eprint!("Type {name} to go ahead: "),
        None => eprint!("Go ahead? [y/N] "),
    }
    let answer = std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    let agreed = match names {
        [_, ..] => names.iter().any(|name| name == answer.trim()),
        [] => matches!(&*answer.trim().to_lowercase(), "y" | "yes"),
    };
    if agreed { Ok(()) } else { Err(Error::refused("cancelled; nothing was changed").into()) }
}
