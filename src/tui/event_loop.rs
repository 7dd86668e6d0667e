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
use super::dialogs::review::Source;
use super::effects::{Effect, Message, World};
use super::keys::Keymap;
use super::local::LocalMessage;
use super::terminal::{self, Batch, Screen};
use super::watch::watch;
use crate::connect::{Connection, Home};
use crate::model::{Error, Result};
use crate::package::skill_md_in;

/// A frame waits this long for the data that it should show, so that "Loading" does not flicker.
const FRAME_PATIENCE: Duration = Duration::from_millis(6);
const FIRST_FRAME_PATIENCE: Duration = Duration::from_millis(30);

/// Runs the interface until the user quits. With `start`, it opens on the workspace there.
pub async fn run(connection: Connection, start: Option<PathBuf>) -> Result<()> {
    let home = Home::find()?;
    let keys = Keymap::from_settings(&home)?;
    let registry = connection.open().await?;
    let colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let mut app =
        App::new(registry.about().clone(), Timestamp::now(), colour, start).with_keys(keys);
    let mut world = World { registry, connection, data: home.data, home: std::env::home_dir() };
    let ended = drive(&mut app, &mut world).await;
    app.unsaved().map_or(Ok(()), |(manuscript, text)| manuscript.keep_draft(Some(&text)))?;
    let registry = world.registry;
    // A task that is stuck on the database must not keep the user waiting.
    let _ = tokio::time::timeout(Duration::from_secs(1), registry.close()).await;
    ended.map_err(|cause| Error::unable("use the terminal", cause))
}

fn window_size() -> io::Result<Message> {
    crossterm::terminal::size().map(|(width, height)| Message::Input(Event::Resize(width, height)))
}

async fn drive(app: &mut App, world: &mut World) -> io::Result<()> {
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
    let (mut batch, mut watcher): (Option<Batch>, _) = (None, None);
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
                    Effect::EditFile(..) | Effect::EditManuscript(_) | Effect::EditText(..) => {
                        inbox.extend(
                            batch.as_ref().and_then(|batch| edit(effect, &mut screen, batch)),
                        );
                        inbox.push_back(window_size()?);
                    }
                    Effect::Watch(folders) => {
                        let sender = sender.clone();
                        let changed = move |paths| {
                            drop(sender.send(Message::Local(LocalMessage::FilesChanged(paths))))
                        };
                        let _ = watcher.get_or_insert_with(|| watch(changed)).send(folders);
                    }
                    Effect::Suspend => {
                        inbox.push_back(screen.suspend().and_then(|()| window_size())?)
                    }
                    // With a new channel, no answer from the old registry reaches the new screen.
                    Effect::Switch(registry) => {
                        (world.registry, watcher) = (registry, None);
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
            screen.draw(app)?;
        }
        tokio::select! {
            read = input.recv() => {
                let Some(mut read) = read else { return Ok(()) };
                inbox.extend(read.events.drain(..).map(Message::Input));
                batch = Some(read);
            }
            Some(message) = results.recv() => {
                inbox.push_back(message);
                inbox.extend(std::iter::from_fn(|| results.try_recv().ok()));
            }
            _ = seconds.tick() => inbox.push_back(Message::Tick(Timestamp::now())),
            _ = spins.tick(), if app.shows_spinner() => inbox.push_back(Message::Spin),
            () = sleep_until(frame_due.unwrap_or_else(Instant::now)), if frame_due.is_some() => {}
            () = &mut stop => return Ok(()),
        }
    }
}

/// Lends the terminal to `$EDITOR`, for an effect that asks for that.
fn edit(effect: Effect, screen: &mut Screen, paused: &Batch) -> Option<Message> {
    Some(match effect {
        Effect::EditFile(path, line) => {
            let file = skill_md_in(&path).ok_or_else(|| {
                Error::refused(format!("{} has no SKILL.md to open", path.display()))
            });
            Message::Edited(file.and_then(|file| screen.edit(paused, &file, line)).map(|()| None))
        }
        Effect::EditManuscript(manuscript) => {
            let edited = screen.edit(paused, &manuscript.file, 1).and_then(|()| manuscript.pack());
            Message::Edited(edited.map(|()| Source::of_revision(&manuscript).map(Box::new)))
        }
        Effect::EditText(manuscript, text, line) => Message::TextEdited(
            manuscript.edit_elsewhere(&text, |file| screen.edit(paused, file, line)),
        ),
        _ => return None,
    })
}
