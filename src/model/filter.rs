//! Conditions on a list of skills, and their text form (AIP-160).

use aip_160::{Arg, Comparable, Comparator, Expression, Restriction};
use jiff::Timestamp;

use super::{Error, Label, LabelKey, PublisherId, Result, State, spelled};

const MAX_LENGTH: usize = 2048;
const MAX_DEPTH: usize = 16;
const FIELDS: &str = "state, publisher, labels.KEY, createTime and updateTime";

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

#[derive(Clone, Debug, PartialEq)]
pub enum Filter {
    /// With no conditions, this lets everything through.
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Not(Box<Filter>),
    State(State),
    Publisher(PublisherId),
    /// The label has this value or, with `None`, any.
    Label(LabelKey, Option<String>),
    Time(TimeField, Comparison, Timestamp),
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
fn dotted(comparable: &Comparable) -> Option<String> {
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
            Filter::State(value.trim_start_matches("TARGET_").trim_start_matches("STATE_").parse()?)
        }
        "publisher" => Filter::Publisher(value.parse()?),
        "labels" if *comparator == Comparator::Has => Filter::Label(value.parse()?, None),
        _ if let Some(key) = field.strip_prefix("labels.") => {
            let Label(key, value) = format!("{key}={value}").parse()?;
            Filter::Label(key, Some(value).filter(|it| it != "*" || *comparator != Comparator::Has))
        }
        _ => {
            let message = format!("a filter cannot use `{field}`; the fields are {FIELDS}");
            return Err(Error::invalid(message));
        }
    };
    if comparison != Comparison::Equal && !matches!(filter, Filter::Time(..)) {
        return Err(Error::invalid(format!("`{field}` is compared with = or != only")));
    }
    Ok(if *comparator == Comparator::NotEqual { Filter::Not(Box::new(filter)) } else { filter })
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
        let label = |key: &str| Filter::Label(key.parse().unwrap(), None);
        assert_eq!(
            "labels:a AND labels:b OR labels.c:*".parse::<Filter>().unwrap(),
            Filter::All(vec![label("a"), Filter::Any(vec![label("b"), label("c")])])
        );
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
