//! Taking the unmanaged skills in the agents' folders into a registry and the lockfile.

mod obstacles;
mod plan;
mod records;
mod unmanaged;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use futures_util::{StreamExt, stream};
pub use plan::plan;
pub use unmanaged::Unmanaged;

use super::install::{
    self, Adoption, Holder, InstallOp, InstallOutcome, InstallRequest, InstallRoot, Installed,
    Sources, Stray,
};
use super::publish::{Item, Options, Publisher};
use crate::model::lifecycle::serve;
use crate::model::{Error, Origin, Recipient, Release, Result};
use crate::package::Comparison;
use crate::registry::{About, SharedRegistry};

#[derive(Clone)]
pub struct Wish {
    pub site: InstallRoot,
    /// With these and `chosen` empty, it is for all.
    pub names: Vec<String>,
    /// Copies that win over any that differ from them.
    pub chosen: Vec<PathBuf>,
    pub activate: bool,
}

impl Wish {
    pub fn for_all(site: InstallRoot) -> Self {
        Self { site, names: Vec::new(), chosen: Vec::new(), activate: false }
    }

    fn is_for_all(&self) -> bool {
        self.names.is_empty() && self.chosen.is_empty()
    }

    /// What agents on this machine load already is no news to them. To anyone else it is.
    pub fn serves_new_skills(&self, registry: &About) -> bool {
        self.activate || registry.is_on_this_machine()
    }
}

#[derive(Clone)]
pub struct Plan {
    pub wish: Wish,
    pub skills: Vec<Planned>,
    /// What is kept up elsewhere, each with the reason.
    pub passed: Vec<(PathBuf, String)>,
}

#[derive(Clone)]
pub struct Planned {
    pub name: String,
    pub strays: Vec<Stray>,
    pub origin: Option<Origin>,
    pub way: Way,
    claude_code: bool,
}

/// What is to become of a skill, or has.
#[derive(Clone)]
pub enum Way {
    Upload(Box<Item>),
    /// The registry has its content.
    Record(Holder),
    /// It equals the skill that is installed under its name.
    Merge,
    Adopted(Box<Installed>),
    Left(Error, Vec<Difference>),
}

#[derive(Clone)]
pub struct Difference {
    pub from: String,
    pub to: String,
    pub comparison: Result<Comparison>,
}

impl Way {
    /// Adopting is never forced, so no hint may say that it can be.
    fn left(mut error: Error) -> Self {
        error.hint = error.hint.map(|it| it.trim_end_matches(install::FORCE_HINT).to_owned());
        Self::Left(error, Vec::new())
    }

    pub fn refusal(&self) -> Option<&Error> {
        if let Self::Left(error, _) = self { Some(error) } else { None }
    }
}

/// The revision that has an item's content, if that can be installed.
fn holder_in(item: &Item) -> Result<Holder> {
    let content = item.package()?.content_digest().clone();
    let (skill, revision) = (item.skill.as_ref().zip(item.revision.as_ref()))
        .ok_or_else(|| Error::refused("the registry has made no revision of it"))?;
    serve(skill, Some(revision), Recipient::Insider)?;
    if let Some(objection) = &revision.objection {
        let command = format!("skillreg review approve {}@{} --activate", skill.id, revision.id);
        return Err(Error::refused(objection.clone())
            .with_hint(format!("to keep it all the same, first run: {command}")));
    }
    // An upgrade would otherwise trade it for the default, before anyone has reviewed it.
    let is_pinned = revision.release == Release::Waiting
        && skill.default_revision.as_ref() != Some(&revision.id);
    Ok(Holder { id: skill.id.clone(), revision: revision.id.clone(), content, is_pinned })
}

impl Plan {
    pub fn uploads(&self) -> impl Iterator<Item = &Planned> {
        self.skills.iter().filter(|it| matches!(it.way, Way::Upload(_)))
    }

    pub fn has_work(&self) -> bool {
        self.skills.iter().any(|it| it.way.refusal().is_none())
    }

    /// If so, the user must agree first.
    pub fn sends_personal_skills(&self, registry: &About) -> bool {
        self.wish.site.is_global
            && !registry.is_on_this_machine()
            && self.uploads().next().is_some()
    }

