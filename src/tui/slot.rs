//! A value that is fetched in the background for whatever the screen shows now.

use crate::model::{Error, Result};

/// One fetch runs at a time. When it ends, the next is for what is wanted by then, so a cursor
/// that moves quickly leaves no queue behind.
pub struct Slot<K, V> {
    wanted: Option<K>,
    fetching: bool,
    fetched: Option<(K, Result<V>)>,
}

impl<K, V> Default for Slot<K, V> {
    fn default() -> Self {
        Self { wanted: None, fetching: false, fetched: None }
    }
}

impl<K: Clone + PartialEq, V> Slot<K, V> {
    /// Says what is wanted, and returns it if a fetch should start.
    pub fn want(&mut self, key: Option<K>) -> Option<K> {
        self.wanted = key;
        let starts = self.is_pending() && !self.fetching;
        self.fetching |= starts;
        self.wanted.clone().filter(|_| starts)
    }

    pub fn fill(&mut self, key: K, result: Result<V>) {
        (self.fetching, self.fetched) = (false, Some((key, result)));
    }

    /// Never the result for something that was wanted earlier.
    fn result(&self) -> Option<&Result<V>> {
        self.fetched
            .as_ref()
            .filter(|(key, _)| Some(key) == self.wanted.as_ref())
            .map(|(_, result)| result)
    }

    pub fn last_key(&self) -> Option<&K> {
        self.fetched.as_ref().map(|(key, _)| key)
    }

    pub fn get(&self) -> Option<&V> {
        self.result()?.as_ref().ok()
    }

    pub fn error(&self) -> Option<&Error> {
        self.result()?.as_ref().err()
    }

    pub fn is_pending(&self) -> bool {
        self.wanted.is_some() && self.result().is_none()
    }

    /// Tries again if the fetch failed with an error of which `may_have_passed` is true.
    pub fn retry(&mut self, may_have_passed: fn(&Error) -> bool) {
        self.fetched.take_if(|(_, result)| result.as_ref().is_err_and(may_have_passed));
    }
}
