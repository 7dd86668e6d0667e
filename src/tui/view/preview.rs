//! The preview pane.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::lists::{draw_absence, draw_rows, row_width, title};
use super::widgets::{draw_lines, draw_thumb, draw_titles};
use crate::model::lifecycle::serve;
use crate::present::{Sheet, findings, fit, source, theme};
use crate::tui::app::{App, Pane};
use crate::tui::keys::{Command, Context};
use crate::tui::preview::{Preview, Tab};

/// The frame less the row of tabs and the rule under it.
fn below_tabs(area: Rect) -> Rect {
    Rect { y: area.y + 2, height: area.height.saturating_sub(2), ..area }
}

pub fn text_area(area: Rect) -> Rect {
    below_tabs(area).inner(Margin::new(2, 1))
}

pub fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let Some(skill) = app.catalogue.selected() else {
        draw_titles(title(app, Pane::Preview, "Preview"), "", area, buffer);
        let upload = app.keys.key_for(Context::Registry, Command::Upload);
        let text = format!("No skill is selected. Press {upload} to upload one.");
        let Some(trouble) = &app.trouble else {
            return draw_absence(if app.is_loading() { "" } else { &text }, area, buffer);
        };
        let mut sheet = Sheet::new(row_width(area));
        findings::error(&mut sheet, trouble);
        sheet.gap();
        sheet.push(format!(
            "It is tried again every second. {} connects to another registry.",
            app.keys.key_for(Context::Views, Command::Switch)
        ));
        draw_lines(sheet.rows().iter().cloned(), area.inner(Margin::new(2, 1)), buffer);
        return;
    };
    let revision = app.selected_revision();
    let name = format!(
        "{}{}",
        skill.short_id(),
        revision.map(|it| format!(" @ {}", it.id)).unwrap_or_default()
    );
    let is_default = revision.map(|it| &it.id) == skill.default_revision.as_ref();
    let standing = match revision.and(app.detail.get()).map(|detail| serve(&detail.skill, revision))
    {
        Some(Err(_)) => Span::styled("not served", theme::CAUTION),
        Some(Ok(())) if !is_default => Span::styled("not default", theme::CAUTION),
        _ => Span::default(),
    };
    draw_titles(title(app, Pane::Preview, &name), standing, area, buffer);

    let preview = &app.preview;
    let width = row_width(area);
    draw_lines([tabs(preview, width), rule(preview, width)], area.inner(Margin::new(2, 1)), buffer);
    let text = text_area(area);
    if let Some(error) = app.detail.error().or(preview.error()) {
        let mut sheet = Sheet::new(width);
        findings::explain(&mut sheet, if error.is_refusal() { "" } else { "error: " }, error);
        if !error.is_refusal() {
            findings::hint(
                &mut sheet,
                &format!("{} tries again", app.keys.key_for(Context::Views, Command::Refresh)),
            );
        }
        draw_lines(sheet.rows().iter().cloned(), text, buffer);
    } else if let Some(contents) = preview.file_list() {
        let focused = app.focus == Pane::Preview && app.dialogs.is_empty();
        draw_rows(
            (preview.files, contents.files.len()),
            focused,
            below_tabs(area),
            buffer,
            |index| (source::file_row(&contents.files[index], width), false),
        );
    } else if let Some(sheet) = preview.sheet() {
        let rows = (preview.scroll.top..)
            .map_while(|index| sheet.marked_row(index, &preview.matches, preview.current_match));
        draw_lines(rows, text, buffer);
        draw_thumb(preview.scroll.top, sheet.rows().len(), text.right() + 1, text, buffer);
    } else {
        draw_absence("Loading…", below_tabs(area), buffer);
    }
}

fn tabs(preview: &Preview, width: usize) -> Line<'static> {
    let words: usize = Tab::ALL.iter().map(|(_, name)| name.len()).sum();
    let gap = " ".repeat((width.saturating_sub(words) / (Tab::ALL.len() - 1)).clamp(1, 3));
    let spans = Tab::ALL.iter().flat_map(|(tab, name)| {
        let style =
            if *tab == preview.view.tab { theme::HEADING.underlined() } else { theme::QUIET };
        [Span::styled(*name, style), Span::raw(gap.clone())]
    });
    fit(spans.take(Tab::ALL.len() * 2 - 1).collect::<Line>(), width)
}

/// The line under the tabs, which also names the open file and counts what was found.
fn rule(preview: &Preview, width: usize) -> Line<'static> {
    let raw = (preview.view.raw && preview.view.tab == Tab::Skill).then_some("as written");
    let left =
        preview.view.file.as_deref().or(raw).map(|label| format!("{label} ")).unwrap_or_default();
    let right = match preview.matches.len() {
        _ if preview.query.is_empty() || preview.sheet().is_none() => String::new(),
        0 => format!(" /{}: no match", preview.query),
        found => format!(" /{}: {} of {found}", preview.query, preview.current_match + 1),
    };
    let right = fit(Span::styled(right, theme::CAUTION), width);
    let mut line =
        crate::present::fit_middle(Span::styled(left, theme::STRONG), width - right.width());
    line.push_span(Span::styled("─".repeat(width - right.width() - line.width()), theme::QUIET));
    line.extend(right);
    line
}
