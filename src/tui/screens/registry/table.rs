//! The table of skills: its columns, and drawing it.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};

use super::skills::Skills;
use crate::model::{Column, Sort, State, Summary, names_of};
use crate::present::{cells, fit, restyle, theme};
use crate::text::number;
use crate::tui::catalogue::Catalogue;
use crate::tui::context::Context;
use crate::tui::widgets::frame::draw_lines;
use crate::tui::widgets::{Head, Row, Table};

/// Before any column, names get this much and half of the table's width beyond `NARROW`.
const LEAST_NAME: usize = 18;
const NARROW: usize = 90;
const MOST_NAME: usize = 44;
const MOST_BY: usize = 14;
const MOST_SOURCE: usize = 32;
const MOST_LABELS: usize = 80;

/// What the whole catalogue needs, so that the columns stay still while the list is scrolled.
#[derive(Default)]
struct Widths {
    name: usize,
    state: usize,
    by: usize,
    source: usize,
    labels: usize,
    most_tokens: u32,
    most_fetches: u32,
    has_waiting: bool,
}

impl Widths {
    fn of(skills: &[Summary]) -> Self {
        let mut widths = Self::default();
        for skill in skills {
            let labels =
                skill.labels.iter().map(|(key, value)| key.as_str().len() + value.len() + 2);
            let name = if skill.id.is_private() {
                skill.short_id().len()
            } else {
                skill.id.as_str().len() + 2
            };
            widths.name = widths.name.max(name);
            widths.state = widths.state.max(skill.state.as_str().len());
            widths.by = widths.by.max(names_of(&skill.updated_by)[1].len());
            widths.source = widths.source.max(cells::source(skill).len());
            widths.labels = widths.labels.max(labels.sum());
            widths.most_fetches = widths.most_fetches.max(skill.fetches);
            widths.has_waiting |= skill.waiting > 0;
            widths.most_tokens = widths.most_tokens.max(skill.counts.tokens);
        }
        widths
    }

    /// Absent if no skill has anything in the column.
    fn head(&self, column: Column, sort: Option<Sort>, width: usize) -> Option<Head<Column>> {
        let sorted = sort.filter(|sort| sort.column == column);
        let title = title(column, sorted);
        let least_name = LEAST_NAME + width.saturating_sub(NARROW) / 2;
        let head = match column {
            Column::By if self.by == 0 => return None,
            Column::Source if self.source == 0 => return None,
            Column::Labels if self.labels == 0 => return None,
            Column::Waiting if !self.has_waiting => return None,
            Column::Fetches if self.most_fetches == 0 => return None,
            _ if column.is_counted() && self.most_tokens == 0 => return None,
            Column::Name => Head::text(column, title, least_name, self.name.min(MOST_NAME)),
            Column::State => Head::text(column, title, self.state.min(10), self.state),
            Column::By => Head::text(column, title, 5, self.by.min(MOST_BY)),
            Column::Source => Head::text(column, title, 12, self.source.min(MOST_SOURCE)),
            Column::Labels => Head::text(column, title, 12, self.labels.min(MOST_LABELS)),
            Column::Size => Head::figure(column, title, 8),
            Column::Tokens => Head::figure(column, title, number(self.most_tokens.into()).len()),
            Column::Fetches => Head::figure(column, title, number(self.most_fetches.into()).len()),
            Column::Waiting | Column::Updated | Column::Scripts | Column::Warnings => {
                Head::figure(column, title, 0)
            }
        };
        Some(head.required(sorted.is_some()))
    }
}

/// With an arrow, if the list is sorted by it.
pub fn title(column: Column, sorted: Option<Sort>) -> String {
    let word = column.as_str();
    let arrow = match sorted {
        Some(sort) if column.descends() != sort.is_reversed => "↓",
        Some(_) => "↑",
        None => "",
    };
    format!("{}{}{arrow}", word[..1].to_uppercase(), &word[1..])
}

#[derive(Default)]
pub struct SkillTable {
    widths: Widths,
    /// That of the catalogue which `widths` hold for.
    version: u64,
    table: Table<Column>,
    /// Where the heads are.
    area: Rect,
}

impl SkillTable {
    pub fn update(&mut self, area: Rect, sort: Option<Sort>, catalogue: &Catalogue) {
        if std::mem::replace(&mut self.version, catalogue.version()) != self.version {
            self.widths = Widths::of(catalogue.skills());
        }
        let heads: Vec<_> = Column::ALL
            .iter()
            .filter_map(|it| self.widths.head(*it, sort, area.width.into()))
            .collect();
        self.table = Table::new(&heads, area.width.into());
        self.area = area;
    }

    pub fn column_at(&self, at: Position) -> Option<Column> {
        self.table.heads().target_at(self.area, at)
    }

    pub fn draw(&self, skills: &Skills, is_focused: bool, cx: &Context, buffer: &mut Buffer) {
        draw_lines([self.table.heads().line], self.area, buffer);
        skills.list.draw(is_focused, buffer, |index| {
            let Some(skill) = skills.row(index, &cx.catalogue) else { return Row::default() };
            let line = self.table.row(|column| match column {
                Column::Name => name(skill, skills, self.table.first_width()),
                _ => cells::cell(skill, column, cx.now).into(),
            });
            Row { line, is_marked: skills.marks.has(&skill.id) }
        });
    }
}

/// With the letters that the filter matched. Another publisher's skill says whose it is, if there is room.
fn name(skill: &Summary, skills: &Skills, width: usize) -> Line<'static> {
    let mut name = Line::from(skill.short_id().to_owned());
    for at in skills.criteria().matched_letters(skill.short_id(), skills.is_fuzzy) {
        name = restyle(&name, at..at + 1, theme::MATCH);
    }
    let room = width.saturating_sub(name.width());
    if !skill.id.is_private() && skills.publisher().is_none() && room > 3 {
        name.extend(fit(Span::styled(format!(" ({})", skill.publisher), theme::QUIET), room));
    }
    if skill.state == State::Decommissioned { name.patch_style(theme::QUIET) } else { name }
}
