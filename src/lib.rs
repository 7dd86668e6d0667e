//! A registry for agent skills. `docs/architecture.md` explains the layers.

pub mod cli;
pub mod connect;
pub mod engine;
mod files;
mod mcp;
pub mod model;
pub mod package;
mod present;
pub mod registry;
pub mod remote;
mod runtime;
pub mod server;
pub mod text;
pub mod tui;
mod wire;
pub mod workflow;

use runtime::{blocking, spawned, stop_signal};
