//! What a screen or a dialog is, and all that it may touch.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::browsing;
use super::catalogue::Catalogue;
use super::events::{Effect, Event, RunEditor};
use super::feed::Feed;
use super::jobs::{Job, Progress};
use super::keys::{Command, Group, Keymap, View};
use super::tasks::{Pending, Tasks, World};
use super::widgets::{Browse, Field, Motion, Typed};
use crate::model::{ChangeKind, Code, Error, Outcome, Result, SkillId};
use crate::present::{Sheet, findings, theme};
use crate::registry::{About, SharedRegistry};
use crate::workflow::install::Removal;
use crate::workflow::undo::Made;

/// A screen or a dialog. `body` is the area between the header and the footer.
pub trait Component {
    /// The groups of keys that it takes now. The first that has a key wins.
    fn groups(&self) -> &'static [Group];

    /// Takes what has arrived, fits itself to the window, and asks for whatever it lacks.
    /// This follows every message, and so comes before any drawing or input.
    fn update(&mut self, body: Rect, cx: &mut Context);

    fn draw(&self, cx: &Context, buffer: &mut Buffer);

    /// Why `command` does not apply now, if it does not. The footer and help ask this too.
    fn check(&self, _command: Command, _cx: &Context) -> Result<()> {
        Ok(())
    }

    fn command(&mut self, command: Command, cx: &mut Context);

    /// Its list beside a text, if it has one. That then takes its typing, its clicks and the wheel.
    fn browser(&self) -> Option<&dyn Browse> {
        None
    }

    fn browser_mut(&mut self) -> Option<&mut dyn Browse> {
        None
    }

    /// Input that is no command. Only a field takes it, so a paste can never run as commands.
    fn type_text(&mut self, typed: Typed, _cx: &mut Context) {
        if let Some(browser) = self.browser_mut() {
            browser.type_text(typed);
        }
    }

    fn click(&mut self, at: Position, _cx: &mut Context) {
        if let Some(browser) = self.browser_mut() {
            browser.click(at);
        }
    }

    fn scroll(&mut self, at: Position, motion: Motion, _cx: &mut Context) {
        if let Some(browser) = self.browser_mut() {
            browser.scroll(at, motion);
        }
    }

    fn notify(&mut self, _event: &Event, _cx: &mut Context) {}

    /// Whether something that it should show is on its way.
    fn is_loading(&self) -> bool {
        false
    }

    /// The footer's word for `command`, where it is not the usual one.
    fn label(&self, command: Command) -> Option<&'static str> {
        browsing::label(self.browser()?, command)
    }

    /// For a screen: a field that is being typed in, in the footer, and its name.
    fn footer_field(&self) -> Option<(&'static str, &Field)> {
        Some(("Filter", self.browser()?.field()?))
    }

    /// For a screen: what the status line says when there is nothing else to say.
    fn hint(&self, _cx: &Context) -> Option<Line<'static>> {
        None
    }

    /// For a screen: where the user is, for the header.
    fn breadcrumb(&self, _cx: &Context) -> Option<String> {
        None
    }

    /// For a dialog: whether `command` answers it, and so counts only once it has been drawn.
    fn is_answer(&self, _command: Command) -> bool {
        false
    }

    /// For a dialog: whether it leaves the mouse to the terminal, so that its text can be selected.
    fn releases_mouse(&self) -> bool {
        false
    }

    /// For a dialog: keeps whatever would be lost, as the program ends.
    fn keep_unsaved(&mut self) -> Result<()> {
        Ok(())
    }
}

pub type Compose = Box<dyn Fn(&mut Sheet)>;

/// What only the app as a whole can do.
pub enum Request {
    Open(Box<dyn Component>),
    Notice {
        title: &'static str,
        style: Style,
        compose: Compose,
    },
    CloseDialogs,
    Show(View),
    Execute(Command),
    /// Gives the dialog that has just been opened what was typed while it was on its way.
    Replay(Vec<Typed>),
    Broadcast(Event),
    /// Starts again on another registry.
    Switch(SharedRegistry),
    Effect(Effect),
}

pub struct Context {
    pub about: About,
    pub now: Timestamp,
    pub keys: Keymap,
    /// The workspace's folder.
    pub root: PathBuf,
    pub catalogue: Catalogue,
    pub feed: Feed,
    pub tasks: Tasks,
    /// The skill that is selected in the Registry.
    pub selected_skill: Option<SkillId>,
    /// What the last job that changed skills did to each.
    pub last_change: Vec<Made>,
    /// Set if a folder has been removed since. That is then the change to undo.
    pub last_removal: Option<Removal>,
    /// How many keys and clicks there have been, to tell whether the user has moved on.
    pub inputs: u64,
    /// Whether a dialog has the keys, so that no pane of the screen should look as if it had.
    pub has_dialog: bool,
    pub outbox: Outbox,
}

