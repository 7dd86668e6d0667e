//! Reads, repairs, validates, packs and compares packages. No network and no database.
//!
//! A folder or a ZIP becomes a `Listing`; `validate` takes that to a [`Report`], which holds a
//! [`Package`] only if there was no error.

mod advice;
mod archive;
mod card;
mod contents;
mod diff;
mod discover;
mod folder;
mod front_matter;
mod gitignore;
mod layout;
mod limits;
mod listing;
mod pack;
mod paths;
mod skill_md;
mod validate;
mod yaml;

pub use card::{CardReport, agent_id, check_card};
pub use contents::{Contents, FileBody};
pub use diff::{DiffLine, FileDiff, FileStatus, diff};
pub use discover::discover;
pub use front_matter::field_text;
pub use limits::CARD_BYTES as MAX_CARD_BYTES;
pub use limits::Limits;
pub use listing::FileInfo;
pub use pack::{Package, zip_of};
pub use skill_md::{Document, SKILL_MD, Tokens, split_front_matter};
pub use validate::{Report, Validator};
