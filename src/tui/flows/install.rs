//! Installing skills for coding agents, and looking after those that are installed.

use std::path::PathBuf;
use std::sync::Arc;

use crate::blocking;
use crate::model::{Error, Result, RevisionId, SetName, SkillRef, Summary};
use crate::package::Tokens;
use crate::present::{self, change, installs, theme};
use crate::registry::Feature;
use crate::text::{count, number};
use crate::tui::context::Context;
use crate::tui::dialogs::Question;
use crate::tui::events::Event;
use crate::tui::jobs::Progress;
use crate::tui::tasks::World;
use crate::workflow::budget::Load;
use crate::workflow::install::{
    self, Burden, InstallOp, InstallOutcome, InstallRequest, InstallResult, InstallRoot, Installed,
    OutdatedSkill, Sources,
};

/// Where skills are installed. Finding the root reads the disk, so a job does that.
#[derive(Clone)]
pub enum Place {
    /// The project that this folder is in.
    Project(PathBuf),
    User,
    Root(InstallRoot),
}

impl Place {
    fn whom(&self) -> &'static str {
        if matches!(self, Self::User) { "for you, in every project" } else { "in this project" }
    }

    fn note(&self, cx: &Context) -> String {
        match matches!(self, Self::User) || cx.about.service.has(Feature::Sharing) {
            true => String::new(),
            false => format!("\n\nNote: {}.", installs::UNREACHABLE),
        }
    }
}

struct Report {
    /// Those that are over their budgets, if anything was added.
    overloads: Vec<Load>,
    results: Vec<InstallResult>,
    cost: Tokens,
}

/// `pin` is a revision other than the default, for one skill.
pub fn ask(skills: &[Summary], pin: Option<RevisionId>, place: Place, cx: &mut Context) {
    let at = pin.as_ref().map(|id| format!("@{id}")).unwrap_or_default();
    let mut text = format!("Install {}{at} {}? ", change::subject(skills), place.whom());
    text += match (&pin, skills) {
        (Some(_), _) => "That is not the default revision, so it will be pinned.",
        (None, [_]) => "It will follow the default revision, without a pin.",
        (None, _) => "They will follow their default revisions, without a pin.",
    };
    text += &place.note(cx);
    if skills.len() > 1 {
        text += &format!("\n\n{}", change::names(skills));
    }
    let reference =
        |it: &Summary| SkillRef { revision: pin.clone(), ..SkillRef::exact(it.id.clone()) };
    let op = InstallOp::Install {
        registry: cx.tasks.world.registry.clone(),
        skills: skills.iter().map(reference).collect(),
        sets: Vec::new(),
        claude_code: None,
    };
    let question =
        Question::new("Install", text, move |_, cx| start(op.clone(), place.clone(), false, cx));
    cx.open(question.starting_on_cancel(skills.len() > 1));
}

pub fn ask_to_follow(set: SetName, members: &[Summary], place: Place, cx: &mut Context) {
    let (whom, note, names) = (place.whom(), place.note(cx), change::names(members));
    let text = format!(
        "Install the set {set} {whom}? Each upgrade then brings what has joined it, and takes out what has left.{note}\n\n{names}"
    );
    let registry = cx.tasks.world.registry.clone();
    let op =
        InstallOp::Install { registry, skills: Vec::new(), sets: vec![set], claude_code: None };
    let question =
        Question::new("Install", text, move |_, cx| start(op.clone(), place.clone(), false, cx));
    cx.open(question.starting_on_cancel(true));
}

pub fn ask_to_unfollow(set: SetName, place: Place, cx: &mut Context) {
    let text = format!(
        "Uninstall the set {set} {}? A skill stays if it was edited, was installed by itself, or is in another set.",
        place.whom()
    );
    let op = InstallOp::Uninstall { names: Vec::new(), sets: vec![set] };
    let question =
        Question::new("Uninstall", text, move |_, cx| start(op.clone(), place.clone(), false, cx));
    cx.open(question.dangerous());
}

pub fn sync(place: Place, cx: &mut Context) {
    start(InstallOp::Sync(None), place, false, cx);
}

/// `lockfile` is the root's, as it is to be shown, and `names` are the skills in it.
pub fn ask_to_upgrade(root: InstallRoot, lockfile: &str, names: &[&str], cx: &mut Context) {
    let text = format!(
        "Move the skills in {lockfile} to their default revisions? Pinned ones stay, and its sets are followed.\n\n{}",
        names.join(", ")
    );
    let moves = cx.tasks.spawn(|world| moves_in_sets(root.clone(), world));
    let question = Question::new("Upgrade", text, move |_, cx| {
        start(InstallOp::Upgrade(Vec::new()), Place::Root(root.clone()), false, cx)
    });
    cx.open(question.with_late_text("", moves).starting_on_cancel(names.len() > 1));
}

