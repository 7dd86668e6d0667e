//! What a registry holds, and the rules for changing it. Nothing here does I/O.

mod access;
mod agent;
mod bin;
mod caution;
mod criteria;
mod decision;
mod error;
mod filter;
mod finding;
mod history;
mod ids;
pub mod intake;
mod labels;
mod ledger;
pub mod lifecycle;
mod names;
mod operation;
pub mod origin;
mod reference;
mod release;
mod rule;
mod set;
mod shelf;
mod skill;
mod sort;
mod source;
mod usage;

pub use access::{Grants, Member, Policy, Role, Secret, Token};
pub use agent::{Agent, AgentOperation, InlineSkill, Interface, Profile};
pub use bin::{BIN_DAYS, Binned};
pub use caution::Caution;
pub use criteria::Criteria;
pub use decision::{Decision, Release, Verdict};
pub(crate) use error::refuse_secret;
pub use error::{Code, Error, Result};
pub use filter::{Comparison, Facet, Filter, SkillOrder, SortKey, TimeField, names_of};
pub use finding::{Excerpt, Finding, Position};
pub use history::{Fields, HistoryEntry, Subject};
pub use ids::{
    AgentId, Digest, Etag, Location, Namespace, OperationId, Project, Provenance, PublisherId,
    RequestId, RevisionId, Scope, SkillId, SkillName, TokenName,
};
pub use labels::{Label, LabelKey, Labels};
pub use ledger::{Decider, Ledger, MAX_REASON, Power};
pub use lifecycle::{Action, Edit, Recipient};
pub use names::Names;
pub use operation::{ChangeKind, Operation, Outcome, Verb};
pub use origin::Origin;
pub use reference::SkillRef;
pub use release::Ruling;
pub use rule::{Rule, Severity};
pub use set::SetName;
pub use shelf::{MARKETPLACE, SET_FOLDER, SKILL_FOLDER, Shelf};
pub use skill::{
    Caption, Counts, DefaultFindings, FrontMatter, LostDefault, Publisher, Revision, RevisionState,
    ScanPolicy, Skill, State, Summary, Tier,
};
pub use sort::{Column, Sort};
pub use source::{Adaptation, Followed, News, Source};
pub use usage::{USAGE_DAYS, Usage, UsageTotal, day_of, first_usage_day};

/// Declares an enum whose variants each have one spelling, used for JSON, storage and screens.
macro_rules! spelled {
    ($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$note])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word,)+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::model::Error;

            fn from_str(word: &str) -> $crate::model::Result<Self> {
                let found = Self::ALL.iter().find(|it| it.as_str().eq_ignore_ascii_case(word));
                found.copied().ok_or_else(|| {
                    let words = [$($word),+].join(", ");
                    $crate::model::Error::invalid(format!("`{word}` is not one of {words}"))
                })
            }
        }
    };
}
pub(crate) use filter::dotted;
pub(crate) use history::differences;
pub(crate) use spelled;

/// Declares a text type that cannot hold a value which fails its check.
macro_rules! checked_text {
    ($(#[$doc:meta])* $name:ident, $noun:literal, $form:expr, $check:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(std::sync::Arc<str>);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::model::Error;

            fn from_str(text: &str) -> $crate::model::Result<Self> {
                let check: fn(&str) -> bool = $check;
                if check(text) {
                    return Ok(Self(text.into()));
                }
                let text = $crate::text::clip(text, 80);
                let message = format!("`{text}` is not {}: use {}", $noun, $form);
                Err($crate::model::Error::invalid(message))
            }
        }

        impl TryFrom<String> for $name {
            type Error = $crate::model::Error;

            fn try_from(text: String) -> $crate::model::Result<Self> {
                text.parse()
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}
use checked_text;
