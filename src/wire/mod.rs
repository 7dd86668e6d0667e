//! Google's JSON and our additions to it, for the server and the remotes alike.

pub mod additions;
pub mod agent_registry;
pub mod agents;
pub mod discovery;
pub mod findings;
pub mod governance;
mod json;
pub mod operation;
pub mod policy;
pub mod skill_registry;
pub mod status;

pub use json::{Base64, Int64, List, Open, Word, read_reply, read_request, write_list};

use crate::model::{RevisionId, Scope, SkillId};

/// The last segment of a resource name. The rest may spell the project as an ID or as a number.
pub fn last_segment(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or_default()
}

/// The segment that follows `collection` in a resource name.
pub fn segment_after<'a>(name: &'a str, collection: &str) -> Option<&'a str> {
    let segments: Vec<&str> = name.split('/').collect();
    segments.chunks_exact(2).find(|pair| pair[0] == collection).map(|pair| pair[1])
}

pub fn revision_name(scope: &Scope, skill: &SkillId, id: &RevisionId) -> String {
    scope.resource("skills", format_args!("{skill}/revisions/{id}"))
}

/// Declares a message as proto3 JSON has it: any field may be absent, and an absent one is left out.
macro_rules! message {
    ($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $field:ident: $kind:ty),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        pub struct $name {
            $(
                $(#[$note])*
                #[serde(skip_serializing_if = "Option::is_none")]
                pub $field: Option<$kind>,
            )*
        }
    };
}
use message;

/// `value`, unless it is the default, which proto3 JSON leaves out.
fn unless_default<T: Default + PartialEq>(value: T) -> Option<T> {
    Some(value).filter(|value| *value != T::default())
}

/// A field that a message cannot do without.
pub fn required<T>(value: Option<T>, field: &str) -> crate::model::Result<T> {
    value.ok_or_else(|| crate::model::Error::invalid("it is required").in_field(field))
}

fn those_present(fields: &[(&str, bool)]) -> Vec<String> {
    fields.iter().filter(|(_, present)| *present).map(|(path, _)| path.to_string()).collect()
}
