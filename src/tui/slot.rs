//! A value that is fetched in the background for whatever the screen shows now.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::tasks::{Pending, Retries, Tasks, World};
use crate::model::{Error, Result};

/// A fetch that is no longer wanted is given up once it has taken this long.
const SLOW: Duration = Duration::from_millis(100);

/// One fetch runs at a time. When it ends, the next is for what is wanted by then, so a cursor
/// that moves quickly leaves no queue behind.
pub struct Slot<K, V> {
    wanted: Option<K>,
    running: Option<Fetch<K, V>>,
    fetched: Option<(K, Result<V>)>,
    retries: Retries,
}

struct Fetch<K, V> {
    key: K,
    result: Pending<V>,
    start: Instant,
}

impl<K, V> Default for Slot<K, V> {
    fn default() -> Self {
        Self { wanted: None, running: None, fetched: None, retries: Retries::default() }
    }
}

impl<K: Clone + PartialEq, V: Send + 'static> Slot<K, V> {
    /// Says what is wanted, and starts `fetch` if that is missing. It is true if that has just come.
    pub fn follow<F>(
        &mut self,
        wanted: Option<K>,
        tasks: &mut Tasks,
        fetch: impl FnOnce(K, Arc<World>) -> F,
    ) -> bool
    where
        F: Future<Output = Result<V>> + Send + 'static,
    {
        let was_wanted = std::mem::replace(&mut self.wanted, wanted) == self.wanted;
        let seen = std::mem::replace(&mut self.retries, tasks.retries);
        if seen.asked != self.retries.asked {
            self.retry(|_| true);
        } else if seen.answered != self.retries.answered {
            self.retry(Error::may_pass);
        }
        // What was fetched earlier is news again if it is wanted again.
        let mut has_come = !was_wanted;
        if let Some(mut running) = self.running.take() {
            let is_wanted = Some(&running.key) == self.wanted.as_ref();
            match running.result.take() {
                Some(result) if is_wanted => {
                    self.fetched = Some((running.key, result));
                    has_come = true;
                }
                None if is_wanted || running.start.elapsed() < SLOW => self.running = Some(running),
                _ => {}
            }
        }
        if self.running.is_none()
            && self.is_pending()
            && let Some(key) = self.wanted.clone()
        {
            let result = tasks.spawn(|world| fetch(key.clone(), world));
            self.running = Some(Fetch { key, result, start: Instant::now() });
        }
        has_come && self.result().is_some()
    }

    /// Never the result for something that was wanted earlier.
    pub fn result(&self) -> Option<&Result<V>> {
        let (key, result) = self.fetched.as_ref()?;
        (Some(key) == self.wanted.as_ref()).then_some(result)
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

    /// What is wanted, while it has not come.
    pub fn awaited(&self) -> Option<&K> {
        self.wanted.as_ref().filter(|_| self.is_pending())
    }

    /// Tries again if the fetch failed with an error of which `may_have_passed` is true.
    pub fn retry(&mut self, may_have_passed: fn(&Error) -> bool) {
        self.fetched.take_if(|(_, result)| result.as_ref().is_err_and(may_have_passed));
    }
}
