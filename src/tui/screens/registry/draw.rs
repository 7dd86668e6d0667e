//! Drawing the Registry view.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::layout::Pane;
use super::side_lists::{draw_publishers, draw_revisions};
use super::state::RegistryScreen;
use crate::present::{findings, theme};
use crate::tui::context::Context;
use crate::tui::keys::{Command, Group};
use crate::tui::widgets::frame::{self, draw_absence, draw_composed, draw_frames, draw_titles};

impl RegistryScreen {
    pub(super) fn draw_panes(&self, cx: &Context, buffer: &mut Buffer) {
        let has_keys = |pane| self.focus == pane && !cx.has_dialog;
        let area = |pane| self.panes.of(pane);
        draw_frames(&self.panes.0, has_keys(self.focus).then(|| area(self.focus)), buffer);
        draw_publishers(
            &self.publishers,
            area(Pane::Publishers),
            has_keys(Pane::Publishers),
            cx,
            buffer,
        );
        self.draw_skills(area(Pane::Skills), has_keys(Pane::Skills), cx, buffer);
        let revisions = area(Pane::Revisions);
        draw_revisions(
            &self.revisions,
            &self.preview,
            revisions,
            has_keys(Pane::Revisions),
            cx,
            buffer,
        );
        match self.skills.selected(&cx.catalogue) {
            _ if self.welcome.is_shown => self.welcome.draw(area(Pane::Preview), cx, buffer),
            Some(_) => self.preview.draw(has_keys(Pane::Preview), cx, buffer),
            None => draw_no_preview(area(Pane::Preview), cx, buffer),
        }
    }

    fn draw_skills(&self, area: Rect, has_keys: bool, cx: &Context, buffer: &mut Buffer) {
        let skills = &self.skills;
        let mut left = vec![frame::title("Skills")];
        if self.filter.field.is_some() || !self.filter.text.is_empty() {
            left.push(Span::styled(format!(" /{}", self.filter.text), theme::ACCENT));
        }
        let more = if cx.catalogue.is_complete { "" } else { "…" };
        let position = frame::position(skills.list.index, skills.len());
        let right = vec![
            Span::styled(skills.marks.counted(), theme::HEADING),
            Span::styled(if skills.is_fuzzy { "similar, " } else { "" }, theme::CAUTION),
            Span::styled(format!("{position}{more}"), theme::QUIET),
        ];
        draw_titles(left, right, area, buffer);
        if skills.len() > 0 {
            return self.table.draw(skills, has_keys, cx, buffer);
        }
        let text = match (skills.publisher(), &cx.feed.connection_error) {
            (_, Some(_)) if !cx.catalogue.is_complete => "The skills could not be loaded.".into(),
            _ if !cx.catalogue.is_complete => "Loading…".into(),
            _ if skills.awaits_duplicates() => "Comparing the skills…".into(),
            _ if self.filter.text.is_empty() => "No skills here yet.".into(),
            (Some(publisher), _) => format!("No skill of {publisher} matches."),
            (None, _) => "No skill matches.".to_owned(),
        };
        draw_absence(&text, frame::inside(area), buffer);
    }
}

fn draw_no_preview(area: Rect, cx: &Context, buffer: &mut Buffer) {
    draw_titles(frame::title("Preview"), "", area, buffer);
    draw_composed(frame::inside(area), buffer, |sheet| match &cx.feed.connection_error {
        Some(error) => {
            let key = cx.keys.key_for(Group::Views, Command::Switch);
            findings::error(sheet, error);
            sheet.gap();
            sheet.push(format!(
                "It is tried again every second. {key} connects to another registry."
            ));
        }
        None if cx.catalogue.is_complete => sheet.push_text("No skill is selected.", theme::QUIET),
        None => {}
    });
}
