//! The commands that are the same wherever a list stands beside a text.

use super::keys::{Command, Group};
use super::widgets::{Browse, Browser, Item, Side};

/// `usual` are the groups of keys while no filter is being typed.
pub fn groups<T: Item>(browser: &Browser<T>, usual: &'static [Group]) -> &'static [Group] {
    if browser.field.is_some() { &[Group::Searching] } else { usual }
}

/// A plain filter has nothing to complete, and no earlier ones.
pub fn label(browser: &dyn Browse, command: Command) -> Option<&'static str> {
    (browser.field().is_some() && matches!(command, Command::Next | Command::Earlier)).then_some("")
}

/// It says whether it has dealt with `command`.
pub fn browse<T: Item>(browser: &mut Browser<T>, command: Command) -> bool {
    match command {
        Command::Move(motion) => browser.go(motion),
        Command::Back => return browser.back(),
        Command::Enter if browser.field.is_some() => browser.field = None,
        _ if browser.field.is_some() => {}
        Command::ScrollPreview(motion) => browser.text.stride(motion),
        Command::Search => browser.begin_filter(),
        Command::Zoom => browser.is_zoomed = !browser.is_zoomed,
        Command::Out => browser.focus = Side::List,
        Command::Next if browser.focus == Side::Text => browser.focus = Side::List,
        Command::Enter | Command::Next => browser.focus = Side::Text,
        _ => return false,
    }
    true
}
