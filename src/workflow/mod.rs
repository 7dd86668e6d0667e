//! Jobs of several steps over a `Registry`, shared by the commands and the screens.

mod agents;
pub mod copy;
mod files;
pub mod model;
pub mod publish;
mod resolve;

pub use agents::{Results, add_agent, search_both};
pub use files::{inspect, save};
pub use resolve::resolve;
