//! Mends the faults of a front matter that have only one sensible mending. Nothing else changes.

use std::ops::Range;

use super::advice;
use super::front_matter::{Fields, slug};
use super::skill_md::split_front_matter;
use super::yaml;
use crate::model::SkillName;

const MAX_FIXES: usize = 32;

/// Replaces a stretch of the text, for a reason.
type Fix = (Range<usize>, String, String);

/// The mended text, and what was done to it. `text` has `\n` for line ends.
pub fn fix_text(text: &str, folder: Option<&str>) -> (String, Vec<String>) {
    let (mut mended, mut notes) = (text.to_owned(), Vec::new());
    while notes.len() < MAX_FIXES
        && let Some((span, with, note)) = next_fix(&mended, folder)
    {
        mended.replace_range(span, &with);
        notes.push(note);
    }
    // Quotes that did not make it YAML were the wrong guess.
    match split_front_matter(&mended).is_some_and(|(front, _)| Fields::parse(front).is_ok()) {
        true => (mended, notes),
        false => (text.to_owned(), Vec::new()),
    }
}

fn next_fix(text: &str, folder: Option<&str>) -> Option<Fix> {
    let (front, _) = split_front_matter(text)
        .filter(|(front, _)| front.len() <= super::limits::FRONT_MATTER_BYTES)?;
    let Ok(fields) = Fields::parse(front) else {
        let at = front.floor_char_boundary(yaml::parse(front).err()?.location()?.index());
        let line_starts = front[..at].rmatch_indices('\n').map(|(at, _)| at + 1);
        // The fault is at a colon, in the value of this line's key or of an earlier one's.
        return line_starts
            .filter_map(|start| plain_value(front, start))
            .find(|(_, value)| value.contains(&at))
            .map(|it| quoted(front, it));
    };
    let misspelt = || {
        let is_free = |meant: &&str| fields.pairs.iter().all(|(key, _)| key != meant);
        let (key, meant) = fields
            .pairs
            .iter()
            .find_map(|(key, _)| Some((key, advice::meant_key(&fields, key).filter(is_free)?)))?;
        Some((
            fields.locate(key).0,
            meant.to_owned(),
            format!("renamed the key `{key}` to `{meant}`"),
        ))
        .filter(|fix| fix.0.start > 0)
    };
    let cut = || {
        advice::cut_description(&fields)?;
        Some(quoted(front, plain_value(front, fields.locate("description").0.start)?))
    };
    misspelt().or_else(cut).or_else(|| renamed(&fields, folder))
}

/// The key of the line at `start`, and its value with the lines that continue it, unless that is
/// quoted, a block or a list.
fn plain_value(front: &str, start: usize) -> Option<(&str, Range<usize>)> {
    let mut lines = front[start..].split_inclusive('\n');
    let first = lines.next()?;
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let (key, after) = first.split_once(':').filter(|(_, after)| after.starts_with([' ', '\n']))?;
    let is_key = key.trim_start().chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let more = lines.take_while(|line| line.trim().is_empty() || indent(line) > indent(first));
    let value_start = start + first.len() - after.len();
    let written = &front[value_start..start + first.len() + more.map(str::len).sum::<usize>()];
    let from = value_start + written.len() - written.trim_start().len();
    // Under a key with nothing after it, only a description is text and not a mapping.
    let is_text = (!after.trim().is_empty() || key == "description")
        && !written.trim_start().starts_with(['"', '\'', '|', '>', '[', '{', '#']);
    // A known key that is indented by mistake must not become part of a sentence.
    let swallows = written
        .lines()
        .skip(1)
        .any(|line| line.split_once(':').is_some_and(|(key, _)| advice::is_known_key(key.trim())));
    (is_key && is_text && !swallows).then(|| (key.trim_start(), from..from + written.trim().len()))
}

fn quoted(front: &str, (key, value): (&str, Range<usize>)) -> Fix {
    let text = front[value.clone()].replace('\\', "\\\\").replace('"', "\\\"");
    (value, format!("\"{text}\""), format!("put the value of `{key}` in quotes"))
}

fn renamed(fields: &Fields, folder: Option<&str>) -> Option<Fix> {
    let (name, span) = (fields.scalar("name")?.trim(), fields.locate("name").1);
    if name.is_empty() || name.parse::<SkillName>().is_ok() {
        return None;
    }
    // Agents expect the folder's name, and a name in another script has no other form.
    let new = folder
        .and_then(|folder| folder.parse::<SkillName>().ok())
        .or_else(|| slug(name).filter(|_| name.is_ascii()))?;
    let at = span.start + fields.source[span].find(name)?;
    Some((
        at..at + name.len(),
        new.to_string(),
        format!("changed the name from `{}` to `{new}`", crate::text::clip(name, 80)),
    ))
}
