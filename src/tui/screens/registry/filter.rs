//! Typing a filter, with completion and the earlier ones.

use std::collections::BTreeSet;
use std::path::Path;

use ratatui::text::{Line, Span};

use crate::model::{Criteria, Error, Result, State, names_of};
use crate::present::{cells, theme};
use crate::text::{masked, some_of};
use crate::tui::catalogue::Catalogue;
use crate::tui::context::Context;
use crate::tui::keys::{Command, Group};
use crate::tui::tasks::Pending;
use crate::tui::widgets::{Field, Typed};
use crate::workflow::save;
use crate::workflow::sets::sets_in;
use crate::{blocking, files};

const FILE: &str = "filters";
const MOST_EARLIER: usize = 50;
const MOST_COMPLETIONS: usize = 200;

#[derive(Default)]
pub struct FilterBar {
    /// The filter that is in force.
    pub text: String,
    /// Present while one is being typed.
    pub field: Option<Field>,
    /// Why what is being typed is not in force.
    error: Option<Error>,
    /// What the last part could become.
    completions: Vec<String>,
    /// How many of those, or of the earlier filters, have been offered since the last letter.
    offered: usize,
    /// Newest first.
    earlier: Vec<String>,
    reading: Pending<Vec<String>>,
}

impl FilterBar {
    pub fn begin(&mut self, cx: &mut Context) {
        self.field = Some(Field::suggesting(&self.text));
        self.error = None;
        self.offered = 0;
        self.completions = completions("", &cx.catalogue);
        if self.earlier.is_empty() {
            self.reading = cx.tasks.spawn(|world| async move {
                Ok(blocking(move || read_earlier(&world.data)).await)
            });
        }
    }

    pub fn update(&mut self) {
        if let Some(Ok(stored)) = self.reading.take() {
            let known = self.earlier.clone();
            self.earlier.extend(stored.into_iter().filter(|it| !known.contains(it)));
        }
    }

    pub fn is_loading(&self) -> bool {
        self.field.is_some() && self.reading.is_running()
    }

    fn typed(&self) -> String {
        self.field.as_ref().map(Field::text).unwrap_or_default()
    }

    /// Each of these gives the criteria, unless what is typed is not yet a filter.
    pub fn take(&mut self, typed: Typed, cx: &Context) -> Option<Criteria> {
        self.field.as_mut()?.take(typed);
        self.offered = 0;
        self.completions = completions(last_part(&self.typed()), &cx.catalogue);
        self.parse(cx)
    }

    pub fn complete(&mut self, cx: &Context) -> Option<Criteria> {
        let completion = self.completions.get(self.offered.checked_rem(self.completions.len())?)?;
        let typed = self.typed();
        let before = &typed[..typed.len() - last_part(&typed).len()];
        self.field = Some(Field::line(&format!("{before}{completion}")));
        self.offered += 1;
        // A key that was the only choice leads on to its values.
        if self.completions.len() == 1 {
            self.completions = completions(completion, &cx.catalogue);
            self.offered = 0;
        }
        self.parse(cx)
    }

    pub fn bring_back(&mut self, cx: &Context) -> Option<Criteria> {
        let typed = self.typed();
        let next = self.earlier.iter().position(|it| *it == typed).map_or(0, |at| at + 1);
        self.field = Some(Field::line(self.earlier.get(next).or(self.earlier.first())?));
        self.completions.clear();
        self.parse(cx)
    }

    fn parse(&mut self, cx: &Context) -> Option<Criteria> {
        let typed = self.typed();
        let parsed = parse(&typed, cx);
        self.error = parsed.as_ref().err().cloned();
        // A term that is not whole yet counts for nothing, and its start is no word to look for.
        let whole =
            if parsed.is_ok() { &typed } else { &typed[..typed.len() - last_part(&typed).len()] };
        let criteria = parse(whole, cx).ok()?;
        self.text = whole.trim().to_owned();
        Some(criteria)
    }

    /// Stops typing, unless what was typed is not a filter.
    pub fn keep(&mut self, cx: &mut Context) {
        if self.error.is_some() {
            return self.completions.clear();
        }
        self.field = None;
        if self.text.is_empty() {
            return;
        }
        self.earlier.retain(|it| *it != self.text);
        self.earlier.insert(0, self.text.clone());
        let (data, text) = (cx.tasks.world.data.clone(), masked(&self.text).into_owned());
        cx.tasks.detach(move || remember(&data, text));
    }