/// What an upgrade would bring and take out.
async fn moves_in_sets(site: InstallRoot, world: Arc<World>) -> Result<String> {
    let own = site.clone();
    if blocking(move || own.read_lockfile()).await?.sets.is_empty() {
        return Ok(String::new());
    }
    let sources = Sources::new(world.connection.clone()).with(&site, world.registry.clone());
    let all = install::outdated(&site, &sources).await?;
    let sentence = |lead: &str, is_one: fn(&&OutdatedSkill) -> bool| {
        let names: Vec<&str> = all.iter().filter(is_one).map(|it| &*it.name).collect();
        if names.is_empty() { String::new() } else { format!("{lead}: {}.\n", names.join(", ")) }
    };
    Ok(sentence("These have joined a set, and come", |it| it.joined.is_some())
        + &sentence("These have left, and go unless you have changed them", |it| {
            !it.left.is_empty()
        }))
}

pub fn ask_to_uninstall(root: InstallRoot, lockfile: &str, name: String, cx: &mut Context) {
    let text = format!("Uninstall {name}, and take it out of {lockfile}?");
    let question = Question::new("Uninstall", text, move |_, cx| {
        start(
            InstallOp::Uninstall { names: vec![name.clone()], sets: Vec::new() },
            Place::Root(root.clone()),
            false,
            cx,
        )
    });
    cx.open(question.dangerous());
}

fn start(op: InstallOp, place: Place, force: bool, cx: &mut Context) {
    let doing = match op {
        InstallOp::Install { .. } => "Installing",
        InstallOp::Adopt(..) => "Adopting",
        InstallOp::Sync(_) => "Syncing",
        InstallOp::Upgrade(_) => "Upgrading",
        InstallOp::Uninstall { .. } => "Uninstalling",
    };
    let (sent_op, sent_place) = (op.clone(), place.clone());
    cx.start(
        doing,
        |world, progress| run(sent_op, sent_place, force, world, progress),
        |report, cx| {
            cx.broadcast(Event::Installed);
            match report {
                Ok(report) => finished(report, op, place, cx),
                Err(error) => cx.show_errors("Not done", vec![error]),
            }
        },
    );
}

async fn run(
    op: InstallOp,
    place: Place,
    force: bool,
    world: Arc<World>,
    progress: Arc<Progress>,
) -> Result<Report> {
    let site = match place {
        Place::Project(folder) => InstallRoot::project(&folder, world.home.as_deref()),
        Place::User => InstallRoot::global(world.home.as_deref())?,
        Place::Root(root) => root,
    };
    let sources = Sources::new(world.connection.clone()).with(&site, world.registry.clone());
    let step = |total| {
        progress.set_total(total);
        progress.step();
    };
    let request = InstallRequest { site: site.clone(), op, force };
    let results = install::run(request, sources, Some(world.data.clone()), step).await?;
    blocking(move || {
        let Burden { cost, overloads } = Burden::after(&results, &site, world.home.as_deref())?;
        Ok(Report { overloads, results, cost: cost.1 })
    })
    .await
}

fn finished(
    Report { overloads, results, cost }: Report,
    op: InstallOp,
    place: Place,
    cx: &mut Context,
) {
    let installed: Vec<&Installed> = results.iter().flat_map(|(_, result)| result).collect();
    let tally = InstallOutcome::ALL.iter().filter_map(|outcome| {
        let found = installed.iter().filter(|it| it.outcome == *outcome).count();
        (found > 0).then(|| format!("{found} {outcome}"))
    });
    let cost = format!("about {} tokens in context", number(cost.description as u64));
    cx.say(tally.chain([cost]).collect::<Vec<_>>().join(", "));

    // No refusal of another skill may hide a withdrawal.
    let has_withdrawals = installed.iter().any(|it| it.withdrawal.is_some());
    let refusal = |(asked, result): &InstallResult| Some(result.clone().err()?.in_field(asked));
    let refusals: Vec<Error> = results.iter().filter_map(refusal).collect();
    if refusals.is_empty() {
        cx.broadcast(Event::Finished(installed.iter().map(|it| it.locked.id.clone()).collect()));
        let has_remarks = |it: &&Installed| {
            [&it.deprecation, &it.withdrawal, &it.waiting].iter().any(|it| it.is_some())
                || !it.findings.is_empty()
                || !it.notes.is_empty()
        };
        if installed.iter().any(has_remarks) || !overloads.is_empty() {
            cx.show_notice("Done", theme::CAUTION, move |sheet| {
                results.iter().for_each(|it| installs::remarks(sheet, it));
                present::budget::warnings(sheet, &overloads);
            });
        }
    } else if has_withdrawals {
        cx.show_notice("Not all was done", theme::BAD, move |sheet| {
            results.iter().for_each(|it| installs::remarks(sheet, it))
        });
    } else if refusals.iter().all(|error| error.can_be_forced) {
        let reasons: Vec<&str> = refusals.iter().map(|error| &*error.message).collect();
        let text = format!(
            "{}\n\nGo ahead with {} anyway? Your files in them will be set aside.",
            reasons.join("\n"),
            count(reasons.len(), "skill")
        );
        let force =
            move |_: &Question, cx: &mut Context| start(op.clone(), place.clone(), true, cx);
        cx.open(Question::new("Force", text, force).dangerous());
    } else {
        cx.show_errors("Not done", refusals);
    }
}
