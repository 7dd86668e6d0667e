//! What the preview shows, what it fetches for that, and where its parts are.

use std::sync::Arc;

use ratatui::layout::{Margin, Position, Rect};
use ratatui::text::Span;

use super::pages::{self, Base, Detail, PageKey, Subject, Tab};
use crate::model::{Code, Error, Etag, Revision, RevisionId, Skill, SkillId, Summary};
use crate::package::Contents;
use crate::present::{Sheet, theme};
use crate::tui::context::Context;
use crate::tui::events::{FoundText, Landing};
use crate::tui::slot::Slot;
use crate::tui::widgets::frame::{self, split_rows};
use crate::tui::widgets::{Motion, Strip, TextPane, Tree};
use crate::workflow::inspect;

/// From this width the tree stands beside the file, and not above it.
const TREE_BESIDE: u16 = 84;

/// A revision that was chosen. Without one, the default is shown.
pub struct Pick {
    skill: SkillId,
    revision: RevisionId,
    base: Base,
}

impl Pick {
    pub fn new(skill: SkillId, revision: RevisionId) -> Self {
        Self { skill, revision, base: Base::Default }
    }
}

pub struct Preview {
    pub pick: Option<Pick>,
    pub text: TextPane,
    pub refreshes: u64,
    pub(super) tab: Tab,
    pub(super) is_raw: bool,
    /// In the Files tab, the file has the keys and all the room.
    is_file_open: bool,
    pub(super) tree: Tree,
    /// The skill, as the list has it.
    pub(super) summary: Option<Summary>,
    revision: Option<RevisionId>,
    detail: Slot<(SkillId, Etag), Arc<Detail>>,
    contents: Slot<(SkillId, RevisionId), Arc<Contents>>,
    page: Slot<PageKey, Arc<Sheet>>,
    shown: Option<Subject>,
    /// To be shown, once its file has come.
    wanted_line: Option<FoundText>,
    /// The frame.
    pub(super) area: Rect,
    pub(super) tree_area: Rect,
}

impl Default for Preview {
    fn default() -> Self {
        Self {
            pick: None,
            text: TextPane::default(),
            refreshes: 0,
            tab: Tab::Skill,
            is_raw: false,
            is_file_open: false,
            tree: Tree::default(),
            summary: None,
            revision: None,
            detail: Slot::default(),
            contents: Slot::default(),
            page: Slot::default(),
            shown: None,
            wanted_line: None,
            area: Rect::ZERO,
            tree_area: Rect::ZERO,
        }
    }
}

impl Preview {
    /// Absent while it is on its way.
    pub fn skill(&self) -> Option<&Skill> {
        self.detail.get().map(|detail| &detail.skill)
    }

    /// Newest first. Absent while they are on their way.
    pub fn revisions(&self) -> Option<&[Revision]> {
        self.detail.get().map(|detail| &detail.revisions[..])
    }

    /// That of the revision that is shown. It is usually known before the revision has come.
    pub fn revision_id(&self) -> Option<&RevisionId> {
        self.revision.as_ref()
    }

    pub fn revision(&self) -> Option<&Revision> {
        self.revisions()?.iter().find(|it| Some(&it.id) == self.revision_id())
    }

    pub fn error(&self) -> Option<&Error> {
        let of_contents = if self.tab.needs_contents() { self.contents.error() } else { None };
        self.detail.error().or(of_contents).or(self.page.error())
    }

    pub fn is_loading(&self) -> bool {
        self.detail.is_pending() || self.contents.is_pending() || self.page.is_pending()
    }

    pub(super) fn has_text(&self) -> bool {
        self.page.get().is_some()
    }

    pub(super) fn has_tree(&self) -> bool {
        self.tab == Tab::Files && !self.is_file_open && self.contents.get().is_some()
    }

