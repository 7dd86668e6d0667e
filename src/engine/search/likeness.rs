//! Which skills are like one another: in their text, or in what their descriptions offer.

use std::collections::{BTreeMap, BTreeSet};

use tantivy::query::{Bm25StatisticsProvider, EnableScoring};
use tantivy::{DocAddress, Term};

use super::condition::Boxed;
use super::documents::{FIELDS, SKETCH};
use super::sketch::{DUPLICATE, Sketch, duplicated};
use super::snapshot::Snapshot;
use crate::model::{Result, SkillId};

/// Descriptions that share this much, with rare words counting for most, compete.
const COMPETING_WORDS: f32 = 0.3;
/// So do those whose meaning is this near, as a candidate has it.
const COMPETING_MEANING: f32 = 5.0;

/// How a skill is like the draft.
pub struct Likeness {
    pub id: SkillId,
    pub is_duplicate: bool,
    pub text: f32,
    pub description: f32,
}

fn sketches(snapshot: &Snapshot, within: &Boxed) -> Result<Vec<(DocAddress, Sketch)>> {
    let allowed = within.weight(EnableScoring::disabled_from_searcher(&snapshot.searcher))?;
    let mut all = Vec::new();
    for (segment, number) in snapshot.segments().into_iter().zip(0..) {
        let bands = segment.fast_fields().u64(SKETCH)?;
        let sketch = |doc: &u32| {
            (DocAddress::new(number, *doc), Sketch::from_bands(bands.values_for_doc(*doc)))
        };
        allowed.for_each_no_score(segment, &mut |docs| {
            all.extend(docs.iter().filter(|doc| !segment.is_deleted(**doc)).map(sketch));
        })?;
    }
    Ok(all)
}

/// The skills that have a near-duplicate, both of them `within`.
pub fn duplicates(snapshot: &Snapshot, within: &Boxed) -> Result<BTreeSet<SkillId>> {
    let (addresses, sketches): (Vec<_>, Vec<_>) = sketches(snapshot, within)?.into_iter().unzip();
    let found = addresses.into_iter().zip(duplicated(&sketches)).filter(|(_, is_one)| *is_one);
    found.map(|(address, _)| snapshot.id(address)?.parse()).collect()
}

/// Each word of a description with the square of its rarity.
fn weighed_words(snapshot: &Snapshot, address: DocAddress) -> Result<BTreeMap<String, f32>> {
    let weigh = |word: &str| {
        let documents = snapshot.doc_freq(&Term::from_field_text(FIELDS.description, word))?;
        Ok((word.to_owned(), snapshot.rarity(documents)?.powi(2)))
    };
    snapshot.stored(address, FIELDS.description)?.split_whitespace().map(weigh).collect()
}

fn cosine(own: &BTreeMap<String, f32>, other: &BTreeMap<String, f32>) -> f32 {
    let shared = own.iter().filter(|(word, _)| other.contains_key(*word)).map(|it| it.1);
    let lengths = own.values().sum::<f32>() * other.values().sum::<f32>();
    shared.fold(0.0, |sum, it| sum + it) / lengths.sqrt().max(f32::MIN_POSITIVE)
}

/// At most `limit` of the skills `within` that are like the one at `draft`, the closest first.
/// `near` are those that a search for it finds, each with its meaning.
pub fn neighbours(
    snapshot: &Snapshot,
    within: &Boxed,
    draft: DocAddress,
    near: &[(DocAddress, Option<f32>)],
    limit: usize,
) -> Result<Vec<Likeness>> {
    let all = sketches(snapshot, within)?;
    let Some((_, own)) = all.iter().find(|it| it.0 == draft) else { return Ok(Vec::new()) };
    let meaning_of = |address| near.iter().find(|it| it.0 == address).map(|it| it.1);
    let mut close: Vec<(DocAddress, f32)> = (all.iter())
        .map(|(address, sketch)| (*address, own.shared_with(sketch)))
        .filter(|(at, text)| *at != draft && (*text >= DUPLICATE || meaning_of(*at).is_some()))
        .collect();
    close.sort_by(|a, b| b.1.total_cmp(&a.1));
    close.truncate(limit + near.len());

    let own_words = weighed_words(snapshot, draft)?;
    let mut found = Vec::new();
    for (address, text) in close {
        let description = cosine(&own_words, &weighed_words(snapshot, address)?);
        let is_duplicate = text >= DUPLICATE;
        let is_near = meaning_of(address).flatten() >= Some(COMPETING_MEANING);
        if is_duplicate || is_near || description >= COMPETING_WORDS {
            let id = snapshot.id(address)?.parse()?;
            found.push(Likeness { id, is_duplicate, text, description });
        }
    }
    let closeness = |it: &Likeness| if it.is_duplicate { 1.0 + it.text } else { it.description };
    found.sort_by(|a, b| closeness(b).total_cmp(&closeness(a)).then(a.id.cmp(&b.id)));
    found.truncate(limit);
    Ok(found)
}
