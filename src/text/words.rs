//! Text as the words that search works on.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;

use foldhash::HashMap;
use frostem::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

const MAX_WORD_BYTES: usize = 40;
const MAX_KNOWN_STEMS: usize = 20_000;

/// Words that say nothing of a task, and the pieces that apostrophes leave.
const STOP_WORDS: &str = "a about all also am an and any are as at be been being but by can could d did do \
    does don each for from had has have he how i if in into is it its just ll m may me might must my no not \
    of on or our please re s she should so some such t than that the their them then there these they this \
    to too us ve very was we were what when where which who whom why will with would you your";

/// Scripts that put no spaces between words.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{3ffff}')
}

/// Lower case, with no accents and no full-width forms.
fn folded(word: &str) -> Cow<'_, str> {
    match word.is_ascii() {
        true if word.bytes().any(|byte| byte.is_ascii_uppercase()) => {
            word.to_ascii_lowercase().into()
        }
        true => word.into(),
        false => {
            word.nfkd().filter(|c| !is_accent(*c)).nfc().flat_map(char::to_lowercase).collect()
        }
    }
}

fn is_accent(c: char) -> bool {
    ('\u{300}'..='\u{36f}').contains(&c)
}

/// Each word of `text`, folded. Where there are no spaces, each character is a word, and with
/// `pairs` so is each pair of them, since most such words are two characters long.
fn each_word(text: &str, pairs: bool, mut take: impl FnMut(&str)) {
    let runs =
        text.split(|c: char| !(c.is_alphanumeric() || is_accent(c) || is_unspaced(c)) || c == '・');
    for run in runs.filter(|run| !run.is_empty()).map(folded) {
        let (mut start, mut previous) = (0, None);
        let marks = if run.is_ascii() { "" } else { &run }.match_indices(is_unspaced);
        for (at, character) in marks.chain([(run.len(), "")]) {
            if start < at {
                previous = None;
                if at - start <= MAX_WORD_BYTES {
                    take(&run[start..at]);
                }
            }
            start = at + character.len();
            if !character.is_empty() {
                if let Some(from) = previous.replace(at)
                    && pairs
                {
                    take(&run[from..start]);
                }
                take(character);
            }
        }
    }
}

/// The words of `text` as they are written, but for case and accents.
pub fn words(text: &str) -> Vec<String> {
    let mut all = Vec::new();
    each_word(text, false, |word| all.push(word.to_owned()));
    all
}

/// The stems of the words that carry meaning, in order, each with a space after it.
pub fn stems(text: &str) -> String {
    thread_local! {
        /// Stemming is most of the work of indexing, and words repeat.
        static KNOWN: RefCell<HashMap<String, String>> = RefCell::default();
    }
    let mut all = String::with_capacity(text.len());
    let stemmer = Stemmer::new(Algorithm::English);
    KNOWN.with_borrow_mut(|known| {
        if known.is_empty() || known.len() > MAX_KNOWN_STEMS {
            *known = STOP_WORDS.split(' ').map(|word| (word.to_owned(), String::new())).collect();
        }
        each_word(text, true, |word| match known.get(word) {
            Some(stem) => all.push_str(stem),
            None => all.push_str(
                known.entry(word.to_owned()).or_insert(format!("{} ", stemmer.stem(word))),
            ),
        });
    });
    all
}

/// Where `text` has words of `query`, by their stems. The query's last word may be unfinished.
pub fn places_of_words(query: &str, text: &str) -> Vec<Range<usize>> {
    let wanted = stems(query);
    let wanted: Vec<&str> = wanted.split_whitespace().collect();
    let start = wanted.last().filter(|it| it.len() > 2 && query.ends_with(char::is_alphanumeric));
    let is_wanted =
        |stem: &str| wanted.contains(&stem) || start.is_some_and(|it| stem.starts_with(it));
    let words = text.split_word_bound_indices();
    let found = words.filter(|(_, word)| stems(word).split_whitespace().any(is_wanted));
    found.map(|(at, word)| at..at + word.len()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_folded_stemmed_and_split_where_there_are_no_spaces() {
        assert_eq!(stems("How do I deploy the CAFÉS' Ｋ８s-clusters?"), "deploy cafe k8s cluster ");
        assert_eq!(stems("PDF変換ツール"), "pdf 変 変換 換 換ツ ツ ツー ー ール ル ");
        assert_eq!(words("The cafe\u{301} 説明x"), ["the", "cafe", "説", "明", "x"]);
    }

    #[test]
    fn the_words_of_a_query_are_found_in_any_form() {
        let text = "Merges the PDF-files of a release. 翻译 Severity";
        let places = places_of_words("the merged pdf 译 sever", text);
        let found: Vec<_> = places.into_iter().map(|it| &text[it]).collect();
        assert_eq!(found, ["Merges", "PDF", "译", "Severity"]);
    }
}
