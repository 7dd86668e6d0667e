//! Files: their list, and each as it is written.

use ratatui::text::{Line, Span};

use super::{Sheet, highlight, spread, theme};
use crate::package::{FileBody, FileInfo};
use crate::text::size;

/// Lines after this many are not laid out, which bounds the memory that a view can take.
const MAX_LINES: usize = 250_001;

pub fn file_row(file: &FileInfo, width: usize) -> Line<'static> {
    let mode = Span::styled(if file.executable { "executable " } else { "" }, theme::CAUTION);
    let size = Span::styled(format!("{:>8}", size(file.size)), theme::QUIET);
    spread(file.path.as_str(), vec![mode, size], width)
}

pub fn files(sheet: &mut Sheet, files: &[FileInfo]) {
    let longest = files.iter().map(|file| Line::raw(&file.path).width()).max().unwrap_or(0);
    for file in files {
        sheet.push(file_row(file, sheet.width().min(longest + 24)));
    }
}

/// A file with line numbers.
pub fn numbered(sheet: &mut Sheet, file: &FileInfo, body: &FileBody) {
    let summary = match body {
        FileBody::Text(text) if text.is_empty() => "An empty file.".to_owned(),
        FileBody::Text(text) if text.lines().nth(MAX_LINES).is_none() => {
            let language = file.path.rsplit(['.', '/']).next().unwrap_or_default();
            let lines = highlight::lines(&language.to_lowercase(), text);
            let digits = lines.len().to_string().len();
            for (line, number) in lines.into_iter().zip(1..) {
                sheet.push_hanging(Span::styled(format!("{number:>digits$} "), theme::QUIET), line);
            }
            return;
        }
        FileBody::Binary => format!("A binary file of {}.", size(file.size)),
        _ => format!("A file of {}, too large to show here.", size(file.size)),
    };
    sheet.push(Span::styled(summary, theme::QUIET));
}
