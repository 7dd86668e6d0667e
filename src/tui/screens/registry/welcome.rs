//! The first screen of an empty registry: the three ways in.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use crate::blocking;
use crate::model::{Error, Result};
use crate::present::theme;
use crate::text::count;
use crate::tui::context::Context;
use crate::tui::flows::adopt::count_unmanaged;
use crate::tui::keys::{Command, Group};
use crate::tui::slot::Slot;
use crate::tui::widgets::frame::{self, draw_composed, draw_titles};

/// It stands in the place of the preview, until the user turns to the bundled skills.
#[derive(Default)]
pub struct Welcome {
    pub is_shown: bool,
    pub is_dismissed: bool,
    /// After so many refreshes.
    unmanaged: Slot<u64, usize>,
}

impl Welcome {
    pub fn update(&mut self, refreshes: u64, cx: &mut Context) {
        self.is_shown = !self.is_dismissed
            && cx.catalogue.is_complete
            && cx.catalogue.publishers().iter().all(|(it, skills)| it.is_bundled() || *skills == 0)
            && cx.require_writable().is_ok();
        let root = &cx.root;
        self.unmanaged.follow(self.is_shown.then_some(refreshes), &mut cx.tasks, |_, world| {
            let root = root.clone();
            blocking(move || Ok(count_unmanaged(&root, world.home.as_deref())))
        });
    }

    pub fn require_unmanaged(&self) -> Result<()> {
        match self.unmanaged.get() {
            Some(0) => Err(Error::refused("your agents' folders have no unmanaged skill")),
            _ => Ok(()),
        }
    }

    pub fn draw(&self, area: Rect, cx: &Context, buffer: &mut Buffer) {
        let adopt = match self.unmanaged.get() {
            Some(found @ 1..) => format!("Adopt the {} found here", count(*found, "skill")),
            _ => "Adopt your agents' skills".to_owned(),
        };
        let whence = match self.unmanaged.get() {
            Some(0) => "There are none in their folders.",
            _ => "They are in your agents' folders, and no lockfile of skillreg has them.",
        };
        let ways = [
            (
                Command::Upload,
                "Import a repository",
                "Such as owner/repo, or a URL. A folder will do too.",
            ),
            (Command::AdoptAll, &*adopt, whence),
            (Command::New, "Write a new one", "It is checked as you type."),
        ];
        draw_titles(frame::title("Get started"), "", area, buffer);
        draw_composed(frame::inside(area), buffer, |sheet| {
            sheet.push("No skills of your own yet.");
            for (command, way, detail) in ways {
                let key = format!("{}  ", cx.keys.key_for(Group::Welcome, command));
                let indent = " ".repeat(key.len());
                sheet.gap();
                sheet.push_hanging(
                    Span::styled(key, theme::HEADING),
                    Span::styled(way, theme::STRONG),
                );
                sheet.push_hanging(indent, Span::styled(detail, theme::QUIET));
            }
        });
    }
}
