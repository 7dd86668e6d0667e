//! From paths to revisions: choose the packages, validate each, work out what it would do, then send it.

mod item;
mod options;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::{Stream, StreamExt, stream};
pub use item::Item;
pub use options::Options;

use super::batch::Batch;
use super::discover::{Claim, Discovery, Intent, Passed, Reason, discover, settle_names};
use crate::model::lifecycle::permit;
use crate::model::{
    Action, ChangeKind, Code, Edit, Error, Etag, Result, Revision, Rule, Skill, SkillId,
};
use crate::package::Validator;
use crate::registry::{Change, OnFindings, Paging, Request, SharedRegistry, Upload};
use crate::{blocking, spawned};

/// Enough packages under way to keep the processors busy while commits wait for the disk.
const IN_FLIGHT: usize = 32;
/// Results come in order. So many may wait behind one large package without holding up the rest.
const AHEAD: usize = 256;

/// The packages that some paths stand for.
pub struct Selection {
    pub packages: Vec<(PathBuf, Claim)>,
    pub passed: Vec<Passed>,
}

/// One run of publishing.
pub struct Publisher {
    registry: SharedRegistry,
    validator: Validator,
    pub options: Options,
    pub batch: Batch,
}

/// Stops a publisher's work, which goes on in tasks of its own, when whoever waits for it gives up.
pub struct StopOnDrop(Arc<Publisher>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.batch.stop();
    }
}

impl Publisher {
    pub fn new(registry: SharedRegistry, options: Options) -> Arc<Self> {
        let validator = Validator::for_audience(registry.about().service.audience())
            .allowing_findings(options.allow_findings);
        let validator =
            if options.snapshot.is_some() { validator.of_a_commit() } else { validator };
        Arc::new(Self { registry, validator, options, batch: Batch::default() })
    }

    /// The name that a package gives itself, valid or not.
    pub fn name_of(&self, path: &Path) -> Option<String> {
        self.validator.name_of(path)
    }

    /// A package's path as the user knows it.
    pub fn shown(&self, path: &Path) -> PathBuf {
        match &self.options.snapshot {
            Some(snapshot) => snapshot.shown(&path.to_string_lossy()).into(),
            None => path.to_owned(),
        }
    }

    pub fn stop_on_drop(self: &Arc<Self>) -> StopOnDrop {
        StopOnDrop(self.clone())
    }

    pub async fn select(self: &Arc<Self>, paths: Vec<PathBuf>) -> Selection {
        let this = self.clone();
        blocking(move || {
            let Discovery { skills, mut passed } =
                discover(&paths, &this.validator, Intent::Publish);
            let packages = settle_names(skills, &this.validator, &mut passed);
            for it in &mut passed {
                it.path = this.shown(&it.path);
                if let Reason::Outranked(by) = &mut it.reason {
                    *by = this.shown(by);
                }
            }
            Selection { packages, passed }
        })
        .await
    }

    /// Validates each package and asks the registry where it stands. Nothing is changed.
    pub fn plan(
        self: Arc<Self>,
        packages: Vec<(PathBuf, Claim)>,
    ) -> impl Stream<Item = Item> + Send {
        let this = self.clone();
        let validate = move |(path, claim): (PathBuf, Claim)| {
            let this = this.clone();
            blocking(move || {
                let item =
                    Item::new(path.clone(), this.validator.path(&path), claim, &this.options);
                match &this.options.snapshot {
                    Some(snapshot) => item.within(snapshot),
                    None => Item { origin: this.validator.origin_of(&path, &item.report), ..item },
                }
            })
        };
        let look_up = move |mut item: Item| {
            let this = self.clone();
            // A future left waiting in a full buffer would keep its database connection.
            spawned(async move {
                if !item.is_to_be_sent() {
                    return item;
                }
                let found = this.batch.attempt(&[&*this.registry], this.look_up(&mut item)).await;
                item.settle(found)
            })
        };
        stream::iter(packages).map(validate).buffered(IN_FLIGHT).map(look_up).buffered(IN_FLIGHT)
    }

    async fn look_up(&self, item: &mut Item) -> Result<()> {
        let registry = &*self.registry;
        let options = &self.options;
        let Some(id) = &item.id else { return Ok(()) };
        item.skill = Error::optional(registry.skill(id).await)?;
        let Some(skill) = &item.skill else {
            item.effect = Some(ChangeKind::Created);
            return Ok(());
        };
        permit(&skill.summary(), Action::Edit)?;
        skill.require_provenance(options.provenance.as_ref())?;
        if let Some(namesake) =
            skill.namesake(item.origin.as_ref()).filter(|_| options.refuses_namesakes)
        {
            return Err(Error::new(Code::AlreadyExists, namesake)
                .with_hint("to have both, import it with `--prefix NAME`"));
        }
        let newest = registry.revisions(id, &Paging::first(1)).await?.items.pop();
        let mut candidates = Vec::from_iter(newest);
        if let Some(default) = &skill.default_revision
            && options.revision.is_none()
            && candidates.iter().all(|it| it.id != *default)
        {
            candidates.insert(0, registry.revision(id, default).await?);
        }
        // The registry looks further back, but only once it has been sent the content.
        for candidate in candidates {
            let needs_exemption = options.allow_findings && candidate.blocking_finding().is_some();
            if !needs_exemption && item.is_held_by(registry, &candidate).await? {
                item.revision = Some(candidate);
                break;
            }
        }
        item.effect =
            Some(if item.revision.is_some() { ChangeKind::Unchanged } else { ChangeKind::Revised });
        Ok(())
    }

