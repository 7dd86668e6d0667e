//! Moving through rows.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    Up,
    Down,
    PageUp,
    PageDown,
    First,
    Last,
}

impl Motion {
    /// Where this leads from `at`, not past `last`, in a window of `height` rows.
    pub fn from(self, at: usize, last: usize, height: usize) -> usize {
        let page = height.saturating_sub(1).max(1);
        match self {
            Self::Up => at.saturating_sub(1),
            Self::Down => at + 1,
            Self::PageUp => at.saturating_sub(page),
            Self::PageDown => at + page,
            Self::First => 0,
            Self::Last => last,
        }
        .min(last)
    }
}

/// The selected row of a list, and the window onto it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor {
    pub index: usize,
    top: usize,
    height: usize,
}

impl Cursor {
    pub fn go(&mut self, motion: Motion, rows: usize) {
        self.index = motion.from(self.index, rows.saturating_sub(1), self.height);
    }

    /// Keeps the selection on a row and in a window of `height`, with a row to spare if possible.
    pub fn settle(&mut self, rows: usize, height: usize) {
        let spare = usize::from(height > 2);
        self.height = height;
        self.index = self.index.min(rows.saturating_sub(1));
        self.top = (self.top.min(self.index.saturating_sub(spare)))
            .max((self.index + spare + 1).saturating_sub(height))
            .min(rows.saturating_sub(height));
    }

    pub fn window(&self, rows: usize) -> Range<usize> {
        self.top.min(rows)..(self.top + self.height).min(rows)
    }
}

/// The window onto a text that has no selection.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scroll {
    pub top: usize,
    pub height: usize,
}

impl Scroll {
    pub fn go(&mut self, motion: Motion, rows: usize) {
        self.top = motion.from(self.top, rows.saturating_sub(self.height), self.height);
    }

    pub fn settle(&mut self, rows: usize, height: usize) {
        *self = Self { top: self.top.min(rows.saturating_sub(height)), height };
    }

    /// Brings `row` into view, a third of the way down, unless it is there already.
    pub fn reveal(&mut self, row: usize) {
        if !(self.top..self.top + self.height).contains(&row) {
            self.top = row.saturating_sub(self.height / 3);
        }
    }
}
