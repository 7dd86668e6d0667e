//! The search view, which answers as you type.

mod hits;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use hits::Hit;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::Span;

use crate::model::{Error, Result};
use crate::present::theme;
use crate::registry::{Feature, Query, Ranking};
use crate::text::count;
use crate::tui::context::{Component, Context, Request};
use crate::tui::events::{Event, Landing};
use crate::tui::jobs::Progress;
use crate::tui::keys::{Command, Group, View};
use crate::tui::preview::Preview;
use crate::tui::slot::Slot;
use crate::tui::widgets::frame::{self, draw_lines, split_rows};
use crate::tui::widgets::{Browse, Browser, Field, Motion, Side, Typed};
use crate::workflow::{Results, embedding_model, search_both};

const RESULTS: usize = 20;
const LIST_WIDTH: u16 = 64;

pub struct SearchScreen {
    field: Field,
    is_keyword: bool,
    /// For a query, at a point of the change feed, after so many refreshes.
    results: Slot<(Query, i64, u64), Results>,
    refreshes: u64,
    /// The results of the last query stay on screen until the next have come.
    browser: Browser<Hit>,
    shown_query: Query,
    /// How they were ranked.
    method: String,
    lacks_model: bool,
    /// Enter came before the results. It counts when they come, unless another key has since.
    opens_at: Option<u64>,
    preview: Preview,
}

impl Default for SearchScreen {
    fn default() -> Self {
        Self {
            field: field(""),
            is_keyword: false,
            results: Slot::default(),
            refreshes: 0,
            browser: Browser::default(),
            shown_query: Query::default(),
            method: String::new(),
            lacks_model: false,
            opens_at: None,
            preview: Preview::default(),
        }
    }
}

fn field(text: &str) -> Field {
    Field::suggesting(text).placeholder("describe a task")
}

fn method(Results { standalone: found, .. }: &Results) -> String {
    match found.ranking {
        _ if found.trouble.is_some() => "by words: the model is damaged".into(),
        Ranking::Keywords => String::new(),
        _ if found.not_embedded > 0 => {
            format!("reading {}", count(found.not_embedded, "more skill"))
        }
        ranking => format!("by {ranking}"),
    }
}

impl SearchScreen {
    fn follow_results(&mut self, cx: &mut Context) {
        let query = Query { keyword: self.is_keyword, ..Query::intent(&self.field.text()) };
        let wanted = Some((query.clone(), cx.feed.sequence, self.refreshes));
        let has_come =
            self.results.follow(wanted, &mut cx.tasks, |(query, ..), world| async move {
                search_both(&*world.registry, &query, RESULTS).await
            });
        match self.results.result() {
            Some(Ok(results)) if has_come => {
                self.browser.show(Hit::all_of(results), "No served skill fits that.");
                self.method = method(results);
                self.lacks_model = results.standalone.ranking == Ranking::Words;
            }
            Some(Err(error)) if has_come => self.browser.fail(error.clone()),
            _ => return,
        }
        if std::mem::replace(&mut self.shown_query, query) != self.shown_query {
            self.browser.list.index = 0;
        }
    }

    fn leave(&mut self, view: View, cx: &mut Context) {
        self.field = field(&self.field.text());
        cx.request(Request::Show(view));
    }

    fn open(&mut self, cx: &mut Context) {
        let (event, view) = match self.browser.selected() {
            Some(Hit::Skill(skill)) => {
                cx.catalogue.learn([skill.clone()]);
                (Event::Reveal(skill.id.clone(), Landing::Skill), View::Registry)
            }
            Some(Hit::Inline(agent, _)) => (Event::RevealAgent(agent.id.clone()), View::Agents),
            Some(Hit::Heading) | None => return,
        };
        cx.broadcast(event);
        self.leave(view, cx);
    }
}

impl Component for SearchScreen {
    fn groups(&self) -> &'static [Group] {
        View::Search.groups()
    }

    fn update(&mut self, body: Rect, cx: &mut Context) {
        self.follow_results(cx);
        self.browser.focus = Side::List;
        self.browser.place(body, LIST_WIDTH, 2);
        self.browser.describe(Hit::describe);
        if !self.results.is_pending() && self.opens_at.take() == Some(cx.inputs) {
            self.open(cx);
        }
        let skill = match self.browser.selected() {
            Some(Hit::Skill(skill)) => Some(cx.catalogue.get(&skill.id).unwrap_or(skill).clone()),
            _ => None,
        };
        self.preview.update(skill, self.browser.split.text, cx);
    }

    fn draw(&self, cx: &Context, buffer: &mut Buffer) {
        let method = if self.is_keyword { "by keywords" } else { &self.method };
        let titles =
            [frame::title("Search").into(), Span::styled(method.to_owned(), theme::QUIET).into()];
        self.browser.draw_list(titles, !cx.has_dialog, buffer, |hit, width| hit.row(width).into());
        let (field, rule) = split_rows(self.browser.head, 1);
        self.field.draw(field, buffer);
        draw_lines([frame::rule(rule.width.into())], rule, buffer);
        match self.browser.selected() {
            Some(Hit::Skill(_)) => self.preview.draw(false, cx, buffer),
            _ => self.browser.draw_text(buffer),
        }
    }

    fn check(&self, command: Command, cx: &Context) -> Result<()> {
        let offers_model = self.lacks_model && cx.about.service.has(Feature::LocalModel);

        match command {
            Command::InstallModel if !offers_model => {
                Err(Error::refused("there is no model to get"))
            }

            _ => Ok(()),
        }
    }

    fn command(&mut self, command: Command, cx: &mut Context) {
        match command {
            Command::Move(motion) => self.browser.go(motion),
            Command::ScrollPreview(motion) => {
                self.preview.text.go(motion);
                self.browser.text.go(motion);
            }
            Command::Next => self.is_keyword = !self.is_keyword,
            Command::InstallModel => install_model(cx),
            Command::Enter if self.results.is_pending() => self.opens_at = Some(cx.inputs),
            Command::Enter => self.open(cx),
            _ => self.leave(View::Registry, cx),
        }
    }

    fn type_text(&mut self, typed: Typed, _: &mut Context) {
        self.field.take(typed);
    }

    fn click(&mut self, at: Position, _: &mut Context) {
        self.preview.click(at);
        self.browser.click(at);
    }

    fn scroll(&mut self, at: Position, motion: Motion, _: &mut Context) {
        if self.browser.split.text.contains(at) {
            self.preview.scroll(at, motion);
        }
        self.browser.scroll(at, motion);
    }

    fn notify(&mut self, event: &Event, _: &mut Context) {
        if let Event::Refresh = event {
            self.refreshes += 1;
        }
    }

    fn is_loading(&self) -> bool {
        self.results.is_pending() || self.preview.is_loading()
    }

    fn label(&self, command: Command) -> Option<&'static str> {
        (command == Command::Next && self.is_keyword).then_some("by intent")
    }
}

fn install_model(cx: &mut Context) {
    let download = |_, progress: Arc<Progress>| async move {
        progress.set_total((embedding_model::size() >> 20) as usize);
        let received = AtomicUsize::new(0);
        let by_megabyte = |bytes| {
            let before = received.fetch_add(bytes, Ordering::Relaxed);
            (before >> 20..(before + bytes) >> 20).for_each(|_| progress.step());
        };
        embedding_model::install(None, by_megabyte).await
    };
    cx.start("Downloading the model, in MB:", download, |installed, cx| match installed {
        Ok(_) => cx.broadcast(Event::Refresh),
        Err(error) => cx.show_errors("Not installed", vec![error]),
    });
}
