//! Random work by several callers. Whatever they do, what is served was released by someone who was
//! allowed to, and has not been taken back since.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use skillreg::engine::{Caller, Session};
use skillreg::model::Release::{Rejected, Released, Waiting, Withdrawn};
use skillreg::model::State::{Active, Deprecated, Disabled};
use skillreg::model::{
    Digest, Edit, Error, Outcome, Release, Revision, RevisionId, Role, Ruling, Skill, State,
};
use skillreg::registry::{Change, Purpose, Service, Upload};

use crate::support::registries::{Client, Fixture, Kind, id, upload_of};
use crate::support::sandbox::Sandbox;
use crate::support::seeded;
use crate::support::served::about;

const CALLERS: [&str; 4] = ["operator", "ann@local", "bob@local", "pat@local"];
const OPERATOR: usize = 0;
const PROPOSER: usize = 3;

/// A revision is named by its place among all that there have been.
#[derive(Clone, Copy, Debug)]
enum Step {
    Publish {
        content: u8,
        serve: bool,
    },
    /// Begins an upload that a later `Finish` ends.
    Begin {
        content: u8,
    },
    Finish,
    ByGooglesMethod {
        content: u8,
    },
    MoveTo(State),
    Point(usize),
    RollBack,
    Decide(usize, Release, bool),
    DeleteRevision(usize),
    UndeleteRevision(usize),
    Delete,
    Undelete,
    Purge,
    RequireReview(bool),
    /// The content is served in another registry, which is then copied to this one.
    Copy {
        content: u8,
    },
}

fn steps() -> impl Strategy<Value = Vec<(usize, Step)>> {
    let releases =
        prop::sample::select(vec![Released, Released, Rejected, Withdrawn, Withdrawn, Waiting]);
    let step = prop_oneof![
        14 => (0..4u8, prop::bool::weighted(0.75)).prop_map(|(content, serve)| Step::Publish { content, serve }),
        2 => (0..6u8).prop_map(|content| Step::Begin { content }),
        3 => Just(Step::Finish),
        1 => (0..4u8).prop_map(|content| Step::ByGooglesMethod { content }),
        4 => prop::sample::select(vec![Active, Disabled, Disabled, Deprecated]).prop_map(Step::MoveTo),
        3 => (0..9usize).prop_map(Step::Point),
        3 => Just(Step::RollBack),
        8 => (0..9usize, releases, any::<bool>()).prop_map(|(at, release, serve)| Step::Decide(at, release, serve)),
        2 => (0..9usize).prop_map(Step::DeleteRevision),
        2 => (0..9usize).prop_map(Step::UndeleteRevision),
        1 => prop_oneof![3 => Just(Step::Delete), 1 => Just(Step::Purge)],
        2 => Just(Step::Undelete),
        2 => any::<bool>().prop_map(Step::RequireReview),
        2 => (0..4u8).prop_map(|content| Step::Copy { content }),
    ];
    prop::collection::vec((0..CALLERS.len(), step), 20..60)
}

/// What can be seen of the skill.
#[derive(Default)]
struct Seen {
    skill: Option<Skill>,
    revisions: BTreeMap<RevisionId, Revision>,
    /// The revisions that an agent gets if it asks for them.
    served: BTreeSet<RevisionId>,
    /// What it gets if it names none.
    default: Option<Arc<Revision>>,
}

impl Seen {
    async fn now(registry: &Client, name: &str) -> Self {
        let Some(skill) = Error::optional(registry.skill(&id(name)).await).unwrap() else {
            return Self::default();
        };
        let mut seen = Self::default();
        for revision in registry.all_revisions(&skill.id).await.unwrap() {
            if registry.fetch(name, revision.id.as_str(), Purpose::List).await.is_ok() {
                seen.served.insert(revision.id.clone());
            }
            seen.revisions.insert(revision.id.clone(), revision);
        }
        seen.default =
            registry.download(&skill.id, None, Purpose::List).await.ok().map(|it| it.revision);
        assert_eq!(seen.default.is_some(), skill.state.is_served());
        assert_eq!(
            skill.waiting as usize,
            seen.revisions.values().filter(|it| it.release == Waiting).count()
        );
        Self { skill: Some(skill), ..seen }
    }

