//! Getting a public file. No credentials are ever sent.

use std::time::Duration;

use reqwest::{Client, Url};

use super::http::{is_this_machine, root_cause};
use crate::model::{Error, Result};

/// Gives `take` each piece, up to one byte more than `limit`.
pub async fn fetch(
    url: &Url,
    limit: usize,
    mut take: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let place = format!("{}{}", url.origin().ascii_serialization(), url.path());
    let unable = |cause: reqwest::Error| {
        Error::unable(format!("fetch {place}"), root_cause(&cause.without_url()))
    };
    let client = Client::builder()
        .connect_timeout(Duration::from_secs(10))
        .read_timeout(Duration::from_secs(30));
    let client = if is_this_machine(url) { client.no_proxy() } else { client };
    let sent = client
        .https_only(url.scheme() == "https")
        .build()
        .map_err(unable)?
        .get(url.clone())
        .send()
        .await;
    let mut response = sent.and_then(reqwest::Response::error_for_status).map_err(unable)?;
    let mut room = limit + 1;
    while room > 0
        && let Some(piece) = response.chunk().await.map_err(unable)?
    {
        let kept = &piece[..piece.len().min(room)];
        room -= kept.len();
        take(kept)?;
    }
    Ok(())
}
