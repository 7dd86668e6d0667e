//! Jobs of several steps that more than one screen may start. Each owns its dialogs and its requests.

pub mod adopt;
pub mod changes;
pub mod connect;
pub mod download;
pub mod editor;
pub mod fix;
pub mod install;
pub mod lifecycle;
pub mod metadata;
pub mod recipes;
pub mod revise;
pub mod similar;
pub mod undo;
pub mod upload;
