//! From what was asked for to the steps that it takes.

use std::collections::HashMap;

use super::conflicts;
use super::fetch::Sources;
use super::following::{Following, Joiner};
use super::installer::Installer;
use super::lockfile::{Locked, Lockfile, Skills};
use super::step::{Adoption, Step, installed};
use super::strays::Stray;
use crate::model::{Error, Result, SetName, SkillName, SkillRef};
use crate::registry::SharedRegistry;

#[derive(Clone)]
pub enum InstallOp {
    /// A skill that is named with a revision is pinned. `claude_code` is absent unless it was chosen.
    Install {
        registry: SharedRegistry,
        skills: Vec<SkillRef>,
        sets: Vec<SetName>,
        claude_code: Option<bool>,
    },
    /// From each skill's own registry, or all from this one.
    Sync(Option<SharedRegistry>),
    /// The skills with these names or IDs; with none, all, and the sets too.
    Upgrade(Vec<String>),
    Uninstall {
        names: Vec<String>,
        sets: Vec<SetName>,
    },
    Adopt(SharedRegistry, Vec<Adoption>),
}

/// Each with what to call it if it fails.
pub(super) type Steps = Vec<(String, Result<Step>)>;

pub(super) struct Plan {
    pub before: Skills,
    pub following: Following,
    /// These come first, since a skill that joins may need the folder of one that leaves.
    pub leaving: Steps,
    pub steps: Steps,
    /// The folders that go if their skill is placed under another name.
    pub earlier_names: Skills,
    pub strays: HashMap<SkillName, Vec<Stray>>,
}

impl Plan {
    pub async fn of(op: InstallOp, installer: &Installer, sources: &Sources) -> Result<Self> {
        let site = &installer.site;
        let Lockfile { sets, skills } = match (&op, conflicts::read(&site.lockfile)?) {
            (InstallOp::Install { .. } | InstallOp::Adopt(..), found) => found.unwrap_or_default(),
            (_, Some(lockfile)) => lockfile,
            (_, None) => {
                return Err(Error::not_found(format!("there is no {}", site.lockfile.display()))
                    .with_hint(
                        "`skillreg install SKILL` makes it; --global is for the user's skills",
                    ));
            }
        };
        let mut plan = Self {
            before: skills,
            following: Following::new(sets),
            leaving: Vec::new(),
            steps: Vec::new(),
            earlier_names: Skills::new(),
            strays: HashMap::new(),
        };
        match op {
            InstallOp::Install { registry, skills, sets, claude_code } => {
                for set in sets {
                    let followed = plan
                        .following
                        .follow(&set, &registry, claude_code, &plan.before, site)
                        .await;
                    plan.following.failures.extend(followed.err().map(|error| (set, error)));
                }
                plan.install((&registry, &site.address_of(registry.about())), skills, claude_code);
            }
            InstallOp::Sync(source) => plan.sync(source, installer),
            InstallOp::Upgrade(names) if names.is_empty() => {
                plan.following.read_all(&plan.before, site, sources).await;
                plan.upgrade_all();
            }
            InstallOp::Upgrade(names) => {
                plan.earlier_names = plan.unpinned();
                plan.steps = plan.named(names, Step::Upgrade);
            }
            InstallOp::Uninstall { names, sets } => {
                for set in sets {
                    let dropped = plan.following.unfollow(&set);
                    plan.following.failures.extend(dropped.err().map(|error| (set, error)));
                }
                let is_named = |locked: &Locked| {
                    names
                        .iter()
                        .any(|it| installed(&plan.before, it).is_ok_and(|it| it.1 == locked))
                };
                plan.leaving = plan.leavers(is_named);
                plan.steps = plan.named(names, Step::Uninstall);
            }
            InstallOp::Adopt(registry, all) => {
                all.into_iter().for_each(|it| plan.adopt(&registry, it))
            }
        }
        let failures = std::mem::take(&mut plan.following.failures).into_iter();
        plan.leaving.extend(failures.map(|(set, error)| (format!("set {set}"), Err(error))));
        Ok(plan)
    }

    fn named(&self, typed: Vec<String>, step: fn(SkillName, Locked) -> Step) -> Steps {
        let find = |text: String| {
            let found =
                installed(&self.before, &text).map(|(name, it)| step(name.clone(), it.clone()));
            let is_a_set = self.following.sets.keys().any(|it| it.as_str() == text);
            let hint = "it is a set; `--set` names one, and an upgrade with no name follows all";
            (text, found.map_err(|error| if is_a_set { error.with_hint(hint) } else { error }))
        };
        typed.into_iter().map(find).collect()
    }

