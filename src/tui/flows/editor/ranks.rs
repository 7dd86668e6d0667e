//! Where the skill that is being edited ranks for its prompts.

use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::blocking;
use crate::package::{Prompt, Prompts};
use crate::present::{fit, search, spread, theme};
use crate::registry::Feature;
use crate::tui::context::Context;
use crate::tui::slot::Slot;
use crate::tui::widgets::frame::{draw_lines, draw_titles, rule};
use crate::workflow::drafts::{self, Ranks};
use crate::workflow::editing::SkillMdBuffer;

/// No more than this are ranked again at each change.
const MOST_PROMPTS: usize = 30;

#[derive(Default)]
pub struct RankPane {
    from_files: Slot<(), Prompts>,
    /// The newest first.
    typed: Vec<Prompt>,
    /// For a text, at a point of the change feed.
    asked: Slot<(Arc<str>, i64, Vec<Prompt>), Arc<Ranks>>,
    /// It stays until the next has come.
    shown: Option<Arc<Ranks>>,
}

impl RankPane {
    pub fn add(&mut self, prompt: &str) {
        let prompt = Prompt::new(prompt, true);
        self.typed.retain(|it| *it != prompt);
        self.typed.splice(..0, Some(prompt).filter(|it| !it.text.is_empty()));
    }

    pub fn follow(&mut self, buffer: &Arc<SkillMdBuffer>, text: &str, cx: &mut Context) {
        let can_rank = cx.about.service.has(Feature::Discovery);
        self.from_files.follow(can_rank.then_some(()), &mut cx.tasks, |(), _| {
            let buffer = buffer.clone();
            async move { Ok(blocking(move || buffer.prompts()).await) }
        });
        let from_files = self.from_files.get().into_iter().flat_map(|it| &it.all);
        let prompts: Vec<Prompt> =
            self.typed.iter().chain(from_files).take(MOST_PROMPTS).cloned().collect();
        // An answer for a text that has changed since would be thrown away, so each is waited for.
        let awaited = self.asked.awaited().cloned();
        let is_latest = awaited.is_none();
        let latest = || (!prompts.is_empty()).then(|| (text.into(), cx.feed.sequence, prompts));
        let wanted = awaited.or_else(latest);
        let skill = buffer.origin.as_ref().map(|(skill, ..)| skill.id.clone());
        let has_come =
            self.asked.follow(wanted, &mut cx.tasks, |(text, _, prompts), world| async move {
                let draft = drafts::of_text(&text, skill);
                drafts::rank(&*world.registry, &draft, &prompts).await.map(Arc::new)
            });
        if has_come {
            self.shown = self.asked.get().cloned();
            if !is_latest {
                self.follow(buffer, text, cx);
            }
        }
    }

    /// How many rows it takes of `room`.
    pub fn height(&self, room: u16) -> u16 {
        match &self.shown {
            Some(ranks) => (ranks.all.len() as u16 + 1).min(room / 4).min(9),
            None => 2 * u16::from(self.asked.error().is_some()),
        }
    }

    /// What was typed comes first, and then what is amiss.
    fn rows(&self, ranks: &Ranks, width: usize) -> Vec<Line<'static>> {
        let mut all: Vec<_> = ranks.all.iter().collect();
        all.sort_by_key(|(prompt, standing)| {
            let typed_at = self.typed.iter().position(|it| it == prompt);
            (typed_at.unwrap_or(usize::MAX), !search::is_amiss(prompt, standing))
        });
        let row = |(prompt, standing): &(Prompt, _)| {
            let rank = search::rank(prompt, standing);
            let rank = Span::styled(format!("{:>3} ", rank.content), rank.style);
            let above = Span::styled(search::outranked(standing).unwrap_or_default(), theme::QUIET);
            let above = fit(above, width * 2 / 5);
            let room = width.saturating_sub(above.width() + 2);
            spread(fit(vec![rank, search::prompt(prompt).into()], room), above, width)
        };
        all.into_iter().map(row).collect()
    }

    pub fn draw(&self, area: Rect, buffer: &mut Buffer) {
        let width = usize::from(area.width);
        let (title, rows) = match (&self.shown, self.asked.error()) {
            _ if area.is_empty() => return,
            (Some(ranks), _) => (search::tally(ranks), self.rows(ranks, width)),
            (None, error) => {
                let cause = error.map(|it| fit(Span::styled(&it.message, theme::CAUTION), width));
                ("Not ranked".to_owned(), cause.into_iter().collect())
            }
        };
        draw_lines([rule(width)].into_iter().chain(rows), area, buffer);
        draw_titles(fit(&*title, width.saturating_sub(4)), "", area, buffer);
    }
}
