//! Tells the app when files change in the workspace's folders.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::mpsc::{Sender, channel};

use notify::{EventKind, RecursiveMode, Watcher};

/// Watches are a resource that other programs need too.
const MAX_FOLDERS: usize = 8192;

/// Folders that are sent to the result are watched, each without those below it, until it is dropped.
pub fn watch(changed: impl Fn(Vec<PathBuf>) + Send + 'static) -> Sender<Vec<PathBuf>> {
    let (sender, batches) = channel::<Vec<PathBuf>>();
    std::thread::spawn(move || {
        let report = move |event: notify::Result<notify::Event>| match event {
            Ok(event) if !matches!(event.kind, EventKind::Access(_)) => changed(event.paths),
            _ => {}
        };
        let (Ok(mut watcher), mut watched) = (notify::recommended_watcher(report), HashSet::new())
        else {
            return;
        };
        for folder in batches.into_iter().flatten() {
            // One that was deleted and made again needs a new watch.
            if watched.len() < MAX_FOLDERS || watched.contains(&folder) {
                let _ = watcher.watch(&folder, RecursiveMode::NonRecursive);
                watched.insert(folder);
            }
        }
    });
    sender
}
