//! What the skills on this machine take of each agent's listing.

use std::collections::HashMap;

use jiff::Timestamp;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Sheet, theme};
use crate::text::{ago, count, number};
use crate::workflow::budget::{Load, Use};
use crate::workflow::places::CodingAgent;

const HEAVIEST: usize = 5;
const NEARLY_FULL: usize = 80;

pub type Uses = HashMap<String, Use>;

fn style(load: &Load) -> Style {
    match load.percent() {
        _ if load.is_over() => theme::BAD.bold(),
        Some(NEARLY_FULL..) => theme::CAUTION,
        _ => theme::QUIET,
    }
}

/// `Claude Code 83%, Codex 12%`. Absent if no agent with a budget loads anything.
pub fn brief(loads: &[Load]) -> Option<Line<'static>> {
    let part = |load: &Load| {
        Some(Span::styled(format!("{} {}%", load.agent.name(), load.percent()?), style(load)))
    };
    let parts = loads.iter().filter_map(part).flat_map(|it| [Span::styled(", ", theme::QUIET), it]);
    Some(parts.skip(1).collect::<Line>()).filter(|it| it.width() > 0)
}

fn last_use(name: &str, uses: &Uses, now: Timestamp) -> String {
    uses.get(name).map_or("never".to_owned(), |it| ago(it.last_used_at, now))
}

/// `uses` is Claude Code's counter, if it has one.
pub fn page(sheet: &mut Sheet, loads: &[Load], uses: Option<&Uses>, now: Timestamp) {
    if loads.is_empty() {
        sheet.push("No agent loads a skill here.");
    }
    for load in loads {
        let taken = format!(
            "{}, about {} characters",
            count(load.skills.len(), "skill"),
            number(load.characters() as u64)
        );
        let share = match load.percent().zip(load.budget) {
            Some((percent, budget)) => format!("{percent}% of {}", number(budget as u64)),
            None => "no known limit".to_owned(),
        };
        sheet.heading(load.agent.name());
        sheet.push(vec![format!("{taken}: ").into(), Span::styled(share, style(load))]);
        for (name, characters) in load.skills.iter().take(HEAVIEST) {
            let used = uses.filter(|_| load.agent == CodingAgent::ClaudeCode);
            let used = used
                .map(|it| format!("  last used: {}", last_use(name, it, now)))
                .unwrap_or_default();
            let line = vec![name.as_str().into(), Span::styled(used, theme::QUIET)];
            sheet.push_hanging(format!("{:>7}  ", number(*characters as u64)), line);
        }
    }
}

pub fn warnings(sheet: &mut Sheet, loads: &[Load]) {
    for load in loads.iter().filter(|it| it.is_over()) {
        let heaviest: Vec<&str> = load.skills.iter().take(3).map(|(name, _)| &**name).collect();
        let text = format!(
            "the skills here take about {}% of {}'s listing budget, so it will leave some of their text out; the heaviest are {}",
            load.percent().unwrap_or_default(),
            load.agent.name(),
            heaviest.join(", ")
        );
        sheet.push_hanging(Span::styled("warning: ", theme::CAUTION.bold()), text);
    }
}
