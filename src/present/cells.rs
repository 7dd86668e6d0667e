//! A skill's cell in each column of a list. What is ordinary is quiet.

use jiff::Timestamp;
use ratatui::text::Span;

use super::theme;
use crate::model::{Column, SetName, State, Summary, names_of};
use crate::text::{age, number, size};

/// A skill of more tokens than this takes much of an agent's context.
const MANY_TOKENS: u32 = 5000;
const RECENT_HOURS: i64 = 24;

pub fn cell(skill: &Summary, column: Column, now: Timestamp) -> Span<'static> {
    let counted = |count: u32, style| match count {
        0 => Span::default(),
        _ => Span::styled(number(count.into()), style),
    };
    match column {
        Column::Name => skill.short_id().to_owned().into(),
        Column::State => state(skill.state),
        // A server of an earlier release does not say.
        Column::Updated if skill.update_time == Timestamp::UNIX_EPOCH => Span::default(),
        Column::Updated => {
            let is_recent = now.duration_since(skill.update_time).as_hours() < RECENT_HOURS;
            let style = if is_recent { theme::PLAIN } else { theme::QUIET };
            Span::styled(age(skill.update_time, now), style)
        }
        Column::By => Span::styled(names_of(&skill.updated_by)[1].to_owned(), theme::QUIET),
        Column::Size if skill.size_bytes == 0 => Span::default(),
        Column::Size => Span::styled(size(skill.size_bytes), theme::QUIET),
        Column::Tokens if skill.counts.tokens > MANY_TOKENS => {
            counted(skill.counts.tokens, theme::PLAIN)
        }
        Column::Tokens => counted(skill.counts.tokens, theme::QUIET),
        Column::Scripts => counted(skill.counts.scripts, theme::PLAIN),
        Column::Warnings => counted(skill.counts.warnings, theme::CAUTION.bold()),
        Column::Waiting => counted(skill.waiting, theme::ACCENT.bold()),
        Column::Fetches => counted(skill.fetches, theme::QUIET),
        Column::Source => Span::styled(source(skill).to_owned(), theme::QUIET),
        Column::Labels => {
            let labels = skill.labels.iter().map(|(key, value)| match SetName::of_label(key) {
                Some(set) => format!("set:{set}"),
                None => format!("{key}={value}"),
            });
            Span::styled(labels.collect::<Vec<_>>().join(" "), theme::QUIET)
        }
    }
}

/// The end of its repository's name, as in `owner/name`.
pub fn source(skill: &Summary) -> &str {
    let start = skill.source.rmatch_indices('/').nth(1).map_or(0, |(at, _)| at + 1);
    &skill.source[start..]
}

pub fn state(state: State) -> Span<'static> {
    match state {
        State::Active => Span::styled("active", theme::QUIET),
        State::Decommissioned => Span::styled(state.as_str(), theme::BAD),
        State::Disabled => Span::styled(state.as_str(), theme::BAD.bold()),
        State::Deprecated => Span::styled(state.as_str(), theme::CAUTION.bold()),
    }
}
