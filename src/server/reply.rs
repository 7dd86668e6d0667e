//! Results as HTTP responses.

use axum::body::Body;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::Serialize;

use crate::engine::Session;
use crate::model::{Code, Digest, Error, Skill};
use crate::registry::Download;
use crate::wire::status::{Envelope, http_status};

const JSON: &str = "application/json; charset=UTF-8";
const UNSAFE_IN_HEADER: &AsciiSet = &CONTROLS.add(b'%');

pub type Reply = Result<Response, Refusal>;

/// An error with its HTTP status.
pub struct Refusal(pub u16, pub Error);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(http_status(error.code), error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let Self(status, error) = self;
        let body = serde_json::to_vec(&Envelope::of(&error, status)).unwrap_or_default();
        let mut response = with_type(JSON, body.into());
        *response.status_mut() = StatusCode::from_u16(status).unwrap_or_default();
        let advice = match error.code {
            Code::Unauthenticated => Some((header::WWW_AUTHENTICATE, "Bearer")),
            Code::ResourceExhausted | Code::Unavailable => Some((header::RETRY_AFTER, "1")),
            _ => None,
        };
        response
            .headers_mut()
            .extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        // The log gives the cause.
        response.extensions_mut().insert(error);
        response
    }
}

/// Nothing may be reused without asking, since a disable must hold on the very next request.
pub fn with_type(content_type: &'static str, body: Bytes) -> Response {
    let mut response = Response::new(Body::from(body));
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("private, no-cache"));
    response
}

pub fn json(message: impl Serialize) -> Reply {
    let mut body = Vec::with_capacity(2048);
    serde_json::to_writer(&mut body, &message)
        .map_err(|cause| Error::new(Code::Internal, cause.to_string()))?;
    Ok(with_type(JSON, body.into()))
}

pub fn nothing() -> Reply {
    json(serde_json::Map::new())
}

/// `response` with an ETag, and without its body if the client has that already.
pub fn tagged(mut response: Response, sha256: &Digest, request: &HeaderMap) -> Response {
    let tag = format!("\"{sha256}\"");
    let known =
        request.get_all(header::IF_NONE_MATCH).iter().filter_map(|value| value.to_str().ok());
    if known
        .flat_map(|tags| tags.split(','))
        .any(|it| [&tag, "*"].contains(&it.trim().trim_start_matches("W/")))
    {
        (*response.status_mut(), *response.body_mut()) = (StatusCode::NOT_MODIFIED, Body::empty());
    }
    response.headers_mut().extend(HeaderValue::try_from(tag).map(|tag| (header::ETAG, tag)));
    response
}

/// For replies whose body has no place for a deprecation.
pub fn with_notice(mut response: Response, skill: &Skill) -> Response {
    if let Some(notice) = skill.deprecation_notice() {
        let notice =
            HeaderValue::try_from(utf8_percent_encode(&notice, UNSAFE_IN_HEADER).to_string());
        response
            .headers_mut()
            .extend(notice.map(|it| (HeaderName::from_static("skillreg-deprecation"), it)));
    }
    response
}

pub fn archive(Download { skill, revision, archive }: Download, request: &HeaderMap) -> Reply {
    let response = with_notice(with_type("application/zip", archive), &skill);
    Ok(match &revision.sha256 {
        Some(sha256) => tagged(response, sha256, request),
        None => response,
    })
}

/// Someone who is not let in learns nothing else of their request.
pub async fn as_told_to(session: &Session, refusal: Refusal) -> Refusal {
    match session.admit().await {
        Err(error) if error.is_refusal() => Refusal::from(error),
        _ => refusal,
    }
}

pub async fn refuse(session: &Session, refusal: Refusal) -> Response {
    as_told_to(session, refusal).await.into_response()
}

pub fn no_method() -> Error {
    Error::not_found("there is no such method").with_hint("/openapi.json describes the API")
}
