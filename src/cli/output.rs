//! The two streams. Data goes to stdout and all else to stderr.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressStyle};
use ratatui::backend::IntoCrossterm;
use ratatui::text::{Line, Span};
use serde_json::Value;

use crate::model::{Error, Result};
use crate::present::{self, Sheet, findings, theme};
use crate::text::is_hidden;

#[derive(Clone, Copy)]
struct Stream {
    /// Text is wrapped only for a terminal.
    width: usize,
    colour: bool,
}

impl Stream {
    fn of(stream: &(impl anstream::stream::RawStream + IsTerminal)) -> Self {
        let columns =
            IsTerminal::is_terminal(stream).then(crossterm::terminal::size).and_then(Result::ok);
        let width = columns.map(|(columns, _)| usize::from(columns)).filter(|width| *width >= 20);
        let colour = AutoStream::choice(stream) != ColorChoice::Never;
        Self { width: width.unwrap_or(usize::MAX), colour }
    }

    fn render(self, rows: &[Line]) -> String {
        let mut text = String::new();
        for row in rows {
            for span in row {
                match self.colour && span.style != theme::PLAIN {
                    true => {
                        text.push_str(&span.style.into_crossterm().apply(&span.content).to_string())
                    }
                    false => text.push_str(&span.content),
                }
            }
            text.truncate(text.trim_end_matches(' ').len());
            text.push('\n');
        }
        text
    }

    fn compose(self, options: &str, fill: impl FnOnce(&mut Sheet)) -> String {
        let mut sheet = Sheet::for_shell(self.width, options);
        fill(&mut sheet);
        self.render(sheet.rows())
    }
}

pub struct Output {
    pub json: bool,
    /// Those that a command in a hint needs, to reach the same registry.
    options: String,
    stdout: Stream,
    stderr: Stream,
}

/// Standard output, where a reader that has left, such as `head`, is no error.
pub struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
            _ => Ok(bytes.len()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write(bytes: &[u8]) -> Result<()> {
    Stdout.write_all(bytes).map_err(|cause| Error::unable("write the output", cause))
}

/// An archive replaces only another.
fn require_replaceable(path: &Path) -> Result<()> {
    let mut start = Vec::new();
    if path.is_file() {
        let _ = std::fs::File::open(path).and_then(|file| file.take(2).read_to_end(&mut start));
    }
    match &start[..] {
        b"" | b"PK" => Ok(()),
        _ => Err(Error::refused(format!("{} exists, and is not an archive", path.display()))
            .with_hint("choose another name")),
    }
}

/// JSON escapes only the first 32 control characters, and terminals obey others too.
fn escape_hidden(json: &str) -> Cow<'_, str> {
    let needs_escape = |c: char| c != '\n' && is_hidden(c);
    if !json.contains(needs_escape) {
        return json.into();
    }
    let escape = |c: char| match needs_escape(c) {
        true => c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
        false => c.to_string(),
    };
    json.chars().map(escape).collect::<String>().into()
}

impl Output {
    pub fn new(json: bool, options: String) -> Self {
        Self { json, options, stdout: Stream::of(&io::stdout()), stderr: Stream::of(&io::stderr()) }
    }

    pub fn print(&self, fill: impl FnOnce(&mut Sheet)) -> Result<()> {
        write(self.stdout.compose(&self.options, fill).as_bytes())
    }

    /// For a value that is to be copied whole.
    pub fn print_unwrapped(&self, line: &str) -> Result<()> {
        write(format!("{}\n", crate::text::visible(line)).as_bytes())
    }

    pub fn print_json(&self, value: &Value) -> Result<()> {
        write(escape_hidden(&format!("{value:#}\n")).as_bytes())
    }

    /// One result, as JSON or as text.
    pub fn one(&self, json: impl FnOnce() -> Value, text: impl FnOnce(&mut Sheet)) -> Result<()> {
        if self.json { self.print_json(&json()) } else { self.print(text) }
    }

    /// A list, as a JSON array or as a table.
    pub fn many<'a, T, const N: usize>(
        &self,
        items: &'a [T],
        json: impl Fn(&T) -> Value,
        header: [&'a str; N],
        row: impl Fn(&'a T) -> [Span<'a>; N],
    ) -> Result<()> {
        self.many_styled(items, json, header, |item| row(item).map(Line::from))
    }

    /// The same, for cells that have more than one style.
    pub fn many_styled<'a, T, const N: usize>(
        &self,
        items: &'a [T],
        json: impl Fn(&T) -> Value,
        header: [&'a str; N],
        row: impl Fn(&'a T) -> [Line<'a>; N],
    ) -> Result<()> {
        if self.json {
            return self.print_json(&items.iter().map(json).collect());
        }
        if items.is_empty() {
            self.say(|sheet| sheet.push("There are none."));
            return Ok(());
        }
        let rows = [header.map(|title| Span::styled(title, theme::STRONG).into())]
            .into_iter()
            .chain(items.iter().map(row));
        let rows = rows.map(Vec::from).collect();
        write(self.stdout.render(&present::columns(rows, self.stdout.width)).as_bytes())
    }

    /// Writes an archive to a file or, for `-`, to standard output.
    pub fn archive(&self, path: &Path, bytes: &[u8], json: Value, summary: &str) -> Result<()> {
        if path != Path::new("-") {
            require_replaceable(path)?;
            crate::workflow::save(path, bytes, true)?;
            let text = format!(
                "Wrote {} ({}): {summary}",
                path.display(),
                crate::text::size(bytes.len() as u64)
            );
            return self.one(|| json, |sheet| sheet.push(text));
        }
        match io::stdout().is_terminal() {
            true => {
                Err(Error::invalid("an archive is not written to a terminal")
                    .with_hint("name a file"))
            }
            false => write(bytes),
        }
    }

    pub fn say(&self, fill: impl FnOnce(&mut Sheet)) {
        // There is nowhere left to report that stderr is closed.
        let _ = io::stderr().write_all(self.stderr.compose(&self.options, fill).as_bytes());
    }

    pub fn warn(&self, text: &str) {
        self.say(|sheet| {
            sheet.push_hanging(Span::styled("warning: ", theme::CAUTION.bold()), text)
        });
    }

    pub fn error(&self, error: &Error) {
        self.say(|sheet| findings::error(sheet, error));
    }

    /// A spinner that counts rows, until the result is dropped.
    pub fn tally(&self, doing: &'static str) -> impl Fn(usize) + Sync + use<> {
        let bar = self.progress(doing, 1);
        bar.set_style(
            ProgressStyle::with_template("{spinner} {msg}: {human_pos} rows")
                .unwrap_or_else(|_| ProgressStyle::default_spinner()),
        );
        move |rows| bar.inc(rows as u64)
    }

    /// A bar, or for one thing a spinner, that shows only on a terminal and leaves no trace.
    pub fn progress(&self, doing: &'static str, total: usize) -> ProgressBar {
        let template = match total {
            0 | 1 => "{spinner} {msg}",
            _ => "{spinner} {msg} {wide_bar} {pos}/{len}",
        };
        let style =
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(total as u64)
            .with_style(style)
            .with_message(doing)
            .with_finish(indicatif::ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        bar
    }
}
