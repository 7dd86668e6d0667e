//! The three lists: publishers, skills and revisions.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::widgets::{draw_lines, draw_thumb, draw_titles};
use crate::model::{State, Summary, Tier};
use crate::present::{Sheet, describe, fit, restyle, spread, theme};
use crate::text::{ago, number};
use crate::tui::app::{App, Pane};
use crate::tui::cursor::Cursor;

/// From this width a skill's row has room for its default revision.
const WITH_DEFAULT: usize = 50;

pub fn title(app: &App, pane: Pane, text: &str) -> Span<'static> {
    Span::styled(text.to_owned(), if app.focus == pane { theme::HEADING } else { theme::STRONG })
}

/// The width that a row has, after its marker and a cell of padding.
pub fn row_width(area: Rect) -> usize {
    area.width.saturating_sub(4).into()
}

/// Draws the visible rows. `row` gives each one's text, and whether it is marked.
pub fn draw_rows(
    (cursor, rows): (Cursor, usize),
    focused: bool,
    area: Rect,
    buffer: &mut Buffer,
    mut row: impl FnMut(usize) -> (Line<'static>, bool),
) {
    let inside = area.inner(Margin::new(1, 1));
    let window = cursor.window(rows);
    let lines = window.clone().map(|index| {
        let ((text, marked), selected) = (row(index), index == cursor.index);
        let marker = if marked {
            "*"
        } else if selected {
            "›"
        } else {
            " "
        };
        let spans =
            [Span::styled(marker, theme::HEADING)].into_iter().chain(text).chain([Span::raw(" ")]);
        let style = |span: Span<'static>| match (selected, focused) {
            // One colour all along, or the bar would be a patchwork.
            (true, true) => Span::styled(
                span.content,
                theme::SELECTED.add_modifier(span.style.add_modifier).not_dim(),
            ),
            _ if selected || marked => span.patch_style(theme::STRONG),
            _ => span,
        };
        spans.map(style).collect::<Line>()
    });
    draw_lines(lines, inside, buffer);
    draw_thumb(window.start, rows, inside.right(), inside, buffer);
}

/// Says why a pane has no rows.
pub fn draw_absence(text: &str, area: Rect, buffer: &mut Buffer) {
    let mut sheet = Sheet::new(row_width(area));
    sheet.push(Span::styled(text, theme::QUIET));
    draw_lines(sheet.rows().iter().cloned(), area.inner(Margin::new(2, 1)), buffer);
}

pub fn has_focus(app: &App, pane: Pane) -> bool {
    app.focus == pane && app.dialogs.is_empty()
}

pub fn publishers(app: &App, area: Rect, buffer: &mut Buffer) {
    let catalogue = &app.catalogue;
    draw_titles(title(app, Pane::Publishers, "Publishers"), "", area, buffer);
    let total = number(catalogue.total() as u64);
    let rows = (app.publishers, catalogue.publishers.len() + 1);
    draw_rows(rows, has_focus(app, Pane::Publishers), area, buffer, |index| {
        let (name, tier, skills) = match index.checked_sub(1).map(|at| &catalogue.publishers[at]) {
            Some((id, skills)) => (id.as_str(), Tier::of(id).as_str(), number(*skills as u64)),
            None => ("All", "", total.clone()),
        };
        let right = vec![
            Span::styled(format!("{tier:11}"), theme::QUIET),
            format!(" {skills:>0$}", total.len().max(3)).into(),
        ];
        (spread(name, right, row_width(area)), false)
    });
}

