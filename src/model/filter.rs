//! Conditions on a list of skills, and their text form (AIP-160).

use std::collections::BTreeSet;
use std::sync::Arc;

use aip_160::{Arg, Comparable, Comparator, Expression, Restriction};
use jiff::Timestamp;

use super::origin::{is_name_of_repository, repository_of};
use super::{Error, Label, LabelKey, PublisherId, Result, Skill, SkillId, State, Summary, spelled};

pub(super) const MAX_LENGTH: usize = 2048;
const MAX_DEPTH: usize = 16;
const FIELDS: &str = "state, publisher, labels.KEY, frontmatter.metadata.KEY, defaultRevisionFindingCount, hasScripts, hasWarnings, hasWaiting, hasDuplicate, updatedBy, createTime and updateTime";

spelled! {
    /// Spelled the same in filters and in SQL.
    Comparison {
        Equal = "=",
        Less = "<",
        AtMost = "<=",
        Greater = ">",
        AtLeast = ">=",
    }
}

spelled! {
    TimeField {
        Created = "createTime",
        Updated = "updateTime",
    }
}

spelled! {
    SortKey {
        /// Private skills first.
        Name = "name",
        DisplayName = "displayName",
        Created = "createTime",
        Updated = "updateTime",
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SkillOrder {
    pub key: SortKey,
    pub descending: bool,
}

impl Default for SkillOrder {
    fn default() -> Self {
        Self { key: SortKey::Name, descending: false }
    }
}

impl std::str::FromStr for SkillOrder {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (key, descending) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [] => return Ok(Self::default()),
            [key] | [key, "asc"] => (key, false),
            [key, "desc"] => (key, true),
            _ => return Err(Error::invalid("give one field, as in `updateTime desc`")),
        };
        Ok(Self { key: key.replace('_', "").parse()?, descending })
    }
}

impl std::fmt::Display for SkillOrder {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}{}", self.key, if self.descending { " desc" } else { "" })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Filter {
    /// With no conditions, this lets everything through.
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Not(Box<Filter>),
    State(State),
    Publisher(PublisherId),
    Time(TimeField, Comparison, Timestamp),
    Has(Facet),
    /// The last change was made by this caller, or by a token of this name.
    UpdatedBy(String),
    /// It came from a repository that has this name.
    Source(String),
    HasScripts,
    HasWarnings,
    /// One of its revisions waits for review.
    HasWaiting,
    /// It is one of these. This is never sent to a registry.
    Among(Arc<BTreeSet<SkillId>>),
}

/// Something that a skill has or lacks.
#[derive(Clone, Debug, PartialEq)]
pub enum Facet {
    /// The label has this value or, with `None`, any.
    Label(LabelKey, Option<String>),
    Metadata(String, String),
    Draft,
    /// The default revision has at least this many findings, which is more than none.
    Findings(usize),
    /// The skill's policy names this principal. Only the engine asks this.
    Grant(String),
    /// Its text is that of a revision that nobody has released. Only the engine asks this.
    Proposed,
    /// Another skill has nearly its text. It holds for none until [`Filter::knowing`] says which.
    Duplicate,
}

impl Filter {
    pub fn served() -> Self {
        Self::Any(
            State::ALL.iter().copied().filter(|state| state.is_served()).map(Self::State).collect(),
        )
    }

    /// `name` may also be a URL.
    pub fn source(name: &str) -> Result<Self> {
        match repository_of(name).trim_matches('/') {
            "" => Err(Error::invalid("a source needs a name")),
            name => Ok(Self::Source(name.to_owned())),
        }
    }

