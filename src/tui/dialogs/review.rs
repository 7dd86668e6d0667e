//! The second step of an upload: the findings, the files that will go and what they change.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::path::{PathPrompt, typed_path};
use super::{Dialog, Modal, Reply};
use crate::blocking;
use crate::model::{Effect as Did, Error, Finding, Outcome, Result, RevisionId};
use crate::package::{self, Contents, FileDiff, SKILL_MD, discover};
use crate::present::{Sheet, change, describe, diff, findings, source, theme};
use crate::registry::SharedRegistry;
use crate::text::{count, size};
use crate::tui::app::{App, Pane};
use crate::tui::cursor::Scroll;
use crate::tui::effects::{Effect, Task};
use crate::tui::keys::{Command, Context};
use crate::tui::view::widgets::{Popup, draw_scrolled};
use crate::workflow::inspect;
use crate::workflow::publish::{self, Item};

/// What validating a path found.
pub struct Checked {
    items: Vec<Item>,
    /// For one skill that has a default revision: that revision, and what differs from it.
    diff: Option<(RevisionId, Vec<FileDiff>)>,
    /// For one skill in a folder, its SKILL.md.
    editable: Option<PathBuf>,
}

pub async fn check(registry: SharedRegistry, path: PathBuf) -> Result<Checked> {
    let packages = blocking(move || discover(&path)).await;
    let mut items: Vec<Item> =
        publish::plan(registry.clone(), packages, Arc::default()).boxed().try_collect().await?;
    let [item] = &mut items[..] else { return Ok(Checked { items, diff: None, editable: None }) };
    let editable = [item.path.join(SKILL_MD), item.path.clone()]
        .into_iter()
        .find(|it| it.ends_with(SKILL_MD) && it.is_file());
    let mut diff = None;
    if let Some(mut package) = item.report.package.take() {
        let (archive, package) = blocking(move || (package.seal(), package)).await;
        item.report.package = Some(package);
        if let Some((skill, default)) =
            item.skill.as_ref().and_then(|it| Some((&it.id, it.default_revision.clone()?)))
        {
            let old = inspect(&*registry, skill, &default).await?;
            diff = Some((
                default,
                blocking(move || package::diff(&old, &Contents::open(archive?)?)).await?,
            ));
        }
    }
    Ok(Checked { items, diff, editable })
}

pub struct Review {
    path: PathBuf,
    /// Tells this check's result from that of one which was given up.
    number: u64,
    checked: Option<Checked>,
    sheet: Sheet,
    scroll: Scroll,
}

impl App {
    /// Validates the path in `text`, and reviews it above a prompt that still holds the text.
    pub(in crate::tui) fn review(&mut self, text: &str) {
        let path = typed_path(text);
        self.checks += 1;
        self.last_path = text.to_owned();
        self.run(Task::Check(self.checks, path.clone()));
        let review = Review {
            path,
            number: self.checks,
            checked: None,
            sheet: Sheet::default(),
            scroll: Scroll::default(),
        };
        self.dialogs.truncate(1);
        if self.dialogs.is_empty() {
            self.dialogs.push(Dialog::Path(PathPrompt::new(text)));
        }
        self.dialogs.push(Dialog::Review(review));
    }

    fn review_again(&mut self) {
        self.review(&self.last_path.clone());
    }

    pub(in crate::tui) fn checked(&mut self, number: u64, result: Result<Checked>) {
        let Some(Dialog::Review(review)) = self.dialogs.get_mut(1) else { return };
        match result {
            _ if review.number != number => {}
            Ok(checked) => (review.checked, review.sheet) = (Some(checked), Sheet::default()),
            Err(error) => {
                self.dialogs.truncate(1);
                self.complain("Not validated", vec![error]);
            }
        }
    }

    pub(in crate::tui) fn edited(&mut self, result: Result<()>) {
        self.review_again();
        self.complain("Not edited", result.err().into_iter().collect());
    }

