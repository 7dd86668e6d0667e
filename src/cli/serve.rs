//! `serve`.

use tracing::level_filters::LevelFilter;
use tracing_subscriber::prelude::*;

use super::Done;
use super::args::Serve;
use super::output::Output;
use crate::connect::Connection;
use crate::engine::Options;
use crate::model::Error;
use crate::present::findings;
use crate::registry::Registry;
use crate::server::{self, Settings, Tls};

const CACHE_BYTES: u64 = 32 << 20;

pub async fn serve(args: Serve, connection: Connection, out: &Output) -> Done {
    let Serve { listen, public_read, tls_cert, tls_key, log } = args;
    let tls = tls_cert
        .zip(tls_key)
        .map(|(certificate, key)| Tls::load(&certificate, &key))
        .transpose()?;
    let stop = crate::stop_signal().map_err(|cause| Error::unable("listen for signals", cause))?;
    let (engine, session) = connection
        .embedded(Options {
            cache_bytes: CACHE_BYTES,
            public_read,
            embeds_in_background: true,
            ..Options::default()
        })
        .await?;
    if !session.about().read_only {
        engine.end_stale_grants().await?;
    }
    let unable = |cause| Error::unable(format!("listen on {listen}"), cause);
    let listener = tokio::net::TcpListener::bind(&listen).await.map_err(unable)?;
    let address = listener.local_addr().map_err(unable)?;

    // The libraries' own logs could show what they were given.
    let ours = tracing_subscriber::filter::Targets::new()
        .with_target("skillreg", log)
        .with_default(LevelFilter::OFF);
    let lines = tracing_subscriber::fmt::layer()
        .with_target(false)
        .with_writer(std::io::stderr)
        .log_internal_errors(false);
    tracing_subscriber::registry().with(lines.with_filter(ours)).init();

    let about = session.about();
    let has_tokens = engine.has_tokens().await?;
    let scheme = if tls.is_some() { "https" } else { "http" };
    out.say(|sheet| {
        sheet.push(format!("Serving {} on {scheme}://{address}", about.label));
        if tls.is_none() && !address.ip().is_loopback() {
            sheet.push(
                "warning: tokens will cross the network unencrypted; \
                 add --tls-cert and --tls-key, or put a TLS proxy in front",
            );
        }
        if !has_tokens {
            let command = "skillreg token create admin --role admin";
            findings::hint(sheet, &format!("there is no token yet; make one with: {command}"));
        }
        match engine.search().model() {
            Ok(Some(_)) => {}
            Ok(None) => sheet.push(
                "note: search goes by words alone; `skillreg model install` on this machine adds search by meaning",
            ),
            Err(error) => findings::explain(sheet, "warning: ", &error),
        }
    });
    let settings = Settings {
        scope: about.scope.clone(),
        read_only: about.read_only,
        tls,
        ..Settings::default()
    };
    server::serve(engine.clone(), listener, settings, stop).await;
    engine.close().await;
    Ok(())
}
