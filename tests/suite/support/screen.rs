//! The terminal interface without a terminal: every task is run to its end before the next key.

use std::collections::VecDeque;
use std::sync::Mutex;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use skillreg::tui::{App, Effect, Message, World};
use unicode_width::UnicodeWidthStr;

use super::registries::{Client, now};

pub struct Screen {
    pub app: App,
    /// The effects that need a terminal.
    pub effects: Vec<Effect>,
    registry: Client,
    data: tempfile::TempDir,
    area: Rect,
}

pub fn key(name: &str) -> KeyEvent {
    let code = match name {
        "Enter" => KeyCode::Enter,
        "Esc" => KeyCode::Esc,
        "Tab" => KeyCode::Tab,
        "Up" => KeyCode::Up,
        "Down" => KeyCode::Down,
        "Left" => KeyCode::Left,
        "End" => KeyCode::End,
        "Backspace" => KeyCode::Backspace,
        "Space" => KeyCode::Char(' '),
        _ if let Some(letter) = name.strip_prefix("Ctrl-") => {
            return KeyEvent::new(key(&letter.to_lowercase()).code, KeyModifiers::CONTROL);
        }
        _ => KeyCode::Char(name.parse().unwrap()),
    };
    code.into()
}

impl Screen {
    pub async fn open(registry: &Client, width: u16, height: u16) -> Self {
        Self::of(App::new(registry.about().clone(), now(), true, None), registry, width, height)
            .await
    }

    pub async fn of(app: App, registry: &Client, width: u16, height: u16) -> Self {
        let mut screen = Self {
            app,
            effects: Vec::new(),
            registry: registry.clone(),
            area: Rect::ZERO,
            data: tempfile::tempdir().unwrap(),
        };
        screen.resize(width, height).await;
        screen
    }

    /// Delivers all of `messages` before any task has answered, as a fast typist does.
    pub async fn send(&mut self, messages: impl IntoIterator<Item = Message>) {
        let mut inbox: VecDeque<Message> = messages.into_iter().collect();
        while let Some(message) = inbox.pop_front() {
            for effect in self.app.update(message) {
                let Effect::Run(task) = effect else {
                    self.effects.push(effect);
                    continue;
                };
                let reports = Mutex::new(&mut inbox);
                let world = World {
                    registry: self.registry.0.clone(),
                    connection: Default::default(),
                    data: self.data.path().into(),
                    home: None,
                };
                task.run(world, |it| reports.lock().unwrap().push_back(it)).await;
            }
        }
    }

    pub async fn resize(&mut self, width: u16, height: u16) {
        self.area = Rect::new(0, 0, width, height);
        self.send([Message::Input(Event::Resize(width, height))]).await;
    }

    /// `keys` are names with spaces between.
    pub async fn press(&mut self, keys: &str) -> String {
        for name in keys.split(' ') {
            self.send([Message::Input(Event::Key(key(name)))]).await;
        }
        self.text()
    }

    pub async fn write(&mut self, text: &str) -> String {
        self.send(text.chars().map(|c| Message::Input(Event::Key(KeyCode::Char(c).into())))).await;
        self.text()
    }

    pub async fn paste(&mut self, text: impl AsRef<std::path::Path>) -> String {
        self.send([Message::Input(Event::Paste(text.as_ref().display().to_string()))]).await;
        self.text()
    }

    pub async fn tick(&mut self) -> String {
        self.send([Message::Tick(now())]).await;
        self.text()
    }

    pub fn buffer(&self) -> Buffer {
        let mut buffer = Buffer::empty(self.area);
        self.app.draw(&mut buffer);
        buffer
    }

    pub fn text(&self) -> String {
        let buffer = self.buffer();
        let row = |y| {
            let (mut text, mut x) = (String::new(), 0);
            while x < self.area.width {
                text.push_str(buffer[(x, y)].symbol());
                x += buffer[(x, y)].symbol().width().max(1) as u16;
            }
            text.trim_end().to_owned()
        };
        (0..self.area.height).map(row).collect::<Vec<_>>().join("\n")
    }

    /// The style of the first cell of the last place that shows `text`.
    pub fn style_of(&self, text: &str) -> Style {
        let screen = self.text();
        let before = &screen[..screen.rfind(text).unwrap()];
        let x = before.rsplit('\n').next().unwrap().width();
        self.buffer()[(x as u16, before.matches('\n').count() as u16)].style()
    }
}
