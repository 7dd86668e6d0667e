//! A list that can be filtered, beside a text about its selected row.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::text::{Line, Span};

use super::field::{Field, Typed};
use super::frame::{self, draw_absence, draw_error, draw_frames, draw_titles, split_rows};
use super::list::{List, Row};
use super::motion::Motion;
use super::split::{Side, Split};
use super::text::TextPane;
use crate::model::{Error, Result};
use crate::present::{Sheet, theme};

pub trait Item {
    /// Keeps the selection when the items are replaced.
    type Key: Clone + PartialEq;

    fn key(&self) -> Self::Key;

    /// What the filter looks at.
    fn words(&self) -> String;

    /// A heading cannot be selected.
    fn is_heading(&self) -> bool {
        false
    }
}

/// The input that a browser takes by itself, whatever its items are.
pub trait Browse {
    /// Present while the filter is being typed.
    fn field(&self) -> Option<&Field>;

    fn type_text(&mut self, typed: Typed);

    fn click(&mut self, at: Position);

    fn scroll(&mut self, at: Position, motion: Motion);
}

pub struct Browser<T: Item> {
    /// Each with its words, in lower case.
    items: Vec<(T, String)>,
    /// The items that the filter leaves.
    shown: Vec<usize>,
    query: String,
    /// Present while the filter is being typed.
    pub field: Option<Field>,
    /// What to say while there are no items. Absent while they are loading.
    absence: Option<Result<String>>,
    /// More items are on their way.
    pub is_incomplete: bool,
    pub list: List,
    pub text: TextPane,
    pub title: String,
    /// The item that the text is about.
    described: Option<T::Key>,
    is_text_stale: bool,
    pub focus: Side,
    pub is_zoomed: bool,
    /// In a narrow window the text goes under the list.
    pub needs_width: bool,
    pub split: Split,
    /// Where the rows above the list are, in its frame.
    pub head: Rect,
}

impl<T: Item> Default for Browser<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            shown: Vec::new(),
            query: String::new(),
            field: None,
            absence: None,
            is_incomplete: false,
            list: List::default(),
            text: TextPane::default(),
            title: String::new(),
            described: None,
            is_text_stale: true,
            focus: Side::List,
            is_zoomed: false,
            needs_width: false,
            split: Split::default(),
            head: Rect::ZERO,
        }
    }
}

fn with_words<T: Item>(item: T) -> (T, String) {
    let words = item.words().to_lowercase();
    (item, words)
}

impl<T: Item> Browser<T> {
    pub fn show(&mut self, items: impl IntoIterator<Item = T>, if_empty: impl Into<String>) {
        self.absence = Some(Ok(if_empty.into()));
        self.splice(0..self.items.len(), items);
    }

    pub fn fail(&mut self, error: Error) {
        self.show([], "");
        self.absence = Some(Err(error));
    }

    /// Puts `items` in the place of those in `range`.
    pub fn splice(&mut self, range: std::ops::Range<usize>, items: impl IntoIterator<Item = T>) {
        // While the list fills, a cursor that has not been moved stays at its top.
        let is_on_top = self.shown().take(self.list.index).all(T::is_heading);
        let stays_on_top = self.is_incomplete && is_on_top;
        let selected = if stays_on_top { None } else { self.selected().map(T::key) };
        self.items.splice(range, items.into_iter().map(with_words));
        self.is_text_stale = true;
        self.sift(selected);
    }

    pub fn extend(&mut self, items: impl IntoIterator<Item = T>) {
        let start = self.items.len();
        self.items.extend(items.into_iter().map(with_words));
        self.sift_from(start);
    }

    fn sift_from(&mut self, start: usize) {
        let words: Vec<&str> = self.query.split_whitespace().collect();
        let is_found = |at: &usize| words.iter().all(|word| self.items[*at].1.contains(word));
        self.shown.extend((start..self.items.len()).filter(is_found));
    }

    fn sift(&mut self, selected: Option<T::Key>) {
        self.shown.clear();
        self.sift_from(0);
        if let Some(key) = selected {
            self.select(&key);
        }
    }

    pub fn has_loaded(&self) -> bool {
        self.absence.is_some()
    }

    pub fn count(&self) -> usize {
        self.items.len()
    }

    /// How many the filter leaves.
    pub fn rows(&self) -> usize {
        self.shown.len()
    }

    pub fn items(&self) -> impl Iterator<Item = &T> {
        self.items.iter().map(|(item, _)| item)
    }

    pub fn shown(&self) -> impl Iterator<Item = &T> {
        self.shown.iter().map(|at| &self.items[*at].0)
    }

    pub fn row(&self, index: usize) -> Option<&T> {
        self.shown.get(index).map(|at| &self.items[*at].0)
    }

    pub fn selected(&self) -> Option<&T> {
        self.row(self.list.index)
    }

    /// It says whether the item is among those shown.
    pub fn select(&mut self, key: &T::Key) -> bool {
        let found = self.shown().position(|item| item.key() == *key);
        self.list.index = found.unwrap_or(self.list.index);
        found.is_some()
    }

    pub fn is_filtered(&self) -> bool {
        !self.query.is_empty()
    }

