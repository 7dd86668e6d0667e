//! A set: its skills, and how to install it.

use ratatui::text::Span;

use super::{Sheet, cells, recipes, theme};
use crate::model::{SetName, State, Summary};
use crate::registry::About;
use crate::text::{count, number};

const MOST_NAMED: usize = 2000;

pub fn set(sheet: &mut Sheet, name: &SetName, members: &[&Summary], about: &About) {
    sheet.heading(&format!("The set {name}, of {}", count(members.len(), "skill")));
    for skill in members.iter().take(MOST_NAMED) {
        let state =
            if skill.state == State::Active { Span::default() } else { cells::state(skill.state) };
        sheet.push(vec![format!("{}  ", skill.short_id()).into(), state]);
    }
    if let Some(more @ 1..) = members.len().checked_sub(MOST_NAMED) {
        sheet.push_text(&format!("and {} more", number(more as u64)), theme::QUIET);
    }
    recipes::page(sheet, &recipes::of_set(name, about), about);
}
