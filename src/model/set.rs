//! Sets of skills. A set is the skills that have its label, and has no record of its own.

use super::labels::SET_PREFIX;
use super::{Edit, Facet, Filter, LabelKey, Labels, SkillName, checked_text};

checked_text! {
    SetName, "a set's name", "up to 48 of a-z and 0-9, joined by single hyphens",
    |text| text.len() <= 48 && SkillName::has_form(text)
}

impl SetName {
    /// The set that a label stands for, whatever its value.
    pub fn of_label(key: &LabelKey) -> Option<Self> {
        key.as_str().strip_prefix(SET_PREFIX)?.parse().ok()
    }

    pub fn all_in(labels: &Labels) -> impl Iterator<Item = Self> {
        labels.keys().filter_map(Self::of_label)
    }

    pub fn filter(&self) -> Filter {
        Filter::Has(Facet::Label(LabelKey::of_set(self.as_str()), None))
    }

    pub fn joining(&self) -> Edit {
        Edit {
            set_labels: [(LabelKey::of_set(self.as_str()), "true".to_owned())].into(),
            ..Edit::default()
        }
    }

    pub fn leaving(&self) -> Edit {
        Edit { remove_labels: vec![LabelKey::of_set(self.as_str())], ..Edit::default() }
    }
}
