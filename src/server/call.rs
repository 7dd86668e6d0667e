//! The parts of one API request: its route, its caller, its parameters and its body.

use std::borrow::Cow;
use std::str::FromStr;

use axum::body::{Body, HttpBody};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, header};
use http_body_util::BodyExt;
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, timeout_at};

use super::reply::no_method;
use super::reply::{self, Refusal, Reply};
use super::state::Server;
use crate::engine::Session;
use crate::model::{Code, Error, Etag, Operation, Result, Scope, SkillId};
use crate::registry::{Change, Page, Paging, Registry, Request};
use crate::text::size;
use crate::{blocking, wire};

const MB: usize = 1 << 20;
/// An archive at its limit, in base64, with room for one just past it to get its finding.
pub const WITH_ARCHIVE: usize = 15 * MB;
pub const WITHOUT_ARCHIVE: usize = MB;
/// A body that comes more slowly than this, in bytes a second, uses up the client's time.
const SLOWEST_UPLOAD: f64 = 8192.0;
const DEFAULT_PAGE: usize = 100;

/// The method, the path below the location, and the custom verb after the last colon.
pub type Target<'a> = (&'a str, &'a [&'a str], &'a str);

pub struct Route<'a> {
    pub method: &'a str,
    segments: Vec<Cow<'a, str>>,
}

impl<'a> Route<'a> {
    pub fn of(head: &'a Parts, prefix: &str) -> Result<(Scope, Self)> {
        let path = head.uri.path().get(prefix.len() + 1..).unwrap_or_default();
        let mut segments: Vec<_> =
            path.split('/').map(|it| percent_decode_str(it).decode_utf8_lossy()).collect();
        let scope = match &segments[..] {
            [projects, project, locations, location, ..]
                if projects == "projects" && locations == "locations" =>
            {
                Scope { project: project.parse()?, location: location.parse()? }
            }
            _ => return Err(no_method()),
        };
        segments.drain(..4);
        let method = if head.method == Method::HEAD { "GET" } else { head.method.as_str() };
        Ok((scope, Self { method, segments }))
    }

    pub fn segments(&self) -> Vec<&str> {
        let mut segments: Vec<&str> = self.segments.iter().map(|it| &**it).collect();
        if let Some(last) = segments.last_mut() {
            *last = last.split_once(':').map_or(last, |(name, _)| name);
        }
        segments
    }

    pub fn verb(&self) -> &str {
        self.segments.last().and_then(|last| last.split_once(':')).map_or("", |(_, verb)| verb)
    }
}

pub struct ApiCall<'a> {
    pub session: Session,
    pub version: &'static str,
    pub headers: &'a HeaderMap,
    server: &'a Server,
    query: &'a str,
    /// Behind a lock only so that a call can be shared between awaits.
    body: std::sync::Mutex<Body>,
    /// Held until the reply, because the payload is in memory until then.
    room: Option<OwnedSemaphorePermit>,
}

impl<'a> ApiCall<'a> {
    pub fn new(
        server: &'a Server,
        session: Session,
        version: &'static str,
        head: &'a Parts,
        body: Body,
    ) -> Self {
        let headers = &head.headers;
        let query = head.uri.query().unwrap_or_default();
        Self { session, version, headers, server, query, body: body.into(), room: None }
    }

    pub fn scope(&self) -> &Scope {
        &self.session.about().scope
    }

