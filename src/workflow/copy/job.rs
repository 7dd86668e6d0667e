//! The copy of one skill: what it works on, and what it has come to.

use super::target::Target;
use crate::model::{ChangeKind, Error, Revision, RevisionId, Skill, Summary};
use crate::registry::{Feature, Registry};

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub is_dry_run: bool,
    /// Without this, a skill that would be decommissioned there is only disabled.
    pub may_decommission: bool,
}

pub struct Copied {
    /// `Created`, `Revised`, `Updated` or `Unchanged`.
    pub effect: ChangeKind,
    pub revisions_sent: usize,
    pub withdrawn: Vec<RevisionId>,
    /// The skill in the other registry, before and after.
    pub change: Option<(Summary, Summary)>,
    /// Why something could not be copied as well.
    pub omissions: Vec<Error>,
    /// It is yet to be decommissioned there, which someone must agree to.
    pub awaits_consent: bool,
}

impl Copied {
    pub(super) fn nothing() -> Self {
        Self {
            effect: ChangeKind::Unchanged,
            revisions_sent: 0,
            withdrawn: Vec::new(),
            change: None,
            omissions: Vec::new(),
            awaits_consent: false,
        }
    }
}

pub(super) struct Job<'a> {
    pub from: &'a dyn Registry,
    pub skill: &'a Skill,
    /// Oldest first.
    pub revisions: Vec<Revision>,
    pub to: Target<'a>,
    pub options: Options,
    /// Someone has named a skill that the other registry lacks, so it comes even if it was deleted there.
    pub restores: bool,
    pub done: Copied,
}

/// A revision as it is here, and its ID there.
pub(super) type Placed = (Revision, RevisionId);

impl Job<'_> {
    /// Whether the other registry has `feature`. If not, and it is `needed`, that is noted.
    pub fn keeps(&mut self, feature: Feature, needed: bool) -> bool {
        let lack = self.to.registry.about().service.require(feature).err();
        let has = lack.is_none();
        if needed {
            self.done.omissions.extend(lack);
        }
        has
    }
}
