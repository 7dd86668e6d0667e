//! `set`, and `show --set`.

use futures_util::{StreamExt, TryStreamExt, stream};
use ratatui::text::Span;
use serde_json::{Value, json};

use super::args::{Members, SetCommand};
use super::output::Output;
use super::skills::print_skills;
use super::{Done, Failure, json};
use crate::model::lifecycle::permit;
use crate::model::{
    Action, ChangeKind, Edit, Error, Outcome, Result, SetName, Skill, SkillRef, Summary,
};
use crate::present::{findings, recipes, theme};
use crate::registry::{Change, Registry, Request};
use crate::text::{number, some_of};
use crate::workflow::batch::Batch;
use crate::workflow::{resolve, sets};

const IN_FLIGHT: usize = 16;

pub async fn set(registry: &dyn Registry, command: SetCommand, out: &Output) -> Done {
    match command {
        SetCommand::Add(Members { name, skills }) => {
            change(registry, &skills, name.joining(), "added", out).await
        }
        SetCommand::Remove(Members { name, skills }) => {
            sets::members_of_named(registry, &name).await?;
            change(registry, &skills, name.leaving(), "removed", out).await
        }
        SetCommand::List { name: Some(name) } => Ok(print_skills(
            &sets::members_of_named(registry, &name).await?,
            &registry.about().scope,
            out,
        )?),
        SetCommand::List { name: None } => show(registry, None, out).await,
    }
}

/// Without a name, it lists them all.
pub async fn show(registry: &dyn Registry, name: Option<&SetName>, out: &Output) -> Done {
    let Some(name) = name else { return Ok(list(&sets::catalogue(registry).await?, out)?) };
    let members: Vec<Summary> =
        sets::members_of_named(registry, name).await?.iter().map(Skill::summary).collect();
    let members: Vec<&Summary> = members.iter().collect();
    let lines = recipes::of_set(name, registry.about());
    Ok(out.one(
        || json::with(as_json(name, &members), json!({ "install": json::recipes(&lines) })),
        |sheet| crate::present::sets::set(sheet, name, &members, registry.about()),
    )?)
}

fn as_json(name: &SetName, members: &[&Summary]) -> Value {
    json!({ "name": name, "skills": members.iter().map(|it| &it.id).collect::<Vec<_>>() })
}

fn list(catalogue: &[Summary], out: &Output) -> Result<()> {
    let all: Vec<_> = sets::sets_in(catalogue).into_iter().collect();
    out.many(
        &all,
        |(name, members)| as_json(name, members),
        ["SET", "SKILLS", "MEMBERS"],
        |(name, members)| {
            let names: Vec<&str> = members.iter().map(|it| it.short_id()).collect();
            [name.as_str().into(), number(members.len() as u64).into(), some_of(&names, 8).into()]
        },
    )
}

/// All are looked up first, so that a misspelt name changes nothing.
async fn change(
    registry: &dyn Registry,
    references: &[SkillRef],
    edit: Edit,
    done: &'static str,
    out: &Output,
) -> Done {
    let change = Change::Edit(edit);
    registry.about().permit(&change)?;
    if let Some(pinned) = references.iter().find(|it| it.revision.is_some()) {
        return Err(Failure::Usage(Error::invalid(format!(
            "{pinned} is a revision, and a set has whole skills"
        ))));
    }
    let found = stream::iter(references).map(|it| resolve(registry, it)).buffered(IN_FLIGHT);
    let skills: Vec<Skill> = found.try_collect().await?;
    skills.iter().try_for_each(|it| permit(&it.summary(), Action::Edit))?;

    let (batch, registries) = (Batch::default(), [registry]);
    let apply = |skill: &Skill| {
        batch.attempt(&registries, registry.apply(Request::new(skill.id.clone(), change.clone())))
    };
    let results: Vec<Result<Outcome>> =
        stream::iter(&skills).map(apply).buffered(IN_FLIGHT).collect().await;
    let word = |result: &Result<Outcome>| match result {
        Ok(outcome) if outcome.effect == ChangeKind::Unchanged => "unchanged",
        Ok(_) => done,
        Err(error) if error.is_refusal() => "refused",
        Err(_) => "failed",
    };
    let rows = || skills.iter().zip(&results);
    let as_json = |(skill, result): (&Skill, &Result<Outcome>)| json!({ "id": skill.id, "outcome": word(result), "error": result.as_ref().err().map(|it| &it.message) });
    out.one(
        || rows().map(as_json).collect(),
        |sheet| {
            for (skill, result) in rows() {
                let style = if result.is_ok() { theme::GOOD } else { theme::BAD };
                let note = if skill.state.is_served() {
                    String::new()
                } else {
                    format!("  {}, so nobody gets it", skill.state)
                };
                let line = vec![skill.id.as_str().into(), Span::styled(note, theme::CAUTION)];
                sheet
                    .push_hanging(Span::styled(format!("{:10}", word(result)), style.bold()), line);
            }
        },
    )?;
    let mut errors: Vec<&Error> = results.iter().filter_map(|it| it.as_ref().err()).collect();
    errors.dedup();
    out.say(|sheet| errors.iter().for_each(|it| findings::error(sheet, it)));
    Failure::of_batch(errors.into_iter())
}
