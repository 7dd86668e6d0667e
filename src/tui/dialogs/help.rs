//! The keys that apply where help was asked for. One that is unavailable says why.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::{Dialog, Modal, Reply};
use crate::present::{Sheet, fit_middle, theme};
use crate::tui::app::App;
use crate::tui::cursor::Scroll;
use crate::tui::effects::Task;
use crate::tui::field::{Field, Typed};
use crate::tui::keys::{Binding, Command, Context};
use crate::tui::view::widgets::{Popup, draw_scrolled};

const KEYS_WIDTH: usize = 15;
const WIDTH: u16 = 96;

pub struct Help {
    rows: Vec<(Context, Binding, Option<String>)>,
    search: Field,
    is_typing: bool,
    sheet: Sheet,
    scroll: Scroll,
}

impl App {
    pub(in crate::tui) fn open_help(&mut self) {
        let obstacle = |command| {
            self.check(command).err().filter(|_| self.dialogs.is_empty()).map(|it| it.message)
        };
        let rows = self.contexts().into_iter().flat_map(|context| {
            self.keys
                .bindings(context)
                .iter()
                .map(move |binding| (context, binding.clone(), obstacle(binding.command)))
        });
        let (rows, search) = (rows.collect(), Field::line(""));
        let help = Help {
            rows,
            search,
            is_typing: false,
            sheet: Sheet::default(),
            scroll: Scroll::default(),
        };
        self.dialogs.push(Dialog::Help(help));
    }
}

impl Modal for Help {
    fn contexts(&self) -> &'static [Context] {
        if self.is_typing { &[Context::Searching] } else { &[Context::Help, Context::Moving] }
    }

    fn command(&mut self, command: Command, _: &App) -> Reply {
        match command {
            Command::Move(motion) => self.scroll.go(motion, self.sheet.rows().len()),
            Command::Search | Command::Enter => self.is_typing = command == Command::Search,
            _ if self.is_typing => (self.search, self.is_typing) = (Field::line(""), false),
            _ => return Reply::Close,
        }
        Reply::Stay
    }

    fn take(&mut self, typed: Typed) {
        if self.is_typing {
            self.search.take(typed);
        }
    }

    fn settle(&mut self, body: Rect) -> Option<Task> {
        let popup = Popup::up_to(WIDTH, body);
        let query = self.search.text().to_lowercase();
        let is_found = |binding: &Binding| {
            format!("{} {}", binding.keys, binding.help).to_lowercase().contains(&query)
        };
        let (mut sheet, mut section) = (Sheet::new(popup.width()), None);
        for (context, binding, obstacle) in
            self.rows.iter().filter(|(_, binding, _)| is_found(binding))
        {
            if section.replace(context) != Some(context) {
                sheet.heading(context.title());
            }
            let keys = Span::styled(format!("{:KEYS_WIDTH$}", binding.keys), theme::STRONG);
            sheet.push_hanging(keys, binding.help);
            if let Some(why) = obstacle {
                let why = fit_middle(
                    Span::styled(why, theme::QUIET),
                    sheet.width().saturating_sub(KEYS_WIDTH + 2),
                );
                sheet
                    .push_hanging(Span::styled(format!("{:KEYS_WIDTH$}└ ", ""), theme::QUIET), why);
            }
        }
        if section.is_none() {
            sheet.push("No key matches.");
        }
        self.scroll.settle(sheet.rows().len(), popup.most_rows());
        self.sheet = sheet;
        None
    }

    fn draw(&self, body: Rect, buffer: &mut Buffer) {
        let popup = Popup::up_to(WIDTH, body);
        let title = match (self.search.text(), self.is_typing) {
            (query, false) if query.is_empty() => "Keys".to_owned(),
            (query, _) => format!("Keys /{query}"),
        };
        let inside = popup.draw(&title, theme::ACCENT, popup.most_rows(), buffer);
        draw_scrolled(&self.sheet, self.scroll.top, inside, buffer);
    }
}
