//! Routes input to the screen or the dialog in front, and does what they ask of the whole.

use std::path::PathBuf;
use std::sync::Arc;

use crossterm::event::{self, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use jiff::Timestamp;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::bars::{Bars, body_of};
use super::context::{Component, Context, Request};
use super::dialogs::{Help, Notice, Palette};
use super::events::{Effect, Event};
use super::jobs::Job;
use super::keys::{Command, Group, View};
use super::settings::Settings;
use super::tasks::{Bell, Tasks, World};
use super::widgets::{Motion, Typed, frame};
use super::{flows, screens};
use crate::model::{Error, Result};
use crate::package::SKILL_MD;

pub enum Message {
    Input(event::Event),
    /// A second has passed.
    Tick(Timestamp),
    /// The spinner should turn.
    Spin,
    /// A task has rung the bell.
    Rung,
    FilesChanged(Vec<PathBuf>),
}

struct OpenDialog {
    dialog: Box<dyn Component>,
    /// It has been drawn in front, with all that it asks about.
    was_seen: bool,
}

pub struct App {
    cx: Context,
    view: View,
    /// In the order of [`View::ALL`].
    screens: Vec<Box<dyn Component>>,
    dialogs: Vec<OpenDialog>,
    settings: Settings,
    area: Rect,
    spins: usize,
    effects: Vec<Effect>,
    is_dirty: bool,
}

impl App {
    /// `start` is where the workspace is, if it is to be shown first. The first message to send is
    /// the window's size.
    pub fn new(world: World, settings: Settings, now: Timestamp, start: Option<PathBuf>) -> Self {
        let view = if start.is_some() { View::Workspace } else { View::Registry };
        let root = std::path::absolute(start.unwrap_or_else(|| ".".into())).unwrap_or_default();
        let root = if root.ends_with(SKILL_MD) { root.parent().unwrap_or(&root) } else { &root };
        let tasks = Tasks::new(world, Arc::default());
        Self { view, ..Self::on(tasks, settings, now, root.components().collect()) }
    }

    fn on(tasks: Tasks, settings: Settings, now: Timestamp, root: PathBuf) -> Self {
        let cx = Context {
            about: tasks.world.registry.about().clone(),
            now,
            keys: settings.keys.clone(),
            root,
            catalogue: Default::default(),
            feed: Default::default(),
            tasks,
            selected_skill: None,
            last_change: Vec::new(),
            last_removal: None,
            inputs: 0,
            has_dialog: false,
            outbox: Default::default(),
        };
        Self {
            cx,
            view: View::Registry,
            screens: View::ALL.iter().copied().map(screens::make).collect(),
            dialogs: Vec::new(),
            settings,
            area: Rect::ZERO,
            spins: 0,
            effects: Vec::new(),
            is_dirty: true,
        }
    }

    pub fn update(&mut self, message: Message) -> Vec<Effect> {
        match message {
            Message::Input(event) => self.input(event),
            Message::Tick(now) => {
                // An idle interface looks for changes once a second, and draws only to keep ages right.
                self.is_dirty |= now.as_second() / 30 != self.cx.now.as_second() / 30;
                self.cx.now = now;
                self.cx.feed.tick();
                self.is_dirty |= self.cx.feed.is_silent();
            }
            Message::Spin => {
                self.spins += 1;
                self.is_dirty = true;
            }
            Message::Rung => {
                let skipped = self.cx.tasks.world.registry.take_skipped();
                self.cx.show_errors("Not listed", skipped);
            }
            Message::FilesChanged(paths) => self.cx.broadcast(Event::FilesChanged(paths)),
        }
        self.settle();
        let tasks = self.cx.tasks.take_started().into_iter().map(Effect::Run);
        self.effects.drain(..).chain(tasks).collect()
    }

    pub fn draw(&mut self, buffer: &mut Buffer) {
        // Between a resize and its event the two sizes differ, and the next frame is near.
        if self.area.intersection(buffer.area) != self.area || !frame::has_room(self.area, buffer) {
            return;
        }
        self.screens[self.view as usize].draw(&self.cx, buffer);
        let count = self.dialogs.len();
        for (index, open) in self.dialogs.iter_mut().enumerate() {
            open.dialog.draw(&self.cx, buffer);
            open.was_seen = index + 1 == count && !open.dialog.is_loading();
        }
        self.bars().draw(buffer);
        frame::finish(buffer, self.settings.colour);
    }

    /// Whether the screen needs drawing. Asking resets the answer.
    pub fn take_dirty(&mut self) -> bool {
        std::mem::take(&mut self.is_dirty)
    }

    /// Whether something that the screen should show is on its way.
    pub fn is_loading(&self) -> bool {
        self.front().is_loading()
    }

    pub fn shows_spinner(&self) -> bool {
        !self.cx.outbox.jobs.is_empty() || (self.cx.has_dialog && self.is_loading())
    }

    pub fn wants_mouse(&self) -> bool {
        self.settings.mouse && !self.front().releases_mouse()
    }

    pub fn bell(&self) -> Arc<Bell> {
        self.cx.tasks.bell.clone()
    }

    pub fn world(&self) -> &World {
        &self.cx.tasks.world
    }

    /// Keeps unsaved text, and cancels the jobs. It says how far each of those had got.
    pub fn end(&mut self) -> Result<Vec<String>> {
        self.dialogs.iter_mut().try_for_each(|open| open.dialog.keep_unsaved())?;
        Ok(self.cx.outbox.jobs.drain(..).map(Job::cancel).collect())
    }

    fn front(&self) -> &dyn Component {
        self.dialogs.last().map_or(&*self.screens[self.view as usize], |open| &*open.dialog)
    }

    fn groups(&self) -> Vec<Group> {
        [self.front().groups(), &[Group::Anywhere]].concat()
    }

    fn bars(&self) -> Bars<'_> {
        let screen = &*self.screens[self.view as usize];
        let Self { cx, view, area, spins, .. } = self;
        Bars { cx, screen, front: self.front(), view: *view, area: *area, spins: *spins }
    }

    /// Calls the dialog in front or, if there is none, the screen.
    fn with_front(&mut self, call: impl FnOnce(&mut dyn Component, &mut Context)) {
        match self.dialogs.last_mut() {
            Some(open) => call(&mut *open.dialog, &mut self.cx),
            None => call(&mut *self.screens[self.view as usize], &mut self.cx),
        }
        if std::mem::take(&mut self.cx.outbox.closes) {
            self.dialogs.pop();
        }
    }

    fn input(&mut self, event: event::Event) {
        match event {
            event::Event::Resize(width, height) => self.area = Rect::new(0, 0, width, height),
            // Windows reports releases too.
            event::Event::Key(key) if key.kind != KeyEventKind::Release => {
                self.take(Typed::Key(key))
            }
            event::Event::Paste(text) => self.take(Typed::Paste(text)),
            event::Event::Mouse(MouseEvent { kind, column, row, .. }) => {
                let at = Position::new(column, row);
                match kind {
                    MouseEventKind::Down(MouseButton::Left) => self.click(at),
                    MouseEventKind::ScrollUp => self.scroll(at, Motion::Up),
                    MouseEventKind::ScrollDown => self.scroll(at, Motion::Down),
                    _ => return,
                }
            }
            _ => return,
        }
        self.is_dirty = true;
    }

    fn count_input(&mut self) {
        self.cx.inputs += 1;
        self.cx.outbox.status_message = None;
    }

    fn take(&mut self, typed: Typed) {
        self.count_input();
        let command = match &typed {
            Typed::Key(key) => self.cx.keys.lookup(&self.groups(), *key),
            Typed::Paste(_) => None,
        };
        match command {
            Some(command) => self.execute(command),
            None => self.with_front(|front, cx| front.type_text(typed, cx)),
        }
    }

    fn click(&mut self, at: Position) {
        let command = self.bars().command_at(at);
        self.count_input();
        match command {
            Some(command) => self.execute(command),
            None if self.dialogs.last().is_some_and(|open| !open.was_seen) => {}
            None => self.with_front(|front, cx| front.click(at, cx)),
        }
    }

    fn scroll(&mut self, at: Position, motion: Motion) {
        self.count_input();
        self.with_front(|front, cx| front.scroll(at, motion, cx));
    }

    fn execute(&mut self, command: Command) {
        if self.dialogs.last().is_some_and(|it| !it.was_seen && it.dialog.is_answer(command)) {
            return;
        }
        let is_browsing = self.dialogs.is_empty() && self.front().footer_field().is_none();
        match command {
            Command::Quit => self.effects.push(Effect::Quit),
            Command::Suspend => self.effects.push(Effect::Suspend),
            Command::Help => self.cx.open(Help::new(self.front(), &self.cx)),
            Command::Palette => self.cx.open(Palette::new(self.front(), &self.cx)),
            Command::Show(view) => self.view = view,
            Command::Mouse => self.toggle_mouse(),
            Command::Switch if !self.cx.outbox.jobs.is_empty() => {
                self.cx.refuse(&Error::refused("work on this registry is still running"))
            }
            Command::Switch => flows::connect::choose(&mut self.cx),
            Command::Undo if is_browsing => flows::undo::ask(&mut self.cx),
            Command::Refresh if is_browsing => self.refresh(),
            Command::Back if is_browsing && let Some(job) = self.cx.outbox.jobs.pop() => {
                self.cx.feed.wake();
                self.cx.warn(job.cancel());
            }
            _ => self.with_front(|front, cx| match front.check(command, cx) {
                Ok(()) => front.command(command, cx),
                Err(reason) => cx.refuse(&reason),
            }),
        }
    }

    fn toggle_mouse(&mut self) {
        self.settings.mouse = !self.settings.mouse;
        self.cx.say(match self.settings.mouse {
            true => "The mouse selects and scrolls",
            false => "The mouse is the terminal's, so text can be selected",
        });
    }

    fn refresh(&mut self) {
        let cx = &mut self.cx;
        cx.feed.reload(&cx.catalogue, &*cx.tasks.world.registry);
        cx.tasks.retries.asked += 1;
        cx.broadcast(Event::Refresh);
    }

    /// Hands out what has arrived, until nobody has any more to ask.
    fn settle(&mut self) {
        self.is_dirty |= self.cx.tasks.bell.take_news();
        self.is_dirty |= self.cx.feed.receive(&mut self.cx.catalogue, &mut self.cx.tasks);
        let mut jobs = std::mem::take(&mut self.cx.outbox.jobs);
        jobs.retain_mut(|job| !job.try_finish(&mut self.cx));
        self.cx.outbox.jobs.splice(0..0, jobs);
        loop {
            for request in std::mem::take(&mut self.cx.outbox.requests) {
                self.is_dirty = true;
                self.carry_out(request);
            }
            let version = self.cx.catalogue.version();
            self.update_components();
            if self.cx.outbox.requests.is_empty() && version == self.cx.catalogue.version() {
                break;
            }
        }
        let is_loading = self.screens[self.view as usize].is_loading();
        self.cx.feed.ask(&self.cx.catalogue, is_loading, &mut self.cx.tasks);
    }

    fn update_components(&mut self) {
        let body = body_of(self.area);
        let cx = &mut self.cx;
        self.screens[self.view as usize].update(body, cx);
        self.dialogs.retain_mut(|open| {
            open.dialog.update(body, cx);
            open.was_seen &= !open.dialog.is_loading();
            !std::mem::take(&mut cx.outbox.closes)
        });
        cx.has_dialog = !self.dialogs.is_empty();
    }

    fn open(&mut self, dialog: Box<dyn Component>) {
        self.dialogs.iter_mut().for_each(|open| open.was_seen = false);
        self.dialogs.push(OpenDialog { dialog, was_seen: false });
    }

    fn carry_out(&mut self, request: Request) {
        match request {
            Request::Open(dialog) => self.open(dialog),
            Request::Notice { title, style, compose } => {
                self.open(Box::new(Notice::new(title, style, compose)))
            }
            Request::CloseDialogs => self.dialogs.clear(),
            Request::Show(view) => self.view = view,
            Request::Execute(command) => self.execute(command),
            Request::Replay(typed) => self.replay(typed),
            Request::Broadcast(event) => {
                let dialogs = self.dialogs.iter_mut().map(|open| &mut open.dialog);
                for component in self.screens.iter_mut().chain(dialogs) {
                    component.notify(&event, &mut self.cx);
                }
            }
            Request::Switch(registry) => {
                let tasks = Tasks::new(World { registry, ..self.world().clone() }, self.bell());
                let new = Self::on(tasks, self.settings.clone(), self.cx.now, self.cx.root.clone());
                *self = Self { area: self.area, ..new };
            }
            Request::Effect(effect) => self.effects.push(effect),
        }
    }

    /// The keys were meant for that dialog, so none of them goes to what is under it.
    fn replay(&mut self, typed: Vec<Typed>) {
        let depth = self.dialogs.len();
        for typed in typed {
            self.update_components();
            if depth == 0 || self.dialogs.len() != depth {
                return;
            }
            self.take(typed);
        }
    }
}
