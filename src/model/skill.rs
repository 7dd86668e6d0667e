//! The three kinds of resource: publishers, skills and revisions.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Decision, Digest, Etag, Finding, Grants, Labels, Origin, Provenance, PublisherId, Release,
    RevisionId, Scope, SkillId, SkillName, spelled,
};
use crate::text::read_masked;

spelled! {
    State {
        Active = "ACTIVE",
        Disabled = "DISABLED",
        Deprecated = "DEPRECATED",
        Decommissioned = "DECOMMISSIONED",
    }
}

impl State {
    pub fn is_served(self) -> bool {
        matches!(self, Self::Active | Self::Deprecated)
    }

    /// The command that moves a skill to this state.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Active => "activate",
            Self::Disabled => "disable",
            Self::Deprecated => "deprecate",
            Self::Decommissioned => "decommission",
        }
    }
}

spelled! {
    Tier {
        Private = "PRIVATE",
        FirstParty = "FIRST_PARTY",
    }
}

impl Tier {
    pub fn of(publisher: &PublisherId) -> Self {
        if publisher.is_private() { Self::Private } else { Self::FirstParty }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Publisher {
    pub id: PublisherId,
    pub tier: Tier,
    /// How many of its skills this scope sees.
    pub skills: usize,
}

/// The standard fields of a SKILL.md's front matter. The file itself keeps all the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FrontMatter {
    pub name: SkillName,
    pub description: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compatibility: Option<String>,
    /// A value that is a list or a mapping is held as JSON text.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub metadata: BTreeMap<String, String>,
}

impl FrontMatter {
    /// Leaves only the name.
    pub fn conceal(&mut self) {
        (self.description, self.license, self.compatibility, self.metadata) = Default::default();
    }
}

/// Text that follows the default revision's front matter until someone sets it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Caption {
    #[serde(deserialize_with = "read_masked")]
    pub text: String,
    pub custom: bool,
}

spelled! {
    /// Whether the scan's errors keep a revision from being served, from the strictest down.
    ScanPolicy {
        Blocking = "ENABLED_BLOCKING",
        NonBlocking = "ENABLED_NONBLOCKING",
        /// Revisions are scanned all the same, since that costs next to nothing.
        Disabled = "DISABLED",
    }
}

/// What a list says of a revision's content. Google's services give none of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    /// An estimate for SKILL.md, once an agent has loaded it.
    pub tokens: u32,
    pub scripts: u32,
    /// The validator's warnings, and whatever the scan found.
    pub warnings: u32,
}

/// What the scan found in a skill's default revision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DefaultFindings {
    pub count: usize,
    /// The blocking policy would keep it from being served.
    pub would_block: bool,
}

/// How a skill stood before its default was withdrawn or deleted, to go back to if that is undone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LostDefault {
    pub revision: RevisionId,
    pub state: State,
    pub deprecation_reason: Option<String>,
    pub replaced_by: Option<SkillId>,
}

/// The stable thing that consumers find and resolve. Its content is in its revisions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skill {
    pub id: SkillId,
    /// Tells this skill from an earlier, deleted one with the same ID.
    pub uid: String,
    /// Absent on a private skill.
    pub provenance: Option<Provenance>,
    pub state: State,
    /// It was created as a draft, and its state has not been set since. It is `DISABLED`.
    pub draft: bool,
    #[serde(default, deserialize_with = "read_masked")]
    pub deprecation_reason: Option<String>,
    /// What the consumers of a deprecated skill should use instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaced_by: Option<SkillId>,
    pub display_name: Caption,
    pub description: Caption,
    #[serde(deserialize_with = "read_masked")]
    pub labels: Labels,
    pub default_revision: Option<RevisionId>,
    /// That of the default revision.
    pub front_matter: Option<FrontMatter>,
    pub scanning: ScanPolicy,
    pub default_findings: DefaultFindings,
    /// That of the default revision's archive.
    #[serde(default)]
    pub size_bytes: u64,
    /// Those of the default revision.
    #[serde(default)]
    pub counts: Counts,
    /// Where rollbacks lead, the next one last.
    pub earlier_defaults: Vec<RevisionId>,
    /// Present from when someone stops it being served until it is served again. A new skill has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disabled: Option<Decision>,
    /// Only the engine has this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lost_default: Option<LostDefault>,
    /// Who uploaded the revision that its text follows, while nobody has released that. Only the engine has this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposed_by: Option<String>,
    /// How many of its revisions wait for review.
    #[serde(default)]
    pub waiting: u32,
    /// The repository of the latest default revision that had an origin. Empty if none had.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub source: String,
    /// Only the engine has these; others ask for the policy.
    pub grants: Grants,
    pub create_time: Timestamp,
    pub update_time: Timestamp,
    /// Who made the last change, other than to its policy. Empty if that is not known.
    #[serde(default)]
    pub updated_by: String,
    pub etag: Etag,
}

