//! The Activity view: the history, and operations.

use ratatui::text::Span;

use crate::model::{HistoryEntry, Operation, Result};
use crate::present::{activity, theme};
use crate::registry::{Registry, every_page};
use crate::text::age;
use crate::tui::app::App;
use crate::tui::browser::{Browser, Row};
use crate::tui::effects::Task;
use crate::tui::slot::Slot;

const SHOWN: usize = 500;

pub enum Event {
    Change(HistoryEntry),
    Operation(Box<Operation>),
}

/// Whether it is operations that are listed, and the point of the change feed.
pub type Wanted = (bool, i64);

#[derive(Default)]
pub struct Activity {
    pub browser: Browser,
    pub loaded: Slot<Wanted, ()>,
    pub shows_operations: bool,
    events: Vec<Event>,
}

impl Activity {
    pub fn switch_tab(&mut self) {
        (self.shows_operations, self.browser) = (!self.shows_operations, Browser::default());
    }
}

pub async fn list(registry: &dyn Registry, operations: bool) -> Result<Vec<Event>> {
    every_page(Some(SHOWN), |paging| async move {
        match operations {
            true => {
                registry.operations(&paging).await?.try_map(|it| Ok(Event::Operation(Box::new(it))))
            }
            false => registry.history(None, &paging).await?.try_map(|it| Ok(Event::Change(it))),
        }
    })
    .await
}

impl App {
    pub(super) fn follow_activity(&mut self, width: usize) {
        if let Some(wanted) =
            self.activity.loaded.want(Some((self.activity.shows_operations, self.sequence())))
        {
            self.run(Task::ListActivity(wanted));
        }
        let Activity { browser, events, .. } = &mut self.activity;
        browser.describe(width, |at, sheet| match &events[at] {
            Event::Change(entry) => {
                activity::change(sheet, entry);
                entry.subject.to_string()
            }
            Event::Operation(operation) => {
                activity::operation(sheet, operation);
                operation.skill.to_string()
            }
        });
    }

    pub(in crate::tui) fn activity_listed(&mut self, wanted: Wanted, listed: Result<Vec<Event>>) {
        self.activity.loaded.fill(wanted, listed.as_ref().map(drop).map_err(Clone::clone));
        if wanted.0 != self.activity.shows_operations {
            return;
        }
        let row = |event: &Event| {
            let (key, what, subject, time) = match event {
                Event::Change(it) => (
                    it.sequence.to_string(),
                    Span::styled(it.effect.as_str(), theme::ACCENT),
                    it.subject.to_string(),
                    it.time,
                ),
                Event::Operation(it) => {
                    (it.id.to_string(), activity::status(it), it.skill.to_string(), it.create_time)
                }
            };
            let left =
                vec![subject.trim_start_matches("private-").to_owned().into(), " ".into(), what];
            Row {
                key,
                left: left.into(),
                right: Span::styled(age(time, self.now), theme::QUIET).into(),
                marked: false,
            }
        };
        let is_on_newest = self.activity.browser.cursor.index == 0;
        match &listed {
            Ok(events) => self
                .activity
                .browser
                .show(events.iter().map(row).collect(), "Nothing has happened yet."),
            Err(error) => self.activity.browser.fail(error.clone()),
        }
        if is_on_newest {
            self.activity.browser.cursor.index = 0;
        }
        self.activity.events = listed.unwrap_or_default();
    }
}
