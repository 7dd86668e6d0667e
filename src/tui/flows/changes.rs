//! The job that makes changes to skills.

use std::sync::Arc;

use futures_util::{StreamExt, stream};

use crate::model::{ChangeKind, Error, Outcome, Result, SkillId};
use crate::present::change;
use crate::registry::{Registry, Request};
use crate::text::count;
use crate::tui::context::Context;
use crate::tui::events::Event;
use crate::tui::jobs::Progress;
use crate::tui::tasks::World;
use crate::workflow::batch::Batch;

const IN_FLIGHT: usize = 8;

/// Makes the changes, as a job. If all goes well, the marks on `marked` have served.
/// Otherwise `on_failure` is called before the errors are shown.
pub fn apply(
    requests: Vec<Request>,
    marked: Vec<SkillId>,
    cx: &mut Context,
    on_failure: impl FnOnce(&[Error], &mut Context) + 'static,
) {
    let doing = match &requests[..] {
        [request] => format!("Changing {}", request.skill.bare()),
        _ => "Changing".to_owned(),
    };
    cx.start(
        doing,
        |world, progress| send(requests, world, progress),
        |results, cx| {
            let (mut outcomes, mut errors) = (Vec::new(), Vec::new());
            for result in results.unwrap_or_else(|error| vec![Err(error)]) {
                match result {
                    Ok(outcome) => outcomes.push(outcome),
                    Err(error) => errors.push(error),
                }
            }
            applied(&outcomes, cx);
            if errors.is_empty() {
                cx.broadcast(Event::Finished(marked));
            } else {
                on_failure(&errors, cx);
                cx.show_errors("Not done", errors);
            }
        },
    );
}

async fn send(
    requests: Vec<Request>,
    world: Arc<World>,
    progress: Arc<Progress>,
) -> Result<Vec<Result<Outcome>>> {
    let registry = &*world.registry;
    progress.set_total(requests.len());
    progress.begin_changes(registry).await?;
    let batch = Batch::default();
    let by_skill: Vec<Vec<Request>> =
        requests.chunk_by(|a, b| a.skill == b.skill).map(Vec::from).collect();
    let results =
        stream::iter(by_skill).map(|requests| send_in_turn(requests, registry, &batch, &progress));
    Ok(results.buffered(IN_FLIGHT).boxed().concat().await)
}

/// The requests are for one skill, and each is for the skill as the one before it has left it.
async fn send_in_turn(
    requests: Vec<Request>,
    registry: &dyn Registry,
    batch: &Batch,
    progress: &Progress,
) -> Vec<Result<Outcome>> {
    let mut results: Vec<Result<Outcome>> = Vec::new();
    for mut request in requests {
        request.if_match =
            results.iter().flatten().last().map(|it| it.skill.etag).or(request.if_match);
        results.push(batch.attempt(&[registry], registry.apply(request)).await);
        progress.step();
    }
    results
}

fn applied(outcomes: &[Outcome], cx: &mut Context) {
    let [skills, revisions] = ["skill", "revision"].map(|noun| count(outcomes.len(), noun));
    match (outcomes, outcomes.first().map(|it| it.effect)) {
        ([], _) => {}
        ([outcome], _) => cx.say(change::result(outcome)),
        (_, Some(ChangeKind::Deleted)) => cx.say(format!("Deleted {skills}")),
        (_, Some(ChangeKind::Released)) => cx.say(format!("Approved {revisions}")),
        (_, Some(ChangeKind::Rejected)) => cx.say(format!("Rejected {revisions}")),
        _ => cx.say(format!("Changed {skills}")),
    }
    cx.learn(outcomes);
    cx.show_errors("Done, but", outcomes.iter().filter_map(|it| it.withheld.clone()).collect());
}
