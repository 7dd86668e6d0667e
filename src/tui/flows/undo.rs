//! Undoing the user's last change.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use ratatui::text::Span;

use crate::blocking;
use crate::model::{Error, Outcome, Result};
use crate::present::{Sheet, change, theme};
use crate::registry::Feature;
use crate::text::count;
use crate::tui::context::Context;
use crate::tui::dialogs::{Question, wait_for};
use crate::tui::events::Event;
use crate::tui::jobs::Progress;
use crate::tui::tasks::World;
use crate::workflow::install::Removal;
use crate::workflow::undo::{Made, Undo};

const IN_FLIGHT: usize = 8;
const MOST_NAMED: usize = 200;

pub fn ask(cx: &mut Context) {
    if let Some(removal) = cx.last_removal.take() {
        return put_back(removal, cx);
    }
    let obstacle = match cx.about.service.require(Feature::Governance) {
        Err(lack) => lack,
        Ok(()) if cx.has_jobs() => Error::refused("work is still running"),
        Ok(()) if cx.last_change.is_empty() => {
            Error::refused("there is no change of yours to undo")
        }
        Ok(()) => {
            let made = cx.last_change.clone();
            return wait_for(
                cx,
                "Undo",
                |world| plan(made, world),
                |(undos, stale), cx| cx.open(question(undos, stale)),
            );
        }
    };
    cx.refuse(&obstacle);
}

fn put_back(removal: Removal, cx: &mut Context) {
    let for_another_try = removal.clone();
    cx.start(
        "Putting it back",
        |_, _| blocking(move || removal.undo()),
        |result, cx| {
            cx.broadcast(Event::Installed);
            match result {
                Ok(()) => cx.say("It is back in its place"),
                Err(error) => {
                    cx.last_removal = Some(for_another_try);
                    cx.show_errors("Not put back", vec![error]);
                }
            }
        },
    );
}

/// What can be undone, and why the rest cannot.
async fn plan(made: Vec<Made>, world: Arc<World>) -> Result<(Arc<[Undo]>, Vec<Error>)> {
    let registry = &*world.registry;
    let undos = stream::iter(made).map(|made| async move { Undo::of(registry, &made).await });
    let planned: Vec<Result<Undo>> = undos.buffered(IN_FLIGHT).boxed().collect().await;
    let undos: Arc<[Undo]> = planned.iter().flatten().cloned().collect();
    let stale: Vec<Error> = planned.into_iter().filter_map(Result::err).collect();
    match stale.iter().find(|it| undos.is_empty() || it.may_be_an_outage()) {
        Some(error) => Err(error.clone()),
        None => Ok((undos, stale)),
    }
}

fn question(undos: Arc<[Undo]>, stale: Vec<Error>) -> Question {
    let is_for_many = undos.len() > 1;
    let shown = undos.clone();
    let compose = move |sheet: &mut Sheet| {
        let subject = match &shown[..] {
            [undo] => undo.skill.bare().to_owned(),
            all => count(all.len(), "skill"),
        };
        sheet.push(Span::styled(format!("Undo your last change to {subject}?"), theme::STRONG));
        sheet.gap();
        for error in stale.iter().take(MOST_NAMED) {
            sheet.push_hanging(Span::styled("Left alone: ", theme::CAUTION), error.to_string());
        }
        for undo in shown.iter().take(MOST_NAMED) {
            sheet.push_hanging(
                Span::styled(format!("{}: ", undo.skill.bare()), theme::ACCENT),
                undo.what(),
            );
        }
    };
    let go_ahead = move |_: &Question, cx: &mut Context| {
        cx.start("Undoing", |world, progress| carry_out(undos.clone(), world, progress), finished)
    };
    Question::composed("Undo", compose, go_ahead).starting_on_cancel(is_for_many)
}

async fn carry_out(
    undos: Arc<[Undo]>,
    world: Arc<World>,
    progress: Arc<Progress>,
) -> Result<Vec<Result<Outcome>>> {
    let registry = &*world.registry;
    progress.set_total(undos.len());
    progress.begin_changes(registry).await?;
    let results =
        stream::iter(undos.to_vec()).map(|undo| async move { undo.carry_out(registry).await });
    Ok(results.buffered(IN_FLIGHT).inspect(|_| progress.step()).boxed().collect().await)
}

fn finished(results: Result<Vec<Result<Outcome>>>, cx: &mut Context) {
    let results = results.unwrap_or_else(|error| vec![Err(error)]);
    let outcomes: Vec<Outcome> = results.iter().flatten().cloned().collect();
    match &outcomes[..] {
        [] => {}
        [outcome] => cx.say(format!("Undone. {}", change::result(outcome))),
        all => cx.say(format!("Undone for {}", count(all.len(), "skill"))),
    }
    cx.learn(&outcomes);
    if !outcomes.is_empty() {
        cx.last_change.clear();
    }
    cx.show_errors("Not undone", results.into_iter().filter_map(Result::err).collect());
}
