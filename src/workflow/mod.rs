//! Jobs of several steps over a `Registry`, shared by the commands and the screens.

pub mod adopt;
mod agents;
pub mod authoring;
pub mod batch;
pub mod budget;
pub mod copy;
pub mod discover;
pub mod drafts;
pub mod editing;
pub mod embedding_model;
mod files;
pub mod grants;
pub mod grep;
pub mod install;
pub mod listing;
pub mod places;
pub mod publish;
mod resolve;
pub mod sets;
pub mod sources;
pub mod undo;
pub mod upstream;
pub mod workspace;

pub use agents::{Results, add_agent, search_both};
pub use files::{compare_with_folder, contents_of, inspect, inspect_named, is_a_path, save};
pub use resolve::{find, released_default, resolve, resolve_past};
