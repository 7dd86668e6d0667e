//! The parts that screens and dialogs are made of. Each remembers where it is, so it can be clicked.

mod browser;
mod field;
pub mod frame;
mod list;
mod marks;
mod motion;
mod popup;
mod split;
mod strip;
mod table;
mod text;
mod tree;

pub use browser::{Browse, Browser, Item};
pub use field::{Field, Typed, typed_path};
pub use list::{List, Row};
pub use marks::Marks;
pub use motion::Motion;
pub use popup::Popup;
pub use split::{Side, Split};
pub use strip::Strip;
pub use table::{Head, Table};
pub use text::TextPane;
pub use tree::Tree;
