//! Work that the user has started. It runs behind, shows its progress and can be cancelled.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::tasks::Pending;
use crate::model::Result;
use crate::registry::Registry;
use crate::text::number;

#[derive(Default)]
pub struct Progress {
    done: AtomicUsize,
    total: AtomicUsize,
    has_sent: AtomicBool,
}

impl Progress {
    pub fn set_total(&self, total: usize) {
        self.total.store(total, Relaxed);
    }

    /// For the next part of a job.
    pub fn restart(&self) {
        self.done.store(0, Relaxed);
    }

    pub fn step(&self) {
        self.done.fetch_add(1, Relaxed);
    }

    /// Comes before the first change. A registry that hangs is sent none, so cancelling is clean.
    pub async fn begin_changes(&self, registry: &dyn Registry) -> Result<()> {
        registry.changes(None).await?;
        self.has_sent.store(true, Relaxed);
        Ok(())
    }

    /// ` 3 of 10`, or nothing if there is only one thing to do.
    pub fn counted(&self) -> String {
        match [&self.done, &self.total].map(|it| it.load(Relaxed) as u64) {
            [_, 0 | 1] => String::new(),
            [done, total] => format!(" {} of {}", number(done), number(total)),
        }
    }
}

/// Looks for the job's result, and if it has come, acts on it and says so.
type Finish<C> = Box<dyn FnMut(&mut C) -> bool>;

/// `C` is what its result is applied to.
pub struct Job<C> {
    doing: String,
    progress: Arc<Progress>,
    finish: Finish<C>,
}

impl<C> Job<C> {
    pub fn new<T: 'static>(
        doing: impl Into<String>,
        progress: Arc<Progress>,
        mut pending: Pending<T>,
        then: impl FnOnce(Result<T>, &mut C) + 'static,
    ) -> Self {
        let mut then = Some(then);
        let finish = move |target: &mut C| {
            let Some(result) = pending.take() else { return false };
            if let Some(then) = then.take() {
                then(result, target);
            }
            true
        };
        Self { doing: doing.into(), progress, finish: Box::new(finish) }
    }

    pub fn try_finish(&mut self, target: &mut C) -> bool {
        (self.finish)(target)
    }

    pub fn label(&self) -> String {
        format!("{}{}", self.doing, self.progress.counted())
    }

    /// Stops it, and says how far it had got.
    pub fn cancel(self) -> String {
        let (verb, rest) = self.doing.split_at(self.doing.find(' ').unwrap_or(self.doing.len()));
        let doing = verb.to_lowercase() + rest;
        let counted = self.progress.counted();
        let after = if counted.is_empty() { counted } else { format!(" after{counted}") };
        match self.progress.has_sent.load(Relaxed) {
            true => format!("Stopped {doing}{after}; what was already sent may still take effect"),
            false => format!("Cancelled {doing}{after}"),
        }
    }
}
