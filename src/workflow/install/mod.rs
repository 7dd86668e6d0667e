//! Installing skills for coding agents, and keeping them as `skillreg.lock` says.

mod aside;
mod burden;
mod conflicts;
mod fetch;
mod following;
mod installer;
mod link;
mod lockfile;
mod outcome;
mod outdated;
mod plan;
mod receipts;
mod root;
mod step;
mod strays;
mod swaps;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub use aside::Removal;
pub use burden::Burden;
pub use fetch::Sources;
use futures_util::{StreamExt, stream};
pub use installer::FORCE_HINT;
use installer::Installer;
use lockfile::Lockfile;
pub use lockfile::{Locked, Skills};
use outcome::Choice;
pub use outcome::{InstallOutcome, Installed};
pub use outdated::{OutdatedSkill, outdated};
pub use plan::InstallOp;
use plan::{Plan, Steps};
pub use receipts::installed_at;
pub use root::InstallRoot;
pub use step::{Adoption, Holder};
use step::{Run, Step};
pub use strays::Stray;

use crate::model::{Result, SkillName};
use crate::{blocking, guarded, spawned};

const IN_FLIGHT: usize = 16;

#[derive(Clone)]
pub struct InstallRequest {
    pub site: InstallRoot,
    pub op: InstallOp,
    /// Replace local changes, and folders of another origin.
    pub force: bool,
}

/// What was asked for, and how it ended.
pub type InstallResult = (String, Result<Installed>);

/// The process may be about to end, so this does not wait for the installer's last owner.
struct AbandonOnDrop(Arc<Installer>);

impl Drop for AbandonOnDrop {
    fn drop(&mut self) {
        self.0.abandon();
    }
}

/// One skill's refusal never stops the rest. `data` is the program's data folder.
pub async fn run(
    order: InstallRequest,
    sources: Sources,
    data: Option<PathBuf>,
    progress: impl Fn(usize),
) -> Result<Vec<InstallResult>> {
    let InstallRequest { site, op, force } = order;
    let installer =
        Arc::new(blocking(move || Installer::open(site, data.as_deref(), force)).await?);
    let _unless_committed = AbandonOnDrop(installer.clone());
    let Plan { before, mut following, leaving, steps, mut earlier_names, strays } =
        Plan::of(op, &installer, &sources).await?;
    let (sources, total) = (Arc::new(sources), leaving.len() + steps.len());
    let run = |before: &Skills, earlier_names, strays| Run {
        installer: installer.clone(),
        sources: sources.clone(),
        before: before.clone(),
        earlier_names,
        strays,
        claimed: Mutex::default(),
    };

    let (mut skills, mut removed) = (before.clone(), HashSet::new());
    let mut ended =
        take_all(leaving, run(&skills, Skills::new(), Default::default()), || progress(total))
            .await;
    enter(&ended, &mut skills, &mut removed);
    earlier_names.retain(|name, _| !removed.contains(name));
    let rest = take_all(steps, run(&skills, earlier_names, strays), || progress(total)).await;
    enter(&rest, &mut skills, &mut removed);
    ended.extend(rest);
    sources.close().await;

    for Installed { choice, locked, .. } in ended.iter().flat_map(|(_, end)| end) {
        match choice {
            Some(Choice::Wanted) => following.note_wanted(locked),
            Some(Choice::Unwanted) => following.note_unwanted(locked),
            None => {}
        }
    }
    following.record(&mut skills, &before);
    let (lockfile, removed) = (Lockfile { sets: following.sets, skills }, Vec::from_iter(removed));
    blocking(move || installer.commit(lockfile, &removed)).await.map(|()| ended)
}

async fn take_all(steps: Steps, run: Run, progress: impl Fn()) -> Vec<InstallResult> {
    let run = Arc::new(run);
    let start = |(label, step): (String, Result<Step>)| {
        let run = run.clone();
        spawned(async move { (label, guarded(async { run.take(step?).await }).await) })
    };
    let mut ends = stream::iter(steps).map(start).buffered(IN_FLIGHT);
    let mut ended = Vec::new();
    while let Some((label, end)) = ends.next().await {
        match end {
            Ok(all) => ended.extend(all.into_iter().map(|settled| (label.clone(), Ok(settled)))),
            Err(error) => ended.push((label, Err(error))),
        }
        progress();
    }
    ended
}

/// Brings the lockfile's skills, and the names of the folders that are gone, up to date with `ended`.
fn enter(ended: &[InstallResult], skills: &mut Skills, removed: &mut HashSet<SkillName>) {
    for Installed { name, outcome, locked, stays_out, .. } in ended.iter().flat_map(|(_, end)| end)
    {
        match outcome {
            InstallOutcome::Removed => {
                skills.remove(name);
                removed.insert(name.clone());
            }
            InstallOutcome::Withdrawn => drop(removed.insert(name.clone())),
            _ if *stays_out => {}
            _ => {
                skills.insert(name.clone(), locked.clone());
                removed.remove(name);
            }
        }
    }
}
