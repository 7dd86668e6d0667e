//! What the skills take of each agent's listing, and when Claude Code last used each.

use std::sync::Arc;

use ratatui::text::{Line, Span};

use crate::blocking;
use crate::present::budget::{self, Uses};
use crate::present::theme;
use crate::tui::context::Context;
use crate::tui::keys::{Command, Group};
use crate::tui::slot::Slot;
use crate::workflow::budget::{Load, loads, uses};
use crate::workflow::install::InstallRoot;

#[derive(Default)]
struct Read {
    loads: Vec<Load>,
    uses: Option<Uses>,
}

#[derive(Default)]
pub struct Costs {
    /// After so many surveys.
    reading: Slot<u64, Arc<Read>>,
    /// It stays while the next is on its way.
    last: Arc<Read>,
}

impl Costs {
    /// It says whether there is news.
    pub fn update(&mut self, surveys: u64, cx: &mut Context) -> bool {
        let root = &cx.root;
        let has_come = self.reading.follow(Some(surveys), &mut cx.tasks, |_, world| {
            let root = root.clone();
            blocking(move || {
                let home = world.home.as_deref();
                let loads =
                    loads(&InstallRoot::project(&root, home).root, home, Default::default());
                Ok(Arc::new(Read { loads, uses: home.and_then(uses) }))
            })
        });
        self.last = self.reading.get().unwrap_or(&self.last).clone();
        has_come
    }

    pub fn uses(&self) -> Option<&Uses> {
        self.last.uses.as_ref()
    }

    pub fn hint(&self, cx: &Context) -> Option<Line<'static>> {
        let mut line = Line::from(Span::styled("Listing budget: ", theme::QUIET));
        line.extend(budget::brief(&self.last.loads)?);
        let key = cx.keys.key_for(Group::Workspace, Command::Budget);
        line.push_span(Span::styled(format!(" · {key} shows the heaviest"), theme::QUIET));
        Some(line)
    }

    pub fn show(&self, cx: &mut Context) {
        let (read, now) = (self.last.clone(), cx.now);
        cx.show_notice("What the agents list", theme::ACCENT, move |sheet| {
            budget::page(sheet, &read.loads, read.uses.as_ref(), now)
        });
    }
}
