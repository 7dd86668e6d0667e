//! Taking an unmanaged skill out of an agent's folder.

use std::path::PathBuf;

use super::rows::{Listed, shown_path};
use crate::blocking;
use crate::tui::context::Context;
use crate::tui::dialogs::Question;
use crate::tui::events::Event;
use crate::tui::keys::{Command, Group};
use crate::workflow::install::Removal;
use crate::workflow::places::Readers;

/// `others` are the agents that load one of its duplicates.
pub fn ask(listed: &Listed, others: &Readers, cx: &mut Context) {
    let shown = shown_path(&listed.path, &cx.root);
    let losers: Vec<&str> = listed.readers.difference(others).map(|it| it.name()).collect();
    let mut effect = match &losers[..] {
        [] if others.is_empty() => String::new(),
        [] => "Each agent that loads it has another copy. ".to_owned(),
        names => format!("That leaves no copy for {}. ", names.join(", ")),
    };
    if !listed.duplicates.is_empty() && listed.duplicates.iter().all(|it| !it.is_equal) {
        effect += "No other copy has this content. ";
    }
    for link in &listed.links {
        effect += &format!("The link {} goes with it. ", shown_path(link, &cx.root));
    }
    let key = cx.keys.key_for(Group::Views, Command::Undo).to_owned();
    let text = format!(
        "Remove {shown}?\n\n{effect}It is set aside in the data folder, and {key} puts it back."
    );
    let paths = [listed.links.clone(), vec![listed.path.clone()]].concat();
    let done = format!("Removed {shown}; {key} puts it back");
    cx.open(
        Question::new("Remove", text, move |_, cx| remove(paths.clone(), done.clone(), cx))
            .dangerous(),
    );
}

fn remove(paths: Vec<PathBuf>, done: String, cx: &mut Context) {
    cx.start(
        "Removing",
        |world, _| blocking(move || Removal::of(&paths, &world.data)),
        |removal, cx| {
            cx.broadcast(Event::Installed);
            match removal {
                Ok(removal) => {
                    cx.last_removal = Some(removal);
                    cx.say(done);
                }
                Err(error) => cx.show_errors("Not removed", vec![error]),
            }
        },
    );
}
