//! Words and numbers for people, shared by every layer's messages.

mod private_key;
mod secrets;
mod units;
mod visible;
mod words;

pub use secrets::{masked, masked_bytes, read_masked, secrets_in};
pub use units::{age, ago, count, number, size};
pub use visible::{is_hidden, pieces, visible};
pub use words::{places_of_words, stems, words};

/// The candidate that `word` is most likely a slip of, if any is close.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let length = word.chars().count();
    let tolerance = (length / 3).max(1);
    candidates
        .into_iter()
        .filter(|candidate| candidate.chars().count().abs_diff(length) <= tolerance)
        .map(|candidate| (strsim::osa_distance(word, candidate), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}

/// At most `limit` characters of `text`, so that a huge value cannot swamp a message.
pub fn clip(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The first few of `items`, and how many more there are.
pub fn some_of(items: &[impl AsRef<str>], limit: usize) -> String {
    let shown: Vec<&str> = items.iter().take(limit).map(AsRef::as_ref).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {} more", shown.join(", "), number(more as u64)),
    }
}

/// `display_name` as `displayName`.
pub fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let mut text = words.next().unwrap_or_default().to_owned();
    for mut word in words.map(str::chars) {
        text.extend(word.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(word));
    }
    text
}

/// Whether a URL's host is this machine.
pub fn is_loopback(host: &str) -> bool {
    host == "localhost"
        || host
            .trim_matches(['[', ']'])
            .parse::<std::net::IpAddr>()
            .is_ok_and(|it| it.is_loopback())
}

/// For patterns that are fixed, and that their tests prove valid.
pub fn pattern(source: &str) -> regex::bytes::Regex {
    let built = regex::bytes::RegexBuilder::new(source).unicode(false).build();
    built.expect("the pattern is fixed, and tested")
}