    /// A query parameter, in either spelling. An empty one is absent.
    pub fn text(&self, name: &str) -> Option<Cow<'a, str>> {
        let is_named =
            |key: &str| key == name || (key.contains('_') && crate::text::camel_case(key) == name);
        let found = form_urlencoded::parse(self.query.as_bytes()).find(|(key, _)| is_named(key));
        found.map(|(_, value)| value).filter(|value| !value.is_empty())
    }

    pub fn parsed<T: FromStr<Err: std::fmt::Display>>(&self, name: &str) -> Result<Option<T>> {
        let parse = |text: Cow<str>| {
            text.parse().map_err(|cause: T::Err| Error::invalid(cause.to_string()).in_field(name))
        };
        self.text(name).map(parse).transpose()
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        let word = self.text(name).map_or(Ok(false), |word| word.to_lowercase().parse());
        word.map_err(|_| Error::invalid("it must be true or false").in_field(name))
    }

    pub fn wants_media(&self) -> bool {
        self.text("alt").or(self.text("$alt")).is_some_and(|alt| alt == "media")
    }

    pub fn mask(&self) -> Vec<String> {
        let mask = self.text("updateMask").unwrap_or_default();
        mask.split(',').map(str::trim).filter(|path| !path.is_empty()).map(str::to_owned).collect()
    }

    pub fn paging(&self) -> Result<Paging> {
        self.paging_up_to(1000)
    }

    pub fn paging_up_to(&self, most: usize) -> Result<Paging> {
        let size = page_size(self.parsed("pageSize")?, DEFAULT_PAGE, most)
            .map_err(|it| it.in_field("pageSize"))?;
        Ok(Paging { token: self.text("pageToken").map(Cow::into_owned), ..Paging::first(size) })
    }

    /// A page of a list that is all in memory.
    pub fn page_of<T>(&self, all: Vec<T>) -> Result<Page<T>> {
        self.paging()?.cut(all)
    }

    pub async fn message<T: DeserializeOwned + Send + 'static>(
        &mut self,
        limit: usize,
    ) -> Result<T, Refusal> {
        let bytes = self.bytes(limit).await?;
        let is_small = bytes.len() < MB / 16;
        let read = move || wire::read_request(&bytes);
        Ok(if is_small { read() } else { blocking(read).await }?)
    }

    /// Nothing is read for a caller who is not let in, nor of a body that is declared too large.
    pub async fn bytes(&mut self, limit: usize) -> Result<Vec<u8>, Refusal> {
        self.session.begin().await?;
        let body = self.body.get_mut().unwrap_or_else(std::sync::PoisonError::into_inner);
        let too_large = || {
            Refusal(
                413,
                Error::invalid(format!("the body is over the limit of {}", size(limit as u64))),
            )
        };
        let declared = body
            .size_hint()
            .exact()
            .map_or(limit, |length| length.try_into().unwrap_or(usize::MAX));
        if declared > limit {
            return Err(too_large());
        }
        // Callers with no token must not be able to crowd out those with one.
        let has_token = self.headers.contains_key(header::AUTHORIZATION);
        let room = self.server.uploads[usize::from(has_token)]
            .clone()
            .try_acquire_many_owned(declared.div_ceil(MB) as u32);
        let busy = Error::new(Code::ResourceExhausted, "too many uploads are in flight")
            .with_hint("try again in a moment");
        self.room = Some(room.map_err(|_| busy)?);

        let mut bytes = Vec::new();
        let client_timeout = self.server.settings.client_timeout;
        let start = Instant::now();
        loop {
            let earned = std::time::Duration::from_secs_f64(bytes.len() as f64 / SLOWEST_UPLOAD);
            let frame =
                timeout_at((start + earned).min(Instant::now()) + client_timeout, body.frame())
                    .await;
            let frame =
                frame.map_err(|_| Refusal(408, Error::invalid("the body came too slowly")))?;
            let Some(frame) = frame else { return Ok(bytes) };
            let frame = frame
                .map_err(|cause| Error::invalid(format!("the body was cut short: {cause}")))?;
            bytes.extend_from_slice(frame.data_ref().map_or(&[], |data| data));
            if bytes.len() > limit {
                return Err(too_large());
            }
        }
    }

    /// Starts a change, with the request's `requestId` and, unless one is given here, its `etag`.
    pub async fn submit(&self, skill: SkillId, change: Change, etag: Option<Etag>) -> Reply {
        let if_match = etag.or(self.parsed("etag")?.map(Etag));
        let request = Request {
            skill,
            change,
            if_match,
            request_id: self.parsed("requestId")?,
            is_copied: self.flag("copied")?,
            undoes: self.parsed("undoes")?,
        };
        reply::json(self.operation(&self.session.submit(request).await?))
    }

    pub fn operation(&self, operation: &Operation) -> wire::operation::Operation {
        match self.version {
            "v1beta1" => wire::operation::Operation::in_skill_registry(operation, self.scope()),
            version => {
                wire::operation::Operation::in_agent_registry(operation, self.scope(), version)
            }
        }
    }
}

pub fn page_size(asked: Option<i64>, usual: usize, most: usize) -> Result<usize> {
    match asked {
        None | Some(0) => Ok(usual),
        Some(..0) => Err(Error::invalid("it cannot be negative")),
        Some(size) => Ok(most.min(size as usize)),
    }
}
