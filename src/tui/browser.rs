//! A list beside a text about its selected row: the shape of every view but the Registry.

use ratatui::text::Line;

use super::cursor::{Cursor, Motion, Scroll};
use crate::model::Error;
use crate::present::Sheet;

#[derive(Default)]
pub struct Row {
    /// Keeps the selection when the rows are replaced. A row without one is a heading.
    pub key: String,
    pub left: Line<'static>,
    pub right: Line<'static>,
    pub marked: bool,
}

#[derive(Default)]
pub struct Browser {
    rows: Vec<Row>,
    /// The rows that the filter leaves.
    shown: Vec<usize>,
    pub query: String,
    pub cursor: Cursor,
    /// What to say while there are no rows. Absent while they are loading.
    pub absence: Option<Result<String, Error>>,
    pub title: String,
    pub sheet: Sheet,
    pub scroll: Scroll,
    /// The row that `sheet` is about, and whether it still holds.
    described: (String, bool),
}

impl Browser {
    pub fn show(&mut self, rows: Vec<Row>, if_empty: impl Into<String>) {
        let selected = self.row(self.cursor.index).map(|row| row.key.clone());
        (self.rows, self.absence, self.described.1) = (rows, Some(Ok(if_empty.into())), false);
        self.sift();
        selected.inspect(|key| _ = self.select(key));
    }

    pub fn fail(&mut self, error: Error) {
        self.show(Vec::new(), "");
        self.absence = Some(Err(error));
    }

    pub fn filter(&mut self, query: &str) {
        let selected = self.row(self.cursor.index).map(|row| row.key.clone());
        (self.query, self.cursor.index) = (query.trim().to_lowercase(), 0);
        self.sift();
        selected.inspect(|key| _ = self.select(key));
    }

    fn sift(&mut self) {
        let is_found = |row: &Row| {
            self.query.is_empty()
                || format!("{} {}", row.left, row.right).to_lowercase().contains(&self.query)
        };
        self.shown = (0..self.rows.len()).filter(|at| is_found(&self.rows[*at])).collect();
    }

    pub fn select(&mut self, key: &str) -> bool {
        let found = self.shown.iter().position(|at| self.rows[*at].key == key);
        self.cursor.index = found.unwrap_or(self.cursor.index);
        found.is_some()
    }

    pub fn len(&self) -> usize {
        self.shown.len()
    }

    pub fn row(&self, index: usize) -> Option<&Row> {
        self.shown.get(index).map(|at| &self.rows[*at])
    }

    /// The selected row's place among all that were given.
    pub fn selected(&self) -> Option<usize> {
        self.shown.get(self.cursor.index).copied()
    }

    pub fn go(&mut self, motion: Motion) {
        self.cursor.go(motion, self.len());
        if self.is_on_heading() && motion == Motion::Up && self.cursor.index > 0 {
            self.cursor.index -= 1;
        }
    }

    fn is_on_heading(&self) -> bool {
        self.row(self.cursor.index).is_some_and(|row| row.key.is_empty())
    }

    pub fn settle(&mut self, list_rows: usize, text_rows: usize) {
        self.cursor.index += usize::from(self.is_on_heading());
        self.cursor.settle(self.len(), list_rows);
        self.scroll.settle(self.sheet.rows().len(), text_rows);
    }

    pub fn describe_again(&mut self) {
        self.described.1 = false;
    }

    /// Makes the text if it is out of date. `compose` gets the selected row's place, and gives a title.
    pub fn describe(&mut self, width: usize, compose: impl FnOnce(usize, &mut Sheet) -> String) {
        let key = self.row(self.cursor.index).map(|row| row.key.clone()).unwrap_or_default();
        if self.described != (key.clone(), true) || self.sheet.width() != width.max(1) {
            self.sheet = Sheet::new(width);
            self.title = self.selected().map(|at| compose(at, &mut self.sheet)).unwrap_or_default();
            if self.described.0 != key {
                self.scroll.top = 0;
            }
            self.described = (key, true);
        }
    }
}
