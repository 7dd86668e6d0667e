use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Code, Error, OperationId, Release, Result, Revision, Skill, SkillId, spelled};

spelled! {
    /// What an operation was asked to do.
    Verb {
        /// Make the skill or add a revision, whichever is needed.
        Upload = "upload",
        Create = "create",
        Revise = "revise",
        Update = "update",
        RollBack = "rollback",
        /// Approve, reject or withdraw a revision.
Decide = "decide",
DeleteRevision = "delete-revision",
        Delete = "delete",
Undelete = "undelete",
Purge = "purge",
    }
}

impl Verb {
    /// Refuses to create a skill that exists, and to change one that does not.
    pub fn require_presence(self, id: &SkillId, exists: bool) -> Result<()> {
        match (self, exists) {
            (Self::Create, true) => {
                Err(Error::new(Code::AlreadyExists, format!("{id} already exists")))
            }
            (Self::Create | Self::Upload | Self::Undelete | Self::Purge, false) | (_, true) => {
                Ok(())
            }
            (_, false) => Err(Error::no_skill(id)),
        }
    }
}

spelled! {
    /// What a change did.
    ChangeKind {
        Created = "created",
        Revised = "revised",
        Updated = "updated",
        RolledBack = "rolled-back",
        Released = "released",
        Rejected = "rejected",
        Withdrawn = "withdrawn",
        /// A revision waits for review again.
        Reopened = "reopened",
        RevisionDeleted = "revision-deleted",
        Deleted = "deleted",
 Undeleted = "undeleted",
 /// What lay in the bin was erased.
 Purged = "purged",
 AccessChanged = "access-changed",
        Unchanged = "unchanged",
    }
}

/// The end of an operation that succeeded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub effect: ChangeKind,
    /// As the change left it or, if it was deleted, as it last was.
    pub skill: Skill,
    /// The revision that holds an upload's content, or that the change was about.
    pub revision: Option<Revision>,
    /// Where it falls short: why an upload is not served, or that withdrawn content has another ID too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withheld: Option<Error>,
}

impl Outcome {
    pub fn new(effect: ChangeKind, skill: Skill, revision: Option<Revision>) -> Self {
        Self { effect, skill, revision, withheld: None }
    }
}

impl From<Release> for ChangeKind {
    fn from(release: Release) -> Self {
        match release {
            Release::Waiting => Self::Reopened,
            Release::Released => Self::Released,
            Release::Rejected => Self::Rejected,
            Release::Withdrawn => Self::Withdrawn,
        }
    }
}

/// A change that the registry has accepted. It always ends, even across a crash.
#[derive(Clone, Debug, PartialEq)]
pub struct Operation {
    pub id: OperationId,
    pub verb: Verb,
    pub skill: SkillId,
    pub actor: String,
    pub create_time: Timestamp,
    pub end_time: Option<Timestamp>,
    /// Absent while it runs.
    pub result: Option<Result<Outcome>>,
}

impl Operation {
    /// The result of one that must have ended.
    pub fn ended(self) -> super::Result<Outcome> {
        self.result.unwrap_or_else(|| {
            Err(super::Error::unable("get the result", "the operation has not ended"))
        })
    }
}
