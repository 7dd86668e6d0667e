//! What goes into a registry's methods and what comes back.

use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::model::{
    Action, Edit, Error, Etag, Origin, Provenance, RequestId, Result, Revision, RevisionId, Ruling,
    Skill, SkillId, SkillOrder, Summary, Verb,
};

/// A change to one skill.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub skill: SkillId,
    pub change: Change,
    /// Refuse the change if the skill is no longer as it was when this was read.
    pub if_match: Option<Etag>,
    /// A second request with this ID gets the first one's operation.
    pub request_id: Option<RequestId>,
    /// It repeats what was decided in another registry, so a later copy may reverse it.
    pub is_copied: bool,
    /// The history entry that it helps to undo. The steps of one undo are later undone together.
    pub undoes: Option<i64>,
}

impl Request {
    pub fn new(skill: SkillId, change: Change) -> Self {
        Self { skill, change, if_match: None, request_id: None, is_copied: false, undoes: None }
    }

    /// A change to a skill as it was seen, to be refused if someone else has changed it since.
    pub fn as_seen(skill: &Summary, change: Change) -> Self {
        Self { if_match: Some(skill.etag), ..Self::new(skill.id.clone(), change) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// Makes the skill or adds a revision. Content that the skill has may add none.
    Upload(Upload),
    /// Makes a skill that has no revision yet.
    Create(Edit),
    Edit(Edit),
    RollBack,
    Decide(Ruling),
    /// Puts it in the bin, unless it holds a secret.
    DeleteRevision(RevisionId),
    /// Does that to the skill with all its revisions.
    Delete,
    /// Deletes the skill, unless it has revisions.
    DeleteIfEmpty,
    /// Brings one revision or, with `None`, the skill back from the bin.
    Undelete(Option<RevisionId>),
    /// Erases one revision or the skill at once, whether or not it lies in the bin.
    Purge(Option<RevisionId>),
}

impl Change {
    /// What the lifecycle is asked, to tell beforehand whether this would be refused.
    pub fn action(&self) -> Action {
        match self {
            Self::Edit(Edit { state: Some(state), default_revision: None, .. }) => {
                Action::MoveTo(*state)
            }
            Self::Upload(_) | Self::Create(_) | Self::Edit(_) | Self::DeleteRevision(_) => {
                Action::Edit
            }
            Self::RollBack => Action::RollBack,
            Self::Decide(ruling) => ruling.action(),
            Self::Undelete(Some(_)) | Self::Purge(Some(_)) => Action::Edit,
            Self::Delete | Self::DeleteIfEmpty | Self::Undelete(None) | Self::Purge(None) => {
                Action::Delete
            }
        }
    }

    /// The edit that it makes or that goes with it.
    pub fn edit(&self) -> Option<&Edit> {
        match self {
            Self::Upload(Upload { metadata: edit, .. }) | Self::Create(edit) | Self::Edit(edit) => {
                Some(edit)
            }
            _ => None,
        }
    }

    /// The one revision that it names.
    pub fn revision(&self) -> Option<&RevisionId> {
        match self {
            Self::Edit(edit) => edit.default_revision.as_ref()?.as_ref(),
            Self::Decide(Ruling { revision, .. }) | Self::DeleteRevision(revision) => {
                Some(revision)
            }
            Self::Undelete(revision) | Self::Purge(revision) => revision.as_ref(),
            _ => None,
        }
    }

    pub fn verb(&self) -> Verb {
        match self {
            Self::Upload(Upload { must_exist: None, .. }) => Verb::Upload,
            Self::Upload(Upload { must_exist: Some(true), .. }) => Verb::Revise,
            Self::Upload(Upload { must_exist: Some(false), .. }) | Self::Create(_) => Verb::Create,
            Self::Edit(_) => Verb::Update,
            Self::RollBack => Verb::RollBack,
            Self::Decide(_) => Verb::Decide,
            Self::Undelete(_) => Verb::Undelete,
            Self::Purge(_) => Verb::Purge,
            Self::DeleteRevision(_) => Verb::DeleteRevision,
            Self::Delete | Self::DeleteIfEmpty => Verb::Delete,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Upload {
    #[serde(skip)]
    pub archive: Bytes,
    /// Generated when absent.
    pub revision: Option<RevisionId>,
    /// Make the revision the default, and activate the skill if it is disabled.
    pub serve: bool,
    /// Release it without serving it, as Google's methods do. Otherwise it waits.
    pub releases: bool,
    /// Its display name, description and labels are set together with the upload.
    pub metadata: Edit,
    /// Makes this an operator's import of a first-party skill.
    pub provenance: Option<Provenance>,
    pub origin: Option<Origin>,
    /// Refuse unless the skill exists (`true`), or unless it does not (`false`).
    pub must_exist: Option<bool>,
    /// Add a revision even if the newest has this content.
    pub always_revise: bool,
    /// It comes from another registry, and keeps the digest that it has there.
    pub as_stored: bool,
    /// Someone is bringing back a skill that is gone, so its deletion alone does not stand against this.
    pub restores: bool,
    pub findings: OnFindings,
}

/// What becomes of an upload in which the scan finds an error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum OnFindings {
    /// It is stored, and the skill's policy decides whether it can be served.
    #[default]
    Store,
    /// It is exempt. That takes the admin role on the project.
    Allow,
    /// If it could not be served, the operation fails.
    Fail,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// For an agent, so the serving gate applies.
    Serve,
    /// As `Serve`, for a list that describes it. That does not count as a use.
    List,
    /// As `Serve`, for a person. Its uploader, and those who may write the skill, get it while it waits.
    Install,
    /// For review, so it need not be served.
    Inspect,
}

#[derive(Clone, Debug)]
pub struct Download {
    pub skill: Arc<Skill>,
    pub revision: Arc<Revision>,
    pub archive: Bytes,
}

/// A stretch of the change feed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Changes {
    /// Where to go on from.
    pub sequence: i64,
    /// Each skill that changed, as it is now; `None` if it is gone.
    pub skills: Vec<(SkillId, Option<Summary>)>,
    /// More changes are waiting.
    pub more: bool,
    /// Something may have changed that cannot be named, so read everything again.
    pub reload: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Paging {
    /// A registry may give fewer.
    pub size: usize,
    /// The `next` of the page before.
    pub token: Option<String>,
    /// For skills only.
    pub order: SkillOrder,
}

impl Paging {
    pub fn first(size: usize) -> Self {
        Self { size, token: None, order: SkillOrder::default() }
    }

    pub fn bad_token() -> Error {
        Error::invalid("it is not one that this list gave").in_field("pageToken")
    }

    /// This page of a list that is all in memory.
    pub fn cut<T>(&self, all: Vec<T>) -> Result<Page<T>> {
        let start: usize =
            self.token.as_deref().map_or(Ok(0), str::parse).map_err(|_| Self::bad_token())?;
        let end = start.saturating_add(self.size.max(1));
        let next = (end < all.len()).then(|| end.to_string());
        Ok(Page { items: all.into_iter().take(end).skip(start).collect(), next })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Absent on the last page.
    pub next: Option<String>,
}

impl<T> Page<T> {
    pub fn try_map<U>(self, convert: impl FnMut(T) -> Result<U>) -> Result<Page<U>> {
        Ok(Page {
            items: self.items.into_iter().map(convert).collect::<Result<_>>()?,
            next: self.next,
        })
    }
}

/// Follows the pages of a list until it ends or has `limit` items.
pub async fn every_page<T, F>(limit: Option<usize>, fetch: impl Fn(Paging) -> F) -> Result<Vec<T>>
where
    F: Future<Output = Result<Page<T>>>,
{
    let limit = limit.unwrap_or(usize::MAX);
    let (mut items, mut token) = (Vec::new(), None);
    while items.len() < limit {
        let page = fetch(Paging {
            token: token.clone(),
            ..Paging::first((limit - items.len()).min(2000))
        })
        .await?;
        items.extend(page.items);
        if page.next.is_some() && page.next == token {
            return Err(Error::unable("read the list", "the registry gives the same page again"));
        }
        token = page.next;
        if token.is_none() {
            break;
        }
    }
    Ok(items)
}
