use std::collections::BTreeMap;

use super::{Error, Result, checked_text};

pub type Labels = BTreeMap<LabelKey, String>;

/// Google's label keys take an underscore, and no dot or slash.
pub(super) const SET_PREFIX: &str = "set_";
const MAX_LABELS: usize = 64;
const MAX_VALUE_LENGTH: usize = 256;

checked_text! {
    LabelKey, "a label key",
    "up to 63 letters, digits, `-`, `_`, `.` and `/`, starting with a letter or digit",
    |text| text.chars().count() <= 63
        && text.starts_with(char::is_alphanumeric)
        && text.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c))
}

impl LabelKey {
    /// Every name of a set makes a valid key.
    pub(super) fn of_set(name: &str) -> Self {
        Self(format!("{SET_PREFIX}{name}").into())
    }
}

/// A label as people type it: `KEY=VALUE`.
#[derive(Clone, Debug, PartialEq)]
pub struct Label(pub LabelKey, pub String);

impl std::str::FromStr for Label {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some((key, value)) = text.split_once('=') else {
            return Err(Error::invalid(format!("`{text}` is not a label: write KEY=VALUE")));
        };
        let key = key.trim().parse()?;
        let value = value.trim();
        check_value(&key, value)?;
        Ok(Self(key, value.to_owned()))
    }
}

fn check_value(key: &LabelKey, value: &str) -> Result<()> {
    if value.chars().count() > MAX_VALUE_LENGTH || value.chars().any(char::is_control) {
        return Err(Error::invalid(format!(
            "the value of the label {key} must be one line of at most {MAX_VALUE_LENGTH} characters"
        )));
    }
    Ok(())
}

pub(super) fn check(labels: &Labels) -> Result<()> {
    if labels.len() > MAX_LABELS {
        let message = format!("{} labels are over the limit of {MAX_LABELS}", labels.len());
        return Err(Error::invalid(message));
    }
    labels.iter().try_for_each(|(key, value)| check_value(key, value))
}
