//! What the Registry view holds, and keeping it in step with the catalogue and the window.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use ratatui::layout::{Margin, Rect};

use super::actions::Selection;
use super::filter::FilterBar;
use super::layout::{Needs, Pane, Panes};
use super::skills::Skills;
use super::table::SkillTable;
use super::welcome::Welcome;
use crate::model::{Column, SkillId};
use crate::registry::Feature;
use crate::tui::context::Context;
use crate::tui::events::Landing;
use crate::tui::preview::Preview;
use crate::tui::slot::Slot;
use crate::tui::widgets::frame::split_rows;
use crate::tui::widgets::{Field, List};
use crate::workflow::listing;

/// Usage is not in the change feed, so it is read again this often.
const USAGE_SECONDS: i64 = 30;

#[derive(Default)]
pub struct RegistryScreen {
    pub(super) focus: Pane,
    pub(super) is_zoomed: bool,
    pub(super) panes: Panes,
    pub(super) publishers: List,
    pub(super) skills: Skills,
    pub(super) table: SkillTable,
    pub(super) filter: FilterBar,
    pub(super) revisions: List,
    /// While a skill is on its way, its pane keeps the height that it had.
    revision_rows: usize,
    pub(super) preview: Preview,
    pub(super) welcome: Welcome,
    /// The text to find in the preview, while it is being typed.
    pub(super) find: Option<Field>,
    /// What to show of a skill that is being revealed, once it is selected.
    pub(super) landing: Option<(SkillId, Landing)>,
    /// What was chosen in the menu for sorting.
    pub(super) chosen_column: Rc<Cell<Option<Column>>>,
    pub(super) last_path: Rc<RefCell<String>>,
    /// The totals of usage, as of a span of time and a number of refreshes.
    fetches: Slot<(i64, u64), HashMap<SkillId, u32>>,
    /// As of a point of the change feed.
    duplicates: Slot<i64, Arc<BTreeSet<SkillId>>>,
    pub(super) refreshes: u64,
    /// The first page has not come yet.
    pub(super) is_blank: bool,
}

fn within_edges(frame: Rect) -> Rect {
    frame.inner(Margin::new(1, 1))
}

impl RegistryScreen {
    pub(super) fn selection(&self) -> Selection<'_> {
        Selection { skills: &self.skills, preview: &self.preview, focus: self.focus }
    }

    pub(super) fn follow(&mut self, body: Rect, cx: &mut Context) {
        self.is_blank = cx.catalogue.version() == 0 && cx.feed.connection_error.is_none();
        self.filter.update();
        self.welcome.update(self.refreshes, cx);
        self.follow_fetches(cx);
        self.follow_duplicates(cx);
        if let Some(column) = self.chosen_column.take() {
            self.skills.toggle_sort(column);
        }
        self.place(body, cx);
        self.follow_lists(cx);

        let selected = self.skills.selected(&cx.catalogue).cloned();
        cx.selected_skill = selected.as_ref().map(|skill| skill.id.clone());
        if let Some((id, landing)) =
            self.landing.take_if(|it| Some(&it.0) == cx.selected_skill.as_ref())
        {
            self.preview.land(&id, &landing);
        }
        self.preview.update(selected.clone(), self.panes.of(Pane::Preview), cx);
        if let Some(revisions) = self.preview.revisions()
            && revisions.len() != self.revision_rows
        {
            self.revision_rows = revisions.len();
            self.place(body, cx);
            self.preview.update(selected, self.panes.of(Pane::Preview), cx);
        }
        let revisions = self.preview.revisions().unwrap_or_default();
        let shown = revisions.iter().position(|it| Some(&it.id) == self.preview.revision_id());
        self.revisions.index = shown.unwrap_or(0);
        self.revisions.place(within_edges(self.panes.of(Pane::Revisions)), revisions.len());
    }

    /// Whoever may not read them sees no such column.
    fn follow_fetches(&mut self, cx: &mut Context) {
        let can_ask = cx.catalogue.is_complete
            && !cx.feed.only_reads
            && cx.about.service.has(Feature::Governance);
        let wanted = can_ask.then_some((cx.now.as_second() / USAGE_SECONDS, self.refreshes));
        let has_come = self.fetches.follow(wanted, &mut cx.tasks, |_, world| async move {
            listing::fetches(&*world.registry).await
        });
        if has_come && let Some(fetches) = self.fetches.get() {
            cx.catalogue.take_fetches(fetches);
        }
    }

    fn follow_duplicates(&mut self, cx: &mut Context) {
        let is_asked = self.skills.criteria().filter.asks_about_duplicates();
        let wanted = is_asked.then(|| *self.duplicates.awaited().unwrap_or(&cx.feed.sequence));
        let has_come = self.duplicates.follow(wanted, &mut cx.tasks, |_, world| async move {
            listing::duplicates(&*world.registry).await.map(Arc::new)
        });
        if has_come || !is_asked {
            self.skills.know_duplicates(self.duplicates.get().cloned());
        }
        if let Some(error) = self.duplicates.error().filter(|_| has_come) {
            cx.warn(format!("The duplicates are not known: {error}"));
        }
    }

    fn place(&mut self, body: Rect, cx: &Context) {
        let publishers = cx.catalogue.publishers().len() + 1;
        let needs = Needs { publishers, revisions: self.revision_rows };
        self.panes = Panes::new(body, self.focus, self.is_zoomed, needs);
        if self.welcome.is_shown {
            self.panes = self.panes.without_revisions();
        }
    }

    fn follow_lists(&mut self, cx: &Context) {
        let (heads, rows) = split_rows(within_edges(self.panes.of(Pane::Skills)), 1);
        if self.skills.update(rows, &cx.catalogue) {
            self.filter.clear();
        }
        self.table.update(heads.inner(Margin::new(1, 0)), self.skills.sort(), &cx.catalogue);

        let publishers = cx.catalogue.publishers();
        let chosen = publishers.iter().position(|(id, _)| Some(id) == self.skills.publisher());
        self.publishers.index = chosen.map_or(0, |at| at + 1);
        self.publishers.place(within_edges(self.panes.of(Pane::Publishers)), publishers.len() + 1);
    }
}
