//! Reads, repairs, validates, packs and compares packages. No network and no database.
//!
//! A folder or a ZIP becomes a `Listing`; `validate` takes that to a [`Report`], which holds a
//! [`Package`] only if there was no error.

mod advice;
mod archive;
mod audience;
mod card;
mod contents;
mod diff;
mod document;
mod fix;
mod folder;
mod footprint;
mod front_matter;
pub(crate) mod git;
mod layout;
mod limits;
mod lines;
mod links;
mod listing;
mod marker;
mod nested;
mod outline;
mod pack;
mod paths;
mod prompts;
mod repair;
mod scan;
mod skill_md;
mod stand_ins;
mod text_file;
mod validate;
mod yaml;

pub use audience::Audience;
pub use card::{CardReport, agent_id, check_card};
pub use contents::{Contents, FileBody};
pub use diff::{
    Comparison, FileDiff, FileStatus, Marked, Stretch, Unshown, changed_lines, compare,
};
pub use document::{Brief, Document, Tokens};
pub use fix::{Fixed, fix, fix_text, with_prefix};
pub use footprint::Footprint;
pub use front_matter::field_text;
pub use limits::CARD_BYTES as MAX_CARD_BYTES;
pub use limits::{
    BODY as MAX_BODY, DESCRIPTION as MAX_DESCRIPTION, ENTRIES as MAX_FILES, Limits, MCP_BYTES,
    MCP_FILES,
};
pub use lines::Needle;
pub use listing::FileInfo;
pub use marker::{is_marker, skill_md_in};
pub use nested::{is_archive, is_packed_skill};
pub use pack::{Package, zip_of};
pub use paths::is_litter;
pub use prompts::{Prompt, Prompts};
pub use skill_md::{SKILL_MD, is_skill_md, split_front_matter};
pub use text_file::TextFile;
pub use validate::{Report, Validator};