    fn pointer(&self) -> Option<&Revision> {
        self.revisions.get(self.skill.as_ref()?.default_revision.as_ref()?)
    }
}

fn content(revision: &Revision) -> Digest {
    revision.content_digest.clone().unwrap()
}

/// What people have chosen, worked out from their steps alone.
#[derive(Default)]
struct Choices {
    requires_review: bool,
    released: BTreeSet<RevisionId>,
    deleted: BTreeSet<RevisionId>,
    /// For each deletion of the skill that can be undone, what was served by its ID until then.
    /// Undoing it releases those again, even if they were copied in meanwhile.
    deletions: Vec<BTreeSet<RevisionId>>,
    taken_back: BTreeSet<Digest>,
    is_disabled: bool,
    /// How often what is served has changed.
    changes: usize,
}

impl Choices {
    fn release(&mut self, caller: usize, revision: &Revision) {
        let is_own = revision.author == CALLERS[caller] && caller != OPERATOR;
        if caller != PROPOSER && !(self.requires_review && is_own) {
            self.released.insert(revision.id.clone());
        }
    }

    /// Someone has named it, which lifts whatever stood against its content.
    fn choose(&mut self, caller: usize, revision: &Revision) {
        self.release(caller, revision);
        self.taken_back.remove(&content(revision));
    }

    fn after_upload(
        &mut self,
        caller: usize,
        outcome: &Outcome,
        may_serve: bool,
        before: &Seen,
        after: &Seen,
    ) {
        let revision = outcome.revision.as_ref().unwrap();
        let was_had = before.revisions.values().any(|it| content(it) == content(revision));
        if may_serve
            && !self.taken_back.contains(&content(revision))
            && !(self.is_disabled && was_had)
            && caller != PROPOSER
        {
            self.release(caller, revision);
        } else {
            assert_eq!(
                after.default.as_ref().map(|it| &it.id),
                before.default.as_ref().map(|it| &it.id)
            );
        }
    }

    fn after(&mut self, caller: usize, step: Step, outcome: &Outcome, before: &Seen, after: &Seen) {
        let named = outcome.revision.as_ref();
        match step {
            Step::Publish { serve, .. } => self.after_upload(caller, outcome, serve, before, after),
            Step::ByGooglesMethod { .. } => self.choose(caller, named.unwrap()),
            Step::MoveTo(Disabled) => self.is_disabled = true,
            Step::MoveTo(_) | Step::Point(_) => self.choose(caller, after.pointer().unwrap()),
            Step::Decide(_, Released, _) => self.choose(caller, named.unwrap()),
            Step::Decide(_, release, _) => {
                let revision = named.unwrap();
                self.released.remove(&revision.id);
                self.deletions.iter_mut().for_each(|it| _ = it.remove(&revision.id));
                match release {
                    Waiting => self.taken_back.remove(&content(revision)),
                    _ if before.revisions[&revision.id] == *revision => false,
                    _ => self.taken_back.insert(content(revision)),
                };
            }
            Step::DeleteRevision(_) | Step::Delete | Step::Purge => {
                if matches!(step, Step::Delete) {
                    let released = before.revisions.values().filter(|it| it.release == Released);
                    self.deletions.push(released.map(|it| it.id.clone()).collect());
                }
                for gone in
                    before.revisions.values().filter(|it| !after.revisions.contains_key(&it.id))
                {
                    self.deleted.insert(gone.id.clone());
                    self.taken_back.insert(content(gone));
                }
            }
            Step::UndeleteRevision(_) | Step::Undelete => {
                if matches!(step, Step::Undelete) {
                    self.released.extend(self.deletions.pop().unwrap());
                }
                for back in
                    after.revisions.values().filter(|it| !before.revisions.contains_key(&it.id))
                {
                    self.deleted.remove(&back.id);
                    self.taken_back.remove(&content(back));
                }
            }
            _ => {}
        }
        let (Some(old), Some(new)) = (before.pointer(), after.pointer()) else { return };
        let went_back = matches!(step, Step::RollBack)
            || (matches!(step, Step::Point(_))
                && new.number < old.number
                && before.revisions[&new.id].release == Released);
        if went_back && old.release == Released {
            self.taken_back.insert(content(old));
        }
        if old.id != new.id {
            self.taken_back.remove(&content(new));
        }
    }

