//! The header, the status line and the footer.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};

use super::context::{Component, Context};
use super::keys::{Binding, Command, Group, View};
use super::widgets::Strip;
use super::widgets::frame::draw_lines;
use crate::model::{Code, Scope};
use crate::present::{Sheet, fit_middle, theme};
use crate::text::number;

const SPINNER: [char; 4] = ['|', '/', '-', '\\'];
const STATUS_ROWS: usize = 3;
/// In the footer the second follows the first, though it comes from a later group.
const NEIGHBOURS: [(Command, Command); 2] =
    [(Command::Search, Command::Show(View::Search)), (Command::Sort, Command::Zoom)];

/// The area between the header and the footer.
pub fn body_of(window: Rect) -> Rect {
    Rect::new(0, 1, window.width, window.height.saturating_sub(2))
}

/// Which views the header names, beside their keys.
#[derive(Clone, Copy, PartialEq)]
enum Names {
    /// So many are short, from the longest to the Registry's, but never that of the view that is shown.
    Shortened(usize),
    OfTheShown,
    None,
}

pub struct Bars<'a> {
    pub cx: &'a Context,
    pub screen: &'a dyn Component,
    /// The dialog in front, or else the screen.
    pub front: &'a dyn Component,
    pub view: View,
    pub area: Rect,
    pub spins: usize,
}