    fn has_part(&self, test: fn(&Self) -> bool) -> bool {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().any(|part| part.has_part(test)),
            Self::Not(inner) => inner.has_part(test),
            part => test(part),
        }
    }

    pub fn asks_anything(&self) -> bool {
        self.has_part(|_| true)
    }

    pub fn asks_about_state(&self) -> bool {
        self.has_part(|part| matches!(part, Self::State(_) | Self::Has(Facet::Draft)))
    }

    pub fn asks_about_front_matter(&self) -> bool {
        self.has_part(|part| matches!(part, Self::Has(Facet::Metadata(..))))
    }

    pub fn asks_about_counts(&self) -> bool {
        self.has_part(|part| {
            matches!(part, Self::HasScripts | Self::HasWarnings | Self::Has(Facet::Duplicate))
        })
    }

    pub fn asks_about_duplicates(&self) -> bool {
        self.has_part(|part| *part == Self::Has(Facet::Duplicate))
    }

    /// With the answer in the place of each question about duplicates.
    pub fn knowing(&self, duplicates: &Arc<BTreeSet<SkillId>>) -> Self {
        let each = |parts: &[Self]| parts.iter().map(|part| part.knowing(duplicates)).collect();
        match self {
            Self::All(parts) => Self::All(each(parts)),
            Self::Any(parts) => Self::Any(each(parts)),
            Self::Not(inner) => Self::Not(Box::new(inner.knowing(duplicates))),
            Self::Has(Facet::Duplicate) => Self::Among(duplicates.clone()),
            part => part.clone(),
        }
    }

    /// Whether it asks who did or proposed something, or where it came from, which the public may not know.
    pub fn asks_about_people(&self) -> bool {
        self.has_part(|part| {
            matches!(part, Self::UpdatedBy(_) | Self::Source(_) | Self::HasWaiting)
        })
    }

    /// Whether it asks about something of a skill that its summary lacks.
    pub fn needs_whole_skill(&self) -> bool {
        self.has_part(|part| match part {
            Self::Has(facet) => !matches!(facet, Facet::Label(..) | Facet::Duplicate),
            Self::Time(field, ..) => *field == TimeField::Created,
            _ => false,
        })
    }

    /// For skills that are in memory. The store asks the same in SQL.
    pub fn matches(&self, skill: &Skill) -> bool {
        self.holds(&skill.summary(), Some(skill))
    }

    /// For a filter that does not need the whole skill.
    pub fn matches_summary(&self, summary: &Summary) -> bool {
        self.holds(summary, None)
    }

    fn holds(&self, skill: &Summary, whole: Option<&Skill>) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.holds(skill, whole)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(skill, whole)),
            Self::Not(inner) => !inner.holds(skill, whole),
            Self::State(state) => skill.state == *state,
            Self::Publisher(id) => skill.publisher == *id,
            Self::UpdatedBy(name) => names_of(&skill.updated_by).contains(&name.as_str()),
            Self::Source(name) => is_name_of_repository(name, &skill.source),
            Self::HasScripts => skill.counts.scripts > 0,
            Self::HasWarnings => skill.counts.warnings > 0,
            Self::HasWaiting => skill.waiting > 0,
            Self::Among(ids) => ids.contains(&skill.id),
            Self::Has(Facet::Duplicate) => false,
            Self::Time(TimeField::Updated, comparison, time) => {
                comparison.holds(skill.update_time.cmp(time))
            }
            Self::Time(TimeField::Created, comparison, time) => {
                whole.is_some_and(|it| comparison.holds(it.create_time.cmp(time)))
            }
            Self::Has(Facet::Label(key, value)) => {
                skill.labels.get(key).is_some_and(|has| value.as_ref().is_none_or(|it| it == has))
            }
            Self::Has(Facet::Metadata(key, value)) => whole
                .and_then(|it| it.front_matter.as_ref())
                .is_some_and(|it| it.metadata.get(key) == Some(value)),
            Self::Has(Facet::Draft) => whole.is_some_and(|it| it.draft),
            Self::Has(Facet::Proposed) => whole.is_some_and(|it| it.proposed_by.is_some()),
            Self::Has(Facet::Findings(count)) => {
                whole.is_some_and(|it| it.default_findings.count >= *count)
            }
            Self::Has(Facet::Grant(principal)) => {
                whole.is_some_and(|it| it.grants.role_of(principal).is_some())
            }
        }
    }
}

/// The two ways to name whoever made a change: `ci@web` is also `ci`.
pub fn names_of(actor: &str) -> [&str; 2] {
    [actor, actor.split('@').next().unwrap_or(actor)]
}

impl Comparison {
    fn holds(self, ordering: std::cmp::Ordering) -> bool {
        match self {
            Self::Equal => ordering.is_eq(),
            Self::Less => ordering.is_lt(),
            Self::AtMost => ordering.is_le(),
            Self::Greater => ordering.is_gt(),
            Self::AtLeast => ordering.is_ge(),
        }
    }
}