    fn each(&self, step: impl Fn(&SkillName, &Locked) -> Option<Step>) -> Steps {
        let steps = self
            .before
            .iter()
            .filter_map(|(name, locked)| Some((name.to_string(), Ok(step(name, locked)?))));
        steps.collect()
    }

    fn unpinned(&self) -> Skills {
        self.before
            .iter()
            .filter(|(_, it)| !it.pinned)
            .map(|(name, it)| (name.clone(), it.clone()))
            .collect()
    }

    /// One that `is_named` has a step of its own.
    fn leavers(&self, is_named: impl Fn(&Locked) -> bool) -> Steps {
        self.each(|name, locked| {
            (self.following.has_left(locked) && !is_named(locked))
                .then(|| Step::Leave(name.clone(), locked.clone()))
        })
    }

    fn joiners(&self) -> Steps {
        let step = |Joiner { followed, registry, id, .. }| {
            (id.to_string(), Ok(Step::Join(registry.clone(), id.clone(), followed.claude_code)))
        };
        self.following.joiners(&self.before).into_iter().map(step).collect()
    }

    /// With the link, if one of its sets has that.
    fn upgrade(&self, name: &SkillName, locked: &Locked) -> Step {
        let claude_code = locked.claude_code
            || (!locked.pinned && self.following.fresh_sets_of(locked).any(|it| it.claude_code));
        Step::Upgrade(name.clone(), Locked { claude_code, ..locked.clone() })
    }

    fn install(
        &mut self,
        (registry, address): (&SharedRegistry, &str),
        skills: Vec<SkillRef>,
        claude_code: Option<bool>,
    ) {
        let scope = &registry.about().scope;
        let is_named = |locked: &Locked| {
            locked.is_from(address, scope)
                && skills.iter().any(|it| it.candidates.contains(&locked.id))
        };
        let members = self.each(|name, locked| {
            let is_member = self.following.fresh_sets_of(locked).next().is_some();
            (is_member && !is_named(locked)).then(|| self.upgrade(name, locked))
        });
        let mut joiners = self.joiners();
        joiners.retain(|(id, _)| {
            skills.iter().all(|it| it.candidates.iter().all(|it| it.as_str() != id))
        });
        self.leaving = self.leavers(is_named);
        let install =
            |it: SkillRef| (it.to_string(), Ok(Step::Install(registry.clone(), it, claude_code)));
        self.steps = skills.into_iter().map(install).chain(members).chain(joiners).collect();
        self.earlier_names = self.before.clone();
    }

    fn upgrade_all(&mut self) {
        self.leaving = self.leavers(|_| false);
        self.steps = self.each(|name, locked| {
            (!self.following.has_left(locked)).then(|| self.upgrade(name, locked))
        });
        self.steps.extend(self.joiners());
        self.earlier_names = self.unpinned();
    }

    fn sync(&mut self, source: Option<SharedRegistry>, installer: &Installer) {
        self.steps = self
            .each(|name, locked| Some(Step::Sync(source.clone(), name.clone(), locked.clone())));
        for (name, receipt, found) in installer.leftovers(&self.before) {
            let (name, locked) = (name.clone(), receipt.locked.clone());
            let is_untouched = installer.is_untouched(&name, &found, None);
            // One that has a new name goes when that is installed.
            let is_renamed = self.before.values().any(|it| it.is_same_skill(&locked));
            if is_untouched {
                self.earlier_names.insert(name.clone(), locked.clone());
            }
            if !is_renamed && !receipt.is_adopted {
                let step = if is_untouched && found.settings().is_none() {
                    Step::Uninstall
                } else {
                    Step::Linger
                };
                self.steps.push((name.to_string(), Ok(step(name, locked))));
            }
        }
    }

    fn adopt(
        &mut self,
        registry: &SharedRegistry,
        Adoption { name, strays, claude_code, holder }: Adoption,
    ) {
        let step = match holder {
            Some(holder) => Ok(Step::Adopt(registry.clone(), holder, claude_code)),
            None => installed(&self.before, name.as_str()).map(|(_, locked)| {
                let claude_code = claude_code || locked.claude_code;
                Step::Sync(None, name.clone(), Locked { claude_code, ..locked.clone() })
            }),
        };
        self.steps.push((name.to_string(), step));
        self.strays.insert(name, strays);
    }
}
