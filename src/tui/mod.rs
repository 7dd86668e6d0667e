//! The terminal interface.
//!
//! [`App::update`] turns a [`Message`] into new state and a list of [`Effect`]s. Effects run on
//! tokio and come back as messages. [`App::draw`] does no I/O. Only [`run`] touches the terminal,
//! so all the rest can be driven without one.

mod actions;
mod app;
mod browser;
mod catalogue;
mod commands;
mod cursor;
mod dialogs;
mod effects;
mod event_loop;
mod field;
mod installs;
mod keys;
mod local;
mod pages;
mod preview;
mod slot;
mod terminal;
mod view;
mod views;
mod watch;

pub use app::App;
pub use effects::{Effect, Message, Task, World};
pub use event_loop::run;
pub use keys::{Keymap, reference as key_reference};
pub use local::LocalMessage;
