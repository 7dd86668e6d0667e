//! What a search, a `grep` and a comparison have found, and why.

use std::ops::Range;

use ratatui::text::{Line, Span};

use super::{restyle, theme};
use crate::model::SkillId;
use crate::package::{Needle, Prompt};
use crate::registry::{Grepped, Method, Neighbour, Ranking, Standing};
use crate::text::{count, number, one_line, places_of_words, some_of};
use crate::workflow::drafts::Ranks;

pub const ONLY_RANKING: &str =
    "These are ranks in this registry's search. They do not say what a model will choose.";
/// A search's first few results are those that get read.
const FIRST_FEW: usize = 5;

fn marked(text: Span<'_>, places: impl IntoIterator<Item = Range<usize>>) -> Line<'static> {
    let whole = Line::from(Span::styled(text.content.into_owned(), text.style));
    places.into_iter().fold(whole, |line, place| restyle(&line, place, theme::MATCH))
}

pub fn with_words_marked(text: Span<'_>, query: &str) -> Line<'static> {
    let places = places_of_words(query, &text.content);
    marked(text, places)
}

pub fn with_text_marked(text: &str, needle: &Needle) -> Line<'static> {
    marked(text.into(), needle.places(text))
}

/// In a few words, for a title.
pub fn method(method: &Method) -> String {
    match method.ranking {
        _ if method.not_embedded > 0 => {
            format!("reading {}", count(method.not_embedded, "more skill"))
        }
        ranking => format!("by {ranking}"),
    }
}

/// What a `grep` has left out.
pub fn omissions(found: &Grepped) -> Vec<String> {
    let cut = found.is_cut.then(|| {
        format!("It stopped at {}, and there are more.", count(found.lines.len(), "line"))
    });
    let late = found.next.as_ref().map(|id| format!("It stopped early, after {id}."));
    let skipped = (!found.skipped.is_empty()).then(|| {
        format!("Too large or damaged, and not searched: {}.", some_of(&found.skipped, 3))
    });
    cut.into_iter().chain(late).chain(skipped).collect()
}

pub fn likeness(neighbour: &Neighbour) -> Span<'static> {
    match neighbour.is_duplicate {
        true => Span::styled("near-duplicate", theme::CAUTION),
        false => "competes".into(),
    }
}

/// Such as `pdf is a near-duplicate: about 90% of the text is the same.`
pub fn closest(neighbour: &Neighbour) -> String {
    let Neighbour { id, text_percent, .. } = neighbour;
    match neighbour.is_duplicate {
        true => format!("{id} is a near-duplicate: about {text_percent}% of the text is the same."),
        false => format!("The description of {id} competes with this one."),
    }
}

fn is_among_first(standing: &Standing, few: usize) -> bool {
    standing.rank.is_some_and(|rank| rank <= few)
}

/// Whether an author would want to look at it.
pub fn is_amiss(prompt: &Prompt, standing: &Standing) -> bool {
    is_among_first(standing, 1) != prompt.should_trigger
}

pub fn rank(prompt: &Prompt, standing: &Standing) -> Span<'static> {
    let style = match is_amiss(prompt, standing) {
        false => theme::GOOD,
        true if is_among_first(standing, FIRST_FEW) => theme::CAUTION,
        true => theme::BAD,
    };
    Span::styled(standing.rank.map_or("-".to_owned(), |it| it.to_string()), style)
}

pub fn prompt(prompt: &Prompt) -> String {
    let lead = if prompt.should_trigger { "" } else { "(should not) " };
    format!("{lead}{}", one_line(&prompt.text))
}

/// Absent if nothing outranks it.
pub fn outranked(standing: &Standing) -> Option<String> {
    let named: Vec<&str> = standing.above.iter().map(SkillId::bare).collect();
    let more = match standing.rank.map(|rank| (rank - 1).saturating_sub(named.len())) {
        Some(more @ 1..) => format!(" and {} more", number(more as u64)),
        _ => String::new(),
    };
    (!named.is_empty()).then(|| format!("below {}{more}", named.join(", ")))
}

pub fn tally(Ranks { all, method }: &Ranks) -> String {
    let counted = |should_trigger, few| {
        let own = all.iter().filter(|(prompt, _)| prompt.should_trigger == should_trigger);
        (own.clone().filter(|it| is_among_first(&it.1, few)).count(), own.count())
    };
    let mut parts = Vec::new();
    if let (first, prompts @ 1..) = counted(true, 1) {
        let few = counted(true, FIRST_FEW).0;
        parts.push(format!(
            "first for {first} of {}, in the top five for {few}",
            count(prompts, "prompt")
        ));
    }
    if let (first, prompts @ 1..) = counted(false, 1) {
        parts.push(format!("first for {first} of {prompts} that should not find it"));
    }
    let by = if method.ranking == Ranking::Meaning { "meaning" } else { "words" };
    let so_far = if method.not_embedded > 0 { ", so far" } else { "" };
    format!("By {by}{so_far}: {}.", parts.join("; "))
}
