//! The Review view: the revisions that wait, each beside its diff.

mod case;
mod decide;
mod queue;

use std::cell::RefCell;
use std::collections::HashSet;
use std::time::{Duration, Instant};

use case::Case;
use decide::Chosen;
use queue::{Key, Queue};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::model::{Error, Etag, Release, Result, names_of};
use crate::present::theme;
use crate::registry::{Feature, Proposal};
use crate::text::age;
use crate::tui::browsing;
use crate::tui::context::{Component, Context, Request};
use crate::tui::events::{Event, Landing};
use crate::tui::keys::{Command, Group, View};
use crate::tui::slot::Slot;
use crate::tui::widgets::frame::{self, draw_absence, draw_error, draw_lines, draw_titles};
use crate::tui::widgets::{Browse, Browser, Head, Item, Marks, Motion, Row, Table};

const LIST_WIDTH: u16 = 64;
/// A key that comes again sooner than this is being held, or has bounced.
const REPEAT: Duration = Duration::from_millis(300);

#[derive(Clone, Copy)]
enum Column {
    Revision,
    From,
    Since,
}

#[derive(Default)]
pub struct ReviewScreen {
    queue: Queue,
    browser: Browser<Proposal>,
    table: Table<Column>,
    marks: Marks<Key>,
    /// Of a revision, as its skill is in the catalogue, at a width.
    case: Slot<(Key, Option<Etag>, usize), Case>,
    /// The one whose diff the last frame showed. A key decides on no other.
    drawn: RefCell<Option<Key>>,
    last_approval: Option<Instant>,
}

fn cell(Proposal { skill, revision }: &Proposal, column: Column, cx: &Context) -> Line<'static> {
    match column {
        Column::Revision => {
            let is_doubtful = revision.objection.is_some() || !revision.findings.is_empty();
            let name = Span::styled(
                skill.bare().to_owned(),
                if is_doubtful { theme::CAUTION } else { theme::PLAIN },
            );
            vec![name, Span::styled(format!("@{}", revision.id), theme::QUIET)].into()
        }
        Column::From => names_of(&revision.author)[1].to_owned().into(),
        Column::Since => Span::styled(age(revision.create_time, cx.now), theme::QUIET).into(),
    }
}

impl ReviewScreen {
    fn selected(&self) -> Result<&Proposal> {
        self.browser.selected().ok_or_else(|| Error::refused("nothing waits for review"))
    }

    fn follow_case(&mut self, cx: &mut Context) {
        let selected = self.browser.selected();
        let width = self.browser.text.width();
        let etag = selected.and_then(|it| cx.catalogue.get(&it.skill)).map(|it| it.etag);
        let wanted = if width == 0 { None } else { selected.map(|it| (it.key(), etag, width)) };
        let has_come = self.case.follow(wanted, &mut cx.tasks, |_, world| {
            let proposal = selected.cloned().ok_or_else(|| Error::refused("nothing is selected"));
            async move { case::prepare(&*world.registry, proposal?, width).await }
        });
        if has_come && let Some(case) = self.case.get() {
            self.browser.text.show(case.sheet.clone());
        }
    }

    /// The marked revisions, or else the selected one.
    fn chosen(&self, cx: &Context) -> Chosen {
        let is_chosen = |it: &&Proposal| match self.marks.is_empty() {
            true => self.browser.selected().is_some_and(|selected| selected.key() == it.key()),
            false => self.marks.has(&it.key()),
        };
        let with_etag = |it: &Proposal| {
            let compared =
                if self.marks.is_empty() { self.case.get().map(|case| case.etag) } else { None };
            let listed = cx.catalogue.get(&it.skill).map(|skill| skill.etag);
            (it.clone(), compared.or(listed).unwrap_or(Etag::ABSENT))
        };
        let proposals = self.browser.items().filter(is_chosen).map(with_etag).collect();
        Chosen { proposals, decided: self.queue.decided.clone() }
    }

    fn approve(&mut self, serve: bool, cx: &mut Context) {
        let is_repeat =
            self.last_approval.replace(Instant::now()).is_some_and(|it| it.elapsed() < REPEAT);
        let chosen = self.chosen(cx);
        let is_in_sight = self.case.get().is_some()
            && *self.drawn.borrow() == self.browser.selected().map(Item::key);
        if !self.marks.is_empty() {
            chosen.ask_to_approve(serve, cx);
        } else if serve && self.case.get().is_some_and(|it| it.is_a_reversal) {
            chosen.ask_to_reverse(cx);
        } else if is_in_sight && !is_repeat {
            chosen.decide(Release::Released, serve, None, cx);
        } else {
            cx.refuse(&Error::refused("read its diff first"));
        }
    }
}

