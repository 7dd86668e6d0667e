//! Whether a revision may reach anyone, and who decided that.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::spelled;
use crate::text::read_masked;

spelled! {
    Release {
        Waiting = "waiting",
        Released = "released",
        Rejected = "rejected",
        Withdrawn = "withdrawn",
    }
}

impl Release {
    /// That of a revision from a service that has no review.
    pub fn at_once() -> Self {
        Self::Released
    }

    /// The word for a decision against a revision that leaves it so.
    pub fn word_against(self) -> &'static str {
        match self {
            Self::Waiting => "sent back to review",
            Self::Released => "rolled back",
            Self::Rejected | Self::Withdrawn => self.as_str(),
        }
    }
}

/// Who decided something, when and why.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Decision {
    /// Empty if that is not known.
    pub by: String,
    pub time: Timestamp,
    #[serde(deserialize_with = "read_masked", skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// `copy` brought it from another registry, so a later copy may reverse it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_copied: bool,
}

impl Decision {
    /// ` by ann@web: it is wrong`, or as much of that as is known.
    pub fn particulars(&self) -> String {
        let by = if self.by.is_empty() { String::new() } else { format!(" by {}", self.by) };
        by + &self.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default()
    }
}

/// A decision against a revision. It outlasts the revision's deletion.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// What it made of the revision. One that is still `Released` was rolled back.
    pub release: Release,
    pub decision: Decision,
}