/// The text that reads back as this filter.
impl std::fmt::Display for Filter {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let quoted =
            |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        let joined = |parts: &[Self], word: &str| {
            let parts = parts
                .iter()
                .map(|part| (part, part.to_string()))
                .filter(|(_, text)| !text.is_empty());
            let enclosed = |(part, text): (&Self, String)| match part {
                Self::All(_) | Self::Any(_) => format!("({text})"),
                _ => text,
            };
            parts.map(enclosed).collect::<Vec<_>>().join(word)
        };
        f.write_str(&match self {
            Self::All(parts) => joined(parts, " AND "),
            Self::Any(parts) => joined(parts, " OR "),
            Self::Not(inner) => format!("NOT ({inner})"),
            Self::State(state) => format!("state={state}"),
            Self::UpdatedBy(name) => format!("updatedBy={}", quoted(name)),
            Self::Source(name) => format!("source={}", quoted(name)),
            Self::HasScripts => "hasScripts=true".to_owned(),
            Self::HasWarnings => "hasWarnings=true".to_owned(),
            Self::HasWaiting => "hasWaiting=true".to_owned(),
            Self::Has(Facet::Duplicate) => "hasDuplicate=true".to_owned(),
            Self::Among(ids) => format!("among={}", quoted(&format!("{ids:?}"))),
            Self::Has(Facet::Draft) => "state=DRAFT".to_owned(),
            Self::Has(Facet::Proposed) => "isProposed=true".to_owned(),
            Self::Has(Facet::Findings(count)) => format!("defaultRevisionFindingCount>={count}"),
            Self::Publisher(id) => format!("publisher={}", quoted(id.as_str())),
            Self::Has(Facet::Label(key, None)) => format!("labels:{}", quoted(key.as_str())),
            Self::Has(Facet::Label(key, Some(value))) => {
                format!("labels.{}={}", quoted(key.as_str()), quoted(value))
            }
            Self::Has(Facet::Metadata(key, value)) => {
                format!("frontmatter.metadata.{}={}", quoted(key), quoted(value))
            }
            Self::Time(field, comparison, time) => format!("{field}{comparison}\"{time}\""),
            Self::Has(Facet::Grant(principal)) => format!("grantedTo={}", quoted(principal)),
        })
    }
}

impl Default for Filter {
    fn default() -> Self {
        Self::All(Vec::new())
    }
}

impl std::str::FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.chars().count() > MAX_LENGTH {
            return Err(Error::invalid(format!("a filter is at most {MAX_LENGTH} characters")));
        }
        if text.contains('\0') {
            return Err(Error::invalid("a filter cannot hold a NUL character"));
        }
        let parsed = aip_160::parse_filter_with_max_depth(text, MAX_DEPTH)
            .map_err(|error| Error::invalid(error.to_string()))?;
        parsed.expression.as_ref().map_or(Ok(Self::default()), from_expression)
    }
}

fn from_expression(expression: &Expression) -> Result<Filter> {
    let each = |parts: &[Expression]| parts.iter().map(from_expression).collect::<Result<_>>();
    match expression {
        Expression::And(parts) | Expression::Sequence(parts) => each(parts).map(Filter::All),
        Expression::Or(parts) => each(parts).map(Filter::Any),
        Expression::Not(inner) => Ok(Filter::Not(Box::new(from_expression(inner)?))),
        Expression::Restriction(restriction) => from_restriction(restriction),
        Expression::Global(word) => Err(Error::invalid(format!(
            "`{word}` is not a condition: compare a field, as in state=ACTIVE; the fields are {FIELDS}"
        ))),
    }
}

/// The parser splits unquoted text at dots, but `example.com` is one value.
pub(crate) fn dotted(comparable: &Comparable) -> Option<String> {
    let member = comparable.as_member()?;
    let parts = std::iter::once(&member.value).chain(&member.fields);
    Some(parts.map(aip_160::Value::as_str).collect::<Vec<_>>().join("."))
}

