//! Cells in columns.

use ratatui::text::{Line, Span};

use super::{Sheet, fit, theme};

/// Below this a wrapped column is harder to read than a list.
const MIN_COLUMN: usize = 12;

fn natural_widths(rows: &[Vec<Line<'static>>]) -> Vec<usize> {
    let count = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widest = |column| rows.iter().filter_map(|row| row.get(column)).map(Line::width).max();
    (0..count).map(|column| widest(column).unwrap_or(0)).collect()
}

fn made_safe(rows: Vec<Vec<Line<'_>>>) -> Vec<Vec<Line<'static>>> {
    rows.into_iter()
        .map(|row| row.into_iter().map(|cell| fit(cell, usize::MAX)).collect())
        .collect()
}

fn joined(
    cells: impl IntoIterator<Item = Line<'static>>,
    widths: &[usize],
    rule: &Span<'static>,
) -> Line<'static> {
    let mut line = Line::default();
    for (column, cell) in cells.into_iter().enumerate() {
        let padding = widths[column].saturating_sub(cell.width());
        line.extend(cell);
        if column + 1 < widths.len() {
            line.extend([Span::raw(" ".repeat(padding)), rule.clone()]);
        }
    }
    line
}

/// One line for each row. Only the last column is ever cut, so IDs can always be copied whole.
pub fn columns(rows: Vec<Vec<Line<'_>>>, width: usize) -> Vec<Line<'static>> {
    let rows = made_safe(rows);
    let widths = natural_widths(&rows);
    let before_last: usize = widths.iter().rev().skip(1).map(|width| width + 2).sum();
    let width = width.max(before_last + MIN_COLUMN);
    rows.into_iter().map(|row| fit(joined(row, &widths, &Span::raw("  ")), width)).collect()
}

/// A table whose first row is its header: as a grid if there is room, otherwise row by row.
pub(super) fn grid(rows: Vec<Vec<Line<'_>>>, width: usize) -> Vec<Line<'static>> {
    let rows = made_safe(rows);
    let mut widths = natural_widths(&rows);
    let room = width.saturating_sub(3 * widths.len().saturating_sub(1));
    let total = |cap: usize| widths.iter().map(|width| cap.min(*width)).sum::<usize>();
    let Some(cap) =
        (MIN_COLUMN..=room.clamp(MIN_COLUMN, 1000)).rev().find(|cap| total(*cap) <= room)
    else {
        return records(rows, width);
    };
    widths.iter_mut().for_each(|width| *width = cap.min(*width));

    let mut lines = Vec::new();
    for (index, row) in rows.into_iter().enumerate() {
        let wrapped = |(cell, width): (Line, &usize)| {
            let mut sheet = Sheet::new(*width);
            sheet.push(cell);
            sheet
        };
        lines.extend(beside(&row.into_iter().zip(&widths).map(wrapped).collect::<Vec<_>>()));
        if index == 0 {
            let rules: Vec<String> = widths.iter().map(|width| "─".repeat(*width)).collect();
            lines.push(Span::styled(rules.join("─┼─"), theme::QUIET).into());
        }
    }
    lines
}

/// Sheets next to each other, with a rule between.
pub(super) fn beside(sheets: &[Sheet]) -> Vec<Line<'static>> {
    let (widths, cells): (Vec<_>, Vec<_>) =
        sheets.iter().map(|sheet| (sheet.width(), without_overhang(sheet))).unzip();
    let row = |part| {
        let parts =
            cells.iter().map(|cell: &Vec<Line>| cell.get(part).cloned().unwrap_or_default());
        joined(parts, &widths, &Span::styled(" │ ", theme::QUIET))
    };
    (0..cells.iter().map(Vec::len).max().unwrap_or(0)).map(row).collect()
}

fn without_overhang(sheet: &Sheet) -> Vec<Line<'static>> {
    let trim = |mut row: Line<'static>| {
        if let Some(last) = row.spans.last_mut() {
            last.content = last.content.trim_end().to_owned().into();
        }
        row
    };
    sheet.rows().iter().cloned().map(trim).collect()
}

fn records(rows: Vec<Vec<Line<'static>>>, width: usize) -> Vec<Line<'static>> {
    let mut sheet = Sheet::new(width);
    let Some((header, body)) = rows.split_first() else { return Vec::new() };
    for row in body {
        sheet.gap();
        for (name, cell) in header.iter().zip(row) {
            let spans = name.iter().cloned().chain([Span::raw(": ")]).chain(cell.clone());
            sheet.push(spans.collect::<Line>());
        }
    }
    if body.is_empty() {
        header.iter().for_each(|name| sheet.push(name.clone()));
    }
    without_overhang(&sheet)
}
