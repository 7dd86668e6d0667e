//! A document that a search may give, and how its words and its meaning make one score.

use tantivy::DocAddress;

/// Any text shares a few words with some skill by chance, so this much counts for little.
const BY_CHANCE: f32 = 2.5;
const WEIGHT_OF_CHANCE: f32 = 0.05;
/// More than meaning can set two skills apart.
const RARE_WORD: f32 = 8.0;
const NAME: f32 = 1e6;
/// What shares no word with the query is no result if its meaning is below this.
const UNRELATED: f32 = -2.0;

#[derive(Clone, Copy)]
pub struct Candidate {
    pub address: DocAddress,
    /// Its BM25, where 1 is about one use of a word that no other document has.
    pub words: f32,
    /// In standard deviations, where 0 is as near as a skill that fits a query usually is.
    pub meaning: Option<f32>,
    pub is_named: bool,
    /// The query is mostly one word that few documents have, such as a tool's name, and this has it.
    pub has_rare_word: bool,
    /// Its words score as much as one use of each of the query's would.
    pub covers_query: bool,
}

impl Candidate {
    fn score(&self) -> f32 {
        let words = (self.words - BY_CHANCE).max(0.0) + WEIGHT_OF_CHANCE * self.words;
        let rare_word = if self.has_rare_word { RARE_WORD } else { 0.0 };
        let name = if self.is_named { NAME } else { 0.0 };
        name + words + self.meaning.map_or(0.0, |meaning| meaning + rare_word)
    }

    pub fn is_a_result(&self) -> bool {
        self.words > 0.0 || self.is_named || self.meaning > Some(UNRELATED)
    }

    pub fn fits_well(&self) -> bool {
        self.is_named || self.has_rare_word || self.covers_query || self.meaning >= Some(0.0)
    }
}

/// Moves the best `count` to the front, in order.
pub fn put_first(candidates: &mut [Candidate], count: usize) -> &mut [Candidate] {
    let order = |a: &Candidate, b: &Candidate| {
        b.score().total_cmp(&a.score()).then(a.address.cmp(&b.address))
    };
    let best = if count < candidates.len() {
        candidates.select_nth_unstable_by(count, order).0
    } else {
        candidates
    };
    best.sort_unstable_by(order);
    best
}
