//! The view of the repositories that the registry follows.

mod changes;

use futures_util::future::try_join_all;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use crate::model::{Digest, Error, Result, Source};
use crate::present::{fit_middle, sources, spread, theme};
use crate::registry::Feature;
use crate::text::count;
use crate::tui::browsing;
use crate::tui::context::{Component, Context};
use crate::tui::events::Event;
use crate::tui::keys::{Command, Group, View};
use crate::tui::slot::Slot;
use crate::tui::widgets::{Browse, Browser, Item, frame};
use crate::workflow::sources::with_divergence;

const LIST_WIDTH: u16 = 72;

impl Item for Source {
    type Key = Digest;

    fn key(&self) -> Digest {
        self.id()
    }

    fn words(&self) -> String {
        self.to_string()
    }
}

#[derive(Default)]
pub struct SourcesScreen {
    browser: Browser<Source>,
    /// At a point of the change feed, after so many refreshes.
    listed: Slot<(i64, u64), Vec<Source>>,
    refreshes: u64,
}

impl SourcesScreen {
    fn selected(&self) -> Result<&Source> {
        self.browser.selected().ok_or_else(|| Error::refused("no source is selected"))
    }
}

impl Component for SourcesScreen {
    fn groups(&self) -> &'static [Group] {
        browsing::groups(&self.browser, View::Sources.groups())
    }

    fn update(&mut self, body: Rect, cx: &mut Context) {
        let wanted = Some((cx.feed.sequence, self.refreshes));
        let has_come = self.listed.follow(wanted, &mut cx.tasks, |_, world| async move {
            let all = world.registry.governance()?.all_sources().await?;
            try_join_all(all.into_iter().map(|it| with_divergence(&*world.registry, it))).await
        });
        match self.listed.result() {
            Some(Ok(all)) if has_come => {
                let key = cx.keys.key_for(Group::Sources, Command::Upload);
                let if_empty = format!(
                    "No repository is followed yet. Press {key} to import one. What changes there \
                     can then be pulled in for review."
                );
                self.browser.show(all.clone(), if_empty);
            }
            Some(Err(error)) if has_come => self.browser.fail(error.clone()),
            _ => {}
        }
        self.browser.place(body, LIST_WIDTH, 0);
        self.browser.describe(|it, sheet| {
            sources::source(sheet, it, cx.now);
            it.to_string()
        });
    }

    fn draw(&self, cx: &Context, buffer: &mut Buffer) {
        let position = Span::styled(self.browser.position(), theme::QUIET);
        let titles = [frame::title("Sources").into(), position.into()];
        self.browser.draw_list(titles, !cx.has_dialog, buffer, |source, width| {
            let standing = match sources::tally(&source.news) {
                none if none.is_empty() => {
                    Span::styled(count(source.skills.len(), "skill"), theme::QUIET)
                }
                news if news.len() < width / 2 => Span::styled(news, theme::CAUTION),
                _ => Span::styled("news", theme::CAUTION),
            };
            let name = fit_middle(source.to_string(), width.saturating_sub(standing.width() + 1));
            spread(name, standing, width).into()
        });
        self.browser.draw_text(buffer);
    }

    fn check(&self, command: Command, cx: &Context) -> Result<()> {
        let writable = || cx.about.service.require(Feature::Governance).and(cx.require_writable());
        match command {
            Command::Upload => writable(),
            Command::Pull | Command::PullAll | Command::Delete | Command::Open => {
                writable().and(self.selected().map(drop))
            }
            _ => Ok(()),
        }
    }

    fn command(&mut self, command: Command, cx: &mut Context) {
        if browsing::browse(&mut self.browser, command) {
            return;
        }
        match (command, self.selected()) {
            (Command::Upload, _) => changes::ask_to_import(cx),
            (Command::Open, Ok(source)) => changes::import_more(source, cx),
            (Command::Pull, Ok(source)) => changes::pull(vec![source.clone()], cx),
            (Command::PullAll, _) => changes::pull(self.browser.shown().cloned().collect(), cx),
            (Command::Delete, Ok(source)) => changes::ask_to_remove(source, cx),
            _ => {}
        }
    }

    fn notify(&mut self, event: &Event, _: &mut Context) {
        self.refreshes += u64::from(matches!(event, Event::Refresh | Event::Uploaded(_)));
    }

    fn is_loading(&self) -> bool {
        self.listed.is_pending()
    }

    fn browser(&self) -> Option<&dyn Browse> {
        Some(&self.browser)
    }

    fn browser_mut(&mut self) -> Option<&mut dyn Browse> {
        Some(&mut self.browser)
    }
}
