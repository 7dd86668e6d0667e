//! A filter as people type it: words, and terms such as `has:scripts`.

use jiff::{SignedDuration, Timestamp};
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};

use super::filter::MAX_LENGTH;
use super::names::{Name, Names};
use super::{
    Comparison, Error, Facet, Filter, Label, Result, SetName, Sort, State, Summary, TimeField,
};
use crate::text::{clip, nearest};

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;
const UNITS: [(&str, i64); 6] =
    [("m", 60), ("h", HOUR), ("d", DAY), ("w", 7 * DAY), ("mo", 30 * DAY), ("y", 365 * DAY)];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Criteria {
    /// A skill's name has each of these.
    pub words: Vec<String>,
    /// It has none of these.
    pub unwanted_words: Vec<String>,
    pub filter: Filter,
}

/// The skills that some criteria leave.
#[derive(Clone, Debug, Default)]
pub struct Picked {
    /// Places in the skills that were given, in the order to show them.
    pub rows: Vec<usize>,
    /// No name has the words as typed, so these have only their letters in order.
    pub is_fuzzy: bool,
}

impl Criteria {
    pub const KEYS: [&str; 8] =
        ["state", "publisher", "label", "by", "updated", "has", "source", "set"];

    /// `text` may also be an expression of AIP-160.
    pub fn parse(text: &str, now: Timestamp) -> Result<Self> {
        let as_expression = match text.parse() {
            Ok(filter) => return Ok(Self { filter, ..Self::default() }),
            Err(error) => error,
        };
        if text.chars().count() > MAX_LENGTH || text.contains('\0') {
            return Err(as_expression);
        }
        let parts = shlex::split(text).ok_or_else(|| Error::invalid("a quote is not closed"))?;
        let mut criteria = Self::default();
        let mut conditions = Vec::new();
        for part in &parts {
            if is_of_an_expression(part) {
                return Err(as_expression);
            }
            let unwanted = part.strip_prefix(['-', '!']);
            let part = unwanted.unwrap_or(part);
            match (part.split_once(':'), unwanted) {
                (Some((key, values)), None) => conditions.push(term(key, values, now)?),
                (Some((key, values)), Some(_)) => {
                    conditions.push(Filter::Not(Box::new(term(key, values, now)?)))
                }
                (None, _) if part.is_empty() => {}
                (None, None) => criteria.words.push(part.to_lowercase()),
                (None, Some(_)) => criteria.unwanted_words.push(part.to_lowercase()),
            }
        }
        criteria.filter = Filter::All(conditions);
        Ok(criteria)
    }

    pub fn has_words(&self) -> bool {
        !self.words.is_empty() || !self.unwanted_words.is_empty()
    }

    /// Applies the words to `rows`, which are the places of the skills that pass the filter.
    /// Without `sort`, the best match comes first. `names` are read only if there are words.
    pub fn pick(
        &self,
        skills: &[Summary],
        names: &Names,
        mut rows: Vec<usize>,
        sort: Option<Sort>,
    ) -> Picked {
        if !self.unwanted_words.is_empty() {
            rows.retain(|at| {
                !self.unwanted_words.iter().any(|it| find(names.get(*at), it).is_some())
            });
        }
        let mut is_fuzzy = false;
        if !self.words.is_empty() {
            let mut ranked = ranked(names, &rows, |name| self.distance_as_typed(name));
            if ranked.is_empty() {
                let mut fuzzy = Fuzzy::new(&self.words);
                ranked = self::ranked(names, &rows, |name| fuzzy.distance(name.short));
                is_fuzzy = !ranked.is_empty();
            }
            if sort.is_none() {
                ranked.sort_by_key(|it| it.rank);
            }
            rows = ranked.into_iter().map(|it| it.at as usize).collect();
        }
        if let Some(sort) = sort {
            sort.arrange(skills, &mut rows);
        }
        Picked { rows, is_fuzzy }
    }

    /// A word counts for most at the start of the name, and then at the start of a word in it.
    fn distance_as_typed(&self, name: Name) -> Option<u16> {
        let distance = |word: &String| match find(name, word)? {
            0 => Some(0),
            at if name.short.as_bytes()[at - 1] == b'-' => Some(1),
            _ => Some(2),
        };
        self.words.iter().map(distance).sum()
    }

    /// The places of the letters in `name` that the words match.
    pub fn matched_letters(&self, name: &str, is_fuzzy: bool) -> Vec<usize> {
        if is_fuzzy {
            return Fuzzy::new(&self.words).letters(name);
        }
        let found = self.words.iter().filter_map(|it| name.find(it).map(|at| at..at + it.len()));
        found.flatten().collect()
    }
}

struct Ranked {
    /// The distance, and below it the name's length. So few values sort quickly.
    rank: u32,
    at: u32,
}

fn ranked(
    names: &Names,
    rows: &[usize],
    mut distance: impl FnMut(Name) -> Option<u16>,
) -> Vec<Ranked> {
    let rank = |at: &usize| {
        let name = names.get(*at);
        let distance = u32::from(distance(name)?);
        Some(Ranked { rank: distance << 16 | name.short.len() as u32, at: *at as u32 })
    };
    rows.iter().filter_map(rank).collect()
}