    /// Uploads what `plan` found, and gives each item back in order, with what happened to it.
    pub fn send(
        self: Arc<Self>,
        planned: impl Stream<Item = Item> + Send,
    ) -> impl Stream<Item = Item> + Send {
        let places = Arc::new(tokio::sync::Semaphore::new(IN_FLIGHT));
        let sent = planned.map(move |mut item| {
            let (this, places) = (self.clone(), places.clone());
            spawned(async move {
                if !item.is_to_be_sent() {
                    return item;
                }
                let _place = places.acquire().await;
                let uploaded = this.batch.attempt(&[&*this.registry], this.upload(&mut item)).await;
                item.settle(uploaded)
            })
        });
        let mut ends: HashMap<Option<SkillId>, (Skill, Option<Revision>)> = HashMap::new();
        sent.buffered(AHEAD).map(move |mut item| {
            match (item.effect, item.repeats, ends.get(&item.id)) {
                (None, ..) => {}
                (_, false, _) => ends.extend(
                    item.skill.clone().map(|it| (item.id.clone(), (it, item.revision.clone()))),
                ),
                (_, true, Some((skill, revision))) => {
                    (item.skill, item.revision) = (Some(skill.clone()), revision.clone())
                }
                (_, true, None) => {
                    let error =
                        Error::refused("it equals an earlier package, which was not published");
                    item.refuse(Rule::Refused, error);
                }
            }
            item
        })
    }

    async fn upload(&self, item: &mut Item) -> Result<()> {
        let (Some(id), Some(package), options) = (&item.id, &item.report.package, &self.options)
        else {
            return Ok(());
        };
        let metadata = Edit { set_labels: options.labels.clone(), ..Edit::default() };
        if let (Some(skill), Some(holder)) = (&item.skill, &item.revision) {
            let mut afterwards = skill.clone();
            afterwards.describe(&metadata)?;
            // Only the registry knows whether these bytes once had the ID that is asked for.
            let has_its_id = options.revision.as_ref().is_none_or(|id| *id == holder.id);
            let is_as_asked = has_its_id && (item.is_served() || !options.serve);
            if is_as_asked && afterwards == *skill && skill.require_usable(holder).is_ok() {
                return Ok(());
            }
        }
        // Where the skill came from is not known, so this may be a namesake.
        let is_a_stranger = options.refuses_namesakes
            && item.skill.as_ref().is_some_and(|it| {
                let is_default = item
                    .revision
                    .as_ref()
                    .is_some_and(|holder| it.default_revision.as_ref() == Some(&holder.id));
                it.source.is_empty() && !is_default
            });
        let package = package.clone();
        let upload = Upload {
            archive: blocking(move || package.archive()).await?,
            revision: options.revision.clone(),
            serve: options.serve && !is_a_stranger,
            metadata,
            provenance: options.provenance.clone(),
            origin: item.origin.clone(),
            findings: if options.allow_findings { OnFindings::Allow } else { OnFindings::Store },
            ..Upload::default()
        };
        let seen = item.skill.as_ref().map_or(Etag::ABSENT, |skill| skill.etag);
        let if_match = options.as_planned.then_some(seen);
        let outcome = match options.dry_run {
            true => self.registry.rehearse(id, upload).await?,
            false => {
                let request = Request::new(id.clone(), Change::Upload(upload));
                self.registry.apply(Request { if_match, ..request }).await?
            }
        };
        // An upload that only serves or labels a revision leaves the content unchanged.
        item.effect = Some(if outcome.effect == ChangeKind::Updated {
            ChangeKind::Unchanged
        } else {
            outcome.effect
        });
        item.has_changed_skill = outcome.effect != ChangeKind::Unchanged;
        item.skill = Some(outcome.skill);
        item.revision = outcome.revision;
        item.withheld = outcome.withheld.or_else(|| {
            (is_a_stranger && options.serve).then(|| {
                Error::refused("the skill did not come from this repository, so it may be another of the same name")
                    .with_hint("review it, or reject it and import with `--prefix NAME`")
            })
        });
        Ok(())
    }
}
