//! Carries messages to the app and its effects to the world, and decides when to draw.

use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;
use std::pin::pin;
use std::time::Duration;

use crossterm::event::Event;
use jiff::Timestamp;
use tokio::sync::mpsc;
use tokio::time::{Instant, MissedTickBehavior, interval, sleep_until};

use super::app::App;
use super::effects::{Effect, Message, World};
use super::keys::Keymap;
use super::terminal::{self, Batch, Screen};
use crate::connect::{Connection, Home};
use crate::model::{Error, Result};

/// A frame waits this long for the data that it should show, so that "Loading" does not flicker.
const FRAME_PATIENCE: Duration = Duration::from_millis(6);
const FIRST_FRAME_PATIENCE: Duration = Duration::from_millis(30);

/// Runs the interface until the user quits. With `upload`, it starts by reviewing that path.
pub async fn run(connection: Connection, upload: Option<PathBuf>) -> Result<()> {
    let keys = Home::find().map_or(Ok(Keymap::default()), |home| Keymap::from_settings(&home))?;
    let mut world = World { registry: connection.open().await?, connection };
    let ended = drive(&mut world, keys, upload).await;
    let registry = world.registry;
    // A task that is stuck on the database must not keep the user waiting.
    let _ = tokio::time::timeout(Duration::from_secs(1), registry.close()).await;
    ended.map_err(|cause| Error::unable("use the terminal", cause))
}

fn window_size() -> io::Result<Message> {
    crossterm::terminal::size().map(|(width, height)| Message::Input(Event::Resize(width, height)))
}

async fn drive(world: &mut World, keys: Keymap, upload: Option<PathBuf>) -> io::Result<()> {
    let colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let mut app =
        App::new(world.registry.about().clone(), Timestamp::now(), colour, upload).with_keys(keys);
    let mut stop = pin!(crate::stop_signal()?);
    let mut screen = Screen::open()?;
    let mut input = terminal::read_input();
    let (mut sender, mut results) = mpsc::unbounded_channel();
    let [mut seconds, mut spins] =
        [1000, 100].map(|period| interval(Duration::from_millis(period)));
    for timer in [&mut seconds, &mut spins] {
        timer.set_missed_tick_behavior(MissedTickBehavior::Skip);
        timer.reset();
    }

    let mut inbox = VecDeque::from([window_size()?]);
    let mut batch: Option<Batch> = None;
    let mut frame_due = Some(Instant::now() + FIRST_FRAME_PATIENCE);
    loop {
        while let Some(message) = inbox.pop_front() {
            for effect in app.update(message) {
                match effect {
                    Effect::Run(task) => {
                        let sender = sender.clone();
                        tokio::spawn(
                            task.run(world.clone(), move |message| drop(sender.send(message))),
                        );
                    }
                    Effect::Copy(text) => screen.copy(&text)?,
                    // A key that was typed ahead comes with no batch, and starts no editor.
                    Effect::EditFile(file, line) => {
                        let edited = batch
                            .as_ref()
                            .map(|batch| screen.edit(batch, &file, line))
                            .transpose()?;
                        inbox.extend(
                            edited.map(Message::Edited).into_iter().chain([window_size()?]),
                        );
                    }
                    Effect::Suspend => {
                        inbox.push_back(screen.suspend().and_then(|()| window_size())?)
                    }
                    // With a new channel, no answer from the old registry reaches the new screen.
                    Effect::Switch(registry) => {
                        world.registry = registry;
                        (sender, results) = mpsc::unbounded_channel();
                        inbox.retain(|message| matches!(message, Message::Input(_)));
                        app.switch_to(world.registry.about().clone());
                        inbox.push_front(window_size()?);
                    }
                    Effect::Quit => return Ok(()),
                }
            }
        }
        drop(batch.take());

        if app.take_dirty() {
            frame_due.get_or_insert_with(|| Instant::now() + FRAME_PATIENCE);
        }
        if frame_due.take_if(|due| !app.is_loading() || *due <= Instant::now()).is_some() {
            screen.draw(&app)?;
        }
        tokio::select! {
            read = input.recv() => {
                let Some(mut read) = read else { return Ok(()) };
                inbox.extend(read.events.drain(..).map(Message::Input));
                batch = Some(read);
            }
            Some(message) = results.recv() => {
                inbox.extend([message].into_iter().chain(std::iter::from_fn(|| results.try_recv().ok())));
            }
            _ = seconds.tick() => inbox.push_back(Message::Tick(Timestamp::now())),
            _ = spins.tick(), if app.shows_spinner() => inbox.push_back(Message::Spin),
            () = sleep_until(frame_due.unwrap_or_else(Instant::now)), if frame_due.is_some() => {}
            () = &mut stop => return Ok(()),
        }
    }
}
