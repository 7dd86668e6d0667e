//! Adopting the unmanaged skills of the project and the home folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ratatui::text::Span;

use crate::blocking;
use crate::model::Result;
use crate::present::{Sheet, adoption, theme};
use crate::registry::About;
use crate::text::count;
use crate::tui::context::Context;
use crate::tui::dialogs::{Question, wait_for};
use crate::tui::events::Event;
use crate::tui::jobs::Progress;
use crate::tui::tasks::World;
use crate::workflow::adopt::{self, Plan, Unmanaged, Way, Wish};
use crate::workflow::install::{InstallRoot, Sources};

/// Folders, each with whether it is in the home folder.
type Chosen = Vec<(PathBuf, bool)>;

/// This reads the disk.
fn sites(root: &Path, home: Option<&Path>) -> Vec<InstallRoot> {
    let project = Some(InstallRoot::project(root, home)).filter(|it| !it.is_global);
    project.into_iter().chain(InstallRoot::global(home).ok()).collect()
}

/// How many skills [`all`] would look at. This reads the disk.
pub fn count_unmanaged(root: &Path, home: Option<&Path>) -> usize {
    sites(root, home).iter().flat_map(Unmanaged::at).map(|it| it.by_name.len()).sum()
}

pub fn all(cx: &mut Context) {
    these(Vec::new(), cx);
}

/// Each of them wins over copies that differ from it.
pub fn these(chosen: Chosen, cx: &mut Context) {
    let root = cx.root.clone();
    wait_for(cx, "Comparing the copies", |world| plan(root, chosen, world), ask);
}

async fn plan(root: PathBuf, chosen: Chosen, world: Arc<World>) -> Result<Arc<[Plan]>> {
    let home = world.home.clone();
    let mut plans = Vec::new();
    for site in blocking(move || sites(&root, home.as_deref())).await {
        let here = chosen.iter().filter(|(_, is_personal)| *is_personal == site.is_global);
        let here: Vec<PathBuf> = here.map(|(path, _)| path.clone()).collect();
        if chosen.is_empty() || !here.is_empty() {
            let wish = Wish { chosen: here, ..Wish::for_all(site) };
            plans.push(adopt::plan(world.registry.clone(), wish).await?);
        }
    }
    Ok(plans.into())
}

fn list(sheet: &mut Sheet, plans: &[Plan], about: &About) {
    for plan in plans.iter().filter(|it| !it.skills.is_empty() || !it.passed.is_empty()) {
        let site = &plan.wish.site;
        sheet.heading(if site.is_global { "In your home folder" } else { "In this project" });
        if plan.sends_personal_skills(about) {
            let (question, consequence) = adoption::consent(plan, about);
            sheet.push(vec![
                Span::styled(question, theme::CAUTION.bold()),
                " ".into(),
                consequence.into(),
            ]);
        }
        for planned in &plan.skills {
            let style = if planned.way.refusal().is_some() { theme::CAUTION } else { theme::GOOD };
            let sign = if planned.way.refusal().is_some() { "! " } else { "+ " };
            sheet.push_hanging(Span::styled(sign, style.bold()), adoption::summary(planned, site));
        }
        adoption::passed(sheet, plan);
    }
}

fn ask(plans: Arc<[Plan]>, cx: &mut Context) {
    let about = cx.about.clone();
    let skills = || plans.iter().flat_map(|it| &it.skills);
    let taken = skills().filter(|it| it.way.refusal().is_none()).count();
    if taken == 0 {
        return report(plans.to_vec(), cx);
    }
    let mut effect =
        "The lockfile records each, and its copies become one folder in .agents/skills.".to_owned();
    if plans.iter().any(|it| it.uploads().next().is_some() && !it.wish.serves_new_skills(&about)) {
        effect += " What is uploaded waits for review.";
    }
    if plans.iter().any(|it| !it.wish.chosen.is_empty()) {
        effect += " A copy that differs is set aside in the data folder.";
    }
    if skills().count() > taken {
        effect += " Those marked ! are left as they are.";
    }
    let is_weighty = taken > 1 || plans.iter().any(|it| it.sends_personal_skills(&about));
    let shown = plans.clone();
    let compose = move |sheet: &mut Sheet| {
        sheet.push(Span::styled(format!("Adopt {}?", count(taken, "skill")), theme::STRONG));
        sheet.push_text(&effect, theme::PLAIN);
        list(sheet, &shown, &about);
    };
    let go_ahead = move |_: &Question, cx: &mut Context| {
        cx.start(
            "Adopting",
            |world, progress| carry_out(plans.clone(), world, progress),
            |done, cx| {
                cx.broadcast(Event::Installed);
                cx.feed.wake();
                match done {
                    Ok(done) => report(done, cx),
                    Err(error) => cx.show_errors("Not all was adopted", vec![error]),
                }
            },
        );
    };
    cx.open(Question::composed("Adopt", compose, go_ahead).wide().starting_on_cancel(is_weighty));
}

async fn carry_out(
    agreed: Arc<[Plan]>,
    world: Arc<World>,
    progress: Arc<Progress>,
) -> Result<Vec<Plan>> {
    let registry = &world.registry;
    progress.begin_changes(&**registry).await?;
    let mut done = Vec::new();
    for plan in agreed.iter() {
        // The project's skills have just changed the registry, and the home folder may have them too.
        let plan =
            if done.is_empty() { plan.clone() } else { plan.again(registry.clone()).await? };
        let sources =
            Sources::new(world.connection.clone()).with(&plan.wish.site, registry.clone());
        let step = |total| {
            progress.set_total(total);
            progress.step();
        };
        progress.restart();
        done.push(plan.carry_out(registry.clone(), sources, Some(world.data.clone()), step).await?);
    }
    Ok(done)
}

fn report(plans: Vec<Plan>, cx: &mut Context) {
    let skills = || plans.iter().flat_map(|it| &it.skills);
    let adopted = skills().filter(|it| matches!(it.way, Way::Adopted(_))).count();
    let paths = skills().filter(|it| it.way.refusal().is_none()).flat_map(|it| &it.strays);
    cx.broadcast(Event::Uploaded(paths.map(|it| it.path.clone()).collect()));
    cx.say(format!("Adopted {}", count(adopted, "skill")));
    let compose = move |sheet: &mut Sheet| {
        for plan in &plans {
            for planned in &plan.skills {
                if planned.way.refusal().is_some() {
                    adoption::line(sheet, planned, &plan.wish.site);
                }
                adoption::details(sheet, planned);
            }
            adoption::passed(sheet, plan);
            adoption::how_to_follow(sheet, plan);
        }
    };
    let mut trial = Sheet::new(usize::MAX);
    compose(&mut trial);
    if !trial.rows().is_empty() {
        cx.show_notice("Adopting", theme::CAUTION, compose);
    }
}
