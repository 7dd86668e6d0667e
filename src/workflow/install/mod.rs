//! Installing skills for coding agents, and keeping them as `skillreg.lock` says.

mod aside;
mod fetch;
mod installer;
mod link;
mod lockfile;
mod outcome;
mod outdated;
mod receipts;
mod root;
mod step;
mod strays;
mod swaps;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub use aside::Removal;
pub use fetch::Sources;
use futures_util::{StreamExt, stream};
pub use installer::FORCE_HINT;
use installer::Installer;
pub use lockfile::{Locked, Skills};
pub use outcome::{InstallOutcome, Installed};
pub use outdated::{OutdatedSkill, outdated};
use receipts::Receipt;
pub use receipts::installed_at;
pub use root::InstallRoot;
pub use step::{Adoption, Holder};
use step::{Run, Step, installed};
pub use strays::Stray;

use crate::model::{Error, Result, SkillName, SkillRef};
use crate::package::Footprint;
use crate::registry::SharedRegistry;
use crate::{blocking, guarded, spawned};

const IN_FLIGHT: usize = 16;

#[derive(Clone)]
pub enum InstallOp {
    /// A skill that is named with a revision is pinned. `claude_code` is absent unless it was chosen.
    Install {
        registry: SharedRegistry,
        skills: Vec<SkillRef>,
        claude_code: Option<bool>,
    },
    /// From each skill's own registry, or all from this one.
    Sync(Option<SharedRegistry>),
    /// The skills with these names or IDs; with none, all.
    Upgrade(Vec<String>),
    Uninstall(Vec<String>),
    Adopt(SharedRegistry, Vec<Adoption>),
}

#[derive(Clone)]
pub struct InstallRequest {
    pub site: InstallRoot,
    pub op: InstallOp,
    /// Replace local changes, and folders of another origin.
    pub force: bool,
}

/// What was asked for, and how it ended.
pub type InstallResult = (String, Result<Installed>);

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
    let (steps, mut skills) = steps(op.clone(), &installer)?;
    let mut earlier_names = skills.clone();
    let mut strays = HashMap::new();
    match op {
        InstallOp::Sync(_) => {
            let lost =
                installer.leftovers(&skills).map(|(name, it, _)| (name.clone(), it.locked.clone()));
            earlier_names = lost.collect();
        }
        InstallOp::Upgrade(_) => earlier_names.retain(|_, locked| !locked.pinned),
        InstallOp::Adopt(_, all) => {
            earlier_names.clear();
            strays.extend(all.into_iter().map(|it| (it.name, it.strays)));
        }
        InstallOp::Install { .. } | InstallOp::Uninstall(_) => {}
    }
    let run = Arc::new(Run {
        installer: installer.clone(),
        sources,
        before: skills.clone(),
        earlier_names,
        strays,
        claimed: Mutex::default(),
    });

    let total = steps.len();
    let start = |(label, step): (String, Result<Step>)| {
        let run = run.clone();
        spawned(async move { (label, guarded(async { run.take(step?).await }).await) })
    };
    let mut ends = stream::iter(steps).map(start).buffered(IN_FLIGHT);
    let mut ended: Vec<InstallResult> = Vec::new();
    while let Some((label, end)) = ends.next().await {
        match end {
            Ok(all) => ended.extend(all.into_iter().map(|settled| (label.clone(), Ok(settled)))),
            Err(error) => ended.push((label, Err(error))),
        }
        progress(total);
    }

    run.sources.close().await;

    let mut removed = Vec::new();
    for Installed { name, outcome, locked, is_authors, .. } in ended.iter().flat_map(|(_, end)| end)
    {
        match outcome {
            InstallOutcome::Removed => {
                skills.remove(name);
                removed.push(name.clone());
            }
            InstallOutcome::Withdrawn => removed.push(name.clone()),
            _ if *is_authors => {}
            _ => drop(skills.insert(name.clone(), locked.clone())),
        }
    }
    blocking(move || installer.commit(skills, &removed)).await.map(|()| ended)
}

type Steps = Vec<(String, Result<Step>)>;

fn steps(op: InstallOp, installer: &Installer) -> Result<(Steps, Skills)> {
    let site = &installer.site;
    let skills = match (&op, lockfile::read(&site.lockfile)?) {
        (InstallOp::Install { .. } | InstallOp::Adopt(..), found) => found.unwrap_or_default(),
        (_, Some(skills)) => skills,
        (_, None) => {
            return Err(Error::not_found(format!("there is no {}", site.lockfile.display()))
                .with_hint(
                    "`skillreg install SKILL` makes it; --global is for the user's skills",
                ));
        }
    };
    let chosen = |mut typed: Vec<String>, step: &dyn Fn(SkillName, Locked) -> Step| -> Steps {
        if typed.is_empty() {
            typed = skills.keys().map(SkillName::to_string).collect();
        }
        let find = |text: String| {
            let found = installed(&skills, &text).map(|(name, it)| step(name.clone(), it.clone()));
            (text, found)
        };
        typed.into_iter().map(find).collect()
    };
    let steps = match op {
        InstallOp::Install { registry, skills: wanted, claude_code } => {
            let step = |it: SkillRef| {
                (it.to_string(), Ok(Step::Install(registry.clone(), it, claude_code)))
            };
            wanted.into_iter().map(step).collect()
        }
        InstallOp::Sync(source) => {
            // One that has a new name goes when that is installed.
            let is_gone = |(_, receipt, found): &(_, &Receipt, Footprint)| {
                !receipt.is_adopted
                    && found.settings().is_none()
                    && !skills.values().any(|it| it.is_same_skill(&receipt.locked))
            };
            let gone = installer.leftovers(&skills).filter(is_gone).map(|(name, receipt, _)| {
                (name.to_string(), Ok(Step::Uninstall(name.clone(), receipt.locked.clone())))
            });
            let mut steps =
                chosen(Vec::new(), &|name, locked| Step::Sync(source.clone(), name, locked));
            steps.extend(gone);
            steps
        }
        InstallOp::Adopt(registry, all) => {
            let step = |Adoption { name, holder, claude_code, .. }| {
                let label = name.to_string();
                let step = match holder {
                    Some(holder) => Ok(Step::Adopt(registry.clone(), holder, claude_code)),
                    None => installed(&skills, &label).map(|(_, locked)| {
                        let claude_code = claude_code || locked.claude_code;
                        Step::Sync(None, name, Locked { claude_code, ..locked.clone() })
                    }),
                };
                (label, step)
            };
            all.into_iter().map(step).collect()
        }
        InstallOp::Upgrade(names) => chosen(names, &Step::Upgrade),
        InstallOp::Uninstall(names) => chosen(names, &Step::Uninstall),
    };
    Ok((steps, skills))
}
