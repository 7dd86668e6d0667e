//! The second step of an upload: each skill can be opened, diffed and left out.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::OptionFuture;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};

use super::describe::{Described, closest, describe};
use super::plan::{Plan, Planned, Source, plan};
use super::send::send;
use crate::model::{ChangeKind, Error, Finding, Result};
use crate::package::Package;
use crate::present::{Sheet, findings, fit, spread, theme};
use crate::text::{count, number};
use crate::tui::browsing;
use crate::tui::context::{Component, Context, Request};
use crate::tui::events::Event;
use crate::tui::flows::{editor, fix};
use crate::tui::jobs::Progress;
use crate::tui::keys::{Command, Group};
use crate::tui::slot::Slot;
use crate::tui::tasks::Pending;
use crate::tui::widgets::frame::{self, draw_absence, draw_error, draw_lines};
use crate::tui::widgets::{Browse, Browser, Item, Marks, Motion, Popup, Side};
use crate::workflow::discover::Passed;

const LIST_WIDTH: u16 = 72;

pub fn review(source: Source, cx: &mut Context) {
    let mut review = Review {
        source,
        plan: Pending::default(),
        progress: Arc::default(),
        plans: 0,
        browser: Browser::default(),
        left_out: Marks::default(),
        described: Slot::default(),
        closest: Slot::default(),
        sealed: HashMap::new(),
        body: Rect::ZERO,
    };
    review.validate(cx);
    cx.open(review);
}

enum Entry {
    /// With its path below the folder that all share.
    Skill(String, Box<Planned>),
    Passed(Vec<Passed>),
}

impl Entry {
    fn planned(&self) -> Option<&Planned> {
        if let Self::Skill(_, planned) = self { Some(planned) } else { None }
    }
}

impl Item for Entry {
    type Key = PathBuf;

    fn key(&self) -> PathBuf {
        self.planned().map(|it| it.item.path.clone()).unwrap_or_default()
    }

    fn words(&self) -> String {
        row(self, false, 1000).to_string()
    }
}

struct Review {
    source: Source,
    plan: Pending<Plan>,
    progress: Arc<Progress>,
    /// How many plans have come.
    plans: u64,
    browser: Browser<Entry>,
    left_out: Marks<PathBuf>,
    /// For a skill, of a plan, at a width.
    described: Slot<(PathBuf, u64, usize), Described>,
    /// It is asked for by itself, since the search index may have to be made first.
    closest: Slot<(PathBuf, u64), Option<String>>,
    sealed: HashMap<PathBuf, Package>,
    body: Rect,
}

fn row(entry: &Entry, is_left_out: bool, width: usize) -> Line<'static> {
    let (name, planned) = match entry {
        Entry::Skill(name, planned) => (name, planned),
        Entry::Passed(all) => {
            let text = format!("{} passed over", number(all.len() as u64));
            return Span::styled(text, theme::QUIET).into();
        }
    };
    let (word, style) = match planned.item.effect {
        None => (planned.item.outcome(), theme::BAD),
        _ if is_left_out => ("left out", theme::QUIET),
        _ if planned.item.repeats => ("duplicate", theme::QUIET),
        Some(ChangeKind::Created) => ("new", theme::GOOD),
        Some(ChangeKind::Revised) => ("changed", theme::CAUTION),
        Some(_) => ("unchanged", theme::QUIET),
    };
    let findings = match (&planned.new_findings[..], planned.old_findings.len()) {
        ([], 0) => Span::default(),
        ([], old) => Span::styled(format!("{old} old"), theme::QUIET),
        (new, _) if planned.item.effect.is_none() => Span::styled(findings::tally(new), theme::BAD),
        (new, _) => Span::styled(count(new.len(), "new finding"), theme::CAUTION),
    };
    // The folder's own name matters most, and its path and the findings give way to it.
    let (parent, name) = name.rsplit_once(std::path::MAIN_SEPARATOR).unwrap_or(("", name));
    let style_of_name = if is_left_out { theme::QUIET.crossed_out() } else { theme::PLAIN };
    let mut name = Line::from(Span::styled(name, style_of_name));
    let findings = match width.checked_sub(12 + name.width() + findings.width()) {
        Some(room) => {
            name.extend(fit(Span::styled(format!("  {parent}"), theme::QUIET), room));
            findings
        }
        None if planned.new_findings.is_empty() => Span::default(),
        None => Span::styled("!", findings.style),
    };
    let mut line = fit(Span::styled(format!("{word:10}"), style), width);
    line.extend(spread(name, findings, width.saturating_sub(10)));
    line
}

