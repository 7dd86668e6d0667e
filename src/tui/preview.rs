//! The state of the preview: what it shows, how far it is scrolled, and what is found in it.

use std::ops::Range;
use std::sync::Arc;

use super::cursor::{Cursor, Motion, Scroll};
use super::effects::Task;
use super::pages::{Detail, Order};
use super::slot::Slot;
use crate::model::{Error, Etag, RevisionId, SkillId};
use crate::package::Contents;
use crate::present::Sheet;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tab {
    #[default]
    Skill,
    Files,
    Diff,
    Details,
    History,
}

impl Tab {
    pub const ALL: [(Self, &str); 5] = [
        (Self::Skill, "SKILL.md"),
        (Self::Files, "Files"),
        (Self::Diff, "Diff"),
        (Self::Details, "Details"),
        (Self::History, "History"),
    ];
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct View {
    pub tab: Tab,
    pub raw: bool,
    /// The file that is open in the Files tab.
    pub file: Option<String>,
}

/// Everything that a laid-out page depends on.
#[derive(Clone, Debug, PartialEq)]
pub struct Page {
    pub skill: SkillId,
    pub etag: Etag,
    pub revision: Option<RevisionId>,
    pub view: View,
    pub width: usize,
}

#[derive(Default)]
pub struct Preview {
    pub view: View,
    pub contents: Slot<(SkillId, RevisionId), Arc<Contents>>,
    pub laid: Slot<Page, Sheet>,
    pub scroll: Scroll,
    pub files: Cursor,
    pub query: String,
    pub matches: Vec<Range<usize>>,
    pub current_match: usize,
    /// The page that `scroll` and `matches` are about.
    page: Option<Page>,
    etag: Option<Etag>,
}

impl Preview {
    pub fn sheet(&self) -> Option<&Sheet> {
        self.laid.get()
    }

    pub fn error(&self) -> Option<&Error> {
        self.contents.error().filter(|_| self.needs_contents()).or(self.laid.error())
    }

    /// Details and history can be shown to someone who may not read the files.
    fn needs_contents(&self) -> bool {
        !matches!(self.view.tab, Tab::Details | Tab::History)
    }

    pub fn is_pending(&self) -> bool {
        self.contents.is_pending() || self.laid.is_pending()
    }

    /// The revision's files, when it is their list that is shown.
    pub fn file_list(&self) -> Option<&Contents> {
        self.contents
            .get()
            .map(Arc::as_ref)
            .filter(|_| self.view.tab == Tab::Files && self.view.file.is_none())
    }

    /// Follows the selection, and says what must be fetched or laid out for it.
    pub fn follow(
        &mut self,
        selected: Option<(&Arc<Detail>, Option<&RevisionId>)>,
        (width, height): (usize, usize),
    ) -> Vec<Task> {
        let mut tasks = Vec::new();
        let stored = selected
            .and_then(|(detail, revision)| Some((detail.skill.id.clone(), revision?.clone())));
        // Files that were refused may be given now that the skill has changed.
        let etag = selected.map(|(detail, _)| detail.skill.etag);
        if std::mem::replace(&mut self.etag, etag) != etag {
            self.contents.retry(Error::is_refusal);
        }
        tasks.extend(
            self.contents.want(stored).map(|(skill, revision)| Task::Inspect(skill, revision)),
        );
        let contents = self.contents.get().cloned();
        if let Some(contents) = &contents {
            self.view.file.take_if(|path| contents.file(path).is_none());
            self.files.settle(contents.files.len(), height);
        }
        let can_do_without = self.contents.error().is_some() && !self.needs_contents();
        let ready = selected
            .filter(|(_, revision)| revision.is_none() || contents.is_some() || can_do_without);
        let order = ready.filter(|_| self.file_list().is_none()).map(|(detail, revision)| {
            let (skill, etag) = (detail.skill.id.clone(), detail.skill.etag);
            let page =
                Page { skill, etag, revision: revision.cloned(), view: self.view.clone(), width };
            Order { page, detail: detail.clone(), contents }
        });
        let page = order.as_ref().map(|order| order.page.clone());
        tasks.extend(self.laid.want(page.clone()).and(order).map(Task::LayOut));

        if let Some((page, rows)) = page.zip(self.sheet().map(|sheet| sheet.rows().len())) {
            self.arrive_at(page);
            self.scroll.settle(rows, height);
        }
        tasks
    }

    /// Another text starts at its top. The same text, laid out again, stays where it was.
    fn arrive_at(&mut self, page: Page) {
        if self.page.as_ref() == Some(&page) {
            return;
        }
        self.scroll.top = match &self.page {
            Some(old)
                if (&old.skill, &old.revision, &old.view)
                    == (&page.skill, &page.revision, &page.view) =>
            {
                self.scroll.top
            }
            _ => 0,
        };
        self.page = Some(page);
        self.matches = self.sheet().map(|sheet| sheet.find(&self.query)).unwrap_or_default();
        self.current_match = 0;
    }

    pub fn go(&mut self, motion: Motion) {
        match (self.file_list().map(|it| it.files.len()), self.sheet().map(|it| it.rows().len())) {
            (Some(files), _) => self.files.go(motion, files),
            (None, Some(rows)) => self.scroll.go(motion, rows),
            (None, None) => {}
        }
    }

    pub fn step_tab(&mut self, forward: bool) {
        let at = Tab::ALL.iter().position(|(tab, _)| *tab == self.view.tab).unwrap_or(0);
        let step = if forward { 1 } else { Tab::ALL.len() - 1 };
        (self.view.tab, self.view.file) = (Tab::ALL[(at + step) % Tab::ALL.len()].0, None);
    }

    pub fn toggle_raw(&mut self) {
        let raw = self.view.tab != Tab::Skill || !self.view.raw;
        self.view = View { tab: Tab::Skill, raw, file: None };
    }

    pub fn open_file(&mut self) {
        if let Some(file) =
            self.file_list().and_then(|contents| contents.files.get(self.files.index))
        {
            self.view.file = Some(file.path.clone());
        }
    }

    /// Goes to the first match that is not above the window.
    pub fn find(&mut self, query: &str) {
        self.query = query.to_owned();
        let Some(sheet) = self.sheet() else { return self.matches.clear() };
        let matches = sheet.find(query);
        let first = matches.partition_point(|found| sheet.row_of(found) < self.scroll.top);
        self.matches = matches;
        self.show_match(first);
    }

    pub fn step_match(&mut self, forward: bool) {
        self.show_match(
            self.current_match + if forward { 1 } else { self.matches.len().saturating_sub(1) },
        );
    }

    fn show_match(&mut self, number: usize) {
        self.current_match = number.checked_rem(self.matches.len()).unwrap_or(0);
        if let Some((sheet, found)) = self.sheet().zip(self.matches.get(self.current_match)) {
            self.scroll.reveal(sheet.row_of(found));
        }
    }
}
