//! Text that is wrapped once, so that any part of it can be drawn or searched at once.

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::line::{fit, restyle, safe_spans, slice};
use super::theme;

#[derive(Clone, Debug, Default)]
pub struct Sheet {
    width: usize,
    rows: Vec<Line<'static>>,
    /// The text before wrapping, in lower case and without margins, so a match can span rows.
    text: String,
    /// For each row, where it starts in `text` and how many bytes of margin come first.
    starts: Vec<(usize, usize)>,
    /// Present if it is printed in a shell: the options that a command in a hint needs.
    shell_options: Option<String>,
}

/// Lower case that keeps every byte offset.
fn fold_case(text: &str) -> impl Iterator<Item = char> {
    text.chars().map(|c| match c {
        c if c.is_ascii() => c.to_ascii_lowercase(),
        c => c.to_lowercase().next().filter(|lower| lower.len_utf8() == c.len_utf8()).unwrap_or(c),
    })
}

/// Where each row of `text` ends. A row keeps the space it broke at, which may overhang.
fn row_ends(text: &str, width: usize) -> Vec<usize> {
    if text.len() <= width {
        return vec![text.len()];
    }
    let (mut ends, mut used) = (Vec::new(), 0);
    // The last place in this row where a break would do, and the cells used before it.
    let mut chance: Option<(usize, usize)> = None;
    let mut has_word = false;
    let mut place = |at: usize, grapheme: &str| {
        let cells = grapheme.width();
        let is_space = grapheme == " ";
        if cells > 1 && used > 0 {
            chance = Some((at, used));
        }
        if used + cells > width + usize::from(is_space) && used > 0 {
            let (end, before) = chance.take().unwrap_or((at, used));
            ends.push(end);
            used -= before;
        }
        used += cells;
        has_word |= !is_space;
        let joins_words = grapheme == "-" && text[..at].ends_with(char::is_alphanumeric);
        if has_word && (is_space || cells > 1 || joins_words) {
            chance = Some((at + grapheme.len(), used));
        }
    };
    match text.is_ascii() {
        true => (0..text.len()).for_each(|at| place(at, &text[at..=at])),
        false => text.grapheme_indices(true).for_each(|(at, grapheme)| place(at, grapheme)),
    }
    ends.push(text.len());
    ends
}

impl Sheet {
    pub fn new(width: usize) -> Self {
        Self { width: width.clamp(1, 1 << 30), ..Self::default() }
    }

    pub fn for_shell(width: usize, options: &str) -> Self {
        Self { shell_options: Some(options.to_owned()), ..Self::new(width) }
    }

    pub fn shell_options(&self) -> Option<&str> {
        self.shell_options.as_deref()
    }