fn entries(Plan { mut skills, passed, .. }: Plan) -> Vec<Entry> {
    let paths: Vec<PathBuf> = skills.iter().map(|it| it.item.path.clone()).collect();
    let is_shared = |root: &&Path| paths.iter().all(|it| it.starts_with(root));
    let root = paths.iter().take(1).flat_map(|it| it.ancestors().skip(1)).find(is_shared);
    // What was refused comes first, and then what has new findings.
    skills.sort_by_key(|it| (it.item.effect.is_some(), it.new_findings.is_empty(), it.item.effect));
    let entry = |planned: Planned| {
        let path = &planned.item.path;
        let name = path.strip_prefix(root.unwrap_or(Path::new(""))).unwrap_or(path);
        Entry::Skill(name.display().to_string(), Box::new(planned))
    };
    let passed = (!passed.is_empty()).then_some(Entry::Passed(passed));
    skills.into_iter().map(entry).chain(passed).collect()
}

impl Review {
    fn validate(&mut self, cx: &mut Context) {
        self.progress = Arc::default();
        let (source, progress) = (self.source.clone(), self.progress.clone());
        self.plan = cx.tasks.spawn(|world| plan(source, world.registry.clone(), progress));
    }

    /// One skill needs no list.
    fn is_single(&self) -> bool {
        self.browser.count() == 1
    }

    fn selected(&self) -> Option<&Planned> {
        self.browser.selected()?.planned()
    }

    fn chosen(&self) -> impl Iterator<Item = &Planned> {
        let all = self.browser.items().filter_map(Entry::planned);
        all.filter(|it| it.item.effect.is_some() && !self.left_out.has(&it.item.path))
    }

    fn summary(&self) -> String {
        let all: Vec<&Planned> = self.browser.items().filter_map(Entry::planned).collect();
        let with = |effect| {
            number(self.chosen().filter(|it| it.item.effect == Some(effect)).count() as u64)
        };
        let refused = all.iter().filter(|it| it.item.effect.is_none()).count();
        let left_out = all.len() - refused - self.chosen().count();
        let left_out = if left_out > 0 { format!(", {left_out} left out") } else { String::new() };
        format!(
            "{}: {} new, {} changed, {} unchanged, {refused} refused{left_out}.",
            count(all.len(), "skill"),
            with(ChangeKind::Created),
            with(ChangeKind::Revised),
            with(ChangeKind::Unchanged),
        )
    }

