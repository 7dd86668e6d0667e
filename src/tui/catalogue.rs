//! Every skill's summary, and which of them the publisher and the filter leave to show.

use std::collections::{BTreeMap, HashSet};

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use rayon::prelude::*;

use super::cursor::{Cursor, Motion};
use crate::model::{PublisherId, SkillId, Summary};

#[derive(Default)]
pub struct Catalogue {
    /// In the registry's order.
    skills: Vec<Summary>,
    /// Indexes into `skills`, in the order shown.
    shown: Vec<usize>,
    /// Each publisher with its number of skills, `private` first.
    pub publishers: Vec<(PublisherId, usize)>,
    /// `None` is all of them.
    pub publisher: Option<PublisherId>,
    pub query: String,
    pub cursor: Cursor,
    pub marks: HashSet<SkillId>,
    /// The last page has arrived.
    pub complete: bool,
    /// Rises with every change.
    pub version: u64,
}

impl Catalogue {
    pub fn total(&self) -> usize {
        self.skills.len()
    }

    pub fn rows(&self) -> usize {
        self.shown.len()
    }

    pub fn row(&self, index: usize) -> Option<&Summary> {
        self.shown.get(index).map(|at| &self.skills[*at])
    }

    pub fn selected(&self) -> Option<&Summary> {
        self.row(self.cursor.index)
    }

    pub fn get(&self, id: &SkillId) -> Option<&Summary> {
        self.position(id).ok().map(|at| &self.skills[at])
    }

    /// What an action applies to: the marked skills, or else the selected one.
    pub fn targets(&self) -> Vec<&Summary> {
        if self.marks.is_empty() {
            return self.selected().into_iter().collect();
        }
        let mut marked: Vec<usize> =
            self.marks.iter().filter_map(|id| self.position(id).ok()).collect();
        marked.sort_unstable();
        marked.into_iter().map(|at| &self.skills[at]).collect()
    }

    pub fn has_private_skills(&self) -> bool {
        self.skills.first().is_some_and(|skill| skill.id.is_private())
    }

    fn position(&self, id: &SkillId) -> Result<usize, usize> {
        match self.skills.last() {
            Some(last) if last.id.list_order() < id.list_order() => Err(self.skills.len()),
            _ => self.skills.binary_search_by(|skill| skill.id.list_order().cmp(&id.list_order())),
        }
    }

    /// Adds, replaces and removes skills, keeping the selection by ID.
    pub fn merge(&mut self, changes: impl IntoIterator<Item = (SkillId, Option<Summary>)>) {
        let selected = self.selected().map(|skill| skill.id.clone());
        for (id, summary) in changes {
            match (self.position(&id), summary) {
                (Ok(at), Some(summary)) if summary.etag > self.skills[at].etag => {
                    self.skills[at] = summary
                }
                (Err(at), Some(summary)) => self.skills.insert(at, summary),
                (Ok(at), None) => drop((self.skills.remove(at), self.marks.remove(&id))),
                (Ok(_), Some(_)) | (Err(_), None) => {}
            }
        }
        self.version += 1;
        self.count_publishers();
        self.sift(false);
        selected.inspect(|id| _ = self.select(id));
    }

    /// Takes a page of the list. It is the truth even if its etags are lower, as after a restore.
    pub fn replace(&mut self, page: Vec<Summary>) {
        for skill in &page {
            if let Ok(at) = self.position(&skill.id) {
                self.skills[at] = skill.clone();
            }
        }
        self.merge(page.into_iter().map(|skill| (skill.id.clone(), Some(skill))));
    }

    pub fn keep_only(&mut self, ids: &HashSet<SkillId>) {
        let gone = self.skills.iter().filter(|skill| !ids.contains(&skill.id));
        self.merge(gone.map(|skill| (skill.id.clone(), None)).collect::<Vec<_>>());
    }

    fn count_publishers(&mut self) {
        let private = PublisherId::private();
        let mut counts = BTreeMap::from([((false, &private), 0)]);
        for run in self.skills.chunk_by(|a, b| a.publisher == b.publisher) {
            *counts.entry((!run[0].publisher.is_private(), &run[0].publisher)).or_default() +=
                run.len();
        }
        self.publishers = counts.into_iter().map(|((_, id), count)| (id.clone(), count)).collect();
        self.publisher.take_if(|chosen| self.publishers.iter().all(|(id, _)| id != chosen));
    }

