//! Where each pane of the Registry view goes.

use ratatui::layout::{Position, Rect};

use crate::tui::widgets::{Side, Split};

const TABLE_WIDTH: u16 = 112;
/// In a lower column than this, the publishers have one row unless they have the focus.
const TALL: u16 = 28;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Pane {
    Publishers,
    #[default]
    Skills,
    Revisions,
    Preview,
}

impl Pane {
    const ALL: [Self; 4] = [Self::Publishers, Self::Skills, Self::Revisions, Self::Preview];

    pub fn next(self) -> Self {
        Self::ALL[(self as usize + 1) % Self::ALL.len()]
    }

    pub fn previous(self) -> Self {
        Self::ALL[(self as usize + Self::ALL.len() - 1) % Self::ALL.len()]
    }
}

/// How many rows the two small lists have.
#[derive(Clone, Copy)]
pub struct Needs {
    pub publishers: usize,
    pub revisions: usize,
}

/// The frames, in the order of [`Pane`]. That of a hidden pane is empty.
#[derive(Clone, Copy, Default)]
pub struct Panes(pub [Rect; 4]);

impl Panes {
    pub fn new(body: Rect, focus: Pane, is_zoomed: bool, needs: Needs) -> Self {
        if is_zoomed {
            return Self(Pane::ALL.map(|pane| if pane == focus { body } else { Rect::ZERO }));
        }
        let side = match focus {
            Pane::Publishers | Pane::Skills => Side::List,
            Pane::Revisions => Side::Beside,
            Pane::Preview => Side::Text,
        };
        let Split { list, text } = Split::new(body, side, false, TABLE_WIDTH);
        let most_publishers = match list.height {
            height if focus == Pane::Publishers => height / 2,
            ..TALL => 1,
            height => height / 8,
        };
        let most_revisions = text.height / if focus == Pane::Revisions { 3 } else { 7 };
        let height = |rows: usize, most: u16| rows.min(most.into()).max(1) as u16 + 2;
        let (publishers, skills) = stack(list, height(needs.publishers, most_publishers));
        let below = height(needs.revisions, most_revisions);
        let (preview, revisions) = stack(text, (text.height + 1).saturating_sub(below));
        Self([publishers, skills, revisions, preview])
    }

    /// With the room of the revisions given to the preview.
    pub fn without_revisions(self) -> Self {
        let [publishers, skills, revisions, preview] = self.0;
        let preview = if revisions.is_empty() { preview } else { preview.union(revisions) };
        Self([publishers, skills, Rect::ZERO, preview])
    }

    pub fn of(&self, pane: Pane) -> Rect {
        self.0[pane as usize]
    }

    /// A border that two share belongs to the lower, whose title is on it.
    pub fn at(&self, at: Position) -> Option<Pane> {
        let lower_first = [Pane::Skills, Pane::Revisions, Pane::Publishers, Pane::Preview];
        lower_first.into_iter().find(|pane| self.of(*pane).contains(at))
    }
}

/// Two frames that share a border, the first of this `height`.
fn stack(area: Rect, height: u16) -> (Rect, Rect) {
    let height = height.min(area.height);
    let shared = height.saturating_sub(1);
    (Rect { height, ..area }, Rect { y: area.y + shared, height: area.height - shared, ..area })
}
