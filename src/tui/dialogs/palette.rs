//! Every command of the view, found by name. One that is unavailable says why.

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Dialog, Modal, Reply};
use crate::present::{fit, spread, theme};
use crate::tui::app::App;
use crate::tui::cursor::Cursor;
use crate::tui::effects::Task;
use crate::tui::field::{Field, Typed};
use crate::tui::keys::{Binding, Command, Context};
use crate::tui::view::widgets::{Popup, draw_lines, highlighted};

const ROWS: usize = 12;

pub struct Palette {
    /// Each with the reason that it is unavailable, if it is.
    choices: Vec<(Binding, Option<String>)>,
    shown: Vec<usize>,
    field: Field,
    cursor: Cursor,
}

impl App {
    pub(in crate::tui) fn open_palette(&mut self) {
        let bindings = self.contexts().into_iter().flat_map(|context| self.keys.bindings(context));
        let is_motion = |it: &Binding| {
            matches!(it.command, Command::Move(_) | Command::ScrollPreview(_) | Command::Palette)
        };
        let choices: Vec<_> = bindings
            .filter(|it| !is_motion(it))
            .map(|it| (it.clone(), self.check(it.command).err().map(|it| it.message)))
            .collect();
        let (shown, field) =
            ((0..choices.len()).collect(), Field::line("").placeholder("type a command"));
        self.dialogs.push(Dialog::Palette(Palette {
            choices,
            shown,
            field,
            cursor: Cursor::default(),
        }));
    }
}

impl Palette {
    fn selected(&self) -> Option<&(Binding, Option<String>)> {
        self.shown.get(self.cursor.index).map(|at| &self.choices[*at])
    }
}

impl Modal for Palette {
    fn contexts(&self) -> &'static [Context] {
        &[Context::Palette]
    }

    fn command(&mut self, command: Command, _: &App) -> Reply {
        match (command, self.selected()) {
            (Command::Move(motion), _) => self.cursor.go(motion, self.shown.len()),
            (Command::Enter, Some((binding, None))) => {
                let command = binding.command;
                return Reply::then(move |app| {
                    app.dialogs.pop();
                    app.execute(command);
                });
            }
            (Command::Enter, _) => {}
            _ => return Reply::Close,
        }
        Reply::Stay
    }

    fn take(&mut self, typed: Typed) {
        self.field.take(typed);
        let pattern = Pattern::new(
            &self.field.text(),
            CaseMatching::Ignore,
            Normalization::Smart,
            AtomKind::Fuzzy,
        );
        let (mut matcher, mut letters) = (Matcher::new(Config::DEFAULT), Vec::new());
        matcher.config.prefer_prefix = true;
        let mut scored: Vec<_> = (self.choices.iter().enumerate())
            .filter_map(|(at, (binding, _))| {
                let mut score =
                    |text| pattern.score(Utf32Str::new(text, &mut letters), &mut matcher);
                Some((
                    std::cmp::Reverse(
                        score(binding.label).map(|it| it + 1).max(score(binding.help))?,
                    ),
                    at,
                ))
            })
            .collect();
        scored.sort();
        (self.shown, self.cursor.index) = (scored.into_iter().map(|(_, at)| at).collect(), 0);
    }

    fn settle(&mut self, body: Rect) -> Option<Task> {
        self.cursor
            .settle(self.shown.len(), ROWS.min(Popup::within(body).most_rows().saturating_sub(2)));
        None
    }

    fn draw(&self, body: Rect, buffer: &mut Buffer) {
        let popup = Popup::within(body);
        let inside = popup.draw("Commands", theme::ACCENT, ROWS + 2, buffer);
        self.field.draw(Rect { height: inside.height.min(1), ..inside }, buffer);
        let rule = match self.selected() {
            Some((_, Some(reason))) => fit(Span::styled(reason, theme::CAUTION), popup.width()),
            _ => Line::styled("─".repeat(popup.width()), theme::QUIET),
        };
        let rows = self.cursor.window(self.shown.len()).map(|index| {
            let (binding, reason) = &self.choices[self.shown[index]];
            let help = Span::styled(
                binding.help,
                if reason.is_some() { theme::QUIET } else { theme::PLAIN },
            );
            highlighted(
                spread(help, Span::styled(binding.first_key(), theme::HEADING), popup.width()),
                index == self.cursor.index,
            )
        });
        draw_lines([Line::default(), rule].into_iter().chain(rows), inside, buffer);
    }
}
