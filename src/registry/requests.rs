//! What goes into a registry's methods and what comes back.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::model::{
    Action, Code, Edit, Error, Etag, Provenance, RequestId, Result, Revision, RevisionId, Scope,
    Skill, SkillId, Summary, Verb,
};

/// Which registry this is.
#[derive(Clone, Debug, PartialEq)]
pub struct About {
    /// For people, and free of secrets.
    pub label: String,
    pub scope: Scope,
    pub read_only: bool,
}

impl About {
    pub fn require_writable(&self) -> Result<()> {
        if self.read_only {
            let error = Error::new(Code::PermissionDenied, "the registry is open read-only");
            return Err(error.with_hint("run without --read-only to change it"));
        }
        Ok(())
    }
}

/// A change to one skill.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub skill: SkillId,
    pub change: Change,
    /// Refuse the change if the skill is no longer as it was when this was read.
    pub if_match: Option<Etag>,
    /// A second request with this ID gets the first one's operation.
    pub request_id: Option<RequestId>,
}

impl Request {
    pub fn new(skill: SkillId, change: Change) -> Self {
        Self { skill, change, if_match: None, request_id: None }
    }

    /// A change to a skill as it was seen, to be refused if someone else has changed it since.
    pub fn as_seen(skill: &Summary, change: Change) -> Self {
        Self { if_match: Some(skill.etag), ..Self::new(skill.id.clone(), change) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// Makes the skill or adds a revision. Content equal to the newest revision adds none.
    Upload(Upload),
    Edit(Edit),
    RollBack,
    DeleteRevision(RevisionId),
    /// Deletes the skill with all its revisions.
    Delete,
}

impl Change {
    /// What the lifecycle is asked, to tell beforehand whether this would be refused.
    pub fn action(&self) -> Action {
        match self {
            Self::Edit(Edit { state: Some(state), default_revision: None, .. }) => {
                Action::MoveTo(*state)
            }
            Self::Upload(_) | Self::Edit(_) | Self::DeleteRevision(_) => Action::Edit,
            Self::RollBack => Action::RollBack,
            Self::Delete => Action::Delete,
        }
    }

    pub fn verb(&self) -> Verb {
        match self {
            Self::Upload(_) => Verb::Upload,
            Self::Edit(_) => Verb::Update,
            Self::RollBack => Verb::RollBack,
            Self::DeleteRevision(_) => Verb::DeleteRevision,
            Self::Delete => Verb::Delete,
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
    /// Its display name, description and labels are set together with the upload.
    pub metadata: Edit,
    /// Makes this an operator's import of a first-party skill.
    pub provenance: Option<Provenance>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// For use, so the serving gate applies.
    Serve,
    /// For review, so it need not be served.
    Inspect,
}

#[derive(Clone, Debug)]
pub struct Download {
    pub skill: Skill,
    pub revision: Revision,
    pub archive: Bytes,
}

/// A stretch of the change feed.
#[derive(Clone, Debug, PartialEq)]
pub struct Changes {
    /// Where to go on from.
    pub sequence: i64,
    /// Each skill that changed, as it is now; `None` if it is gone.
    pub skills: Vec<(SkillId, Option<Summary>)>,
    /// More changes are waiting.
    pub more: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Paging {
    /// A registry may give fewer.
    pub size: usize,
    /// The `next` of the page before.
    pub token: Option<String>,
}

impl Paging {
    pub fn first(size: usize) -> Self {
        Self { size, token: None }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Absent on the last page.
    pub next: Option<String>,
}

/// Follows the pages of a list until it ends or has `limit` items.
pub async fn every_page<T, F>(limit: Option<usize>, fetch: impl Fn(Paging) -> F) -> Result<Vec<T>>
where
    F: Future<Output = Result<Page<T>>>,
{
    let limit = limit.unwrap_or(usize::MAX);
    let (mut items, mut token) = (Vec::new(), None);
    while items.len() < limit {
        let page = fetch(Paging { size: (limit - items.len()).min(2000), token }).await?;
        items.extend(page.items);
        token = page.next;
        if token.is_none() {
            break;
        }
    }
    Ok(items)
}