    fn follow_selection(&mut self, cx: &mut Context) {
        let width = self.browser.text.width();
        if let Some(Entry::Passed(_)) = self.browser.selected() {
            self.browser.describe(|entry, sheet: &mut Sheet| {
                if let Entry::Passed(passed) = entry {
                    findings::passed_over(sheet, passed);
                }
                "Passed over".into()
            });
        }
        let selected =
            if width == 0 { None } else { self.browser.selected().and_then(Entry::planned) };
        let wanted = selected.map(|it| (it.item.path.clone(), self.plans, width));
        let has_come = self.described.follow(wanted, &mut cx.tasks, |(path, ..), world| {
            let mut planned = selected.cloned();
            if let (Some(planned), Some(sealed)) = (&mut planned, self.sealed.get(&path)) {
                planned.item.report.package = Some(sealed.clone());
            }
            async move {
                let planned = planned.ok_or_else(|| Error::refused("no skill is selected"))?;
                describe(planned, width, world.registry.clone()).await
            }
        });
        let item = selected.map(|it| &it.item).filter(|it| it.report.package.is_some());
        let wanted = item.map(|it| (it.path.clone(), self.plans));
        self.closest.follow(wanted, &mut cx.tasks, |_, world| {
            let ask = item.map(|it| closest(it.clone(), world.registry.clone()));
            async move { OptionFuture::from(ask).await.unwrap_or(Ok(None)) }
        });
        if has_come && let (Some(planned), Some(described)) = (selected, self.described.get()) {
            let path = planned.item.path.clone();
            self.browser.title = path.file_name().unwrap_or_default().display().to_string();
            self.sealed.extend(described.sealed.clone().map(|package| (path, package)));
            self.browser.text.show(described.sheet.clone());
        }
    }

    fn upload(&self, serve: bool, cx: &mut Context) {
        let sealed = |planned: &Planned| {
            let mut item = planned.item.clone();
            item.report.package = self.sealed.get(&item.path).cloned().or(item.report.package);
            item
        };
        let items: Vec<_> = self.chosen().map(sealed).collect();
        let unsent = self.browser.items().filter_map(Entry::planned).count() - items.len();
        send(items, unsent, self.source.clone(), serve, review, cx);
        cx.request(Request::CloseDialogs);
    }
}

