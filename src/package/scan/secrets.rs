//! Private keys and providers' tokens, by their documented forms.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Spotted, pattern};
use crate::model::{Finding, Rule};

/// What it is, the start that gives it away, and the secret part.
const KINDS: [(&str, &str, &str); 17] = [
    (
        "a private key",
        r"PRIVATE KEY(?: BLOCK)?-----",
        r#"(?:\s|\\[rn]|["',+]|[A-Za-z-]+: [^\n]*\n)*(?:[A-Za-z0-9+/=]{16,}(?:\s|\\[rn]|["',])*)+"#,
    ),
    ("an AWS access key", "A[KS]IA", "[A-Z2-7]{16}"),
    ("a GitHub token", "gh[pousr]_", "[A-Za-z0-9]{36,}"),
    ("a GitHub token", "github_pat_", r"\w{40,}"),
    ("a GitLab token", "glpat-", r"[\w-]{20,}"),
    ("a Slack token", "xox[abeprs]-", r"\d{6,}-[\w-]{16,}"),
    ("a Slack webhook", r"hooks\.slack\.com/services/", r"T\w+/B\w+/\w{20,}"),
    ("a Google API key", "AIza", r"[\w-]{35}"),
    ("a Google client secret", "GOCSPX-", r"[\w-]{28}"),
    ("a Stripe key", "[sr]k_live_", "[A-Za-z0-9]{24,}"),
    ("an Anthropic key", "sk-ant-", r"[\w-]{40,}"),
    ("an OpenAI key", "sk-(?:proj|svcacct|admin)-", r"[\w-]{40,}"),
    ("a Hugging Face token", "hf_", "[A-Za-z0-9]{34,}"),
    ("an npm token", "npm_", "[A-Za-z0-9]{36}"),
    ("a PyPI token", "pypi-AgE", r"[\w-]{50,}"),
    ("a SendGrid key", r"SG\.", r"[\w-]{22}\.[\w-]{43}"),
    ("a skillreg token", "skr_", "[0-9a-f]{48}"),
];

const PLACEHOLDER_WORDS: [&str; 12] = [
    "example",
    "xxxxx",
    "your",
    "sample",
    "placeholder",
    "redacted",
    "dummy",
    "fake",
    "abcdefg",
    "1234567",
    "000000",
    "replace",
];

/// The starts alone are quick to look for, and most files have none.
static STARTS: LazyLock<Regex> = LazyLock::new(|| pattern(&KINDS.map(|kind| kind.1).join("|")));
static WHOLES: [std::sync::OnceLock<Regex>; KINDS.len()] =
    [const { std::sync::OnceLock::new() }; KINDS.len()];
static WHICH: LazyLock<regex::bytes::RegexSet> = LazyLock::new(|| {
    regex::bytes::RegexSet::new(KINDS.map(|kind| format!("(?-u)^(?:{})$", kind.1)))
        .expect("the same patterns as STARTS")
});

fn is_placeholder(value: &[u8]) -> bool {
    let distinct = value.iter().collect::<std::collections::HashSet<_>>().len();
    let lower = String::from_utf8_lossy(value).to_lowercase();
    // A long random text holds a short word by chance, so there only its start counts.
    let start = &lower[..lower.floor_char_boundary(48)];
    distinct < 9 || PLACEHOLDER_WORDS.iter().any(|word| start.contains(word))
}

/// Each secret: where it starts, its secret part, and what it is.
fn find(bytes: &[u8]) -> impl Iterator<Item = (usize, Range<usize>, &'static str)> {
    STARTS.find_iter(bytes).filter_map(|start| {
        let is_token_byte = |byte: &u8| byte.is_ascii_alphanumeric();
        let (before, rest) =
            (&bytes[..start.start()], &bytes[start.end()..bytes.len().min(start.end() + 16_384)]);
        let is_inside_a_word =
            before.last().is_some_and(is_token_byte) && !before.ends_with(br"\n");
        if is_inside_a_word
            || rest.iter().take(16).filter(|byte| is_token_byte(byte)).count() < 1
                && !start.as_bytes().starts_with(b"PRIVATE")
        {
            return None;
        }
        let kind = WHICH.matches(start.as_bytes()).into_iter().next()?;
        let value = WHOLES[kind]
            .get_or_init(|| pattern(&format!("^(?:{})", KINDS[kind].2)))
            .find(rest)?
            .as_bytes();
        let is_cut_short =
            kind == 0 && value.iter().filter(|byte| is_token_byte(byte)).count() < 60;
        let runs_on = kind > 0 && rest.get(value.len()).is_some_and(is_token_byte);
        (!is_cut_short && !runs_on && !is_placeholder(value.trim_ascii()))
            .then(|| (start.start(), start.end()..start.end() + value.len(), KINDS[kind].0))
    })
}

pub fn spot(bytes: &[u8]) -> impl Iterator<Item = Spotted> {
    find(bytes).take(super::MAX_FINDINGS_IN_A_FILE).map(|(start, value, what)| {
        let finding = Finding::new(Rule::Secret, format!("this is {what}"));
        (
            start..value.end,
            finding.hint("remove it, revoke it, and have the skill read it from the environment"),
        )
    })
}

/// `text` with a `*` for each letter and digit of every secret.
pub fn masked(text: &str) -> Cow<'_, str> {
    let mut result = Cow::Borrowed(text);
    for (_, value, _) in find(text.as_bytes()) {
        let Some(secret) = text.get(value.clone()) else { continue };
        // A letter after a backslash is an escape, which YAML and JSON still need.
        let mask = |(at, c): (usize, char)| {
            if c.is_ascii_alphanumeric() && !secret[..at].ends_with('\\') { '*' } else { c }
        };
        result.to_mut().replace_range(value, &secret.char_indices().map(mask).collect::<String>());
    }
    result
}
