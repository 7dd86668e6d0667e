//! Where each pane goes in a window of any size.

use ratatui::layout::Rect;

use crate::tui::app::{App, Pane};
use crate::tui::views::View;

/// Below this width the lists and the preview cannot stand side by side.
const SIDE_BY_SIDE: u16 = 76;
/// Below this width the preview takes the whole window while it has the focus.
const ROOMY: u16 = 110;
/// From this height a narrow window has the preview under the lists.
const TALL: u16 = 40;

pub struct Panes {
    pub header: Rect,
    pub body: Rect,
    pub footer: Rect,
    /// In the order of `Pane`. A hidden one keeps the place that it would have.
    areas: [Rect; 4],
    shown: [bool; 4],
}

/// Three frames, each sharing a border with the next.
fn stack_lists(area: Rect, publishers: usize) -> [Rect; 3] {
    let rows = area.height.saturating_sub(4);
    let first = u16::try_from(publishers).unwrap_or(u16::MAX).min((rows / 4).max(1));
    let last = (rows / 6).clamp(1, 6);
    let middle = rows.saturating_sub(first + last);
    let frame = |above: u16, rows: u16| {
        Rect { y: area.y + above, height: rows + 2, ..area }.intersection(area)
    };
    [frame(0, first), frame(first + 1, middle), frame(first + middle + 2, last)]
}

impl Panes {
    pub fn of(app: &App) -> Self {
        let Rect { width, height, .. } = app.area;
        let body = Rect::new(0, 1, width, height.saturating_sub(2));
        let reading = app.focus == Pane::Preview;
        let (lists, mut preview, both) = if width < ROOMY && height >= TALL {
            let above = body.height / 2;
            (
                Rect { height: above, ..body },
                Rect::new(0, 1 + above, width, body.height - above),
                true,
            )
        } else if width >= SIDE_BY_SIDE {
            let left = (width / 5 * 2).clamp(40, 64);
            (
                Rect { width: left, ..body },
                Rect { x: left, width: width - left, ..body },
                width >= ROOMY || !reading,
            )
        } else {
            (body, body, false)
        };
        if reading && !both {
            preview = body;
        }
        let [publishers, skills, revisions] = match app.view {
            View::Registry => stack_lists(lists, app.catalogue.publishers.len() + 1),
            // The query takes the place of the publishers.
            View::Search => {
                let below =
                    Rect { y: lists.y + 2, height: lists.height.saturating_sub(2), ..lists };
                [Rect { height: lists.height.min(3), ..lists }, below, Rect::ZERO]
            }
            _ => [Rect::ZERO, lists, Rect::ZERO],
        };
        let mut areas = [publishers, skills, revisions, preview];
        let mut shown = areas.map(|area| !area.is_empty() && (both || !reading));
        shown[Pane::Preview as usize] = both || reading;
        if app.zoomed {
            areas[app.focus as usize] = body;
            shown = std::array::from_fn(|index| index == app.focus as usize);
        }
        let row = |y| Rect::new(0, y, width, 1);
        Self { header: row(0), body, footer: row(height.saturating_sub(1)), areas, shown }
    }

    pub fn visible(&self) -> Vec<(Pane, Rect)> {
        let all = [Pane::Publishers, Pane::Skills, Pane::Revisions, Pane::Preview];
        all.into_iter().zip(self.areas).filter(|(pane, _)| self.shown[*pane as usize]).collect()
    }

    pub fn rows(&self, pane: Pane) -> usize {
        self.areas[pane as usize].height.saturating_sub(2).into()
    }

    /// The width and height that a view other than the Registry has for its text.
    pub fn text_size(&self) -> (usize, usize) {
        (super::lists::row_width(self.areas[Pane::Preview as usize]), self.rows(Pane::Preview))
    }

    /// The width and height that the preview has for its text.
    pub fn preview_size(&self) -> (usize, usize) {
        let text = super::preview::text_area(self.areas[Pane::Preview as usize]);
        (text.width.into(), text.height.into())
    }
}