    /// Lands on the new revision. What was refused is reviewed again, under the reason.
    pub(in crate::tui) fn sent(&mut self, items: Vec<Item>, ended: Result<()>) {
        self.job = None;
        let (accepted, refused): (Vec<Item>, Vec<Item>) =
            items.into_iter().partition(|item| item.effect.is_some());
        let outcomes: Vec<Outcome> = (accepted.into_iter())
            .filter_map(|item| {
                Some(Outcome { effect: item.effect?, skill: item.skill?, revision: item.revision })
            })
            .collect();
        self.learn(outcomes.iter().map(|outcome| outcome.skill.summary()));
        self.dialogs.clear();
        if let Some(Outcome { skill, revision, .. }) = outcomes.first() {
            self.catalogue.reveal(&skill.id);
            self.picked = revision.as_ref().map(|revision| (skill.id.clone(), revision.id.clone()));
            self.focus = if outcomes.len() == 1 { Pane::Revisions } else { Pane::Skills };
            let uploaded =
                outcomes.iter().filter(|outcome| outcome.effect != Did::Unchanged).count();
            self.news = Some(match &outcomes[..] {
                [outcome] => change::result(outcome),
                all => format!(
                    "Uploaded {}; {} unchanged",
                    count(uploaded, "skill"),
                    all.len() - uploaded
                ),
            });
        }
        let reasons = refused.iter().filter_map(|item| item.report.findings.first());
        let as_error = |finding: &Finding| Error {
            hint: finding.hint.clone(),
            ..Error::refused(&finding.message)
        };
        let errors: Vec<Error> = reasons.map(as_error).chain(ended.err()).collect();
        if !errors.is_empty() {
            self.review_again();
        }
        self.complain("Not uploaded", errors);
    }
}

impl Review {
    fn sendable(&self) -> impl Iterator<Item = &Item> {
        self.checked.iter().flat_map(|checked| &checked.items).filter(|item| item.effect.is_some())
    }

    fn edit(&self) -> Option<Effect> {
        let checked = self.checked.as_ref()?;
        let line = checked.items.first()?.report.findings.iter().find_map(Finding::line);
        Some(Effect::EditFile(checked.editable.clone()?, line.unwrap_or(1)))
    }
}

impl Modal for Review {
    fn contexts(&self) -> &'static [Context] {
        &[Context::Review, Context::Moving]
    }

    fn lacks_data_for(&self, command: Command) -> bool {
        self.checked.is_none() && command != Command::Back
    }

    fn shows_spinner(&self) -> bool {
        self.checked.is_none()
    }

    fn offers(&self, command: Command) -> bool {
        match command {
            Command::Enter | Command::UploadAndServe => self.sendable().next().is_some(),
            Command::Edit => self.edit().is_some(),
            _ => true,
        }
    }

    fn command(&mut self, command: Command, _: &App) -> Reply {
        match command {
            _ if !self.offers(command) => {}
            Command::Move(motion) => self.scroll.go(motion, self.sheet.rows().len()),
            Command::Enter | Command::UploadAndServe => {
                let items: Vec<Item> = self.sendable().cloned().collect();
                return Reply::Start(
                    "Uploading",
                    items.len(),
                    Task::Send { items, serve: command != Command::Enter },
                );
            }
            Command::Edit => {
                let effect = self.edit();
                return Reply::then(|app| app.effects.extend(effect));
            }
            Command::Refresh => return Reply::then(App::review_again),
            _ => return Reply::Close,
        }
        Reply::Stay
    }

    fn settle(&mut self, body: Rect) -> Option<Task> {
        let popup = Popup::up_to(u16::MAX, body);
        if self.sheet.width() != popup.width() {
            self.sheet = Sheet::new(popup.width());
            match self.checked.as_ref().map(|checked| (&checked.items[..], &checked.diff)) {
                None => self.sheet.push(Span::styled("Validating…", theme::QUIET)),
                Some(([item], diff)) => describe_one(&mut self.sheet, item, diff.as_ref()),
                Some((items, _)) => describe_many(&mut self.sheet, items, &self.path),
            }
        }
        self.scroll.settle(self.sheet.rows().len(), popup.most_rows());
        None
    }

    fn draw(&self, body: Rect, buffer: &mut Buffer) {
        let popup = Popup::up_to(u16::MAX, body);
        let is_stopped = self.checked.is_some() && self.sendable().next().is_none();
        let style = if is_stopped { theme::BAD } else { theme::ACCENT };
        let inside = popup.draw(
            &format!("Upload {}", self.path.display()),
            style,
            popup.most_rows(),
            buffer,
        );
        draw_scrolled(&self.sheet, self.scroll.top, inside, buffer);
    }
}

