//! Colours for code, from the terminal's own palette.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use syntect::easy::ScopeRegionIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use super::theme;

/// Code that comes after this much work stays plain.
const PATIENCE: Duration = Duration::from_secs(2);
/// Grammars can take quadratic time on one line.
const MAX_LINE_BYTES: usize = 1000;

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_no_newlines);

static STYLES: LazyLock<Vec<(Scope, Style)>> = LazyLock::new(|| {
    let styles = [
        ("comment", theme::QUIET.italic()),
        ("entity.name", theme::ACCENT),
        ("support.function", theme::ACCENT),
        ("variable.function", theme::ACCENT),
        ("meta.mapping.key", theme::ACCENT),
        ("string.unquoted", theme::PLAIN),
        ("string", theme::GOOD),
        ("constant", theme::CAUTION),
        ("keyword.operator", theme::PLAIN),
        ("keyword", theme::CODE),
        ("storage", theme::CODE),
        ("markup.inserted", theme::GOOD),
        ("markup.deleted", theme::BAD),
    ];
    styles.into_iter().filter_map(|(name, style)| Some((Scope::new(name).ok()?, style))).collect()
});

/// Loading a grammar is slow, so a text is first shown plain and then again in colour.
pub struct Highlighter {
    deadline: Option<Instant>,
    /// Whether any code that it was given named a language.
    pub saw_code: bool,
}

impl Highlighter {
    pub fn new(colour: bool) -> Self {
        Self { deadline: colour.then(|| Instant::now() + PATIENCE), saw_code: false }
    }

    fn has_time(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() < deadline)
    }

    /// `language` is a name or a file extension.
    pub fn lines<'a>(&mut self, language: &str, code: &'a str) -> Vec<Line<'a>> {
        let is_code = !matches!(language, "" | "text" | "txt" | "md" | "markdown");
        self.saw_code |= is_code;
        let language = if matches!(language, "shell" | "console") { "sh" } else { language };
        let grammar = (is_code && self.has_time()).then(|| GRAMMARS.find_syntax_by_token(language));
        let mut parser =
            grammar.flatten().map(|grammar| (ParseState::new(grammar), ScopeStack::new()));
        let colour = |line: &'a str| {
            let parser =
                parser.as_mut().filter(|_| line.len() <= MAX_LINE_BYTES && self.has_time());
            parser
                .and_then(|(state, scopes)| coloured(line, state, scopes))
                .unwrap_or(Span::raw(line).into())
        };
        code.lines().map(colour).collect()
    }
}

fn coloured<'a>(
    line: &'a str,
    state: &mut ParseState,
    scopes: &mut ScopeStack,
) -> Option<Line<'a>> {
    let steps = state.parse_line(line, &GRAMMARS).ok()?;
    let (mut spans, mut at) = (Vec::new(), 0);
    for (text, step) in ScopeRegionIterator::new(&steps, line) {
        scopes.apply(step).ok()?;
        let style_of =
            |scope: &Scope| STYLES.iter().find(|(prefix, _)| prefix.is_prefix_of(*scope));
        let style = scopes.as_slice().iter().rev().find_map(style_of).map(|(_, style)| *style);
        spans.push(Span::styled(&line[at..at + text.len()], style.unwrap_or_default()));
        at += text.len();
    }
    Some(spans.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_coloured_only_when_asked_and_keeps_its_text() {
        let code = "if x == 'a':  # why";
        let [plain, coloured] =
            [false, true].map(|on| Highlighter::new(on).lines("python", code).remove(0));
        assert_eq!(plain, Line::from(Span::raw(code)));
        assert_eq!(coloured.to_string(), code);
        assert!(coloured.spans.contains(&Span::styled("if", theme::CODE)));
    }
}
