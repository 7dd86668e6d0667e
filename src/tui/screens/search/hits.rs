//! The results of a search, as rows.

use ratatui::text::{Line, Span};

use crate::model::{Agent, InlineSkill, SkillId, State, Summary};
use crate::package::Needle;
use crate::present::search::{omissions, with_text_marked, with_words_marked};
use crate::present::{Sheet, agent, cells, fit, fit_middle, spread, theme};
use crate::registry::{Grep, Grepped};
use crate::text::{clip, one_line};
use crate::tui::events::FoundText;
use crate::tui::widgets::Item;
use crate::workflow::Results;

/// No row is wider, and marking the words of a longer text would be wasted.
const MOST_DESCRIBED: usize = 200;

#[derive(Clone)]
pub enum Hit {
    Skill { skill: Summary, name: Line<'static>, description: Line<'static> },
    Heading(Span<'static>),
    Inline(Box<Agent>, InlineSkill),
    Text(FoundText, Line<'static>),
}

impl Item for Hit {
    type Key = String;

    fn key(&self) -> String {
        match self {
            Self::Skill { skill, .. } => skill.id.to_string(),
            Self::Heading(_) => String::new(),
            Self::Inline(agent, skill) => format!("{} {}", agent.id, skill.id),
            Self::Text(FoundText { at, .. }, _) => format!("{} {} {}", at.skill, at.file, at.line),
        }
    }

    fn words(&self) -> String {
        String::new()
    }

    fn is_heading(&self) -> bool {
        matches!(self, Self::Heading(_))
    }
}

/// `name` in a column of its own, and then as much of `text` as there is room for.
fn beside(name: Line<'static>, text: &Line<'static>, column: usize, width: usize) -> Line<'static> {
    let mut line = fit_middle(name, column);
    line.push_span(" ".repeat(column + 2 - line.width()));
    line.extend(text.clone());
    fit(line, width)
}

impl Hit {
    pub fn all_of(Results { standalone, inline }: &Results, query: &str) -> Vec<Self> {
        let warning =
            standalone.caution().map(|it| Self::Heading(Span::styled(it, theme::CAUTION)));
        let skills = standalone.page.items.iter().map(|it| {
            let skill = it.summary();
            let description = clip(&one_line(&it.description.text), MOST_DESCRIBED);
            Self::Skill {
                name: with_words_marked(skill.short_id().into(), query),
                description: with_words_marked(Span::styled(description, theme::QUIET), query),
                skill,
            }
        });
        let heading = Span::styled("Inline skills of A2A agents", theme::HEADING);
        let heading = (!inline.is_empty()).then_some(Self::Heading(heading));
        let inline = inline.iter().cloned().map(|(agent, it)| Self::Inline(agent.into(), it));
        warning.into_iter().chain(skills).chain(heading).chain(inline).collect()
    }

    pub fn of_lines(found: &Grepped, grep: &Grep) -> Vec<Self> {
        let Ok(needle) = Needle::new(&grep.text, grep.ignores_case) else { return Vec::new() };
        let left_out = Span::styled(omissions(found).join(" "), theme::CAUTION);
        let heading = (left_out.width() > 0).then_some(Self::Heading(left_out));
        let lines = found.lines.iter().map(|at| {
            let text = FoundText { text: grep.text.clone(), at: at.clone() };
            // The match must be in the part that a row shows.
            let first = needle.places(&at.text).next().map_or(0, |it| it.start);
            let start = at.text.floor_char_boundary(first.saturating_sub(16));
            let shown = format!("{}{}", if start > 0 { "…" } else { "" }, &at.text[start..]);
            Self::Text(text, with_text_marked(&shown, &needle))
        });
        heading.into_iter().chain(lines).collect()
    }

    pub fn skill(&self) -> Option<&SkillId> {
        match self {
            Self::Skill { skill, .. } => Some(&skill.id),
            Self::Text(found, _) => Some(&found.at.skill),
            Self::Heading(_) | Self::Inline(..) => None,
        }
    }

    pub fn row(&self, width: usize) -> Line<'static> {
        match self {
            Self::Skill { skill, name, description } => {
                let right = match skill.state {
                    State::Active if skill.id.is_private() => Span::default(),
                    State::Active => Span::styled(skill.publisher.to_string(), theme::QUIET),
                    state => cells::state(state),
                };
                let room = width.saturating_sub(right.width() + usize::from(right.width() > 0));
                spread(beside(name.clone(), description, width * 3 / 8, room), right, width)
            }
            Self::Heading(text) => fit(text.clone(), width),
            Self::Inline(agent, skill) => {
                spread(&*skill.name, Span::styled(clip(agent.id.as_str(), 16), theme::QUIET), width)
            }
            Self::Text(FoundText { at, .. }, text) => {
                let name = at.file.rsplit('/').next().unwrap_or_default();
                let file = Span::styled(format!(" {name}:{}", at.line), theme::QUIET);
                let file = fit_middle(file, width / 4);
                let mut place = fit_middle(at.skill.bare(), width / 2 - file.width());
                place.extend(file);
                beside(place, text, width / 2, width)
            }
        }
    }

    /// It gives the title. A standalone skill has the preview in place of this.
    pub fn describe(&self, sheet: &mut Sheet) -> String {
        let Self::Inline(owner, skill) = self else { return String::new() };
        agent::inline_skill(sheet, skill);
        sheet.heading(&format!("An inline skill of {}", owner.name()));
        sheet.push_text(owner.summary(), theme::PLAIN);
        skill.id.clone()
    }
}
