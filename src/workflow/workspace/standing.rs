//! Where a folder stands against a registry.

use super::survey::{Local, Managed};
use crate::model::{Digest, Release, Revision, RevisionId, SetName, State, Summary, spelled};

spelled! {
    SyncStatus {
        Unpublished = "unpublished",
        /// It is what consumers get.
        Same = "same",
        /// It is none of the revisions.
        Modified = "modified",
        /// It is a revision that the default has replaced, or an installed copy of any but the default.
        Outdated = "outdated",
        /// These three are a revision that is not released.
        Waiting = "waiting",
        Rejected = "rejected",
        Withdrawn = "withdrawn",
        /// It is a released revision that is newer than the default.
        NotDefault = "not default",
        /// These three are the default revision, of a skill in that state.
        Disabled = "disabled",
        Deprecated = "deprecated",
        Decommissioned = "decommissioned",
        /// Google keeps no content digests to compare with.
        Published = "published",
        /// The rest are for a skill in a lockfile. An upgrade would move this one, unless it is pinned.
        Behind = "behind",
        Pinned = "pinned",
        /// An upgrade would take it out.
        Left = "left its set",
        /// Its revision has been deleted, has other content now, or is hidden from the caller.
        NotServed = "not served",
        /// It was installed from another registry, which is not asked.
        Elsewhere = "other registry",
    }
}

/// As much of a revision as a folder is compared with.
pub struct Content {
    id: RevisionId,
    digest: Option<Digest>,
    release: Release,
}

impl Content {
    pub fn of(revision: Revision) -> Self {
        Self { id: revision.id, digest: revision.content_digest, release: revision.release }
    }

    fn unreleased(&self) -> Option<SyncStatus> {
        match self.release {
            Release::Waiting => Some(SyncStatus::Waiting),
            Release::Rejected => Some(SyncStatus::Rejected),
            Release::Withdrawn => Some(SyncStatus::Withdrawn),
            Release::Released => None,
        }
    }
}

/// What a registry has under a folder's ID.
#[derive(Clone, Copy)]
pub enum Counterpart<'a> {
    /// It has not answered.
    Unknown,
    Absent,
    /// With its revisions, newest first.
    Skill(&'a Summary, &'a [Content]),
}

/// What matters most comes first. It is empty if nothing can be said.
pub fn standing(local: &Local, counterpart: Counterpart) -> Vec<SyncStatus> {
    match (&local.managed, &local.content, counterpart) {
        (Some(managed), ..) => of_managed(managed, counterpart),
        (_, Some(_), Counterpart::Absent) => vec![SyncStatus::Unpublished],
        (_, Some((_, digest)), Counterpart::Skill(skill, revisions)) => {
            vec![of_content(digest, skill, revisions, local.is_installed)]
        }
        _ => Vec::new(),
    }
}

fn of_managed(managed: &Managed, counterpart: Counterpart) -> Vec<SyncStatus> {
    let locked = &managed.locked;
    let mut all = Vec::new();
    match counterpart {
        _ if !managed.is_from_this_registry => all.push(SyncStatus::Elsewhere),
        Counterpart::Unknown => {}
        Counterpart::Absent => all.push(SyncStatus::NotServed),
        Counterpart::Skill(skill, revisions) => {
            let has_its_content =
                |it: &&Content| it.digest.as_ref().is_none_or(|it| *it == locked.content_digest);
            let own = revisions.iter().filter(has_its_content).find(|it| it.id == locked.revision);
            let trouble = own.map_or(Some(SyncStatus::NotServed), Content::unreleased);
            let is_default = skill.default_revision.as_ref() == Some(&locked.revision);
            let is_behind = trouble.is_none() && !is_default && skill.state.is_served();
            // A new skill is disabled only because it waits.
            let state = Some(of_state(skill.state))
                .filter(|it| *it != SyncStatus::Same && trouble != Some(SyncStatus::Waiting));
            all.extend(
                trouble.into_iter().chain(state).chain(is_behind.then_some(SyncStatus::Behind)),
            );
            let is_in_a_set = SetName::all_in(&skill.labels).any(|it| locked.sets.contains(&it));
            all.extend((!is_in_a_set && !locked.is_wanted_by_itself()).then_some(SyncStatus::Left));
            if all.is_empty() && !managed.is_edited && !locked.pinned {
                all.push(SyncStatus::Same);
            }
        }
    }
    all.extend(managed.is_edited.then_some(SyncStatus::Modified));
    all.sort_by_key(|it| (*it != SyncStatus::Withdrawn, *it != SyncStatus::Modified));
    all.extend(locked.pinned.then_some(SyncStatus::Pinned));
    all
}

fn of_state(state: State) -> SyncStatus {
    match state {
        State::Active => SyncStatus::Same,
        State::Disabled => SyncStatus::Disabled,
        State::Deprecated => SyncStatus::Deprecated,
        State::Decommissioned => SyncStatus::Decommissioned,
    }
}

fn of_content(
    digest: &Digest,
    skill: &Summary,
    revisions: &[Content],
    is_installed: bool,
) -> SyncStatus {
    let is_this = |revision: &Content| revision.digest.as_ref() == Some(digest);
    let default = revisions.iter().position(|it| Some(&it.id) == skill.default_revision.as_ref());
    let own = default.filter(|at| is_this(&revisions[*at])).or(revisions.iter().position(is_this));
    if let Some(status) = own.and_then(|at| revisions[at].unreleased()) {
        return status;
    }
    if own.is_some() && own == default {
        return of_state(skill.state);
    }
    match (own, default) {
        (Some(own), Some(default)) if is_installed || own > default => SyncStatus::Outdated,
        (Some(_), _) => SyncStatus::NotDefault,
        (None, _) if revisions.iter().any(|it| it.digest.is_none()) => SyncStatus::Published,
        (None, _) => SyncStatus::Modified,
    }
}
