//! A filter as SQL, and the facets that it looks up.

use std::collections::BTreeMap;

use super::Query;
use crate::model::{Facet, Filter, Skill, State, TimeField};

/// PostgreSQL limits the size of an index entry.
const MAX_FACET_NAME: usize = 1024;

/// What a filter can ask about a skill that has no column of its own.
pub fn facets(skill: &Skill) -> BTreeMap<String, String> {
    let labels = skill.labels.iter().map(|(key, value)| (format!("label:{key}"), value.clone()));
    let metadata = skill.front_matter.iter().flat_map(|front| &front.metadata);
    let metadata = metadata.map(|(key, value)| (format!("metadata:{key}"), value.clone()));
    // They are in the order of their roles, so a principal's highest comes last and stays.
    let grants = skill.grants.0.iter().filter_map(|(role, member)| {
        Some((format!("grant:{}", member.principal()?), role.to_string()))
    });
    let findings = (1..=skill.default_findings.count).map(|count| format!("findings:{count}"));
    let proposed = skill.proposed_by.iter().map(|_| "proposed".into());
    let flags = findings.chain(skill.draft.then(|| "draft".into())).chain(proposed);
    let all = labels.chain(metadata).chain(grants).chain(flags.map(|name| (name, String::new())));
    all.filter(|(name, value)| {
        name.len() <= MAX_FACET_NAME && !name.contains('\0') && !value.contains('\0')
    })
    .collect()
}

/// The name that [`facets`] gives it, and the value that it must have if not any will do.
pub fn facet_asked(facet: &Facet) -> (String, Option<&str>) {
    match facet {
        Facet::Label(key, value) => (format!("label:{key}"), value.as_deref()),
        Facet::Metadata(key, value) => (format!("metadata:{key}"), Some(value)),
        Facet::Grant(principal) => (format!("grant:{principal}"), None),
        Facet::Findings(count) => (format!("findings:{count}"), None),
        Facet::Draft => ("draft".to_owned(), None),
        Facet::Proposed => ("proposed".to_owned(), None),
        Facet::Duplicate => ("duplicate".to_owned(), None),
    }
}

/// A condition on a row of `skills`. All that a caller has written is bound, and none of it is in the SQL.
pub(super) struct Condition {
    pub sql: String,
    values: Vec<String>,
    bound_before: usize,
}

impl Condition {
    pub fn new(filter: &Filter, bound_before: usize) -> Self {
        let mut condition = Self { sql: String::new(), values: Vec::new(), bound_before };
        condition.sql = condition.write(filter);
        condition
    }

    pub fn bind(&self, query: Query) -> Query {
        self.values.iter().fold(query, |query, value| query.bind(value.as_str()))
    }

    fn value(&mut self, value: &str) -> String {
        self.values.push(value.to_owned());
        format!("${}", self.bound_before + self.values.len())
    }

    fn facet(&mut self, facet: &Facet) -> String {
        let (name, value) = facet_asked(facet);
        format!(
            "EXISTS (SELECT 1 FROM facets WHERE facets.scope = skills.scope \
             AND facets.skill = skills.id AND name = {} AND value = {})",
            self.value(&name),
            value.map_or("value".to_owned(), |value| self.value(value))
        )
    }

    fn joined(&mut self, parts: &[Filter], operator: &str, if_empty: &str) -> String {
        let parts: Vec<String> = parts.iter().map(|part| self.write(part)).collect();
        if parts.is_empty() { if_empty.to_owned() } else { format!("({})", parts.join(operator)) }
    }

    fn write(&mut self, filter: &Filter) -> String {
        match filter {
            Filter::State(State::Active) => "state = 'ACTIVE'".to_owned(),
            // The planner uses the index of those that are not active only if this is spelt out.
            Filter::State(state) => {
                format!("(state <> 'ACTIVE' AND state = {})", self.value(state.as_str()))
            }
            Filter::Publisher(id) => format!("publisher = {}", self.value(id.as_str())),
            Filter::Has(facet) => self.facet(facet),
            // There may be more than a statement can bind, and an ID has no quote in it.
            Filter::Among(ids) => {
                let listed: Vec<String> = ids.iter().map(|id| format!(", '{id}'")).collect();
                format!("skills.id IN (''{})", listed.concat())
            }
            Filter::HasScripts => "scripts > 0".to_owned(),
            Filter::HasWarnings => "warnings > 0".to_owned(),
            Filter::HasWaiting => "waiting > 0".to_owned(),
            Filter::UpdatedBy(name) => {
                let length = name.chars().count() + 1;
                format!(
                    "substr(updated_by || '@', 1, {length}) = {}",
                    self.value(&format!("{name}@"))
                )
            }
            // The two databases share no function that finds text.
            Filter::Source(name) => format!(
                "replace('/' || source || '/', {}, '') <> '/' || source || '/'",
                self.value(&format!("/{name}/"))
            ),
            Filter::Time(field, comparison, time) => {
                let column =
                    if *field == TimeField::Created { "create_time" } else { "update_time" };
                format!("{column} {comparison} {}", time.as_microsecond())
            }
            Filter::Not(inner) => format!("NOT ({})", self.write(inner)),
            Filter::All(parts) => self.joined(parts, " AND ", "TRUE"),
            Filter::Any(parts) => self.joined(parts, " OR ", "FALSE"),
        }
    }
}
