//! A text that scrolls.

use std::ops::Range;
use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::frame::{draw_lines, draw_thumb};
use super::motion::Motion;
use crate::present::Sheet;

/// How far one notch of the wheel moves, or one key from another pane.
const STRIDE: usize = 3;

#[derive(Clone, Default)]
pub struct TextPane {
    sheet: Arc<Sheet>,
    pub top: usize,
    area: Rect,
    query: String,
    matches: Vec<Range<usize>>,
    current_match: usize,
}

impl TextPane {
    pub fn place(&mut self, area: Rect) {
        self.area = area;
        if !area.is_empty() {
            self.top = self.top.min(self.last_top());
        }
    }

    pub fn show(&mut self, sheet: Arc<Sheet>) {
        self.matches = sheet.find(&self.query);
        self.current_match = 0;
        self.sheet = sheet;
        self.place(self.area);
    }

    /// Makes the text, unless it has been made for this width.
    pub fn compose(&mut self, width: usize, compose: impl FnOnce(&mut Sheet)) {
        if self.sheet.width() != width {
            let mut sheet = Sheet::new(width);
            compose(&mut sheet);
            self.show(sheet.into());
        }
    }

    pub fn rows(&self) -> usize {
        self.sheet.rows().len()
    }

    pub fn width(&self) -> usize {
        self.area.width.into()
    }

    pub fn area(&self) -> Rect {
        self.area
    }

    fn last_top(&self) -> usize {
        self.rows().saturating_sub(self.area.height.into())
    }

    pub fn go(&mut self, motion: Motion) {
        self.top = motion.from(self.top, self.last_top(), self.area.height.into());
    }

    pub fn stride(&mut self, motion: Motion) {
        let times = if matches!(motion, Motion::Up | Motion::Down) { STRIDE } else { 1 };
        (0..times).for_each(|_| self.go(motion));
    }

    pub fn query(&self) -> &str {
        &self.query
    }

    /// Which match is the current one, from 0, and how many there are.
    pub fn matches(&self) -> (usize, usize) {
        (self.current_match, self.matches.len())
    }

    /// Goes to the first match that is not above the window.
    pub fn find(&mut self, query: &str) {
        self.query = query.to_owned();
        self.matches = self.sheet.find(query);
        self.show_match(self.matches.partition_point(|it| self.sheet.row_of(it) < self.top));
    }

    /// Goes to the first match on a line, counted from 1.
    pub fn find_on_line(&mut self, query: &str, line: usize) {
        let row = self.sheet.row_of_line(line.saturating_sub(1));
        self.top = row;
        self.find(query);
        self.top = row.saturating_sub(usize::from(self.area.height) / 3).min(self.last_top());
    }

    pub fn step_match(&mut self, forward: bool) {
        let step = if forward { 1 } else { self.matches.len().saturating_sub(1) };
        self.show_match(self.current_match + step);
    }

    /// Brings it into view, a third of the way down, unless it is there already.
    fn show_match(&mut self, number: usize) {
        self.current_match = number.checked_rem(self.matches.len()).unwrap_or(0);
        let Some(found) = self.matches.get(self.current_match) else { return };
        let (row, height) = (self.sheet.row_of(found), usize::from(self.area.height));
        if !(self.top..self.top + height).contains(&row) {
            self.top = row.saturating_sub(height / 3).min(self.last_top());
        }
    }

    /// Its thumb is on the edge of its frame.
    pub fn draw(&self, buffer: &mut Buffer) {
        let rows = (self.top..)
            .map_while(|index| self.sheet.marked_row(index, &self.matches, self.current_match));
        draw_lines(rows, self.area, buffer);
        draw_thumb(self.top, self.rows(), self.area.right() + 1, self.area, buffer);
    }
}