    pub fn clear(&mut self) {
        self.field = None;
        self.text.clear();
    }

    pub fn has_earlier(&self) -> bool {
        !self.earlier.is_empty()
    }

    pub fn hint(&self, cx: &Context) -> Option<Line<'static>> {
        self.field.as_ref()?;
        match (&self.error, &self.completions[..]) {
            (Some(Error { message, hint, .. }), []) => {
                let hint = hint.as_ref().map(|hint| format!("; {hint}")).unwrap_or_default();
                Some(Span::styled(format!("{message}{hint}"), theme::CAUTION).into())
            }
            (_, []) => None,
            (_, completions) => {
                let key = cx.keys.key_for(Group::Searching, Command::Next).to_owned();
                let choices = format!(" {}", some_of(completions, 6));
                Some(vec![Span::styled(key, theme::HEADING), choices.into()].into())
            }
        }
    }
}

fn parse(text: &str, cx: &Context) -> Result<Criteria> {
    if text.trim().is_empty() {
        return Ok(Criteria::default());
    }
    let criteria = Criteria::parse(text, cx.now)?;
    cx.about.require_answerable(&criteria.filter, None)?;
    if criteria.filter.needs_whole_skill() {
        return Err(Error::invalid("only `skillreg list --filter` can ask that"));
    }
    Ok(criteria)
}

/// What follows the last space that is not in quotes, without the sign that turns it round.
fn last_part(text: &str) -> &str {
    let mut spaces = text.rmatch_indices(' ').map(|(at, _)| at + 1);
    let start = spaces.find(|at| text[..*at].matches('"').count().is_multiple_of(2));
    text[start.unwrap_or(0)..].trim_start_matches(['-', '!'])
}

fn completions(part: &str, catalogue: &Catalogue) -> Vec<String> {
    let Some((key, start)) = part.split_once(':') else {
        let keys = Criteria::KEYS.iter().filter(|key| key.starts_with(part));
        return keys.map(|key| format!("{key}:")).collect();
    };
    let skills = catalogue.skills().iter();
    let owned = |words: &[&str]| words.iter().map(|it| it.to_string()).collect();
    let values: Vec<String> = match key {
        "state" => State::ALL.iter().map(|state| state.as_str().to_lowercase()).collect(),
        "has" => owned(&["scripts", "warnings", "waiting", "duplicate"]),
        "updated" => owned(&["1h", "1d", "7d", "30d"]),
        "publisher" => catalogue.publishers().iter().map(|(id, _)| id.to_string()).collect(),
        "by" => {
            let names = skills.map(|skill| names_of(&skill.updated_by)[1]);
            different(names).into_iter().map(str::to_owned).collect()
        }
        "source" => {
            let names = different(skills.map(cells::source).filter(|it| !it.is_empty()));
            names.into_iter().map(quoted).collect()
        }
        "set" => sets_in(catalogue.skills()).keys().map(ToString::to_string).collect(),
        "label" => {
            let labels = different(skills.flat_map(|skill| &*skill.labels));
            labels.into_iter().map(|(key, value)| format!("{key}={}", quoted(value))).collect()
        }
        _ => Vec::new(),
    };
    let fitting = values.into_iter().filter(|it| it.starts_with(start) && it != start);
    fitting.take(MOST_COMPLETIONS).map(|value| format!("{key}:{value}")).collect()
}

fn different<T: Ord>(values: impl Iterator<Item = T>) -> BTreeSet<T> {
    let mut found = BTreeSet::new();
    found.extend(values);
    found
}

fn quoted(value: &str) -> String {
    if !value.contains([' ', '"', '\'', '\\']) {
        return value.to_owned();
    }
    format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""))
}

fn read_earlier(data: &Path) -> Vec<String> {
    let text = files::read_text(&data.join(FILE)).ok().flatten().unwrap_or_default();
    text.lines().take(MOST_EARLIER).map(str::to_owned).collect()
}

/// They are a convenience, so a failure is passed over.
fn remember(data: &Path, filter: String) {
    let mut all = read_earlier(data);
    all.retain(|it| *it != filter);
    all.insert(0, filter);
    let _ = files::create_private_folder(data);
    let _ = save(&data.join(FILE), all.join("\n").as_bytes(), true);
}