fn from_restriction(restriction: &Restriction) -> Result<Filter> {
    let Restriction { comparable, comparator, arg } = restriction;
    let value = match arg {
        Arg::Comparable(value) => dotted(value),
        Arg::Composite(_) => None,
    };
    let (Some(field), Some(value)) = (dotted(comparable), value) else {
        return Err(Error::invalid(format!("`{restriction}` must compare a field with one value")));
    };
    let comparison = match comparator {
        Comparator::Equal | Comparator::NotEqual | Comparator::Has => Comparison::Equal,
        Comparator::LessThan => Comparison::Less,
        Comparator::LessThanOrEqual => Comparison::AtMost,
        Comparator::GreaterThan => Comparison::Greater,
        Comparator::GreaterThanOrEqual => Comparison::AtLeast,
    };
    let filter = match field.as_str() {
        "createTime" | "create_time" => Filter::Time(TimeField::Created, comparison, time(&value)?),
        "updateTime" | "update_time" => Filter::Time(TimeField::Updated, comparison, time(&value)?),
        "state" | "targetState" | "target_state" => {
            match value.trim_start_matches("TARGET_").trim_start_matches("STATE_") {
                "DRAFT" => Filter::Has(Facet::Draft),
                // No skill here is ever seen on its way in or out.
                "CREATING" | "DELETING" => {
                    Filter::All([State::Active, State::Disabled].map(Filter::State).into())
                }
                state => Filter::State(state.parse()?),
            }
        }
        "defaultRevisionFindingCount" | "default_revision_finding_count" => {
            finding_count(comparison, &value)?
        }
        "updatedBy" | "updated_by" => Filter::UpdatedBy(value),
        "source" => Filter::source(&value)?,
        "hasScripts" | "has_scripts" => is(Filter::HasScripts, &value)?,
        "hasWarnings" | "has_warnings" => is(Filter::HasWarnings, &value)?,
        "hasWaiting" | "has_waiting" => is(Filter::HasWaiting, &value)?,
        "hasDuplicate" | "has_duplicate" => is(Filter::Has(Facet::Duplicate), &value)?,
        "publisher" => Filter::Publisher(value.rsplit('/').next().unwrap_or_default().parse()?),
        _ if let Some(key) = field.strip_prefix("frontmatter.metadata.") => {
            Filter::Has(Facet::Metadata(key.to_owned(), value))
        }
        "labels" if *comparator == Comparator::Has => {
            Filter::Has(Facet::Label(value.parse()?, None))
        }
        _ if let Some(key) = field.strip_prefix("labels.") => {
            let Label(key, value) = format!("{key}={value}").parse()?;
            Filter::Has(Facet::Label(
                key,
                Some(value).filter(|it| it != "*" || *comparator != Comparator::Has),
            ))
        }
        _ => {
            let message = format!("a filter cannot use `{field}`; the fields are {FIELDS}");
            return Err(Error::invalid(message));
        }
    };
    if comparison != Comparison::Equal
        && !matches!(filter, Filter::Time(..))
        && !field.starts_with("default")
    {
        return Err(Error::invalid(format!("`{field}` is compared with = or != only")));
    }
    Ok(if *comparator == Comparator::NotEqual { Filter::Not(Box::new(filter)) } else { filter })
}

fn is(filter: Filter, truth: &str) -> Result<Filter> {
    match truth {
        "true" => Ok(filter),
        "false" => Ok(Filter::Not(Box::new(filter))),
        _ => Err(Error::invalid(format!("`{truth}` is neither true nor false"))),
    }
}

fn finding_count(comparison: Comparison, text: &str) -> Result<Filter> {
    let count: u16 = text
        .parse()
        .map_err(|_| Error::invalid(format!("`{text}` is not a number of findings")))?;
    let at_least = |count: usize| match count {
        0 => Filter::Any(vec![
            Filter::Has(Facet::Findings(1)),
            Filter::Not(Box::new(Filter::Has(Facet::Findings(1)))),
        ]),
        _ => Filter::Has(Facet::Findings(count)),
    };
    let reaches = at_least(count.into());
    let exceeds = at_least(usize::from(count) + 1);
    Ok(match comparison {
        Comparison::AtLeast => reaches,
        Comparison::Greater => exceeds,
        Comparison::Less => Filter::Not(Box::new(reaches)),
        Comparison::AtMost => Filter::Not(Box::new(exceeds)),
        Comparison::Equal => Filter::All(vec![reaches, Filter::Not(Box::new(exceeds))]),
    })
}

fn time(text: &str) -> Result<Timestamp> {
    text.parse().map_err(|_| {
        Error::invalid(format!("`{text}` is not a time: write it as \"2027-01-31T09:00:00Z\""))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn or_binds_tighter_than_and() {
        let label = |key: &str| Filter::Has(Facet::Label(key.parse().unwrap(), None));
        assert_eq!(
            "labels:a AND labels:b OR labels.c:*".parse::<Filter>().unwrap(),
            Filter::All(vec![label("a"), Filter::Any(vec![label("b"), label("c")])])
        );
    }

    #[test]
    fn a_filter_reads_back_from_its_text() {
        let text = r#"NOT state=DRAFT labels."a.b/c"="x\\ \"y" OR labels:d (publisher=a.b OR frontmatter.metadata.e=1) updateTime<="2027-01-31T09:00:00Z""#;
        let filter: Filter = text.parse().unwrap();
        assert_eq!(filter.to_string().parse::<Filter>().unwrap(), filter);
    }

    #[test]
    fn faults_are_named() {
        for (text, cause) in [
            ("colour=red", "cannot use `colour`"),
            ("state=ON", "not one of ACTIVE"),
            ("state>ACTIVE", "= or != only"),
            ("createTime>yesterday", "not a time"),
            ("triage", "not a condition"),
            ("state=", "at byte 6"),
            (&"(".repeat(100), "nested deeper"),
            (&"a".repeat(3000), "at most 2048"),
        ] {
            let message = text.parse::<Filter>().unwrap_err().message;
            assert!(message.contains(cause), "{message}");
        }
    }
}