    /// The adopted skills that came from each repository and ref.
    pub fn upstreams(&self) -> BTreeMap<(&str, Option<&str>), Vec<&str>> {
        let mut all = BTreeMap::<_, Vec<_>>::new();
        for Planned { name, origin, way, .. } in &self.skills {
            if let (Some(origin), Way::Adopted(_)) = (origin, way) {
                all.entry((&*origin.url, origin.reference.as_deref())).or_default().push(&**name);
            }
        }
        all
    }

    /// Plans anew, for no skill but those that this would adopt.
    pub async fn again(&self, registry: SharedRegistry) -> Result<Self> {
        let mut fresh = plan(registry, self.wish.clone()).await?;
        let was = |name: &str| self.skills.iter().find(|it| it.name == name);
        fresh.skills = (fresh.skills.into_iter())
            .filter_map(|now| match was(&now.name)? {
                left if left.way.refusal().is_some() => Some(left.clone()),
                Planned { way: Way::Upload(_), .. } => Some(now),
                agreed if matches!(now.way, Way::Upload(_)) => Some(agreed.clone()),
                _ => Some(now),
            })
            .collect();
        Ok(fresh)
    }

    /// Afterwards each skill is adopted or left. `data` is the program's data folder.
    pub async fn carry_out(
        mut self,
        registry: SharedRegistry,
        sources: Sources,
        data: Option<PathBuf>,
        progress: impl Fn(usize),
    ) -> Result<Self> {
        let total = self.uploads().count()
            + self.skills.iter().filter(|it| it.way.refusal().is_none()).count();
        for is_new in [true, false] {
            self.upload(&registry, is_new, || progress(total)).await;
        }
        let adoptions: Vec<Adoption> = self.skills.iter().filter_map(Planned::adoption).collect();
        if adoptions.is_empty() {
            let site = self.wish.site.clone();
            return crate::blocking(move || site.tidy()).await.map(|()| self);
        }
        let op = InstallOp::Adopt(registry, adoptions);
        let request = InstallRequest { site: self.wish.site.clone(), op, force: false };
        let results = install::run(request, sources, data, |_| progress(total)).await?;
        let mut results: HashMap<_, _> = results.into_iter().collect();
        for planned in &mut self.skills {
            if let Some(result) = results.remove(&planned.name) {
                planned.way = match result {
                    Ok(Installed {
                        outcome: InstallOutcome::Withdrawn, withdrawal, notes, ..
                    }) => {
                        let why: Vec<String> = withdrawal.into_iter().chain(notes).collect();
                        Way::left(
                            Error::refused(why.join("; "))
                                .with_hint("the installed one is gone; remove its copies too"),
                        )
                    }
                    Ok(installed) => Way::Adopted(Box::new(installed)),
                    Err(error) => Way::left(error),
                };
            }
        }
        Ok(self)
    }

    /// Uploads the skills that the registry lacks, or else those that it has.
    async fn upload(&mut self, registry: &SharedRegistry, is_new: bool, step: impl Fn()) {
        let serve =
            if is_new { self.wish.serves_new_skills(registry.about()) } else { self.wish.activate };
        let options = Options { serve, as_planned: true, ..Options::default() };
        let publisher = Publisher::new(registry.clone(), options);
        let _unless_wanted = publisher.stop_on_drop();
        let (mut places, mut items) = (Vec::new(), Vec::new());
        for (at, planned) in self.skills.iter().enumerate() {
            if let Way::Upload(item) = &planned.way
                && item.skill.is_none() == is_new
            {
                places.push(at);
                items.push((**item).clone());
            }
        }
        let mut sent = stream::iter(places).zip(publisher.send(stream::iter(items))).boxed();
        while let Some((at, item)) = sent.next().await {
            self.skills[at].way = holder_in(&item).map_or_else(Way::left, Way::Record);
            step();
        }
    }
}

impl Planned {
    fn adoption(&self) -> Option<Adoption> {
        let holder = match &self.way {
            Way::Record(holder) => Some(holder.clone()),
            Way::Merge => None,
            _ => return None,
        };
        let (name, strays) = (self.name.parse().ok()?, self.strays.clone());
        Some(Adoption { name, strays, claude_code: self.claude_code, holder })
    }
}
