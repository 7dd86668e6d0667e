//! Which skills are listed, in what order, and which are selected and marked.

use std::collections::BTreeSet;
use std::sync::Arc;

use ratatui::layout::Rect;

use crate::model::{Column, Criteria, Filter, Names, PublisherId, SkillId, Sort, Summary};
use crate::tui::catalogue::Catalogue;
use crate::tui::widgets::{List, Marks, Motion};

#[derive(Default)]
pub struct Skills {
    pub list: List,
    pub marks: Marks<SkillId>,
    /// Places in the catalogue, in the order shown.
    rows: Vec<usize>,
    /// No name has the words as typed.
    pub is_fuzzy: bool,
    criteria: Criteria,
    /// Known only while the criteria ask. Until they are, those leave no skill.
    duplicates: Option<Arc<BTreeSet<SkillId>>>,
    /// `None` is all of them.
    publisher: Option<PublisherId>,
    sort: Option<Sort>,
    /// The version of the catalogue that `rows` hold for. Absent once the choice has changed.
    version: Option<u64>,
    names: Names,
    /// The version that `names` hold for. They are gathered only when there are words to find.
    names_version: Option<u64>,
    /// It stays selected when the rows change. Without one, the first row is.
    selected: Option<SkillId>,
    /// It is to be selected, whatever hides it.
    wanted: Option<SkillId>,
}