    /// Follows the selection. While `area` is empty, it fetches only the skill and its revisions.
    pub fn update(&mut self, skill: Option<Summary>, area: Rect, cx: &mut Context) {
        let etag = |it: &Option<Summary>| it.as_ref().map(|it| it.etag);
        if etag(&skill) != etag(&self.summary) {
            // Files that were refused may be given now that the skill has changed.
            self.contents.retry(Error::is_refusal);
        }
        self.summary = skill;
        self.area = area;
        self.follow_detail(cx);
        self.follow_contents(cx);
        if let Some(line) = &self.wanted_line
            && self.contents.get().is_some()
        {
            self.tree.select(&line.at.file);
        }
        self.place();
        self.follow_page(cx);
        if let Some(line) = self.wanted_line.take_if(|_| self.page.result().is_some()) {
            self.text.find_on_line(&line.text, line.at.line);
        }
    }

    fn follow_detail(&mut self, cx: &mut Context) {
        let wanted = self.summary.as_ref().map(|skill| (skill.id.clone(), skill.etag));
        let has_come = self.detail.follow(wanted, &mut cx.tasks, |(id, _), world| async move {
            Detail::fetch(&*world.registry, &id).await
        });
        let Some(summary) = &self.summary else { return self.revision = None };
        match self.detail.result() {
            // Should the skill have changed meanwhile, its row must agree with the rest.
            Some(Ok(detail)) if has_come && detail.skill.etag > summary.etag => {
                cx.catalogue.learn([detail.skill.summary()])
            }
            Some(Err(error)) if has_come && error.code == Code::NotFound => cx.feed.wake(),
            _ => {}
        }
        let detail = self.detail.get();
        self.pick.take_if(|pick| {
            pick.skill != summary.id
                || detail.is_some_and(|it| it.position(&pick.revision).is_none())
        });
        let picked = self.pick.as_ref().map(|pick| &pick.revision);
        let newest = detail.and_then(|it| it.revisions.first()).map(|it| &it.id);
        self.revision = picked.or(summary.default_revision.as_ref()).or(newest).cloned();
    }

    fn follow_contents(&mut self, cx: &mut Context) {
        let skill = self.summary.as_ref().map(|it| it.id.clone());
        let wanted = if self.area.is_empty() { None } else { skill.zip(self.revision.clone()) };
        let has_come =
            self.contents.follow(wanted, &mut cx.tasks, |(skill, revision), world| async move {
                inspect(&*world.registry, &skill, &revision).await.map(Arc::new)
            });
        if has_come && let Some(contents) = self.contents.get() {
            self.tree.show(&contents.files);
        }
    }

    /// Below the row of tabs and the rule.
    fn place(&mut self) {
        let below = split_rows(frame::inside(self.area), 2).1;
        let (tree, text) = match self.has_tree() {
            false => (Rect::ZERO, below),
            true if below.width >= TREE_BESIDE => {
                let width = (below.width / 3).clamp(32, 48);
                let text = Rect { x: below.x + width + 3, width: below.width - width - 3, ..below };
                (Rect { width, ..below }, text)
            }
            true => {
                let rows = self.tree.rows().min(usize::from(below.height) * 2 / 5).max(1);
                let (tree, rest) = split_rows(below, rows as u16);
                (tree, split_rows(rest, 1).1)
            }
        };
        self.tree_area = if tree.is_empty() { Rect::ZERO } else { tree.outer(Margin::new(1, 0)) };
        self.tree.place(self.tree_area);
        self.text.place(text);
    }

    fn follow_page(&mut self, cx: &mut Context) {
        let contents = self.contents.get().cloned();
        let can_do_without = self.contents.error().is_some() && !self.tab.needs_contents();
        let is_ready = self.revision.is_none() || contents.is_some() || can_do_without;
        let detail = if is_ready { self.detail.get().cloned() } else { None };
        let Some(detail) = detail else {
            self.page.follow(None, &mut cx.tasks, |_, _| std::future::pending());
            return;
        };
        let path = self.tree.selected().map(|node| node.path.clone());
        let subject = Subject {
            skill: detail.skill.id.clone(),
            revision: self.revision.clone(),
            base: self.pick.as_ref().map(|pick| pick.base.clone()).unwrap_or_default(),
            tab: self.tab,
            is_raw: self.is_raw,
            path: if self.tab == Tab::Files { path } else { None },
        };
        let refreshes = if self.tab == Tab::Usage { self.refreshes } else { 0 };
        let key = PageKey {
            subject: subject.clone(),
            etag: detail.skill.etag,
            width: self.text.width(),
            refreshes,
        };
        let wanted = (key.width > 0).then_some(key);
        let has_come = self.page.follow(wanted, &mut cx.tasks, |key, world| async move {
            pages::lay_out(&*world.registry, key, detail, contents).await
        });
        if has_come && let Some(sheet) = self.page.get() {
            if self.shown.as_ref() != Some(&subject) {
                self.text.top = 0;
            }
            self.shown = Some(subject);
            self.text.show(sheet.clone());
        }
    }