impl Bars<'_> {
    pub fn draw(&self, buffer: &mut Buffer) {
        draw_lines([self.header().line], self.row(0), buffer);
        self.draw_status(buffer);
        let (field_area, keys_area) = self.footer_areas();
        if let Some((name, field)) = self.front.footer_field() {
            let label = Span::styled(format!("{name}: "), theme::HEADING);
            let indent = label.width() as u16;
            draw_lines([label.into()], field_area, buffer);
            let width = field_area.width.saturating_sub(indent + 1);
            field.draw(Rect { x: field_area.x + indent, width, ..field_area }, buffer);
        }
        draw_lines([self.footer(keys_area.width.into()).line], keys_area, buffer);
    }

    /// That of a view's name in the header, or of a key in the footer.
    pub fn command_at(&self, at: Position) -> Option<Command> {
        let keys_area = self.footer_areas().1;
        match at.y {
            0 if !self.cx.has_dialog => self.header().target_at(self.row(0), at),
            _ => self.footer(keys_area.width.into()).target_at(keys_area, at),
        }
    }

    fn row(&self, y: u16) -> Rect {
        Rect::new(0, y, self.area.width, 1).inner(Margin::new(1, 0))
    }

    /// That of the field, which is empty unless one is being typed in, and that of the keys.
    fn footer_areas(&self) -> (Rect, Rect) {
        let row = self.row(self.area.height.saturating_sub(1));
        let width = if self.front.footer_field().is_some() { row.width / 2 } else { 0 };
        (Rect { width, ..row }, Rect { x: row.x + width, width: row.width - width, ..row })
    }

    fn header(&self) -> Strip<Command> {
        let width = usize::from(self.row(0).width);

        // These give way in turn: the breadcrumb, the usual scope, the views' names, the place.
        let needs_scope = self.cx.about.scope != Scope::default();
        let shortened = (0..=View::ALL.len()).map(|many| (needs_scope, Names::Shortened(many)));
        let mut layouts = [(true, Names::Shortened(0))]
            .into_iter()
            .chain(shortened)
            .chain([(needs_scope, Names::OfTheShown)])
            .map(|(with_scope, names)| (self.place(with_scope), self.tabs(names)));
        let (mut place, tabs) = layouts
            .find(|(place, tabs)| place.width() + tabs.width() < width)
            .unwrap_or_else(|| (self.place(needs_scope), self.tabs(Names::None)));
        let room = width.saturating_sub(tabs.width() + 1);
        if let Some(crumbs) = self.screen.breadcrumb(self.cx)
            && place.width() + crumbs.chars().count() + 5 <= room
        {
            place.push_span(format!("   {crumbs}"));
        }
        let place = fit_middle(place, room);
        let mut header = Strip::default();
        let padding = width.saturating_sub(place.width() + tabs.width());
        header.push_text(place);
        header.push_text(" ".repeat(padding));
        header.append(tabs);
        header
    }

    fn place(&self, with_scope: bool) -> Line<'static> {
        let about = &self.cx.about;
        let mut place = Line::from(Span::styled("skillreg  ", theme::HEADING));
        let label = about.label.trim_start_matches("https://").trim_start_matches("http://");
        place.extend(fit_middle(label, usize::from(self.area.width) / 3));
        if with_scope {
            place.push_span(Span::styled(format!(" · {}", about.scope), theme::QUIET));
        }
        if self.cx.require_writable().is_err() {
            place.push_span(Span::styled("  read-only", theme::CAUTION));
        }
        place
    }

    fn tabs(&self, names: Names) -> Strip<Command> {
        let mut in_turn = View::ALL.to_vec();
        in_turn.sort_by_key(|view| (*view == View::Registry, *view != View::Agents));
        let mut tabs = Strip::default();
        for view in View::ALL.iter().copied().filter(|view| view.has_tab()) {
            let key = self.cx.keys.key_for(Group::Views, Command::Show(view));
            let is_shown = view == self.view;
            let text = match names {
                Names::OfTheShown if is_shown => format!("{key} {view}"),
                Names::OfTheShown | Names::None => key.to_owned(),
                Names::Shortened(many) if in_turn[..many].contains(&view) && !is_shown => {
                    format!("{key} {}", view.short_name())
                }
                Names::Shortened(_) => format!("{key} {view}"),
            };
            tabs.push_text(if tabs.width() == 0 { "" } else { " " });
            let mut tab = Line::from(Span::styled(text, theme::tab(is_shown)));
            if let (View::Review, waiting @ 1..) = (view, self.cx.catalogue.waiting()) {
                tab.push_span(Span::styled(
                    format!(" ({})", number(waiting)),
                    theme::ACCENT.bold(),
                ));
            }
            tabs.push(tab, Command::Show(view));
        }
        tabs
    }

    /// It lies on the bottom of the frames, and grows upwards if it must.
    fn draw_status(&self, buffer: &mut Buffer) {
        let body = body_of(self.area);
        let mut sheet = Sheet::new(body.width.saturating_sub(6).into());
        self.status().into_iter().for_each(|line| sheet.push(line));
        let rows = &sheet.rows()[..sheet.rows().len().min(STATUS_ROWS)];
        let Some(width) = rows.iter().map(Line::width).max() else { return };
        let height = rows.len() as u16;
        // Above the frame's edge, it would leave the ends of other text beside it.
        let width = if height > 1 { body.width - 2 } else { width as u16 + 2 };
        let area = Rect::new(1, body.bottom() - height, width, height);
        Clear.render(area, buffer);
        draw_lines(rows.iter().cloned(), area.inner(Margin::new(1, 0)), buffer);
    }

    fn status(&self) -> Vec<Line<'static>> {
        let cx = self.cx;
        let mut lines: Vec<Line> =
            cx.outbox.status_message.iter().cloned().map(Line::from).collect();
        let is_typing = self.front.footer_field().is_some();
        if lines.is_empty() && is_typing {
            lines.extend(self.front.hint(cx));
        }
        if let [others @ .., last] = &cx.outbox.jobs[..] {
            let spinner = SPINNER[self.spins % SPINNER.len()];
            let mut text = format!("{spinner} {}…", last.label());
            if !others.is_empty() {
                text += &format!(" and {} more", others.len());
            }
            if cx.feed.is_silent() {
                text += " (the registry is not answering)";
            }
            let mut line = Line::from(Span::styled(text, theme::HEADING));
            if !cx.has_dialog && !is_typing {
                let key = cx.keys.first_key(self.front.groups(), Command::Back);
                line.push_span(format!("  {key} cancels"));
            }
            lines.push(line);
        } else if let Some(error) = &cx.feed.connection_error {
            let key = cx.keys.key_for(Group::Views, Command::Switch);
            let text = match error.code {
                Code::Unauthenticated => format!("Not let in: {error}; {key} connects anew"),
                _ => format!("Retrying: {error}"),
            };
            lines.push(Span::styled(text, theme::BAD.bold()).into());
        } else if cx.feed.is_silent() {
            lines.push(Span::styled("The registry is not answering", theme::BAD.bold()).into());
        }
        if lines.is_empty() && !cx.has_dialog {
            lines.extend(self.screen.hint(cx));
        }
        lines
    }

    /// The keys that apply now, as many as fit. The way to help is never the one left out.
    fn footer(&self, width: usize) -> Strip<Command> {
        let label = |binding: &Binding| self.front.label(binding.command).unwrap_or(binding.label);
        let entry = |binding: &Binding| {
            let key = Span::styled(binding.first_key().to_owned(), theme::HEADING);
            (Line::from(vec![key, format!(" {}", label(binding)).into()]), binding.command)
        };
        let mut bindings = self.cx.keys.reachable(self.front.groups());
        bindings
            .retain(|it| !label(it).is_empty() && self.front.check(it.command, self.cx).is_ok());
        // Activating is the next step for a disabled skill, so it leads.
        bindings.sort_by_key(|it| !matches!(it.command, Command::MoveTo(_)));
        for (first, second) in NEIGHBOURS {
            let place = |command| bindings.iter().position(|it| it.command == command);
            if let (Some(first), Some(second)) = (place(first), place(second)) {
                bindings[first + 1..=second].rotate_right(1);
            }
        }
        let (last, others): (Vec<_>, Vec<_>) = bindings
            .into_iter()
            .map(entry)
            .partition(|it| matches!(it.1, Command::Palette | Command::Help | Command::Quit));
        let mut room = (width + 2).saturating_sub(last.iter().map(|it| it.0.width() + 2).sum());
        let fitting = others.into_iter().take_while(|(line, _)| {
            room.checked_sub(line.width() + 2).inspect(|left| room = *left).is_some()
        });
        let mut footer = Strip::default();
        for (line, command) in fitting.chain(last) {
            footer.push(line, command);
            footer.push_text("  ");
        }
        footer
    }
}