impl Component for ReviewScreen {
    fn groups(&self) -> &'static [Group] {
        browsing::groups(&self.browser, View::Review.groups())
    }

    fn update(&mut self, body: Rect, cx: &mut Context) {
        let before = self.browser.count();
        self.queue.follow(&mut self.browser, cx);
        if self.browser.count() != before && !self.marks.is_empty() {
            let left: HashSet<Key> = self.browser.items().map(Item::key).collect();
            self.marks.end_range();
            self.marks.retain(|key| left.contains(key));
        }
        self.browser.list.index =
            self.browser.list.index.min(self.browser.rows().saturating_sub(1));
        self.browser.place(body, LIST_WIDTH, 1);
        let heads = [
            Head::text(Column::Revision, "Revision", 24, 60),
            Head::text(Column::From, "From", 6, 12),
            Head::figure(Column::Since, "Since", 5),
        ];
        self.table = Table::new(&heads, self.browser.list.width());
        self.marks.follow(self.browser.list.index, |row| self.browser.row(row).map(Item::key));
        self.follow_case(cx);
    }

    fn draw(&self, cx: &Context, buffer: &mut Buffer) {
        let title =
            frame::title(if self.queue.is_required { "Review (required)" } else { "Review" });
        let position = Span::styled(self.marks.counted() + &self.browser.position(), theme::QUIET);
        self.browser.draw_list([title.into(), position.into()], !cx.has_dialog, buffer, |it, _| {
            Row {
                line: self.table.row(|column| cell(it, column, cx)),
                is_marked: self.marks.has(&it.key()),
            }
        });
        self.drawn.replace(None);
        let Some(selected) = self.browser.selected() else { return };
        draw_lines([self.table.heads().line], self.browser.head, buffer);
        let title = format!("{} @ {}", selected.skill.bare(), selected.revision.id);
        draw_titles(frame::title(&title), "", self.browser.split.text, buffer);
        match self.case.result() {
            Some(Ok(_)) => {
                self.browser.text.draw(buffer);
                self.drawn.replace(Some(selected.key()));
            }
            Some(Err(error)) => draw_error(error, self.browser.text.area(), buffer),
            None => draw_absence("Comparing…", self.browser.text.area(), buffer),
        }
    }

    fn check(&self, command: Command, cx: &Context) -> Result<()> {
        match command {
            Command::Approve | Command::ApproveAndServe | Command::Reject => {
                cx.require_writable().and(self.selected().map(drop))
            }
            Command::RequireReview => {
                cx.about.service.require(Feature::Governance).and(cx.require_writable())
            }
            Command::Open | Command::Mark | Command::MarkRange | Command::MarkAll => {
                self.selected().map(drop)
            }
            _ => Ok(()),
        }
    }

    fn command(&mut self, command: Command, cx: &mut Context) {
        if browsing::browse(&mut self.browser, command) {
            return;
        }
        match (command, self.browser.selected().map(Item::key)) {
            (Command::Approve, _) => self.approve(false, cx),
            (Command::ApproveAndServe, _) => self.approve(true, cx),
            (Command::Reject, _) => self.chosen(cx).ask_to_reject(cx),
            (Command::RequireReview, _) => {
                decide::ask_to_require_review(!self.queue.is_required, cx)
            }
            (Command::Open, Some((skill, revision))) => {
                cx.broadcast(Event::Reveal(skill, Landing::Revision(revision)));
                cx.request(Request::Show(View::Registry));
            }
            (Command::Mark, Some(key)) => {
                self.marks.toggle(key);
                self.browser.list.go(Motion::Down);
            }
            (Command::MarkRange, _) => self.marks.toggle_range(self.browser.list.index),
            (Command::MarkAll, _) => self.marks.toggle_all(self.browser.shown().map(Item::key)),
            (Command::Back, _) => self.marks.clear(),
            _ => {}
        }
    }

    fn notify(&mut self, event: &Event, _: &mut Context) {
        if let Event::Refresh = event {
            self.queue.read_again();
        }
    }

    fn is_loading(&self) -> bool {
        !self.browser.has_loaded() || self.case.is_pending()
    }

    fn browser(&self) -> Option<&dyn Browse> {
        Some(&self.browser)
    }

    fn browser_mut(&mut self) -> Option<&mut dyn Browse> {
        Some(&mut self.browser)
    }
}
