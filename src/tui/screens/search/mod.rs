//! The search view, which answers as you type.

mod hits;
mod model;
mod question;

use hits::Hit;
use question::{Answer, Mode, Question};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::Span;

use crate::model::{Error, Result};
use crate::present::theme;
use crate::registry::Feature;
use crate::tui::context::{Component, Context, Request};
use crate::tui::events::{Event, FoundText, Landing};
use crate::tui::keys::{Command, Group, View};
use crate::tui::preview::Preview;
use crate::tui::slot::Slot;
use crate::tui::widgets::frame::{self, draw_lines, split_rows};
use crate::tui::widgets::{Browse, Browser, Field, Motion, Side, Typed};

const LIST_WIDTH: u16 = 100;

pub struct SearchScreen {
    field: Field,
    mode: Mode,
    has_grep: bool,
    /// For a question, at a point of the change feed, after so many refreshes.
    results: Slot<(Question, i64, u64), Answer>,
    refreshes: u64,
    /// The results of the last question stay on screen until the next have come.
    browser: Browser<Hit>,
    answered: Question,
    method: String,
    lacks_model: bool,
    /// What has been said about the model, which is not said again.
    said: Vec<String>,
    /// Enter came before the results. It counts when they come, unless another key has since.
    opens_at: Option<u64>,
    preview: Preview,
    previewed_text: Option<FoundText>,
}

impl Default for SearchScreen {
    fn default() -> Self {
        let mut browser = Browser::default();
        browser.needs_width = true;
        Self {
            field: field("", Mode::default()),
            mode: Mode::default(),
            has_grep: false,
            results: Slot::default(),
            refreshes: 0,
            browser,
            answered: Question::default(),
            method: String::new(),
            lacks_model: false,
            said: Vec::new(),
            opens_at: None,
            preview: Preview::default(),
            previewed_text: None,
        }
    }
}

fn field(text: &str, mode: Mode) -> Field {
    Field::suggesting(text).placeholder(mode.placeholder())
}

impl SearchScreen {
    fn follow_results(&mut self, cx: &mut Context) {
        let question = Question { mode: self.mode, text: self.field.text() };
        // In a busy registry, a slow answer would otherwise be given up again and again.
        let awaited = self.results.awaited().filter(|(asked, ..)| *asked == question);
        let sequence = awaited.map_or(cx.feed.sequence, |(_, sequence, _)| *sequence);
        let wanted = Some((question.clone(), sequence, self.refreshes));
        let has_come =
            self.results.follow(wanted, &mut cx.tasks, |(question, ..), world| async move {
                question.ask(&*world.registry).await
            });
        match self.results.result().filter(|_| has_come).cloned() {
            Some(Ok(answer)) => self.show(answer, cx),
            Some(Err(error)) => self.browser.fail(error),
            None => return,
        }
        if std::mem::replace(&mut self.answered, question) != self.answered {
            self.browser.list.index = 0;
        }
    }

    fn show(&mut self, answer: Answer, cx: &mut Context) {
        self.browser.show(answer.hits, answer.if_empty);
        (self.method, self.lacks_model) = (answer.method, answer.lacks_model);
        let advice = match answer.trouble {
            Some(Error { message, hint: Some(hint), .. }) => Some(format!("{message}; {hint}")),
            Some(error) => Some(error.message),
            None => self.offers_model(cx).then(|| model::OFFER.to_owned()),
        };
        if let Some(advice) = advice.filter(|it| !self.said.contains(it)) {
            cx.say(advice.clone());
            self.said.push(advice);
        }
    }

    fn offers_model(&self, cx: &Context) -> bool {
        self.lacks_model && cx.about.service.has(Feature::LocalModel)
    }

    fn follow_selection(&mut self, cx: &mut Context) {
        let (skill, text) = match self.browser.selected() {
            Some(Hit::Skill { skill, .. }) => (cx.catalogue.get(&skill.id).or(Some(skill)), None),
            Some(Hit::Text(found, _)) => (cx.catalogue.get(&found.at.skill), Some(found.clone())),
            _ => (None, None),
        };
        if std::mem::replace(&mut self.previewed_text, text) != self.previewed_text {
            match &self.previewed_text {
                Some(found) => self.preview.land(&found.at.skill, &Landing::Line(found.clone())),
                None => self.preview = Preview::default(),
            }
        }
        self.preview.update(skill.cloned(), self.browser.split.text, cx);
    }

    fn leave(&mut self, view: View, cx: &mut Context) {
        self.field = field(&self.field.text(), self.mode);
        cx.request(Request::Show(view));
    }

    fn open(&mut self, cx: &mut Context) {
        let (event, view) = match self.browser.selected() {
            Some(Hit::Text(found, _)) => (
                Event::Reveal(found.at.skill.clone(), Landing::Line(found.clone())),
                View::Registry,
            ),
            Some(Hit::Skill { skill, .. }) => {
                cx.catalogue.learn([skill.clone()]);
                (Event::Reveal(skill.id.clone(), Landing::Skill), View::Registry)
            }
            Some(Hit::Inline(agent, _)) => (Event::RevealAgent(agent.id.clone()), View::Agents),
            Some(Hit::Heading(_)) | None => return,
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
        self.has_grep = cx.about.service.has(Feature::Discovery);
        self.follow_results(cx);
        self.browser.focus = Side::List;
        self.browser.place(body, LIST_WIDTH, 2);
        self.browser.describe(Hit::describe);
        if !self.results.is_pending() && self.opens_at.take() == Some(cx.inputs) {
            self.open(cx);
        }
        self.follow_selection(cx);
    }

    fn draw(&self, cx: &Context, buffer: &mut Buffer) {
        let titles =
            [frame::title("Search").into(), Span::styled(self.method.clone(), theme::QUIET).into()];
        self.browser.draw_list(titles, !cx.has_dialog, buffer, |hit, width| hit.row(width).into());
        let (field, rule) = split_rows(self.browser.head, 1);
        self.field.draw(field, buffer);
        draw_lines([frame::rule(rule.width.into())], rule, buffer);
        match self.browser.selected().and_then(Hit::skill) {
            Some(_) => self.preview.draw(false, cx, buffer),
            _ => self.browser.draw_text(buffer),
        }
    }

    fn check(&self, command: Command, cx: &Context) -> Result<()> {
        match command {
            Command::InstallModel if !self.offers_model(cx) => {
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
            Command::Next => {
                self.mode = self.mode.next(self.has_grep);
                if self.field.text().is_empty() {
                    self.field = field("", self.mode);
                }
            }
            Command::InstallModel => model::choose(cx),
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
        (command == Command::Next).then(|| self.mode.next(self.has_grep).label())
    }
}
