//! What each key and click does on the Registry view.

use ratatui::layout::Position;

use super::layout::Pane;
use super::state::RegistryScreen;
use super::table::title;
use crate::model::{Column, Criteria, Filter, Sort};
use crate::tui::context::Context;
use crate::tui::dialogs::{Choice, Menu};
use crate::tui::flows::upload::PathPrompt;
use crate::tui::flows::{adopt, editor};
use crate::tui::keys::Command;
use crate::tui::preview::Pick;
use crate::tui::widgets::{Field, Motion, Typed};

impl RegistryScreen {
    pub(super) fn take_command(&mut self, command: Command, cx: &mut Context) {
        if self.filter.field.is_some() {
            return self.command_filter(command, cx);
        }
        if self.find.is_some() {
            return self.command_find(command);
        }
        match command {
            Command::Move(motion) => self.go(self.focus, motion, cx),
            Command::ScrollPreview(motion) => self.preview.text.stride(motion),
            Command::Enter if self.focus == Pane::Preview => self.preview.open(),
            Command::Enter if self.focus == Pane::Skills && self.is_zoomed => {
                self.is_zoomed = false;
                self.focus = self.focus.next();
            }
            Command::Enter | Command::Next => self.focus = self.focus.next(),
            Command::Previous => self.focus = self.focus.previous(),
            Command::Back => self.back(cx),
            Command::Out => self.out(),
            Command::Zoom => self.is_zoomed = !self.is_zoomed,
            Command::NextTab => self.preview.step_tab(true),
            Command::PreviousTab => self.preview.step_tab(false),
            Command::Raw => self.preview.toggle_raw(),
            Command::Search if self.focus == Pane::Preview => {
                self.find = Some(Field::suggesting(self.preview.text.query()))
            }
            Command::Search => {
                self.focus = Pane::Skills;
                self.filter.begin(cx);
            }
            Command::NextMatch => self.preview.text.step_match(true),
            Command::PreviousMatch => self.preview.text.step_match(false),
            Command::Sort => cx.open(self.sort_menu(cx)),
            Command::Reverse => {
                let usual = Sort { column: Column::Name, is_reversed: false };
                let sort = self.skills.sort().unwrap_or(usual);
                self.skills.sort_by(Some(Sort { is_reversed: !sort.is_reversed, ..sort }));
            }
            Command::Mark => self.skills.toggle_mark(&cx.catalogue),
            Command::MarkAll => self.skills.toggle_all_marks(&cx.catalogue),
            Command::MarkRange => {
                self.focus = Pane::Skills;
                self.skills.hold_selection(&cx.catalogue);
                self.skills.marks.toggle_range(self.skills.list.index);
            }
            Command::Upload => cx.open(PathPrompt::new(self.last_path.clone())),
            Command::AdoptAll => adopt::all(cx),
            Command::New => editor::ask_for_new(cx),
            _ => self.act(command, cx),
        }
    }

    fn act(&mut self, command: Command, cx: &mut Context) {
        self.skills.marks.end_range();
        self.skills.hold_selection(&cx.catalogue);
        if let Err(reason) = self.selection().act(command, cx) {
            cx.refuse(&reason);
        } else if command == Command::RollBack {
            // It is the default that moves, so that is the one to watch.
            self.preview.pick = None;
        }
    }

    pub(super) fn take_text(&mut self, typed: Typed, cx: &mut Context) {
        if let Some(field) = &mut self.find {
            field.take(typed);
            self.preview.text.find(&field.text());
        } else if let Some(criteria) = self.filter.take(typed, cx) {
            self.skills.filter(criteria, &cx.catalogue);
        }
    }

    fn command_filter(&mut self, command: Command, cx: &mut Context) {
        let criteria = match command {
            Command::Move(motion) => return self.skills.go(motion, &cx.catalogue),
            Command::Back => return self.clear_filter(cx),
            Command::Next => self.filter.complete(cx),
            Command::Earlier => self.filter.bring_back(cx),
            _ => return self.filter.keep(cx),
        };
        if let Some(criteria) = criteria {
            self.skills.filter(criteria, &cx.catalogue);
        }
    }

