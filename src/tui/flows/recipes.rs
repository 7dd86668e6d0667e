//! Copying the lines with which a client installs a skill or a set.

use crate::model::Error;
use crate::present::recipes::Recipe;
use crate::tui::context::{Context, Request};
use crate::tui::dialogs::{Choice, Menu};
use crate::tui::events::Effect;

pub fn offer(recipes: Vec<Recipe>, cx: &mut Context) {
    if recipes.is_empty() {
        return cx.refuse(&Error::refused("it is not served, so no client can install it"));
    }
    let choices =
        recipes.iter().map(|it| Choice { text: it.title().into(), ..Choice::default() }).collect();
    let copy = move |at: usize, cx: &mut Context| {
        cx.say(format!("Copied the lines for {}", recipes[at].client));
        cx.request(Request::Effect(Effect::Copy(recipes[at].lines.join("\n"))));
    };
    cx.open(Menu::new("Copy the lines that install it", choices, 0, copy));
}