/// Where a skill's name has `word`. A full ID finds its skill too.
fn find(Name { id, short: name }: Name, word: &str) -> Option<usize> {
    // This is much the quicker test, and most skills fail it.
    if !id.contains(word) {
        return None;
    }
    let is_full_id = word.len() > id.len() - name.len() && id.starts_with(word);
    if is_full_id { Some(0) } else { name.find(word) }
}

struct Fuzzy {
    pattern: Pattern,
    matcher: Matcher,
}

impl Fuzzy {
    fn new(words: &[String]) -> Self {
        let text = words.join(" ");
        let pattern =
            Pattern::new(&text, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
        Self { pattern, matcher: Matcher::new(Config::DEFAULT) }
    }

    fn distance(&mut self, name: &str) -> Option<u16> {
        let score = self.pattern.score(Utf32Str::Ascii(name.as_bytes()), &mut self.matcher)?;
        Some(u16::MAX - u16::try_from(score).unwrap_or(u16::MAX))
    }

    fn letters(&mut self, name: &str) -> Vec<usize> {
        let mut places = Vec::new();
        self.pattern.indices(Utf32Str::Ascii(name.as_bytes()), &mut self.matcher, &mut places);
        places.into_iter().map(|at| at as usize).collect()
    }
}

fn is_of_an_expression(part: &str) -> bool {
    let start = part.split(':').next().unwrap_or(part);
    matches!(part, "AND" | "OR" | "NOT") || start.contains(['=', '<', '>', '(', ')'])
}

/// Values that are separated by commas are alternatives. A label's value may itself have commas.
fn term(key: &str, values: &str, now: Timestamp) -> Result<Filter> {
    let key = key.to_lowercase();
    if !Criteria::KEYS.contains(&&*key) {
        let hint = match nearest(&key, Criteria::KEYS) {
            Some(meant) => format!("did you mean {meant}:?"),
            None => format!("there are {}:", Criteria::KEYS.join(":, ")),
        };
        return Err(
            Error::invalid(format!("a filter has no `{}:`", clip(&key, 40))).with_hint(hint)
        );
    }
    let values = if key == "label" { vec![values] } else { values.split(',').collect() };
    let each = values.into_iter().map(|value| condition(&key, value, now));
    each.collect::<Result<_>>().map(Filter::Any)
}

fn condition(key: &str, value: &str, now: Timestamp) -> Result<Filter> {
    if value.is_empty() {
        return Err(Error::invalid(format!("`{key}:` needs a value")));
    }
    match key {
        "state" => {
            one_of(key, value, State::ALL.iter().map(|it| (it.as_str(), Filter::State(*it))))
        }
        "has" => one_of(
            key,
            value,
            [
                ("scripts", Filter::HasScripts),
                ("warnings", Filter::HasWarnings),
                ("waiting", Filter::HasWaiting),
                ("duplicate", Filter::Has(Facet::Duplicate)),
            ],
        ),
        "publisher" => Ok(Filter::Publisher(value.to_lowercase().parse()?)),
        "by" => Ok(Filter::UpdatedBy(value.to_owned())),
        "source" => Filter::source(value),
        "set" => Ok(value.to_lowercase().parse::<SetName>()?.filter()),
        "updated" => Ok(Filter::Time(TimeField::Updated, Comparison::AtLeast, since(value, now)?)),
        _ if value.contains('=') => {
            let Label(key, value) = value.parse()?;
            Ok(Filter::Has(Facet::Label(key, Some(value))))
        }
        _ => Ok(Filter::Has(Facet::Label(value.parse()?, None))),
    }
}

/// The start of a word will do, if only one starts so.
fn one_of(
    key: &str,
    value: &str,
    choices: impl IntoIterator<Item = (&'static str, Filter)>,
) -> Result<Filter> {
    let (words, filters): (Vec<_>, Vec<_>) =
        choices.into_iter().map(|(word, filter)| (word.to_lowercase(), filter)).unzip();
    let start = value.to_lowercase();
    let mut found = words.iter().zip(filters).filter(|(word, _)| word.starts_with(&start));
    match (found.next(), found.next()) {
        (Some((_, filter)), None) => Ok(filter),
        _ => Err(Error::invalid(format!("`{key}:` takes one of {}", words.join(", ")))),
    }
}

fn since(age: &str, now: Timestamp) -> Result<Timestamp> {
    let (digits, unit) = age.split_at(age.find(|c: char| !c.is_ascii_digit()).unwrap_or(age.len()));
    let unit = UNITS.iter().find(|(symbol, _)| *symbol == unit);
    let (Ok(many), Some((_, seconds))) = (digits.parse::<u32>(), unit) else {
        return Err(Error::invalid("`updated:` takes an age, such as 30m, 12h, 7d, 2w, 3mo or 1y"));
    };
    let start = now.checked_sub(SignedDuration::from_secs(i64::from(many) * seconds));
    Ok(start.unwrap_or(Timestamp::UNIX_EPOCH).max(Timestamp::UNIX_EPOCH))
}