    /// Adds one row, however long. The terminal wraps it, and so it can be copied whole.
    pub fn push_unbroken<'a>(&mut self, line: impl Into<Line<'a>>) {
        let width = std::mem::replace(&mut self.width, 1 << 30);
        self.push(line);
        self.width = width;
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn rows(&self) -> &[Line<'static>] {
        &self.rows
    }

    pub fn push<'a>(&mut self, line: impl Into<Line<'a>>) {
        self.push_within(Line::default(), Line::default(), line);
    }

    /// Adds each line of `text`.
    pub fn push_text(&mut self, text: &str, style: Style) {
        text.lines().for_each(|line| self.push(Span::styled(line, style)));
    }

    /// Adds `line` after `lead`, with its further rows indented as far.
    pub fn push_hanging<'a>(&mut self, lead: impl Into<Line<'a>>, line: impl Into<Line<'a>>) {
        let lead = fit(lead, usize::MAX);
        let indent = " ".repeat(lead.width());
        self.push_within(lead, indent.into(), line);
    }

    /// Adds `line` with one margin before its first row and another, as wide, before the rest.
    pub fn push_within<'a>(&mut self, first: Line<'_>, rest: Line<'_>, line: impl Into<Line<'a>>) {
        let [first, rest] = [first, rest].map(|margin| fit(margin, self.width * 2 / 3));
        let spans = safe_spans(line.into());
        let text: String = spans.iter().map(|span| &*span.content).collect();
        // Spans before `next` are used up; skipping them keeps a very long line linear.
        let (mut start, mut next, mut skipped) = (0, 0, 0);
        for end in row_ends(&text, self.width - first.width()) {
            let mut row = if start == 0 { first.clone() } else { rest.clone() };
            let margin = row.iter().map(|span| span.content.len()).sum();
            let (from, base) = (next, skipped);
            while let Some(span) =
                spans.get(next).filter(|span| skipped + span.content.len() <= end)
            {
                (next, skipped) = (next + 1, skipped + span.content.len());
            }
            row.extend(slice(&spans[from..spans.len().min(next + 1)], start - base..end - base));
            self.starts.push((self.text.len() + start, margin));
            self.rows.push(row);
            start = end;
        }
        self.text.extend(fold_case(&text).chain(['\n']));
    }

    /// Adds one empty row, unless the sheet is empty or already ends with one.
    pub fn gap(&mut self) {
        if self.rows.last().is_some_and(|row| row.width() > 0) {
            self.push("");
        }
    }

    pub fn heading(&mut self, title: &str) {
        self.gap();
        self.push(Span::styled(title, theme::HEADING));
    }

    /// Every place where `needle` stands, ignoring case.
    pub fn find(&self, needle: &str) -> Vec<Range<usize>> {
        let needle: String = fold_case(needle).collect();
        let found = memchr::memmem::find_iter(self.text.as_bytes(), &needle);
        found.take_while(|_| !needle.is_empty()).map(|at| at..at + needle.len()).collect()
    }

    /// The row in which a result of [`Self::find`] starts.
    pub fn row_of(&self, found: &Range<usize>) -> usize {
        self.starts.partition_point(|(start, _)| *start <= found.start).saturating_sub(1)
    }

    /// The first row of what was added after so many other lines.
    pub fn row_of_line(&self, lines_before: usize) -> usize {
        let start = self.text.split_inclusive('\n').take(lines_before).map(str::len).sum();
        self.row_of(&(start..start))
    }

    /// A row with the results of [`Self::find`] marked, and the one at `current` more strongly.
    pub fn marked_row(
        &self,
        index: usize,
        found: &[Range<usize>],
        current: usize,
    ) -> Option<Line<'static>> {
        let (mut row, (start, margin)) = (self.rows.get(index)?.clone(), self.starts[index]);
        let end = self.starts.get(index + 1).map_or(usize::MAX, |(next, _)| *next);
        let first = found.partition_point(|place| place.end <= start);
        for (number, place) in
            found.iter().enumerate().skip(first).take_while(|(_, it)| it.start < end)
        {
            let style =
                if number == current { theme::SELECTED.patch(theme::MATCH) } else { theme::MATCH };
            let range = margin + place.start.saturating_sub(start)..margin + place.end - start;
            row = restyle(&row, range, style.patch(theme::CAUTION));
        }
        Some(row)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrapped(text: &str, width: usize) -> Sheet {
        let mut sheet = Sheet::new(width);
        sheet.push_hanging("- ", text);
        sheet
    }

    fn rows(sheet: &Sheet) -> Vec<String> {
        sheet.rows().iter().map(|row| row.to_string().trim_end().to_owned()).collect()
    }

    #[test]
    fn rows_break_at_spaces_between_wide_characters_and_inside_long_words() {
        assert_eq!(rows(&wrapped("one two three", 9)), ["- one two", "  three"]);
        assert_eq!(rows(&wrapped("ab 使い方の説明", 9)), ["- ab 使い", "  方の説", "  明"]);
        assert_eq!(rows(&wrapped("abcdefghij", 6)), ["- abcd", "  efgh", "  ij"]);
    }

    #[test]
    fn a_match_may_span_rows() {
        let sheet = wrapped("one TWO Éclair", 9);
        let found = sheet.find("two éc");
        assert_eq!(found.iter().map(|it| sheet.row_of(it)).collect::<Vec<_>>(), [0]);
        let marked = |index| {
            let row = sheet.marked_row(index, &found, 0).unwrap();
            row.iter()
                .filter(|it| it.style != Style::new())
                .map(|it| it.to_string())
                .collect::<String>()
        };
        assert_eq!([marked(0), marked(1)], ["TWO ", "Éc"]);
    }
}