impl Skills {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn row<'a>(&self, index: usize, catalogue: &'a Catalogue) -> Option<&'a Summary> {
        catalogue.skills().get(*self.rows.get(index)?)
    }

    pub fn selected<'a>(&self, catalogue: &'a Catalogue) -> Option<&'a Summary> {
        self.row(self.list.index, catalogue)
    }

    /// What an action applies to: the marked skills, or else the selected one.
    pub fn targets<'a>(&self, catalogue: &'a Catalogue) -> Vec<&'a Summary> {
        if self.marks.is_empty() {
            return self.selected(catalogue).into_iter().collect();
        }
        catalogue.skills().iter().filter(|skill| self.marks.has(&skill.id)).collect()
    }

    pub fn criteria(&self) -> &Criteria {
        &self.criteria
    }

    pub fn publisher(&self) -> Option<&PublisherId> {
        self.publisher.as_ref()
    }

    pub fn sort(&self) -> Option<Sort> {
        self.sort
    }

    /// Typing moves to the best match. Clearing the filter stays on the skill that it found.
    pub fn filter(&mut self, criteria: Criteria, catalogue: &Catalogue) {
        let is_cleared = criteria == Criteria::default();
        let selected = self.selected(catalogue).map(|skill| skill.id.clone());
        if criteria != self.criteria {
            self.criteria = criteria;
            self.start_again();
            self.selected = if is_cleared { selected } else { None };
        }
    }

    pub fn know_duplicates(&mut self, duplicates: Option<Arc<BTreeSet<SkillId>>>) {
        if duplicates != self.duplicates {
            (self.duplicates, self.version) = (duplicates, None);
        }
    }

    pub fn awaits_duplicates(&self) -> bool {
        self.duplicates.is_none() && self.criteria.filter.asks_about_duplicates()
    }

    pub fn choose_publisher(&mut self, publisher: Option<PublisherId>) {
        if publisher != self.publisher {
            self.publisher = publisher;
            self.start_again();
        }
    }

    pub fn sort_by(&mut self, sort: Option<Sort>) {
        self.sort = sort;
        self.start_again();
    }

    /// Sorts by `column` or, if the skills are sorted by it already, the other way round.
    pub fn toggle_sort(&mut self, column: Column) {
        let is_reversed = self.sort == Some(Sort { column, is_reversed: false });
        self.sort_by(Some(Sort { column, is_reversed }));
    }

    fn start_again(&mut self) {
        self.version = None;
        self.selected = None;
        self.list.index = 0;
        self.marks.end_range();
    }

    pub fn reveal(&mut self, id: SkillId) {
        self.wanted = Some(id);
    }

    /// The user has put the cursor where it is.
    pub fn hold_selection(&mut self, catalogue: &Catalogue) {
        self.selected = self.selected(catalogue).map(|skill| skill.id.clone());
        self.wanted = None;
    }

    pub fn go(&mut self, motion: Motion, catalogue: &Catalogue) {
        self.list.go(motion);
        self.hold_selection(catalogue);
    }

    pub fn toggle_mark(&mut self, catalogue: &Catalogue) {
        if let Some(skill) = self.selected(catalogue) {
            self.marks.toggle(skill.id.clone());
        }
        self.go(Motion::Down, catalogue);
    }

    pub fn toggle_all_marks(&mut self, catalogue: &Catalogue) {
        self.marks.toggle_all(self.rows.iter().map(|at| catalogue.skills()[*at].id.clone()));
    }

    /// It is true if it has dropped the filter, to reveal a skill.
    pub fn update(&mut self, area: Rect, catalogue: &Catalogue) -> bool {
        if self.version != Some(catalogue.version()) {
            self.sift(catalogue);
        }
        let mut has_dropped_filter = false;
        if let Some(id) =
            self.wanted.take_if(|id| catalogue.is_complete || catalogue.get(id).is_some())
        {
            if !self.select(&id, catalogue) && catalogue.get(&id).is_some() {
                self.criteria = Criteria::default();
                self.publisher = None;
                self.sift(catalogue);
                self.select(&id, catalogue);
                has_dropped_filter = true;
            }
            self.hold_selection(catalogue);
        }
        self.list.place(area, self.rows.len());
        // Until the last page has come, a later one may have a better first row.
        if catalogue.is_complete || self.selected.is_some() {
            self.selected = self.selected(catalogue).map(|skill| skill.id.clone());
        }
        let rows = &self.rows;
        let id_at = |row: usize| Some(catalogue.skills()[*rows.get(row)?].id.clone());
        self.marks.follow(self.list.index, id_at);
        has_dropped_filter
    }

    fn sift(&mut self, catalogue: &Catalogue) {
        let is_changed_catalogue = self.version.replace(catalogue.version()).is_some();
        self.publisher.take_if(|chosen| catalogue.publishers().iter().all(|(id, _)| id != chosen));
        let of_publisher = self.publisher.clone().map(Filter::Publisher);
        let filter =
            Filter::All(of_publisher.into_iter().chain([self.criteria.filter.clone()]).collect());
        let skills = catalogue.skills();
        let filter = match &self.duplicates {
            Some(duplicates) => filter.knowing(duplicates),
            None if self.awaits_duplicates() => Filter::Any(Vec::new()),
            None => filter,
        };
        let passing = (0..skills.len()).filter(|at| filter.matches_summary(&skills[*at]));
        if self.criteria.has_words() && self.names_version != self.version {
            (self.names, self.names_version) = (Names::of(skills), self.version);
        }
        let picked = self.criteria.pick(skills, &self.names, passing.collect(), self.sort);
        // A range is of rows, so it cannot go on once they have moved.
        if picked.rows != self.rows {
            self.marks.end_range();
        }
        self.rows = picked.rows;
        self.is_fuzzy = picked.is_fuzzy;
        if is_changed_catalogue {
            self.marks.retain(|id| catalogue.get(id).is_some());
        }
        if let Some(id) = self.selected.clone() {
            self.select(&id, catalogue);
        }
    }

    /// Moves to a skill, and says whether it is among those shown.
    fn select(&mut self, id: &SkillId, catalogue: &Catalogue) -> bool {
        let place = catalogue.position(id).ok();
        let row = place.and_then(|at| self.rows.iter().position(|row| *row == at));
        self.list.index = row.unwrap_or(self.list.index);
        row.is_some()
    }
}