    pub fn land(&mut self, skill: &SkillId, landing: &Landing) {
        self.wanted_line = None;
        self.pick = match landing {
            Landing::Skill if self.tab == Tab::Diff => {
                self.show_tab(Tab::Skill);
                None
            }
            Landing::Skill => None,
            Landing::Revision(id) => Some(Pick::new(skill.clone(), id.clone())),
            Landing::Line(line) => {
                (self.tab, self.is_file_open) = (Tab::Files, true);
                self.wanted_line = Some(line.clone());
                Some(Pick::new(skill.clone(), line.at.revision.clone()))
            }
            Landing::Diff { from, to } => {
                self.show_tab(Tab::Diff);
                let base = from.clone().map_or(Base::Previous, Base::Revision);
                Some(Pick { base, ..Pick::new(skill.clone(), to.clone()) })
            }
        };
    }

    pub fn go(&mut self, motion: Motion) {
        if self.has_tree() { self.tree.list.go(motion) } else { self.text.go(motion) }
    }

    pub fn show_tab(&mut self, tab: Tab) {
        self.tab = tab;
        self.is_file_open = false;
    }

    pub fn step_tab(&mut self, forward: bool) {
        let step = if forward { 1 } else { Tab::ALL.len() - 1 };
        self.show_tab(Tab::ALL[(self.tab as usize + step) % Tab::ALL.len()]);
    }

    pub fn toggle_raw(&mut self) {
        self.is_raw = self.tab != Tab::Skill || !self.is_raw;
        self.show_tab(Tab::Skill);
    }

    /// Opens the selected file, or opens or closes the selected folder.
    pub fn open(&mut self) {
        if self.has_tree() && !self.tree.toggle() {
            self.is_file_open = true;
        }
    }

    /// It says whether a file was open.
    pub fn close_file(&mut self) -> bool {
        std::mem::take(&mut self.is_file_open)
    }

    pub(super) fn tabs(&self) -> Strip<Tab> {
        let width = usize::from(frame::inside(self.area).width);
        let words: usize = Tab::ALL.iter().map(|tab| tab.as_str().len()).sum();
        let gap = (width.saturating_sub(words) / (Tab::ALL.len() - 1)).clamp(1, 3);
        let mut tabs = Strip::default();
        let fits = words + Tab::ALL.len() - 1 <= width;
        for tab in Tab::ALL.iter().copied() {
            // In a narrow pane, an arrow stands for the tabs at the far end.
            let word = match (tab, self.tab >= Tab::History) {
                _ if fits => tab.as_str(),
                (Tab::Skill, true) => "‹",
                (Tab::History, false) => "›",
                (Tab::Usage, false) => continue,
                _ => tab.as_str(),
            };
            tabs.push(Span::styled(word, theme::tab(tab == self.tab)), tab);
            tabs.push_text(" ".repeat(gap));
        }
        tabs
    }

    /// It says whether a tab was hit.
    pub fn click(&mut self, at: Position) -> bool {
        let tab = self.tabs().target_at(frame::inside(self.area), at);
        if let Some(tab) = tab {
            self.show_tab(tab);
        } else if self.tree.list.click(at) {
            self.tree.toggle();
        }
        tab.is_some()
    }

    pub fn scroll(&mut self, at: Position, motion: Motion) {
        if self.tree_area.contains(at) {
            self.tree.list.go(motion)
        } else {
            self.text.stride(motion)
        }
    }
}