    fn after_copy(&mut self, before: &Seen, after: &Seen) {
        for revision in after.revisions.values().filter(|it| it.id.as_str().starts_with("copy")) {
            if !before.revisions.contains_key(&revision.id) && self.deleted.remove(&revision.id) {
                self.released.remove(&revision.id);
            }
            if !self.taken_back.contains(&content(revision)) {
                self.released.insert(revision.id.clone());
            }
        }
        assert!(!self.is_disabled || after.default.is_none(), "a copy undid a disable");
        if let Some(new) = after.pointer().filter(|it| it.release == Released) {
            assert!(
                before
                    .revisions
                    .get(&new.id)
                    .and_then(Revision::taken_back)
                    .is_none_or(|it| it.1.is_copied)
            );
            self.taken_back.remove(&content(new));
        }
    }
}

struct World {
    fixture: Fixture,
    sessions: Vec<Session>,
    source: Fixture,
    sandbox: Sandbox,
}

impl World {
    async fn new() -> Self {
        let fixture = Fixture::new(Kind::Sqlite).await;
        let mut sessions = vec![
            fixture.engine.session(about("local", Service::Embedded), Caller::operator("operator")),
        ];
        for (name, role) in [("ann", Role::User), ("bob", Role::User), ("pat", Role::Proposer)] {
            sessions.push(fixture.session_of(name, role).await);
        }
        Self {
            fixture,
            sessions,
            source: Fixture::new(Kind::Sqlite).await,
            sandbox: Sandbox::new(),
        }
    }

    fn client(&self, caller: usize) -> Client {
        Client(Arc::new(self.sessions[caller].clone()))
    }

    /// Each case has a source of its own, whose one skill has the name.
    async fn copy(&self, name: &str, content: u8, position: usize) {
        let source = self.source.client().await;
        for other in source.ids("publisher=private").await.iter().filter(|it| !it.ends_with(name)) {
            source.change(other.trim_start_matches("private-"), Change::Purge(None)).await.unwrap();
        }
        let revision = format!("copy-{position}").parse().ok();
        source.send(name, Upload { revision, ..upload(content, true) }).await.unwrap();
        self.sandbox.ok(&format!(
            "copy --all --registry {} --to {}",
            self.source.target(),
            self.fixture.target()
        ));
    }
}

fn upload(content: u8, serve: bool) -> Upload {
    Upload { serve, ..upload_of("notes", &format!("Content {content}.")) }
}

fn change(step: Step, ids: &[RevisionId]) -> Option<Change> {
    let named = |at: usize| at.checked_rem(ids.len()).map(|at| ids[at].clone());
    Some(match step {
        Step::Publish { content, serve } => Change::Upload(upload(content, serve)),
        Step::ByGooglesMethod { content } => {
            Change::Upload(Upload { releases: true, always_revise: true, ..upload(content, false) })
        }
        Step::MoveTo(state) => Change::Edit(Edit::move_to(state)),
        Step::Point(at) => Change::Edit(Edit::make_default(named(at)?)),
        Step::RollBack => Change::RollBack,
        Step::Decide(at, release, serve) => Change::Decide(Ruling {
            serve,
            reason: Some("So.".into()),
            ..Ruling::new(named(at)?, release)
        }),
        Step::DeleteRevision(at) => Change::DeleteRevision(named(at)?),
        Step::UndeleteRevision(at) => Change::Undelete(Some(named(at)?)),
        Step::Delete => Change::Delete,
        Step::Undelete => Change::Undelete(None),
        Step::Purge => Change::Purge(None),
        Step::Begin { .. } | Step::Finish | Step::RequireReview(_) | Step::Copy { .. } => {
            return None;
        }
    })
}

