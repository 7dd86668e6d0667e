//! How the work on one skill has ended.

use super::lockfile::Locked;
use crate::model::{Finding, SkillName, spelled};
use crate::package::{Brief, Tokens};

spelled! {
    InstallOutcome {
        Installed = "installed",
        /// It was installed at another revision before.
        Replaced = "replaced",
        Unchanged = "unchanged",
        /// An upgrade has left it alone.
        Pinned = "pinned",
        Removed = "removed",
        /// It has left its sets, and stays by itself since the user has changed it.
        Kept = "kept",
        /// Its revision was withdrawn, so its folder is gone. The lockfile still names it.
        Withdrawn = "withdrawn",
    }
}

impl InstallOutcome {
    pub fn adds_content(self) -> bool {
        matches!(self, Self::Installed | Self::Replaced)
    }
}

#[derive(Clone, Debug)]
pub struct Installed {
    pub name: SkillName,
    pub outcome: InstallOutcome,
    pub locked: Locked,
    pub deprecation: Option<String>,
    /// Why the revision that was installed before has been taken away.
    pub withdrawal: Option<String>,
    /// Present if the revision waits for review.
    pub waiting: Option<String>,
    /// What the scan found in files that were written.
    pub findings: Vec<Finding>,
    /// What became of files that are the user's.
    pub notes: Vec<String>,
    /// Present if the folder now holds what was fetched.
    pub(super) weight: Option<Weight>,
    /// The folder is not the lockfile's: it is its author's own, or the lockfile has lost it.
    pub(super) stays_out: bool,
    pub(super) choice: Option<Choice>,
}

/// What a SKILL.md costs its agents. It is known from validating it, and need not be read again.
#[derive(Clone, Debug)]
pub(super) struct Weight {
    pub brief: Brief,
    pub tokens: Tokens,
}

/// What the user has shown that they want of one skill, whatever its sets say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Choice {
    Wanted,
    Unwanted,
}

impl Installed {
    pub(super) fn new(name: SkillName, outcome: InstallOutcome, locked: Locked) -> Self {
        Self {
            name,
            outcome,
            locked,
            deprecation: None,
            withdrawal: None,
            waiting: None,
            findings: Vec::new(),
            notes: Vec::new(),
            weight: None,
            stays_out: false,
            choice: None,
        }
    }
}
