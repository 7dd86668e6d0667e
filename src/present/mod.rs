//! Resources as styled lines, for the commands to print and the screens to draw.
//!
//! Lines are built from users' text as it is. [`Sheet`] and [`fit`] are the two ways out to a
//! terminal, and both turn hidden characters into visible marks.

pub mod activity;
pub mod adoption;
pub mod agent;
pub mod budget;
pub mod cells;
pub mod change;
pub mod describe;
pub mod diff;
pub mod findings;
mod highlight;
pub mod installs;
mod line;
pub mod markdown;
pub mod recipes;
pub mod search;
pub mod sets;
mod sheet;
pub mod source;
pub mod sources;
mod table;
pub mod theme;
pub mod usage;

pub use line::{fit, fit_middle, restyle, spread};
pub use sheet::Sheet;
pub use table::columns;
