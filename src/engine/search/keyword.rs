//! Keyword search, in Google's syntax.

use std::ops::Bound::{Excluded, Included};

use aip_160::{Arg, Comparator, Expression};
use tantivy::collector::TopDocs;
use tantivy::query::{
    BooleanQuery, BoostQuery, ConstScoreQuery, EmptyQuery, Occur, PhrasePrefixQuery, PhraseQuery,
    RangeQuery,
};
use tantivy::{DocAddress, Term};

use super::condition::{Boxed, all, any, not, term};
use super::documents::{FIELDS, keyword_terms, named, tag};
use super::snapshot::Snapshot;
use crate::model::{Error, Result, dotted};
use crate::text::{camel_case, clip};

const MAX_DEPTH: usize = 16;
const MAX_TERMS: usize = 64;

/// The fields, the URN's first, and those that a bare word searches with their weights.
struct Kind(&'static [&'static str], &'static [(&'static str, f32)]);

const SKILLS: Kind = Kind(
    &[
        "skillId",
        "name",
        "displayName",
        "description",
        "publisher",
        "frontmatter.name",
        "frontmatter.description",
        "frontmatter.license",
        "frontmatter.compatibility",
        "frontmatter.allowedTools",
        "frontmatter.metadata.KEY",
    ],
    &[("name", 2.0), ("displayName", 1.0), ("description", 1.0)],
);
const INLINE: &[(&str, f32)] = &[
    ("skills.id", 1.0),
    ("skills.name", 1.0),
    ("skills.description", 1.0),
    ("skills.tags", 1.0),
    ("skills.examples", 1.0),
];
const AGENTS: Kind = Kind(
    &[
        "agentId",
        "name",
        "displayName",
        "description",
        "skills",
        "skills.id",
        "skills.name",
        "skills.description",
        "skills.tags",
        "skills.examples",
    ],
    &[("name", 2.0), ("displayName", 1.0), ("description", 1.0), ("skills", 1.0)],
);

/// The words of `value`, in order. A `*` at its end stands for the rest of a word.
fn phrase(field: &str, value: &str) -> Boxed {
    if field == "skills" {
        return any(INLINE.iter().map(|(field, _)| phrase(field, value)));
    }
    let of = |text: &String| Term::from_field_text(FIELDS.keywords, text);
    // A resource name is indexed by its last segment.
    let value = if field == "name" && value.starts_with("projects/") {
        value.rsplit('/').next().unwrap_or(value)
    } else {
        value
    };
    let starts_with = |start: String| {
        Box::new(RangeQuery::new(
            Included(of(&start)),
            Excluded(of(&format!("{start}{}", char::MAX))),
        ))
    };
    match (&keyword_terms(field, value)[..], value.ends_with('*')) {
        ([], true) => starts_with(format!("{field}:")),
        ([], false) => Box::new(EmptyQuery),
        ([word], true) => starts_with(word.clone()),
        ([word], false) => term(of(word)),
        (several, true) => Box::new(PhrasePrefixQuery::new(several.iter().map(of).collect())),
        (several, false) => Box::new(PhraseQuery::new(several.iter().map(of).collect())),
    }
}

struct Reader<'a> {
    text: &'a str,
    kind: Kind,
    terms: usize,
}

impl Reader<'_> {
    fn fault(&self, near: &str, problem: String) -> Error {
        Error::invalid(format!("{problem}, at byte {}", self.text.find(near).unwrap_or(0)))
    }

    fn field(&self, written: &str) -> Result<String> {
        let field = if written.starts_with("frontmatter.metadata.") {
            return Ok(written.to_owned());
        } else {
            camel_case(written)
        };
        if self.kind.0.contains(&&*field) {
            return Ok(field);
        }
        let error = self.fault(written, format!("there is no field `{}`", clip(written, 80)));
        Err(error.with_hint(format!(
            "put text with `:` or `=` in double quotes; the fields are {}",
            self.kind.0.join(", ")
        )))
    }

    fn bare(&self, value: &str) -> Boxed {
        let urn = [(self.kind.0[0], 1.0)];
        let fields = if value.starts_with("urn:") { &urn } else { self.kind.1 };
        any(fields.iter().map(|(field, weight)| {
            Box::new(BoostQuery::new(phrase(field, value), *weight)) as Boxed
        }))
    }

    fn each(&mut self, parts: &[Expression], field: Option<&str>) -> Result<Vec<Boxed>> {
        parts.iter().map(|part| self.read(part, field)).collect()
    }

    /// `field` is set inside the parentheses of `description:(a OR b)`.
    fn read(&mut self, expression: &Expression, field: Option<&str>) -> Result<Boxed> {
        self.terms += 1;
        if self.terms > MAX_TERMS {
            return Err(Error::invalid(format!("a keyword query has at most {MAX_TERMS} parts")));
        }
        Ok(match expression {
            Expression::And(parts) | Expression::Sequence(parts) => all(self.each(parts, field)?),
            Expression::Or(parts) => any(self.each(parts, field)?),
            Expression::Not(inner) => not(self.read(inner, field)?),
            Expression::Global(value) => {
                let value = dotted(value).unwrap_or_else(|| value.to_string());
                field.map_or_else(|| self.bare(&value), |field| phrase(field, &value))
            }
            Expression::Restriction(restriction) => {
                let written = dotted(&restriction.comparable).unwrap_or_default();
                let field = self.field(&written)?;
                match (&restriction.comparator, &restriction.arg) {
                    (Comparator::Has, Arg::Composite(inner)) => self.read(inner, Some(&field))?,
                    (Comparator::Has, Arg::Comparable(value)) => {
                        phrase(&field, &dotted(value).unwrap_or_default())
                    }
                    (Comparator::Equal, Arg::Comparable(value)) if field == self.kind.0[0] => {
                        match dotted(value).unwrap_or_default() {
                            start if start.ends_with('*') => phrase(&field, &start),
                            whole => term(tag("urn", &whole.to_lowercase())),
                        }
                    }
                    _ => {
                        return Err(self.fault(
                            &written,
                            format!("`{field}` takes `:`, and only {} takes `=`", self.kind.0[0]),
                        ));
                    }
                }
            }
        })
    }
}

pub fn parse(text: &str, of_skills: bool) -> Result<Boxed> {
    let parsed = aip_160::parse_filter_with_max_depth(text, MAX_DEPTH)
        .map_err(|error| Error::invalid(error.to_string().replacen("filter", "query", 1)));
    let mut reader = Reader { text, kind: if of_skills { SKILLS } else { AGENTS }, terms: 0 };
    parsed?.expression.map_or(Ok(all([])), |expression| reader.read(&expression, None))
}

pub fn rank(
    snapshot: &Snapshot,
    keywords: Boxed,
    text: &str,
    within: Boxed,
    limit: usize,
) -> Result<Vec<DocAddress>> {
    let query = BooleanQuery::new(vec![
        (Occur::Must, keywords),
        (Occur::Must, Box::new(ConstScoreQuery::new(within, 0.0))),
        (
            Occur::Should,
            Box::new(ConstScoreQuery::new(term(named(text.trim_start_matches("name:"))), 1000.0)),
        ),
    ]);
    let best = snapshot.searcher.search(&query, &TopDocs::with_limit(limit).order_by_score())?;
    Ok(best.into_iter().map(|(_, address)| address).collect())
}
