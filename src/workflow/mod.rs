//! Jobs of several steps over a `Registry`, shared by the commands and the screens.

pub mod copy;
mod files;
pub mod publish;
mod resolve;

pub use files::{inspect, save};
pub use resolve::resolve;
