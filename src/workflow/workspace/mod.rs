//! The skills on this machine, and where each stands against a registry.

mod gather;
mod standing;
mod survey;

pub use gather::{Duplicate, Gathered, gather};
pub use standing::{Content, Counterpart, SyncStatus, standing};
pub use survey::{Local, Survey, survey};
