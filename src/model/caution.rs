//! What someone should know before they approve a revision.

use super::{Revision, Skill};

pub struct Caution {
    pub text: String,
    /// To serve the revision would go back on an earlier decision.
    pub is_a_reversal: bool,
}

fn is_pulled(revision: &Revision) -> bool {
    revision.origin.as_ref().is_some_and(|it| it.source.is_some())
}

impl Skill {
    /// `default` is the released default, if that is another revision.
    pub fn cautions(&self, revision: &Revision, default: Option<&Revision>) -> Vec<Caution> {
        let mut all = Vec::new();
        let mut add = |text, is_a_reversal| all.push(Caution { text, is_a_reversal });
        if let Some(objection) = &revision.objection {
            add(objection.clone(), true);
        }
        if let Some(namesake) = self.namesake(revision.origin.as_ref()) {
            add(format!("It may be another skill of the same name: {namesake}."), false);
        } else if let Some(default) = default.filter(|it| is_pulled(revision) && !is_pulled(it)) {
            add(
                format!("{} was made here. Serving this replaces any edits in it.", default.id),
                false,
            );
        }
        if let Some(default) = default.filter(|it| revision.is_older_than(it)) {
            add(format!("It is older than {}, the default.", default.id), true);
        }
        if let Some(disabled) = &self.disabled {
            let by = disabled.particulars();
            add(format!("The skill was disabled{by}. Serving this activates it."), false);
        }
        all
    }
}