    fn clear_filter(&mut self, cx: &Context) {
        self.filter.clear();
        self.skills.filter(Criteria::default(), &cx.catalogue);
    }

    fn command_find(&mut self, command: Command) {
        match command {
            Command::Move(motion) => self.preview.text.step_match(motion == Motion::Down),
            Command::Enter => self.find = None,
            Command::Back => {
                self.find = None;
                self.preview.text.find("");
            }
            _ => {}
        }
    }

    pub(super) fn go(&mut self, pane: Pane, motion: Motion, cx: &Context) {
        match pane {
            Pane::Publishers => self.publishers.go(motion),
            Pane::Skills => self.skills.list.go(motion),
            Pane::Revisions => self.revisions.go(motion),
            Pane::Preview => self.preview.go(motion),
        }
        self.choose_row(pane, cx);
    }

    /// Acts on the row that the cursor of `pane` has been put on.
    fn choose_row(&mut self, pane: Pane, cx: &Context) {
        match pane {
            Pane::Publishers => {
                let row = self.publishers.index.checked_sub(1);
                let chosen = row.and_then(|at| cx.catalogue.publishers().get(at));
                self.skills.choose_publisher(chosen.map(|(id, _)| id.clone()));
            }
            Pane::Skills => self.skills.hold_selection(&cx.catalogue),
            Pane::Revisions => {
                let revision = self.preview.revisions().and_then(|it| it.get(self.revisions.index));
                if let (Some(skill), Some(revision)) = (self.preview.skill(), revision) {
                    self.preview.pick = Some(Pick::new(skill.id.clone(), revision.id.clone()));
                }
            }
            Pane::Preview => {}
        }
    }

    pub(super) fn take_click(&mut self, at: Position, cx: &mut Context) {
        let Some(pane) = self.panes.at(at) else { return };
        self.filter.field = None;
        self.find = None;
        let has_hit_row = match pane {
            Pane::Publishers => self.publishers.click(at),
            Pane::Skills => self.skills.list.click(at),
            Pane::Revisions => self.revisions.click(at),
            // In a narrow window the focus would enlarge the preview, and move the tabs away.
            Pane::Preview if self.preview.click(at) => return,
            Pane::Preview => false,
        };
        self.focus = pane;
        if has_hit_row {
            self.choose_row(pane, cx);
        } else if let Some(column) = self.table.column_at(at) {
            self.skills.toggle_sort(column);
        }
    }

    fn back(&mut self, cx: &Context) {
        let in_list = matches!(self.focus, Pane::Publishers | Pane::Skills);
        if !self.preview.text.query().is_empty() {
            self.preview.text.find("");
        } else if in_list && !self.filter.text.is_empty() && !self.skills.marks.is_ranging() {
            self.clear_filter(cx);
        } else if in_list && !self.skills.marks.is_empty() {
            self.skills.marks.clear();
        } else if !std::mem::take(&mut self.is_zoomed) {
            self.out();
        }
    }

    fn out(&mut self) {
        let has_closed_file = self.focus == Pane::Preview && self.preview.close_file();
        if !has_closed_file && self.focus != Pane::Publishers {
            self.focus = self.focus.previous();
        }
    }

    fn sort_menu(&self, cx: &Context) -> Menu {
        let current = self.skills.sort();
        let choice = |column: &Column| {
            let sorted = current.filter(|sort| sort.column == *column);
            let sort = Sort { column: *column, is_reversed: false };
            let note = match column {
                _ if sorted.is_some() => "the other way round",
                Column::Updated => "newest first",
                Column::State => "not active first",
                Column::Size => "largest archive first",
                _ if column.descends() => "most first",
                _ => "",
            };
            let obstacle = cx.about.require_answerable(&Filter::default(), Some(sort)).err();
            Choice { text: title(*column, sorted).into(), note, shortcut: None, obstacle }
        };
        let first = current.map_or(0, |sort| sort.column as usize);
        let chosen = self.chosen_column.clone();
        let choose = move |at: usize, _: &mut Context| chosen.set(Some(Column::ALL[at]));
        Menu::new("Sort by", Column::ALL.iter().map(choice).collect(), first, choose).narrow()
    }
}
