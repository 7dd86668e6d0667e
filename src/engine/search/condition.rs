//! A filter as a query on the index, so that it applies before the results are cut.

use std::ops::Bound::{Excluded, Included, Unbounded};

use tantivy::Term;
use tantivy::query::{AllQuery, BooleanQuery, Occur, Query, RangeQuery, TermQuery, TermSetQuery};
use tantivy::schema::IndexRecordOption;

use super::documents::{FIELDS, tag};
use crate::engine::store::facet_asked;
use crate::model::{Comparison, Filter, Scope};

pub type Boxed = Box<dyn Query>;

pub fn term(term: Term) -> Boxed {
    Box::new(TermQuery::new(term, IndexRecordOption::WithFreqs))
}

pub fn any(parts: impl IntoIterator<Item = Boxed>) -> Boxed {
    Box::new(BooleanQuery::union(parts.into_iter().collect()))
}

pub fn all(parts: impl IntoIterator<Item = Boxed>) -> Boxed {
    match parts.into_iter().collect::<Vec<_>>() {
        none if none.is_empty() => Box::new(AllQuery),
        parts => Box::new(BooleanQuery::intersection(parts)),
    }
}

pub fn not(inner: Boxed) -> Boxed {
    Box::new(BooleanQuery::new(vec![(Occur::Must, Box::new(AllQuery)), (Occur::MustNot, inner)]))
}

/// The skills that a scope sees and that `skills` lets through or, with `None`, its agents.
pub fn within(scope: &Scope, skills: Option<&Filter>) -> Boxed {
    let scope = scope.to_string();
    match skills {
        Some(filter) => {
            all([any([term(tag("skill", &scope)), term(tag("skill", ""))]), query(filter)])
        }
        None => term(tag("agent", &scope)),
    }
}

fn query(filter: &Filter) -> Boxed {
    match filter {
        Filter::All(parts) => all(parts.iter().map(query)),
        Filter::Any(parts) => any(parts.iter().map(query)),
        Filter::Not(inner) => not(query(inner)),
        Filter::State(state) => term(tag("state", state.as_str())),
        Filter::Publisher(id) => term(tag("publisher", id.as_str())),
        Filter::UpdatedBy(name) => term(tag("by", name)),
        Filter::Source(name) => term(tag("source", name)),
        Filter::Among(ids) => {
            Box::new(TermSetQuery::new(ids.iter().map(|it| tag("id", it.as_str()))))
        }
        Filter::HasScripts => term(tag("has", "scripts")),
        Filter::HasWarnings => term(tag("has", "warnings")),
        Filter::HasWaiting => term(tag("has", "waiting")),
        Filter::Time(field, comparison, time) => {
            let time = Term::from_field_i64(FIELDS.times[*field as usize], time.as_microsecond());
            let (from, to) = match comparison {
                Comparison::Equal => (Included(time.clone()), Included(time)),
                Comparison::Less => (Unbounded, Excluded(time)),
                Comparison::AtMost => (Unbounded, Included(time)),
                Comparison::Greater => (Excluded(time), Unbounded),
                Comparison::AtLeast => (Included(time), Unbounded),
            };
            Box::new(RangeQuery::new(from, to))
        }
        Filter::Has(facet) => match facet_asked(facet) {
            (name, Some(value)) => term(tag(&name, value)),
            (name, None) => term(tag("has", &name)),
        },
    }
}