/// What components have asked for. Only the app reads it.
#[derive(Default)]
pub struct Outbox {
    pub requests: Vec<Request>,
    pub jobs: Vec<Job<Context>>,
    /// Shown until the next key.
    pub status_message: Option<Span<'static>>,
    /// The dialog that was last called has asked to be closed.
    pub closes: bool,
}

impl Context {
    pub fn require_writable(&self) -> Result<()> {
        self.about.require_writable()?;
        if self.feed.only_reads {
            let hint = "changes take a token with the user role, on a server that is not read-only";
            return Err(Error::new(Code::PermissionDenied, "you may only read this registry")
                .with_hint(hint));
        }
        Ok(())
    }

    pub fn has_jobs(&self) -> bool {
        !self.outbox.jobs.is_empty()
    }

    /// Takes in what a job has done, which is then the change that can be undone.
    pub fn learn(&mut self, outcomes: &[Outcome]) {
        let mut made: Vec<Made> = outcomes.iter().rev().filter_map(Made::of).collect();
        made.dedup_by(|a, b| a.skill == b.skill);
        if !made.is_empty() {
            self.last_change = made;
            self.last_removal = None;
        }
        let left = outcomes.iter().filter(|it| it.effect != ChangeKind::Purged);
        self.catalogue.merge(left.map(|Outcome { effect, skill, .. }| {
            (skill.id.clone(), (*effect != ChangeKind::Deleted).then(|| skill.summary()))
        }));
        self.feed.wake();
    }

    pub fn request(&mut self, request: Request) {
        self.outbox.requests.push(request);
    }

    pub fn open(&mut self, dialog: impl Component + 'static) {
        self.request(Request::Open(Box::new(dialog)));
    }

    /// Closes the dialog that calls this.
    pub fn close(&mut self) {
        self.outbox.closes = true;
    }

    pub fn broadcast(&mut self, event: Event) {
        self.request(Request::Broadcast(event));
    }

    /// Says how something has gone.
    pub fn say(&mut self, text: impl Into<String>) {
        self.outbox.status_message = Some(Span::styled(text.into(), theme::GOOD));
    }

    pub fn warn(&mut self, text: impl Into<String>) {
        self.outbox.status_message = Some(Span::styled(text.into(), theme::CAUTION));
    }

    /// Says why a key has done nothing.
    pub fn refuse(&mut self, reason: &Error) {
        let hint = reason.hint.as_ref().map(|hint| format!("; {hint}")).unwrap_or_default();
        self.warn(format!("Not available: {reason}{hint}"));
    }

    pub fn show_notice(
        &mut self,
        title: &'static str,
        style: Style,
        compose: impl Fn(&mut Sheet) + 'static,
    ) {
        self.request(Request::Notice { title, style, compose: Box::new(compose) });
    }

    /// Shows `errors`, if there are any, until they are dismissed.
    pub fn show_errors(&mut self, title: &'static str, mut errors: Vec<Error>) {
        errors.dedup();
        if errors.is_empty() {
            return;
        }
        self.feed.wake();
        self.show_notice(title, theme::BAD, move |sheet| {
            for error in &errors {
                sheet.gap();
                findings::explain(sheet, "", error);
            }
        });
    }

    pub fn copy(&mut self, text: String) {
        self.say(format!("Copied {text}"));
        self.request(Request::Effect(Effect::Copy(text)));
    }

    /// Starts a job. `then` gets its result, unless the user has cancelled it.
    pub fn start<T, F>(
        &mut self,
        doing: impl Into<String>,
        work: impl FnOnce(Arc<World>, Arc<Progress>) -> F,
        then: impl FnOnce(Result<T>, &mut Self) + 'static,
    ) where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let progress = Arc::<Progress>::default();
        let pending = self.tasks.spawn(|world| work(world, progress.clone()));
        self.outbox.jobs.push(Job::new(doing, progress, pending, then));
    }

    /// Lets `work` hand the terminal to the user's editor. `then` gets its result.
    pub fn edit_outside<T: 'static>(
        &mut self,
        work: impl FnOnce(RunEditor) -> Result<T> + 'static,
        then: impl FnOnce(Result<T>, &mut Self) + 'static,
    ) {
        let (sender, pending) = Pending::channel();
        let edit = Effect::Edit(Box::new(move |run| drop(sender.send(work(run)))));
        self.request(Request::Effect(edit));
        self.outbox.jobs.push(Job::new("Editing", Arc::default(), pending, then));
    }
}
