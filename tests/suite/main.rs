//! One binary for all integration tests, because linking is the slow part of building them.
//!
//! Tests that need more than Rust are ignored by default; `.ci/run` provides for them.

#![allow(clippy::unwrap_used, reason = "a test's helpers should fail as its own body does")]

mod access;
#[cfg(unix)]
mod adopting;
mod answering;
mod authoring;
mod backups;
mod batches;
mod bin;
mod checkouts;
mod clients;
mod commands;
mod comparing;
mod contract;
mod copying;
mod delivery;
mod discovery;
mod docs;
#[cfg(unix)]
mod durability;
mod engine;
#[cfg(unix)]
mod google;
#[cfg(target_os = "linux")]
mod installers;
mod installs;
mod lifecycle;
mod listing;
mod loaders;
#[cfg(unix)]
mod marketplace;
mod meaning;
mod migration;
mod network;
mod packages;
mod panics;
mod remotes;
mod review;
mod reviewing;
mod scan;
mod screens;
mod search;
mod server;
#[cfg(unix)]
mod sets;
mod sources;
mod structure;
mod support;
mod table;
#[cfg(unix)]
mod terminal;
#[cfg(unix)]
mod tidying;
mod trust;
mod usage;
mod withdrawal;
