//! What a query's words say of each document: BM25 on its words and pairs of words.

use std::collections::BTreeSet;

use tantivy::postings::Postings;
use tantivy::query::{Bm25StatisticsProvider, Bm25Weight, EnableScoring};
use tantivy::schema::IndexRecordOption;
use tantivy::{DocAddress, DocSet, Term};

use super::candidate::{Candidate, put_first};
use super::condition::{Boxed, any, term};
use super::documents::{FIELDS, named};
use super::snapshot::Snapshot;
use crate::model::{Error, Result};
use crate::text::stems;

const MAX_WORDS: usize = 128;
/// Pairs of words are looked for in this many of the best documents.
const SHORTLIST: usize = 100;
const PAIR_WEIGHT: f32 = 0.5;
/// A word that is still being typed counts for this much as each word that it may become.
const COMPLETION_WEIGHT: f32 = 0.5;
const MAX_COMPLETIONS: usize = 8;
/// A word is rare if at most this many documents have it, and at most this share of them.
const RARE: (u64, f32) = (10, 0.25);

/// The words in names and descriptions that `start` may become, unless it is one itself.
fn completions(snapshot: &Snapshot, start: &str) -> Result<BTreeSet<String>> {
    let mut found = BTreeSet::new();
    for (segment, field) in
        snapshot.segments().into_iter().flat_map(|it| [(it, FIELDS.name), (it, FIELDS.description)])
    {
        let index = segment.inverted_index(field)?;
        let unable = |cause| Error::unable("use the search index", cause);
        let mut words = index
            .terms()
            .range()
            .ge(start)
            .lt(format!("{start}{}", char::MAX))
            .into_stream()
            .map_err(unable)?;
        for _ in 0..MAX_COMPLETIONS {
            found.extend(words.next().map(|(word, _)| String::from_utf8_lossy(word).into_owned()));
        }
    }
    Ok(if found.contains(start) {
        BTreeSet::new()
    } else {
        found.into_iter().take(MAX_COMPLETIONS).collect()
    })
}

/// How much the words of a query say, together.
struct Weighed {
    rarity: f32,
    /// One that is rare, and says more than all the others.
    rare_word: Option<Term>,
}

fn weigh(snapshot: &Snapshot, words: &BTreeSet<&str>) -> Result<Weighed> {
    let mut all = Vec::new();
    for word in words.iter().map(|it| Term::from_field_text(FIELDS.everything, it)) {
        let documents = snapshot.doc_freq(&word)?;
        all.push((word, documents, snapshot.rarity(documents)?));
    }
    let rarity: f32 = all.iter().map(|(.., rarity)| rarity).sum();
    let few = RARE.0.min((RARE.1 * snapshot.total_num_docs()? as f32) as u64);
    let rare = all.into_iter().find(|(_, documents, own)| *documents <= few && 2.0 * own > rarity);
    Ok(Weighed { rarity, rare_word: rare.map(|(word, ..)| word) })
}

