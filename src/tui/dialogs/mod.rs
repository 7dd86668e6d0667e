//! Dialogs. They stack, and the top one takes all input.

pub mod confirm;
pub mod editor;
pub mod form;
pub mod help;
pub mod notice;
pub mod palette;
pub mod path;
pub mod prompt;
pub mod question;
pub mod registries;
pub mod review;
pub mod states;
pub mod switch;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::app::App;
use super::effects::Task;
use super::field::Typed;
use super::keys::{Command, Context};

pub enum Dialog {
    Confirm(confirm::Confirm),
    Palette(palette::Palette),
    Prompt(prompt::Prompt),
    Question(question::Question),
    Editor(editor::Editor),
    Form(form::Form),
    Help(help::Help),
    Notice(notice::Notice),
    Path(path::PathPrompt),
    Registries(registries::Registries),
    Review(review::Review),
    States(states::States),
}

/// What a dialog wants done after a command.
pub enum Reply {
    Stay,
    Close,
    /// Keep the dialog open while this runs: what it is doing, on how many things, and how.
    Start(&'static str, usize, Task),
    /// Something that only the app as a whole can do.
    Then(Box<dyn FnOnce(&mut App)>),
}

impl Reply {
    pub fn then(step: impl FnOnce(&mut App) + 'static) -> Self {
        Self::Then(Box::new(step))
    }
}

/// What every dialog does.
pub trait Modal {
    fn contexts(&self) -> &'static [Context];

    fn command(&mut self, command: Command, app: &App) -> Reply;

    /// `body` is the area between the header and the footer.
    fn draw(&self, body: Rect, buffer: &mut Buffer);

    fn take(&mut self, _typed: Typed) {}

    /// Fits itself to the window, and asks for whatever it lacks.
    fn settle(&mut self, _body: Rect) -> Option<Task> {
        None
    }

    fn lacks_data_for(&self, _command: Command) -> bool {
        false
    }

    /// Whether the footer should offer `command`.
    fn offers(&self, _command: Command) -> bool {
        true
    }

    fn shows_spinner(&self) -> bool {
        false
    }
}

macro_rules! as_modal {
    ($dialog:expr) => {
        match $dialog {
            Dialog::Confirm(it) => it,
            Dialog::Palette(it) => it,
            Dialog::Prompt(it) => it,
            Dialog::Question(it) => it,
            Dialog::Editor(it) => it,
            Dialog::Form(it) => it,
            Dialog::Help(it) => it,
            Dialog::Notice(it) => it,
            Dialog::Path(it) => it,
            Dialog::Registries(it) => it,
            Dialog::Review(it) => it,
            Dialog::States(it) => it,
        }
    };
}

impl std::ops::Deref for Dialog {
    type Target = dyn Modal;

    fn deref(&self) -> &Self::Target {
        as_modal!(self)
    }
}

impl std::ops::DerefMut for Dialog {
    fn deref_mut(&mut self) -> &mut Self::Target {
        as_modal!(self)
    }
}

impl App {
    pub(super) fn command_dialog(&mut self, command: Command) {
        let Some(mut dialog) = self.dialogs.pop() else { return };
        let reply = dialog.command(command, self);
        if !matches!(reply, Reply::Close) {
            self.dialogs.push(dialog);
        }
        match reply {
            Reply::Stay | Reply::Close => {}
            Reply::Start(doing, total, task) => self.start(doing, total, task),
            Reply::Then(step) => step(self),
        }
    }
}
