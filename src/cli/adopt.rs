//! `adopt`.

use serde_json::{Value, json};

use super::args::Adopt;
use super::failure::interruptible;
use super::install::site;
use super::lifecycle::ask;
use super::output::Output;
use super::{Done, Failure, json};
use crate::connect::{Connection, Home};
use crate::files::expand_home;
use crate::present::{adoption, findings, installs};
use crate::registry::{Feature, SharedRegistry};
use crate::workflow::adopt::{self, Plan, Planned, Way, Wish};
use crate::workflow::install::Sources;

pub async fn adopt(
    registry: &SharedRegistry,
    args: Adopt,
    connection: &Connection,
    out: &Output,
) -> Done {
    let about = registry.about();
    let (paths, names): (Vec<_>, _) =
        args.skills.into_iter().partition(|it| it.contains(['.', '/', '\\']));
    let chosen = paths.iter().map(|it| expand_home(it.as_ref())).collect::<Result<_, _>>()?;
    let wish = Wish { site: site(args.global)?, names, chosen, activate: args.activate };
    let mut plan = adopt::plan(registry.clone(), wish).await?;
    if !args.dry_run {
        if plan.sends_personal_skills(about) && !args.yes {
            let (question, consequence) = adoption::consent(&plan, about);
            ask(&question, &consequence, &[], out)?;
        }
        let sources = Sources::new(connection.clone()).with(&plan.wish.site, registry.clone());
        let progress = out.progress("Adopting", 2);
        let step = |total| {
            progress.set_length(total as u64);
            progress.inc(1);
        };
        let data = Home::find().ok().map(|home| home.data);
        plan = interruptible(async {
            Ok(plan.carry_out(registry.clone(), sources, data, step).await?)
        })
        .await?;
    }
    print(&plan, out)?;
    let site = &plan.wish.site;
    out.say(|sheet| {
        adoption::passed(sheet, &plan);
        adoption::how_to_follow(sheet, &plan);
        if plan.skills.is_empty() {
            sheet.push(format!(
                "The agents' folders of {} have no skill to adopt.",
                site.root.display()
            ));
            if !site.is_global {
                findings::hint(sheet, "--global is for the skills in your home folder");
            }
        } else if args.dry_run {
            sheet.push("This was a dry run: nothing was changed.");
        } else if plan.has_work() && !site.is_global && !about.service.has(Feature::Sharing) {
            sheet.push_hanging("note: ", installs::UNREACHABLE);
        }
    });
    Failure::of_batch(plan.skills.iter().filter_map(|it| it.way.refusal()))
}

fn print(plan: &Plan, out: &Output) -> Done {
    let lines = |sheet: &mut _| {
        for planned in &plan.skills {
            adoption::line(sheet, planned, &plan.wish.site);
            adoption::details(sheet, planned);
        }
    };
    Ok(out.one(|| plan.skills.iter().map(as_json).collect(), lines)?)
}

fn as_json(planned: &Planned) -> Value {
    let facts = json!({
        "name": planned.name,
        "outcome": adoption::outcome(planned),
        "copies": planned.strays.iter().map(|it| it.path.to_string_lossy()).collect::<Vec<_>>(),
        "origin": planned.origin.as_ref().map(json::origin),
    });
    let rest = match &planned.way {
        Way::Upload(item) => json!({ "id": item.id }),
        Way::Record(holder) => json!({ "id": holder.id, "revision": holder.revision }),
        Way::Merge => json!({}),
        Way::Adopted(it) => json!({
            "id": it.locked.id,
            "revision": it.locked.revision,
            "pinned": it.locked.pinned,
            "waiting": it.waiting.is_some(),
            "notes": it.notes,
        }),
        Way::Left(why, _) => {
            json!({ "error": why.message, "findings": json::findings(&why.findings) })
        }
    };
    json::with(facts, rest)
}