/// Every document that is `within`, with the best first.
pub fn candidates(snapshot: &Snapshot, within: &Boxed, text: &str) -> Result<Vec<Candidate>> {
    let stems = stems(text);
    let words: Vec<&str> = stems.split_whitespace().take(MAX_WORDS).collect();
    let distinct: BTreeSet<&str> = words.iter().copied().collect();
    let completed = match words.last() {
        Some(last) if text.ends_with(char::is_alphanumeric) => completions(snapshot, last)?,
        _ => BTreeSet::new(),
    };
    let unit = snapshot.rarity(1)?;
    let scored = EnableScoring::enabled_from_statistics_provider(snapshot, &snapshot.searcher);
    let weighted = distinct.iter().map(|word| (*word, 1.0));
    let mut weights = Vec::new();
    for (word, share) in weighted.chain(completed.iter().map(|word| (&**word, COMPLETION_WEIGHT))) {
        for field in [FIELDS.name, FIELDS.description, FIELDS.everything] {
            weights.push((term(Term::from_field_text(field, word)).weight(scored)?, share / unit));
        }
    }
    let Weighed { rarity, rare_word } = weigh(snapshot, &distinct)?;
    let unscored = EnableScoring::disabled_from_searcher(&snapshot.searcher);
    let allowed = within.weight(unscored)?;
    let is_named = term(named(text)).weight(unscored)?;
    let has_rare_word = any(rare_word.map(term)).weight(unscored)?;

    let mut candidates = Vec::new();
    for (segment, number) in snapshot.segments().into_iter().zip(0..) {
        let mut scores = vec![0.0; segment.max_doc() as usize];
        for (weight, share) in &weights {
            weight.for_each(segment, &mut |doc, score| scores[doc as usize] += score * share)?;
        }
        let [mut named, mut rare] = [Vec::new(), Vec::new()];
        is_named.for_each_no_score(segment, &mut |docs| named.extend_from_slice(docs))?;
        has_rare_word.for_each_no_score(segment, &mut |docs| rare.extend_from_slice(docs))?;
        let candidate = |doc: &u32| Candidate {
            address: DocAddress::new(number, *doc),
            words: scores[*doc as usize],
            meaning: None,
            is_named: named.binary_search(doc).is_ok(),
            has_rare_word: rare.contains(doc),
            covers_query: scores[*doc as usize] * unit > rarity,
        };
        allowed.for_each_no_score(segment, &mut |docs| {
            candidates.extend(docs.iter().filter(|doc| !segment.is_deleted(**doc)).map(candidate));
        })?;
    }
    let shortlist = put_first(&mut candidates, SHORTLIST);
    shortlist.sort_unstable_by_key(|candidate| candidate.address);
    for pair in BTreeSet::from_iter(words.array_windows()) {
        let pair = pair.map(|word| Term::from_field_text(FIELDS.everything, word));
        reward_pair(snapshot, shortlist, pair, PAIR_WEIGHT / unit)?;
    }
    put_first(shortlist, SHORTLIST);
    Ok(candidates)
}

/// Adds BM25 for two words that stand together. `shortlist` is in the index's order.
fn reward_pair(
    snapshot: &Snapshot,
    shortlist: &mut [Candidate],
    pair: [Term; 2],
    share: f32,
) -> Result<()> {
    let (field, segments) = (FIELDS.everything, snapshot.segments());
    let mut found = Vec::new();
    let [mut first_at, mut second_at] = [Vec::new(), Vec::new()];
    for run in shortlist.chunk_by_mut(|a, b| a.address.segment_ord == b.address.segment_ord) {
        let segment = segments[run[0].address.segment_ord as usize];
        let index = segment.inverted_index(field)?;
        let lengths = segment.get_fieldnorms_reader(field)?;
        let postings = |term| {
            index.read_postings(term, IndexRecordOption::WithFreqsAndPositions).ok().flatten()
        };
        let Some((mut first, mut second)) = postings(&pair[0]).zip(postings(&pair[1])) else {
            continue;
        };
        for candidate in run {
            let doc = candidate.address.doc_id;
            if [&mut first, &mut second]
                .into_iter()
                .all(|it| it.doc() <= doc && it.seek(doc) == doc)
            {
                first.positions(&mut first_at);
                second.positions(&mut second_at);
                let times = first_at
                    .iter()
                    .filter(|at| second_at.binary_search(&(*at + 1)).is_ok())
                    .count();
                found.extend((times > 0).then_some((
                    candidate,
                    lengths.fieldnorm_id(doc),
                    times as u32,
                )));
            }
        }
    }
    // Only the shortlist was looked at, so the pair is taken to be at least as common as by chance.
    let documents = snapshot.total_num_docs()?.max(1);
    let by_chance = snapshot.doc_freq(&pair[0])? * snapshot.doc_freq(&pair[1])? / documents / 4;
    let length = snapshot.total_num_tokens(field)? as f32 / documents as f32;
    let weight = Bm25Weight::for_one_term_without_explain(
        by_chance.max(found.len() as u64),
        documents,
        length,
    );
    for (candidate, length, times) in found {
        candidate.words += share * weight.score(length, times);
    }
    Ok(())
}
