//! The difference between two packages.

use ratatui::text::Span;

use super::{Sheet, theme};
use crate::package::{DiffLine, FileDiff, FileInfo, FileStatus};
use crate::text::size;

pub fn render(sheet: &mut Sheet, diffs: &[FileDiff]) {
    if diffs.is_empty() {
        sheet.push(Span::styled("The content is the same.", theme::QUIET));
    }
    for (index, FileDiff { status, lines }) in diffs.iter().enumerate() {
        if index > 0 {
            sheet.gap();
        }
        let (word, style, file) = match status {
            FileStatus::Added(file) => ("added ", theme::GOOD, file),
            FileStatus::Removed(file) => ("removed ", theme::BAD, file),
            FileStatus::Changed { new, .. } => ("changed ", theme::CAUTION, new),
        };
        let title = [
            Span::styled(&file.path, theme::STRONG),
            Span::styled(mode_change(status), theme::CAUTION),
        ];
        sheet.push_hanging(Span::styled(word, style.bold()), Vec::from(title));
        match lines {
            Some(lines) => lines.iter().for_each(|line| render_line(sheet, line)),
            None => sheet.push(Span::styled(
                format!("  binary or too large to show, {}", size(file.size)),
                theme::QUIET,
            )),
        }
    }
}

fn mode_change(status: &FileStatus) -> &'static str {
    match status {
        FileStatus::Added(FileInfo { executable: true, .. }) => " (executable)",
        FileStatus::Changed { old, new } if old.executable != new.executable => {
            match new.executable {
                true => " (now executable)",
                false => " (no longer executable)",
            }
        }
        _ => "",
    }
}

fn render_line(sheet: &mut Sheet, line: &DiffLine) {
    let (sign, text, style) = match line {
        DiffLine::Hunk(number) => {
            return sheet.push(Span::styled(format!("@ line {number}"), theme::ACCENT));
        }
        DiffLine::Same(text) => ("  ", text, theme::PLAIN),
        DiffLine::Added(text) => ("+ ", text, theme::GOOD),
        DiffLine::Removed(text) => ("- ", text, theme::BAD),
    };
    sheet.push_hanging(Span::styled(sign, style), Span::styled(text, style));
}