    pub fn filter(&mut self, query: &str) {
        let selected = self.selected().map(T::key);
        self.query = query.trim().to_lowercase();
        self.list.index = 0;
        self.sift(selected);
    }

    pub fn begin_filter(&mut self) {
        self.focus = Side::List;
        self.field = Some(Field::suggesting(&self.query));
    }

    pub fn go(&mut self, motion: Motion) {
        if self.focus == Side::Text {
            return self.text.go(motion);
        }
        self.step(motion);
    }

    fn step(&mut self, motion: Motion) {
        self.list.go(motion);
        if motion == Motion::Up && self.selected().is_some_and(T::is_heading) {
            self.list.go(motion);
        }
    }

    /// Leaves the field, the text, the filter or the zoom, whichever is nearest. It is false if there is none.
    pub fn back(&mut self) -> bool {
        if self.field.take().is_some() || (self.focus == Side::List && self.is_filtered()) {
            self.filter("");
            return true;
        }
        let was_reading = std::mem::take(&mut self.focus) != Side::List;
        std::mem::take(&mut self.is_zoomed) || was_reading
    }

    /// `most` is the widest that the list should be, and `head_rows` how many rows are above it.
    pub fn place(&mut self, body: Rect, most: u16, head_rows: u16) {
        let is_stacked = self.needs_width && self.focus == Side::List && !self.is_zoomed;
        let stacked = if is_stacked { Split::stacked(body) } else { None };
        self.split = stacked.unwrap_or_else(|| Split::new(body, self.focus, self.is_zoomed, most));
        let (head, rows) = split_rows(self.split.list.inner(Margin::new(1, 1)), head_rows);
        self.head = head.inner(Margin::new(1, 0));
        self.list.index += usize::from(self.selected().is_some_and(T::is_heading));
        self.list.place(rows, self.shown.len());
        self.text.place(frame::inside(self.split.text));
        let selected = self.selected().map(T::key);
        if selected != self.described {
            self.described = selected;
            self.title.clear();
            self.text = TextPane::default();
            self.text.place(frame::inside(self.split.text));
        }
    }

    pub fn describe_again(&mut self) {
        self.is_text_stale = true;
    }

    /// Makes the text if it is out of date. `compose` gives its title.
    pub fn describe(&mut self, compose: impl FnOnce(&T, &mut Sheet) -> String) {
        let Some((item, _)) = self.shown.get(self.list.index).map(|at| &self.items[*at]) else {
            return;
        };
        let width = self.text.width();
        let describe = |sheet: &mut Sheet| self.title = compose(item, sheet);
        if std::mem::take(&mut self.is_text_stale) {
            let mut sheet = Sheet::new(width);
            describe(&mut sheet);
            self.text.show(sheet.into());
        } else if width > 0 {
            self.text.compose(width, describe);
        }
    }

    /// `3 of 1,200`.
    pub fn position(&self) -> String {
        frame::position(self.list.index, self.shown.len())
            + if self.is_incomplete { "…" } else { "" }
    }

    /// Draws the frames and the list, with a title at each end. `row` gets the width that a row has.
    pub fn draw_list(
        &self,
        titles: [Line<'static>; 2],
        has_keys: bool,
        buffer: &mut Buffer,
        mut row: impl FnMut(&T, usize) -> Row,
    ) {
        let Split { list, text } = self.split;
        let focused = if self.focus == Side::List { list } else { text };
        draw_frames(&[list, text], has_keys.then_some(focused), buffer);
        let [mut left, right] = titles;
        if self.field.is_some() || self.is_filtered() {
            left.push_span(Span::styled(format!(" /{}", self.query), theme::ACCENT));
        }
        draw_titles(left, right, list, buffer);
        let area = self.list.text_area();
        match &self.absence {
            _ if !self.shown.is_empty() => {
                self.list.draw(has_keys && self.focus == Side::List, buffer, |index| {
                    self.row(index).map(|item| row(item, self.list.width())).unwrap_or_default()
                })
            }
            None => draw_absence("Loading…", area, buffer),
            Some(Ok(_)) if self.is_incomplete => draw_absence("Looking…", area, buffer),
            Some(Ok(text)) if self.items.is_empty() => draw_absence(text, area, buffer),
            Some(Ok(_)) => draw_absence("Nothing matches.", area, buffer),
            Some(Err(error)) => draw_error(error, area, buffer),
        }
    }

    pub fn draw_text(&self, buffer: &mut Buffer) {
        draw_titles(frame::title(&self.title), "", self.split.text, buffer);
        self.text.draw(buffer);
    }
}

impl<T: Item> Browse for Browser<T> {
    fn field(&self) -> Option<&Field> {
        self.field.as_ref()
    }

    fn type_text(&mut self, typed: Typed) {
        if let Some(field) = &mut self.field {
            field.take(typed);
            let query = field.text();
            self.filter(&query);
        }
    }

    fn click(&mut self, at: Position) {
        self.field = None;
        if self.split.text.contains(at) {
            self.focus = Side::Text;
        } else if self.split.list.contains(at) {
            self.focus = Side::List;
        }
        self.list.click(at);
    }

    fn scroll(&mut self, at: Position, motion: Motion) {
        if self.split.text.contains(at) {
            self.text.stride(motion);
        } else if self.split.list.contains(at) {
            self.step(motion);
        }
    }
}