impl Component for Review {
    fn groups(&self) -> &'static [Group] {
        browsing::groups(&self.browser, &[Group::Review, Group::Moving])
    }

    fn update(&mut self, body: Rect, cx: &mut Context) {
        match self.plan.take() {
            Some(Ok(plan)) => {
                self.source = plan.source.clone();
                self.plans += 1;
                self.sealed.clear();
                self.browser.show(entries(plan), "Nothing here is unpublished or modified.");
            }
            Some(Err(error)) => self.browser.fail(error),
            None => {}
        }
        self.body = body;
        self.browser.is_zoomed = self.browser.count() <= 1;
        if self.browser.is_zoomed {
            self.browser.focus = if self.is_single() { Side::Text } else { Side::List };
        }
        let summary_rows = u16::from(!self.browser.is_zoomed);
        self.browser.place(frame::split_rows(body, summary_rows).1, LIST_WIDTH, 0);
        self.follow_selection(cx);
    }

    fn draw(&self, _: &Context, buffer: &mut Buffer) {
        let is_from_git = self.source.is_unfetched() || self.source.options.snapshot.is_some();
        let title =
            format!("{} {}", if is_from_git { "Import" } else { "Upload" }, self.source.title());
        if self.plan.is_running() {
            let popup = Popup::new(Popup::WHOLE, self.body);
            popup.draw(&title, theme::ACCENT, buffer);
            let counted = self.progress.counted();
            let is_fetching = self.source.is_unfetched() && counted.is_empty();
            let text = if is_fetching {
                "Fetching…".to_owned()
            } else {
                format!("Validating{counted}…")
            };
            return draw_absence(&text, popup.inside(), buffer);
        }
        Clear.render(self.body, buffer);
        if !self.browser.is_zoomed {
            let summary = Span::styled(format!(" {}", self.summary()), theme::STRONG);
            draw_lines([summary.into()], self.body, buffer);
        }
        let position = Span::styled(self.browser.position(), theme::QUIET);
        let titles = [frame::title(&title).into(), position.into()];
        self.browser.draw_list(titles, true, buffer, |entry, width| {
            row(entry, self.left_out.has(&entry.key()), width).into()
        });
        let title = if self.is_single() { &title } else { &self.browser.title };
        frame::draw_titles(frame::title(title), "", self.browser.split.text, buffer);
        match self.described.error() {
            Some(error) => draw_error(error, self.browser.text.area(), buffer),
            None if self.described.is_pending() => {
                draw_absence("Comparing…", self.browser.text.area(), buffer)
            }
            None => self.browser.text.draw(buffer),
        }
        if let Some(Some(closest)) = self.closest.get() {
            let frame = self.browser.split.text;
            let last_row = frame::split_rows(frame, frame.height.saturating_sub(1)).1;
            frame::draw_titles(Span::styled(closest.clone(), theme::CAUTION), "", last_row, buffer);
        }
    }

    fn check(&self, command: Command, _: &Context) -> Result<()> {
        let refuse = |reason: &str| Err(Error::refused(reason));
        match command {
            _ if self.browser.field.is_some() => Ok(()),
            Command::Back | Command::Help | Command::Refresh | Command::Move(_) => Ok(()),
            _ if self.plan.is_running() => refuse("it is still being validated"),
            Command::Enter | Command::UploadAndServe if self.chosen().next().is_none() => {
                refuse("there is nothing that can be sent")
            }
            Command::Enter | Command::UploadAndServe if self.browser.is_filtered() => {
                refuse("the filter hides skills that would be sent too; clear it first")
            }
            Command::Edit | Command::EditOutside | Command::Fix
                if !self.selected().is_some_and(|it| it.is_editable) =>
            {
                refuse("only a skill in a folder can be edited here")
            }
            Command::Mark | Command::MarkAll | Command::Open | Command::Out | Command::Search
                if self.browser.is_zoomed =>
            {
                refuse("there is no list to choose from")
            }
            _ => Ok(()),
        }
    }

    fn is_loading(&self) -> bool {
        self.plan.is_running() || (self.is_single() && self.described.is_pending())
    }

    fn is_answer(&self, command: Command) -> bool {
        self.browser.field.is_none() && matches!(command, Command::Enter | Command::UploadAndServe)
    }

    fn label(&self, command: Command) -> Option<&'static str> {
        let is_left_out = self.selected().is_some_and(|it| self.left_out.has(&it.item.path));
        match command {
            Command::Mark if is_left_out => Some("put back"),
            Command::Open if self.browser.focus == Side::Text => Some(""),
            _ => browsing::label(&self.browser, command),
        }
    }

    fn browser(&self) -> Option<&dyn Browse> {
        Some(&self.browser)
    }

    fn browser_mut(&mut self) -> Option<&mut dyn Browse> {
        Some(&mut self.browser)
    }

    fn command(&mut self, command: Command, cx: &mut Context) {
        let path = self.selected().map(|it| it.item.path.clone()).unwrap_or_default();
        match command {
            _ if self.browser.field.is_some() => _ = browsing::browse(&mut self.browser, command),
            Command::Enter => self.upload(false, cx),
            Command::UploadAndServe => self.upload(true, cx),
            Command::Open => self.browser.focus = Side::Text,
            Command::Mark => {
                self.left_out.toggle(path);
                self.browser.list.go(Motion::Down);
            }
            Command::MarkAll => self.left_out.toggle_all(self.browser.shown().map(Entry::key)),
            Command::Edit => editor::open(&path, cx),
            Command::Fix => fix::offer(&path, cx),
            Command::EditOutside => {
                let findings = self.selected().into_iter().flat_map(|it| &it.item.report.findings);
                let line = findings.filter_map(Finding::line).next();
                editor::open_outside(&path, line.unwrap_or(1), cx);
            }
            Command::Refresh => self.validate(cx),
            Command::Back if self.browser.is_zoomed || !self.browser.back() => cx.close(),
            Command::Back => {}
            _ => _ = browsing::browse(&mut self.browser, command),
        }
    }

    fn notify(&mut self, event: &Event, cx: &mut Context) {
        if let Event::Edited(_) = event {
            self.validate(cx);
        }
    }
}