    /// The chosen publisher's row, where row 0 is "All".
    pub fn publisher_row(&self) -> usize {
        self.publishers
            .iter()
            .position(|(id, _)| Some(id) == self.publisher.as_ref())
            .map_or(0, |at| at + 1)
    }

    pub fn choose_publisher(&mut self, row: usize) {
        if row != self.publisher_row() {
            self.publisher =
                row.checked_sub(1).and_then(|at| self.publishers.get(at)).map(|(id, _)| id.clone());
            self.cursor.index = 0;
            self.sift(false);
        }
    }

    /// Typing moves to the best match. Clearing the filter stays on the skill that it found.
    pub fn filter(&mut self, query: &str) {
        let query = query.trim().to_lowercase();
        if query == self.query {
            return;
        }
        let selected = self.selected().map(|skill| skill.id.clone()).filter(|_| query.is_empty());
        let narrows = query.starts_with(&self.query);
        (self.query, self.cursor.index) = (query, 0);
        self.sift(narrows);
        selected.inspect(|id| _ = self.select(id));
    }

    /// Moves to a skill, and says whether it is among those shown.
    fn select(&mut self, id: &SkillId) -> bool {
        let row =
            self.position(id).ok().and_then(|at| self.shown.iter().position(|shown| *shown == at));
        self.cursor.index = row.unwrap_or(self.cursor.index);
        row.is_some()
    }

    /// Moves to a skill, dropping the filter and the publisher if they hide it.
    pub fn reveal(&mut self, id: &SkillId) {
        if !self.select(id) {
            (self.publisher, self.query) = (None, String::new());
            self.sift(false);
            self.select(id);
        }
    }

    pub fn go(&mut self, motion: Motion) {
        self.cursor.go(motion, self.shown.len());
    }

    pub fn toggle_mark(&mut self) {
        if let Some(id) = self.selected().map(|skill| skill.id.clone())
            && !self.marks.remove(&id)
        {
            self.marks.insert(id);
        }
        self.go(Motion::Down);
    }

    pub fn toggle_all_marks(&mut self) {
        let before = self.marks.len();
        self.marks.extend(self.shown.iter().map(|at| self.skills[*at].id.clone()));
        if self.marks.len() == before {
            self.marks.clear();
        }
    }

    fn pattern(&self) -> Pattern {
        Pattern::new(&self.query, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy)
    }

    /// Works out `shown`. A query that only `narrows` need look at no more than is shown already.
    fn sift(&mut self, narrows: bool) {
        if !narrows {
            let belongs = |at: &usize| {
                self.publisher.as_ref().is_none_or(|id| *id == self.skills[*at].publisher)
            };
            self.shown = (0..self.skills.len()).filter(belongs).collect();
        }
        if !self.query.is_empty() {
            let pattern = self.pattern();
            let rank = |chunk: &[usize]| {
                let mut matcher = Matcher::new(Config::DEFAULT);
                let ranked = chunk.iter().filter_map(|at| {
                    let skill = &self.skills[*at];
                    let name = skill.short_id();
                    let score = pattern.score(Utf32Str::Ascii(name.as_bytes()), &mut matcher);
                    // A pasted full ID finds its skill too.
                    let score = score
                        .or_else(|| skill.id.as_str().starts_with(&self.query).then_some(0))?;
                    // The best score, then the shortest name, as one number, which sorts quickly.
                    Some(
                        u64::from(u16::MAX - score.min(u16::MAX.into()) as u16) << 48
                            | (name.len() as u64) << 32
                            | *at as u64,
                    )
                });
                ranked.collect::<Vec<_>>()
            };
            let mut ranked: Vec<_> = self.shown.par_chunks(8192).flat_map_iter(rank).collect();
            ranked.par_sort_unstable();
            self.shown = ranked.into_iter().map(|rank| rank as u32 as usize).collect();
        }
        self.cursor.index = self.cursor.index.min(self.shown.len().saturating_sub(1));
    }

    /// A function from a name to the places in it that the filter matched.
    pub fn match_finder(&self) -> impl FnMut(&str) -> Vec<u32> {
        let mut active =
            (!self.query.is_empty()).then(|| (self.pattern(), Matcher::new(Config::DEFAULT)));
        move |name| {
            let mut places = Vec::new();
            if let Some((pattern, matcher)) = &mut active
                && pattern.indices(Utf32Str::Ascii(name.as_bytes()), matcher, &mut places).is_none()
            {
                places.clear();
            }
            places
        }
    }
}
