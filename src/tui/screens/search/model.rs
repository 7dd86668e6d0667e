//! Getting a search model from the search view.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::present::spread;
use crate::text::size;
use crate::tui::context::Context;
use crate::tui::dialogs::{Choice, Menu};
use crate::tui::events::Event;
use crate::tui::jobs::Progress;
use crate::workflow::embedding_model::{self, EDITIONS, Edition};

pub const OFFER: &str = "A model finds skills by meaning too, from everyday words";

pub fn choose(cx: &mut Context) {
    let choice = |it: &Edition| Choice {
        text: spread(it.name, size(it.bytes()), 28),
        note: it.purpose,
        ..Choice::default()
    };
    let choices = EDITIONS.iter().map(choice).collect();
    cx.open(Menu::new("Download a search model", choices, 0, |at, cx| install(&EDITIONS[at], cx)));
}

fn install(edition: &'static Edition, cx: &mut Context) {
    let download = |_, progress: Arc<Progress>| async move {
        progress.set_total((edition.bytes() >> 20) as usize);
        let received = AtomicUsize::new(0);
        let by_megabyte = |bytes| {
            let before = received.fetch_add(bytes, Ordering::Relaxed);
            (before >> 20..(before + bytes) >> 20).for_each(|_| progress.step());
        };
        embedding_model::install(edition, None, by_megabyte).await
    };
    cx.start("Downloading the model, in MB:", download, |installed, cx| match installed {
        Ok(_) => cx.broadcast(Event::Refresh),
        Err(error) => cx.show_errors("Not installed", vec![error]),
    });
}