fn describe_one(sheet: &mut Sheet, item: &Item, diff: Option<&(RevisionId, Vec<FileDiff>)>) {
    let report = &item.report;
    let id = item.id.as_ref().map_or("", |id| id.as_str());
    let tally = findings::tally(&report.findings);
    let verdict = match (item.effect, &item.revision) {
        (None, _) => Span::styled(format!("Nothing can be sent: {tally}."), theme::BAD),
        (Some(Did::Created), _) => {
            Span::styled(format!("Valid. This makes the new skill {id}."), theme::GOOD)
        }
        (_, None) => Span::styled(format!("Valid. This adds a revision to {id}."), theme::GOOD),
        (_, Some(newest)) => {
            format!("Valid, and the same as {id}@{}. No revision is added.", newest.id).into()
        }
    };
    sheet.push(verdict.patch_style(theme::STRONG));
    sheet.gap();
    report.findings.iter().for_each(|finding| findings::finding(sheet, finding, None));
    if item.effect.is_none() {
        return;
    }
    sheet.gap();
    sheet.push_text(report.description.as_deref().unwrap_or_default(), theme::PLAIN);
    let bytes = report.files.iter().map(|file| file.size).sum();
    sheet.heading(&format!(
        "{}, {}, {}",
        count(report.files.len(), "file"),
        size(bytes),
        describe::tokens_by_part(report.tokens)
    ));
    source::files(sheet, &report.files);
    if let Some((default, diffs)) = diff {
        sheet.heading(&format!("Changes from {default}, the default"));
        diff::render(sheet, diffs);
    }
}

fn describe_many(sheet: &mut Sheet, items: &[Item], root: &Path) {
    let with = |effect| items.iter().filter(|item| item.effect == effect).count();
    let [new, changed, same] =
        [Did::Created, Did::Revised, Did::Unchanged].map(|effect| with(Some(effect)));
    let skills = count(items.len(), "skill");
    let summary = format!(
        "{skills}: {new} new, {changed} changed, {same} unchanged, {} refused.",
        with(None)
    );
    sheet.push(Span::styled(summary, theme::STRONG));
    sheet.gap();
    let mut items: Vec<&Item> = items.iter().collect();
    items.sort_by_key(|item| item.effect);
    for item in items {
        let (word, style) = match item.effect {
            None => ("refused", theme::BAD),
            Some(Did::Created) => ("new", theme::GOOD),
            Some(Did::Revised) => ("changed", theme::CAUTION),
            Some(_) => ("unchanged", theme::QUIET),
        };
        let path = item.path.strip_prefix(root).unwrap_or(&item.path);
        let tally =
            Span::styled(format!("  {}", findings::tally(&item.report.findings)), theme::QUIET);
        sheet.push_hanging(
            Span::styled(format!("{word:10}"), style),
            Line::from(vec![path.to_string_lossy().into(), tally]),
        );
        item.report
            .findings
            .iter()
            .filter(|it| it.is_error())
            .for_each(|it| findings::finding(sheet, it, Some(path)));
    }
}