impl Skill {
    pub fn publisher(&self) -> PublisherId {
        self.provenance.as_ref().map_or_else(PublisherId::private, |it| it.publisher.clone())
    }

    pub fn resource_name(&self, scope: &Scope) -> String {
        scope.resource("skills", &self.id)
    }

    pub fn urn(&self, scope: &Scope) -> String {
        match &self.provenance {
            Some(origin) => format!("urn:skill:{origin}:{}", self.id.short(&origin.publisher)),
            None => {
                let Scope { project, location } = scope;
                format!("urn:skill:projects-{project}:locations:{location}:{}", self.id)
            }
        }
    }

    /// What every consumer of a deprecated skill is told.
    pub fn deprecation_notice(&self) -> Option<String> {
        let reason = self.deprecation_reason.as_ref().map(|reason| format!(": {reason}"));
        let successor = self.replaced_by.as_ref().map(|id| format!(" in favour of {id}"));
        let particulars = successor.unwrap_or_default() + &reason.unwrap_or_default();
        (self.state == State::Deprecated).then(|| format!("{} is deprecated{particulars}", self.id))
    }

    /// Why content from `origin` is taken for another skill's, if it is.
    pub fn namesake(&self, origin: Option<&Origin>) -> Option<String> {
        let other = origin?.repository();
        (!self.source.is_empty() && self.source != other)
            .then(|| format!("it comes from {other}, and {} came from {}", self.id, self.source))
    }

    /// For lists that have no other place for a deprecation.
    pub fn description_with_notice(&self) -> String {
        let notice = self.deprecation_notice().map(|it| format!("[{it}] ")).unwrap_or_default();
        notice + &self.description.text
    }

    pub fn summary(&self) -> Summary {
        Summary {
            id: self.id.clone(),
            publisher: self.publisher(),
            state: self.state,
            default_revision: self.default_revision.clone(),
            previous_default: self.earlier_defaults.last().cloned(),
            etag: self.etag,
            update_time: self.update_time,
            updated_by: self.updated_by.as_str().into(),
            size_bytes: self.size_bytes,
            counts: self.counts,
            labels: self.labels.clone().into(),
            waiting: self.waiting,
            source: self.source.as_str().into(),
            fetches: 0,
        }
    }
}

/// Enough of a skill to list it and to tell which actions apply, small enough to hold 100,000.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    pub id: SkillId,
    pub publisher: PublisherId,
    pub state: State,
    pub default_revision: Option<RevisionId>,
    pub previous_default: Option<RevisionId>,
    pub etag: Etag,
    pub update_time: Timestamp,
    pub updated_by: Arc<str>,
    pub size_bytes: u64,
    pub counts: Counts,
    pub labels: Arc<Labels>,
    pub waiting: u32,
    pub source: Arc<str>,
    /// No list has this. Whoever shows it fills it in, from the totals of usage.
    pub fetches: u32,
}

impl Summary {
    pub fn short_id(&self) -> &str {
        self.id.short(&self.publisher)
    }
}

spelled! {
    /// The embedded engine stores a revision only once it is `ACTIVE`.
    RevisionState {
        Creating = "CREATING",
        Active = "ACTIVE",
        Failed = "FAILED",
        Deleting = "DELETING",
    }
}

/// One version of a skill's package. Its content never changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub id: RevisionId,
    /// Its place among the revisions that its skill's ID has had, from 1. Google has none.
    #[serde(default)]
    pub number: i64,
    pub state: RevisionState,
    #[serde(default = "Release::at_once")]
    pub release: Release,
    /// The last one about its release.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
    /// Someone moved the default back from it. Pins to it still work.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rolled_back: Option<Decision>,
    /// Why one that waits should not be released lightly: someone has taken its content back before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub objection: Option<String>,
    /// It was released until the deletion with this sequence number, and has been uploaded again since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub released_until: Option<i64>,
    /// Of the stored archive. Google does not always give it.
    pub sha256: Option<Digest>,
    pub size_bytes: u64,
    #[serde(default)]
    pub counts: Counts,
    /// Of the paths, executable bits and bytes; equal for a folder and its ZIP. Google has none.
    pub content_digest: Option<Digest>,
    pub author: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    pub front_matter: FrontMatter,
    /// The first of what the scan found, errors first.
    pub findings: Vec<Finding>,
    /// An admin exempted this revision from blocking.
    pub findings_allowed: bool,
    pub create_time: Timestamp,
}

impl Revision {
    /// The finding that keeps it from being served, where the policy is to block.
    pub fn blocking_finding(&self) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.is_error() && !self.findings_allowed)
    }

    pub fn has_content_of(&self, other: &Self) -> bool {
        (self.sha256.is_some() && self.sha256 == other.sha256)
            || (self.content_digest.is_some() && self.content_digest == other.content_digest)
    }
}
