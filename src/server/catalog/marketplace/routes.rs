//! Git's requests over HTTP.

use std::io::Read;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tokio::io::AsyncWriteExt;
use tokio_util::io::ReaderStream;

use super::stock::Stock;
use crate::engine::{Caller, Session};
use crate::model::{Code, Error, Result, Secret, Shelf};
use crate::server::call::{ApiCall, WITHOUT_ARCHIVE};
use crate::server::reply::{self, Refusal, Reply};
use crate::server::state::{self, Server};

/// Slow clients must not keep the others waiting for ever.
const LONGEST_ANSWER: Duration = Duration::from_secs(300);
const SERVICE: &str = "git-upload-pack";
/// Before version 2 of the protocol, a list of refs starts so.
const PREAMBLE: &str = "001e# service=git-upload-pack\n0000";
/// The line with which a client asks for the content.
const DONE: &[u8] = b"0009done\n";

/// Git sends the token as a password or, if a URL has only a name, as that.
pub fn caller(headers: &HeaderMap) -> Caller {
    let basic = || {
        let (scheme, encoded) =
            headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
        let text = BASE64_STANDARD
            .decode(encoded.trim())
            .ok()
            .filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
        let (name, password) = str::from_utf8(&text).ok()?.split_once(':')?;
        Some(Caller::bearer(&Secret::new(if password.is_empty() { name } else { password })))
    };
    basic().unwrap_or_else(|| state::caller(headers))
}

/// `selection` is what comes before `marketplace.git` in the path, and `file` what comes after it.
pub async fn route(
    server: &Server,
    session: &Session,
    selection: &[&str],
    file: &[&str],
    request: Request,
) -> Response {
    let Refusal(status, error) = match answer(server, session, selection, file, request).await {
        Ok(response) => return response,
        Err(refusal) => reply::as_told_to(session, refusal).await,
    };
    // Git shows its user a refusal that is plain text.
    let hint = error.hint.as_ref().map(|hint| format!("hint: {hint}\n")).unwrap_or_default();
    let text = format!("{}\n{hint}", error.message);
    let mut response = Refusal(status, error).into_response().map(|_| Body::from(text));
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    if let Some(challenge) = headers.get_mut(header::WWW_AUTHENTICATE) {
        *challenge = HeaderValue::from_static("Basic realm=\"skillreg\"");
    }
    response
}

async fn answer(
    server: &Server,
    session: &Session,
    selection: &[&str],
    file: &[&str],
    request: Request,
) -> Reply {
    let (head, body) = request.into_parts();
    let mut call = ApiCall::new(server, session.clone(), "git", &head, body);
    let asked = match (head.method.as_str(), file) {
        ("GET", ["info", "refs"]) if call.text("service").is_some_and(|it| it == SERVICE) => None,
        ("POST", [SERVICE]) => Some(inflated(call.bytes(WITHOUT_ARCHIVE).await?, &head.headers)?),
        ("GET", ["info", "refs"]) | ("POST", _) => {
            let error = Error::new(
                Code::PermissionDenied,
                "this repository can only be cloned and fetched, by git",
            );
            return Err(error.with_hint("`skillreg publish` changes a skill").into());
        }
        _ => {
            return Err(Error::not_found(
                "this is a git repository; give its URL to git or to an installer",
            )
            .into());
        }
    };
    drop(call);
    let stock = Stock::of(session, &Shelf::parse(selection).ok_or_else(reply::no_method)??).await?;
    let repository = server.marketplaces.repository(&stock, session).await?;
    let sends_content = asked.as_ref().is_some_and(|it| memchr::memmem::find(it, DONE).is_some());
    let turn = server.marketplaces.turn_to_answer(sends_content).await?;
    if sends_content {
        session.count_fetches(stock.skills.iter().map(|it| (&it.id, &it.revision))).await?;
    }

    let protocol = head.headers.get("git-protocol").and_then(|it| it.to_str().ok());
    let is_version_2 = protocol.is_some_and(|it| it.split(':').any(|part| part == "version=2"));
    let unable = |cause| Error::unable("run git", cause);
    let mut git = repository
        .upload_pack(if is_version_2 { "version=2" } else { "" }, asked.is_some())
        .map_err(unable)?;
    let pipes = git.stdin.take().zip(git.stdout.take());
    let (mut input, output) = pipes.ok_or_else(|| unable(std::io::ErrorKind::BrokenPipe.into()))?;
    let (kind, start) = match asked {
        Some(asked) => {
            // Git may begin to answer before it has read all.
            tokio::spawn(async move { input.write_all(&asked).await });
            ("application/x-git-upload-pack-result", "")
        }
        None => (
            "application/x-git-upload-pack-advertisement",
            if is_version_2 { "" } else { PREAMBLE },
        ),
    };
    // The closure owns these, so git is ended and its turn is free when the body is dropped.
    let until_sent = (git, repository, turn);
    let output = ReaderStream::with_capacity(output, 1 << 16).inspect(move |_| {
        let _held = &until_sent;
    });
    let body = Body::from_stream(
        stream::iter([Ok(Bytes::from(start))])
            .chain(output)
            .take_until(tokio::time::sleep(LONGEST_ANSWER)),
    );
    Ok(reply::with_type(kind, Bytes::new()).map(|_| body))
}

/// Git compresses a long request.
fn inflated(body: Vec<u8>, headers: &HeaderMap) -> Result<Vec<u8>> {
    if !headers.contains_key(header::CONTENT_ENCODING) {
        return Ok(body);
    }
    let mut plain = Vec::new();
    match flate2::read::GzDecoder::new(&body[..])
        .take(WITHOUT_ARCHIVE as u64)
        .read_to_end(&mut plain)
    {
        Ok(..WITHOUT_ARCHIVE) => Ok(plain),
        _ => Err(Error::invalid("the body is not gzip, or is too large")),
    }
}
