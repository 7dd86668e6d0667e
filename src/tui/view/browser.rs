//! The views that are a list beside a text.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::lists::{draw_absence, draw_rows, has_focus, row_width, title};
use super::widgets::{draw_lines, draw_scrolled, draw_titles};
use crate::present::{Sheet, findings, spread, theme};
use crate::text::number;
use crate::tui::app::{App, Pane};
use crate::tui::browser::Browser;
use crate::tui::views::View;

pub fn list(app: &App, browser: &Browser, area: Rect, buffer: &mut Buffer) {
    let (name, other) = match app.view {
        View::Agents => ("Agents", ""),
        View::Activity if app.activity.shows_operations => ("Operations", " · History"),
        View::Activity => ("History", " · Operations"),
        View::Search => ("Results", ""),
        View::Workspace | View::Registry => ("Workspace", ""),
    };
    let mut left = vec![title(app, Pane::Skills, name), Span::styled(other, theme::QUIET)];
    if app.search.is_some() || !browser.query.is_empty() {
        left.push(Span::styled(format!(" /{}", browser.query), theme::CAUTION));
    }
    let position = format!(
        "{} of {}",
        number((browser.cursor.index + 1).min(browser.len()) as u64),
        number(browser.len() as u64)
    );
    let right = match app.view {
        View::Search => app.finder.method(),
        View::Workspace if app.workspace.is_surveying() => format!("{position}…"),
        _ => position,
    };
    draw_titles(left, Span::styled(right, theme::QUIET), area, buffer);

    match &browser.absence {
        _ if browser.len() > 0 => draw_rows(
            (browser.cursor, browser.len()),
            has_focus(app, Pane::Skills),
            area,
            buffer,
            |index| {
                let row = browser.row(index);
                row.map_or_else(Default::default, |row| {
                    (spread(row.left.clone(), row.right.clone(), row_width(area)), row.marked)
                })
            },
        ),
        None => draw_absence("Loading…", area, buffer),
        Some(Ok(text)) => draw_absence(
            if browser.query.is_empty() { text } else { "Nothing matches." },
            area,
            buffer,
        ),
        Some(Err(error)) => {
            let mut sheet = Sheet::new(row_width(area));
            findings::explain(&mut sheet, "", error);
            draw_lines(sheet.rows().iter().cloned(), area.inner(Margin::new(2, 1)), buffer);
        }
    }
}

pub fn text(app: &App, browser: &Browser, area: Rect, buffer: &mut Buffer) {
    draw_titles(title(app, Pane::Preview, &browser.title), Line::default(), area, buffer);
    draw_scrolled(&browser.sheet, browser.scroll.top, area.inner(Margin::new(2, 1)), buffer);
}

pub fn query(app: &App, area: Rect, buffer: &mut Buffer) {
    draw_titles(Span::styled("Search", theme::HEADING), "", area, buffer);
    app.finder.field.draw(area.inner(Margin::new(2, 1)), buffer);
}
