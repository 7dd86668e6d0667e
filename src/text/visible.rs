//! Characters that a terminal would obey or hide, turned into marks that a reader can see.

use std::borrow::Cow;

use unicode_general_category::{GeneralCategory, get_general_category};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Whether a character is a control, reorders text, or takes no room on screen.
pub fn is_hidden(c: char) -> bool {
    use GeneralCategory::{Control, Format, LineSeparator, ParagraphSeparator};
    if c.is_ascii() {
        return c.is_ascii_control();
    }
    let filler = matches!(c, '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}');
    let selector = matches!(c, '\u{fe00}'..='\u{fe0f}' | '\u{e0000}'..='\u{e0fff}');
    filler
        || selector
        || matches!(get_general_category(c), Control | Format | LineSeparator | ParagraphSeparator)
}

/// Emoji and joined scripts need a joiner or a selector after a visible character.
fn is_ordinary_sequence(grapheme: &str) -> bool {
    let Some(base) = grapheme.chars().next() else { return true };
    let can_join = !base.is_ascii() || grapheme.ends_with('\u{20e3}');
    let joins = |c| matches!(c, '\u{200c}' | '\u{200d}' | '\u{fe0e}' | '\u{fe0f}');
    let mut hidden_run = 0;
    can_join
        && !is_hidden(base)
        && grapheme.width() > 0
        && grapheme.chars().all(|c| {
            hidden_run = if is_hidden(c) { hidden_run + 1 } else { 0 };
            hidden_run == 0 || (joins(c) && hidden_run <= 2)
        })
}

fn mark(c: char) -> String {
    const CONTROL_PICTURES: u32 = 0x2400;
    match char::from_u32(CONTROL_PICTURES + c as u32) {
        Some(picture) if c < ' ' => picture.to_string(),
        _ => format!("<U+{:04X}>", c as u32),
    }
}

/// `text` as runs that are safe to print, each with whether it is a mark for something hidden.
pub fn pieces(text: &str) -> Vec<(Cow<'_, str>, bool)> {
    if !text.chars().any(is_hidden) {
        return vec![(text.into(), false)];
    }
    let mut pieces = Vec::new();
    let mut shown_from = 0;
    for (start, grapheme) in text.grapheme_indices(true) {
        if is_ordinary_sequence(grapheme) {
            continue;
        }
        for (offset, c) in grapheme.char_indices().filter(|(_, c)| is_hidden(*c)) {
            pieces.push((text[shown_from..start + offset].into(), false));
            pieces.push((mark(c).into(), true));
            shown_from = start + offset + c.len_utf8();
        }
    }
    pieces.push((text[shown_from..].into(), false));
    pieces
}

/// `text` as one line that is safe to print.
pub fn visible(text: &str) -> String {
    pieces(text).into_iter().map(|(piece, _)| piece).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_and_invisible_characters_become_marks() {
        assert_eq!(visible("a\x1b[2Jb\u{9b}\r\n"), "a␛[2Jb<U+009B>␍␊");
        assert_eq!(visible("a\u{202e}b\u{200b}"), "a<U+202E>b<U+200B>");
        assert_eq!(visible("🏴\u{e0041}x\u{200d}"), "🏴<U+E0041>x<U+200D>");
        assert_eq!(visible("☺\u{fe0f}\u{fe0f}\u{fe0f}"), format!("☺{}", "<U+FE0F>".repeat(3)));
    }

    #[test]
    fn emoji_and_ordinary_scripts_are_left_alone() {
        for text in ["👩‍💻 ⚠️ 1️⃣ ❤️‍🔥", "使い方 e\u{301}", "می\u{200c}خواهم"]
        {
            assert_eq!(visible(text), text);
        }
    }
}