pub fn skills(app: &App, area: Rect, buffer: &mut Buffer) {
    let catalogue = &app.catalogue;
    let typing = app.search.as_ref().filter(|_| app.focus == Pane::Skills);
    let mut left = vec![title(app, Pane::Skills, "Skills")];
    if typing.is_some() || !catalogue.query.is_empty() {
        left.push(Span::styled(format!(" /{}", catalogue.query), theme::CAUTION));
    }
    let marks = Some(catalogue.marks.len())
        .filter(|marks| *marks > 0)
        .map(|marks| format!("{marks} marked, "));
    let position = number((catalogue.cursor.index + 1).min(catalogue.rows()) as u64);
    let more = if catalogue.complete { "" } else { "…" };
    let right = vec![
        Span::styled(marks.unwrap_or_default(), theme::HEADING),
        Span::styled(
            format!("{position} of {}{more}", number(catalogue.rows() as u64)),
            theme::QUIET,
        ),
    ];
    draw_titles(left, right, area, buffer);

    if catalogue.rows() == 0 {
        let text = match (&catalogue.publisher, &app.trouble) {
            (_, Some(_)) if !catalogue.complete => "The skills could not be loaded.".to_owned(),
            _ if !catalogue.complete => "Loading…".to_owned(),
            _ if catalogue.query.is_empty() => "No skills here yet.".to_owned(),
            (Some(publisher), _) => format!("No skill of {publisher} matches."),
            (None, _) => "No skill matches.".to_owned(),
        };
        return draw_absence(&text, area, buffer);
    }
    let visible =
        || catalogue.cursor.window(catalogue.rows()).filter_map(|index| catalogue.row(index));
    let columns = Columns {
        width: row_width(area),
        state: visible().map(|skill| skill.state.as_str().len()).max().unwrap_or(0),
        default: visible().map(|skill| default_of(skill).len()).max().unwrap_or(0).min(12),
        shared_names: visible()
            .filter(|a| visible().any(|b| a.short_id() == b.short_id() && a.id != b.id))
            .map(Summary::short_id)
            .collect(),
    };
    let mut find_matches = catalogue.match_finder();
    draw_rows(
        (catalogue.cursor, catalogue.rows()),
        has_focus(app, Pane::Skills),
        area,
        buffer,
        |index| {
            catalogue.row(index).map_or_else(Default::default, |skill| {
                (
                    columns.row(skill, &find_matches(skill.short_id())),
                    catalogue.marks.contains(&skill.id),
                )
            })
        },
    );
}

fn default_of(skill: &Summary) -> &str {
    skill.default_revision.as_ref().map_or("-", |id| id.as_str())
}

struct Columns<'a> {
    width: usize,
    state: usize,
    default: usize,
    /// Names that several publishers have on screen. Those rows show the full ID.
    shared_names: Vec<&'a str>,
}

impl Columns<'_> {
    fn row(&self, skill: &Summary, matched: &[u32]) -> Line<'static> {
        let mut name = Line::from(skill.short_id().to_owned());
        for at in matched.iter().map(|at| *at as usize) {
            name = restyle(&name, at..at + 1, theme::MATCH);
        }
        if self.shared_names.contains(&skill.short_id()) {
            name.spans.insert(0, Span::styled(format!("{}-", skill.publisher), theme::QUIET));
        }
        if skill.state == State::Decommissioned {
            name = name.patch_style(theme::QUIET);
        }
        let mut right = Line::from(describe::state(skill.state));
        if self.width >= WITH_DEFAULT {
            right.push_span(" ".repeat(self.state - right.width() + 2));
            right.extend(fit(format!("{:1$}", default_of(skill), self.default), self.default));
        }
        spread(name, right, self.width)
    }
}

pub fn revisions(app: &App, area: Rect, buffer: &mut Buffer) {
    let revisions = app.detail.get().map_or(&[][..], |detail| &detail.revisions);
    let position = format!("{} of {}", app.revisions.index + 1, number(revisions.len() as u64));
    let position =
        Span::styled(if revisions.len() > 1 { position } else { String::new() }, theme::QUIET);
    draw_titles(title(app, Pane::Revisions, "Revisions"), position, area, buffer);
    let Some(detail) = app.detail.get().filter(|detail| !detail.revisions.is_empty()) else {
        let text = match app.catalogue.selected() {
            None => "",
            Some(_) if app.detail.is_pending() => "Loading…",
            Some(_) if app.detail.error().is_some() => "They could not be loaded.",
            Some(_) => "No revisions.",
        };
        return draw_absence(text, area, buffer);
    };
    let visible = &revisions[app.revisions.window(revisions.len())];
    let id_width = visible.iter().map(|revision| revision.id.as_str().len()).max().unwrap_or(0);
    draw_rows(
        (app.revisions, revisions.len()),
        has_focus(app, Pane::Revisions),
        area,
        buffer,
        |index| {
            let revision = &revisions[index];
            let is_default = detail.skill.default_revision.as_ref() == Some(&revision.id);
            let default = Span::styled(if is_default { "default" } else { "" }, theme::GOOD);
            let about = format!("  {}, {}", ago(revision.create_time, app.now), revision.author);
            let about = about.trim_end_matches(", ");
            let left = vec![
                format!("{:id_width$}", revision.id).into(),
                Span::styled(about, theme::QUIET),
            ];
            let left = fit(left, row_width(area).saturating_sub(default.width() + 1));
            (spread(left, default, row_width(area)), false)
        },
    );
}