/// It gives how often what is served has changed.
async fn play(world: &World, steps: Vec<(usize, Step)>) -> usize {
    let name = &format!("skill-{}", uuid::Uuid::new_v4().simple());
    let operator = world.client(OPERATOR);
    operator.governance().unwrap().require_review(false).await.unwrap();
    let (mut choices, mut before) = (Choices::default(), Seen::default());
    let (mut ids, mut begun) = (Vec::new(), None);
    for (position, (caller, step)) in steps.into_iter().enumerate() {
        let mut after = None;
        match step {
            Step::RequireReview(is_required) => {
                operator.governance().unwrap().require_review(is_required).await.unwrap();
                choices.requires_review = is_required;
            }
            Step::Begin { content } => {
                let mut session = world.sessions[caller].clone();
                session.begin().await.unwrap();
                begun = Some((caller, Client(Arc::new(session)), content, choices.changes));
            }
            Step::Finish if let Some((caller, client, content, changes)) = begun.take() => {
                let outcome = client.send(name, upload(content, true)).await.unwrap();
                let after = after.insert(Seen::now(&operator, name).await);
                choices.after_upload(caller, &outcome, changes == choices.changes, &before, after);
            }
            Step::Copy { content } => {
                world.copy(name, content, position).await;
                choices.after_copy(&before, after.insert(Seen::now(&operator, name).await));
            }
            _ if let Some(change) = change(step, &ids) => {
                let result = world.client(caller).change(name, change).await;
                let after = after.insert(Seen::now(&operator, name).await);
                match result {
                    Ok(outcome) => choices.after(caller, step, &outcome, &before, after),
                    Err(refusal) => {
                        assert!(refusal.is_refusal() && after.skill == before.skill, "{refusal}")
                    }
                }
            }
            _ => {}
        }
        let Some(after) = after else { continue };
        for served in &after.served {
            assert!(
                choices.released.contains(served) && !choices.deleted.contains(served),
                "{served} is served after {position}"
            );
        }
        choices.is_disabled &=
            after.skill.is_some() && after.default.is_none() && !matches!(step, Step::Undelete);
        choices.changes += usize::from(
            after.default.as_ref().map(|it| &it.id) != before.default.as_ref().map(|it| &it.id),
        );
        ids.extend(
            after.revisions.keys().filter(|it| !ids.contains(it)).cloned().collect::<Vec<_>>(),
        );
        before = after;
    }
    choices.changes
}

#[test]
fn what_is_served_was_released_by_someone_who_may_and_not_taken_back() {
    let cases = std::env::var("SKILLREG_TEST_CASES").map_or(40, |it| it.parse().unwrap());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let (world, changes) = (runtime.block_on(World::new()), std::cell::Cell::new(0));
    let played = TestRunner::new(ProptestConfig { max_shrink_iters: 300, ..seeded(cases) }).run(
        &steps(),
        |steps| {
            changes.set(changes.get() + runtime.block_on(play(&world, steps)));
            Ok(())
        },
    );
    let faults =
        runtime.block_on(async move { world.fixture.engine.verify(|_| ()).await.unwrap().faults });
    played.unwrap();
    assert_eq!(faults, [""; 0]);
    assert!(changes.get() > 3 * cases as usize, "too little was served: {changes:?}");
}
