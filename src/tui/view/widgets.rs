//! The few shapes that every screen is made of.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::symbols::merge::MergeStrategy;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Widget};

use crate::present::{Sheet, fit, fit_middle, theme};

/// Draws lines that are already safe, from the top of `area`, and returns what is left of it.
pub fn draw_lines<'a>(
    lines: impl IntoIterator<Item = Line<'a>>,
    area: Rect,
    buffer: &mut Buffer,
) -> Rect {
    let mut rest = area.intersection(buffer.area);
    for line in lines.into_iter().take(rest.height.into()) {
        buffer.set_line(rest.x, rest.y, &line, rest.width);
        (rest.y, rest.height) = (rest.y + 1, rest.height - 1);
    }
    rest
}

pub fn buttons(verb: &str, agrees: bool) -> Line<'static> {
    let button = |word: &str, selected: bool| match selected {
        true => Span::styled(format!("[ {word} ]"), theme::SELECTED),
        false => Span::raw(format!("  {word}  ")),
    };
    vec![button(verb, agrees), "  ".into(), button("Cancel", !agrees)].into()
}

/// A menu's row, in reverse video if it is the selected one.
pub fn highlighted(row: Line<'static>, selected: bool) -> Line<'static> {
    if selected { Line::styled(row.to_string(), theme::SELECTED) } else { row }
}

/// Draws a sheet from its row `top` inside a padded frame, with a thumb on the frame's edge.
pub fn draw_scrolled(sheet: &Sheet, top: usize, inside: Rect, buffer: &mut Buffer) {
    draw_lines(sheet.rows().iter().skip(top).cloned(), inside, buffer);
    draw_thumb(top, sheet.rows().len(), inside.right() + 1, inside, buffer);
}

/// Marks, in column `x`, which part of `rows` the lines of `inside` show.
pub fn draw_thumb(top: usize, rows: usize, x: u16, inside: Rect, buffer: &mut Buffer) {
    let height = usize::from(inside.height);
    if rows <= height || height == 0 {
        return;
    }
    let length = (height * height / rows).max(1);
    let start = ((height - length) * top).div_ceil(rows - height).min(height - length);
    for y in (inside.y..).skip(start).take(length) {
        buffer.cell_mut((x, y)).map(|cell| cell.set_char('┃'));
    }
}

pub fn draw_frame(area: Rect, focused: bool, buffer: &mut Buffer) {
    let style = if focused { theme::ACCENT.not_dim() } else { theme::QUIET };
    let frame =
        Block::bordered().border_type(BorderType::Rounded).merge_borders(MergeStrategy::Fuzzy);
    frame.border_style(style).render(area, buffer);
}

/// Writes `left` and `right` onto the top border of `area`. It is `left` that gives way.
pub fn draw_titles<'a>(
    left: impl Into<Line<'a>>,
    right: impl Into<Line<'a>>,
    area: Rect,
    buffer: &mut Buffer,
) {
    let room = usize::from(area.width.saturating_sub(4));
    let right = fit(right, room.saturating_sub(10));
    let left = fit_middle(
        left,
        room.saturating_sub(right.width() + if right.width() > 0 { 3 } else { 0 }),
    );
    let right_at = area.right().saturating_sub(right.width() as u16 + 3);
    for (x, title) in
        [(area.x + 1, left), (right_at, right)].into_iter().filter(|(_, title)| title.width() > 0)
    {
        let padded: Line =
            [Span::raw(" ")].into_iter().chain(title).chain([Span::raw(" ")]).collect();
        let place = Rect::new(x, area.y, padded.width() as u16, 1).intersection(buffer.area);
        Clear.render(place, buffer);
        draw_lines([padded], place, buffer);
    }
}

/// A framed box in the middle of the window.
#[derive(Clone, Copy)]
pub struct Popup {
    body: Rect,
    outer_width: u16,
}

impl Popup {
    pub const USUAL: u16 = 68;

    pub fn within(body: Rect) -> Self {
        Self::up_to(Self::USUAL, body)
    }

    pub fn up_to(width: u16, body: Rect) -> Self {
        Self { body, outer_width: width.min(body.width) }
    }

    /// The width of its text.
    pub fn width(self) -> usize {
        usize::from(self.outer_width.saturating_sub(4)).max(1)
    }

    pub fn most_rows(self) -> usize {
        self.body.height.saturating_sub(2).into()
    }

    /// Draws the box around `rows` of text, and returns the place for that text.
    pub fn draw(self, title: &str, style: Style, rows: usize, buffer: &mut Buffer) -> Rect {
        let (body, width, height) =
            (self.body, self.outer_width, rows.min(self.most_rows()) as u16 + 2);
        let area = Rect::new(
            body.x + (body.width - width) / 2,
            body.y + body.height.saturating_sub(height) / 2,
            width,
            height,
        );
        // One more cell at each side, or a wide character behind would be cut in half.
        Clear.render(area.outer(Margin::new(1, 0)).intersection(body), buffer);
        Block::bordered().border_type(BorderType::Rounded).border_style(style).render(area, buffer);
        draw_titles(Span::styled(title, style.bold()), "", area, buffer);
        area.inner(Margin::new(2, 1))
    }
}
