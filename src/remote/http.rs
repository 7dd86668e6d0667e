//! Requests: credentials, redirects, time limits and retries.

use std::time::Duration;

use bytes::Bytes;
use google_cloud_auth::credentials::{self as google, CacheableResource};
use reqwest::header::{self, HeaderMap, HeaderValue};
use reqwest::{Certificate, Client, Method, StatusCode, Url};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;
use tokio::time::{Instant, timeout};

use crate::model::{Code, Error, Result, Secret};
use crate::registry::{About, Page, Paging, Service};
use crate::wire::status::Envelope;
use crate::wire::{List, read_reply};

const PATIENCE: Duration = Duration::from_secs(30);
/// An upload gets as long as it would take at this many bytes a second.
const SLOWEST_UPLOAD: usize = 16 << 10;
const MAX_REPLY_BYTES: usize = 64 << 20;
const MAX_REDIRECTS: usize = 5;
const RETRIES: u32 = 2;
/// Google's quotas are by the minute.
const LONGEST_THROTTLING: Duration = Duration::from_secs(90);

#[derive(Clone, Debug)]
pub enum Credentials {
    None,
    Token(Secret),
    /// Google's application default credentials.
    Ambient,
}

#[derive(Clone, Debug)]
pub struct Endpoint {
    /// Without the API's version.
    pub url: Url,
    pub credentials: Credentials,
    /// Credentials may go over plain HTTP to another machine.
    pub allow_http: bool,
    /// More authorities to trust, as PEM.
    pub authorities: Option<Vec<u8>>,
}

pub struct Http {
    pub about: About,
    client: Client,
    endpoint: Endpoint,
    /// The version and the scope, which start every path.
    location: String,
    ambient: OnceCell<google::Credentials>,
}

pub fn is_this_machine(url: &Url) -> bool {
    url.host_str().is_some_and(crate::text::is_loopback)
}

/// The innermost cause, which is the one that says what to do.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |it| it.source()).last().unwrap_or(error).to_string()
}

impl Http {
    pub fn new(about: &About, endpoint: Endpoint) -> Result<Self> {
        let (is_plain, is_local) =
            (endpoint.url.scheme() == "http", is_this_machine(&endpoint.url));
        if is_plain
            && !is_local
            && !endpoint.allow_http
            && !matches!(endpoint.credentials, Credentials::None)
        {
            let message = format!("the token would go unencrypted to {}", endpoint.url.authority());
            return Err(Error::invalid(message).with_hint("use https://, or add --allow-http"));
        }
        let unable = |cause: reqwest::Error| Error::unable("set up TLS", root_cause(&cause));
        let authorities = endpoint
            .authorities
            .as_deref()
            .map(Certificate::from_pem_bundle)
            .transpose()
            .map_err(unable)?;
        let client = Client::builder()
            .user_agent(concat!("skillreg/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(10))
            .pool_idle_timeout(Duration::from_secs(10));
        // A proxy is another machine, and reading the system's authorities takes a while.
        let client = if is_local { client.no_proxy() } else { client };
        let client = match is_plain && about.service == Service::Server {
            true => client.tls_certs_only(authorities.unwrap_or_default()),
            false => client.tls_certs_merge(authorities.unwrap_or_default()),
        };
        let version = if about.service == Service::SkillRegistry { "v1beta1" } else { "v1" };
        let location = format!(
            "{version}/projects/{}/locations/{}",
            about.scope.project, about.scope.location
        );
        Ok(Self {
            about: about.clone(),
            client: client.build().map_err(unable)?,
            endpoint,
            location,
            ambient: OnceCell::new(),
        })
    }

    /// `path` is below the location, and made of IDs, which need no escaping.
    pub fn call(&self, method: Method, path: impl std::fmt::Display) -> Call<'_> {
        let mut url = self.endpoint.url.clone();
        url.set_path(&format!("{}/{}/{path}", url.path().trim_end_matches('/'), self.location));
        Call { http: self, repeatable: method == Method::GET, method, url, body: None }
    }

    pub fn get(&self, path: impl std::fmt::Display) -> Call<'_> {
        self.call(Method::GET, path)
    }

    async fn credentials(&self) -> Result<HeaderMap> {
        let unusable = |cause: String| {
            Error::new(
                Code::Unauthenticated,
                format!("Google's credentials cannot be used: {cause}"),
            )
            .with_hint("run `gcloud auth application-default login`, or set SKILLREG_GOOGLE_TOKEN")
        };
        match &self.endpoint.credentials {
            Credentials::None => Ok(HeaderMap::new()),
            Credentials::Token(secret) => {
                let value = HeaderValue::try_from(format!("Bearer {}", secret.reveal()));
                let mut value = value
                    .map_err(|_| Error::invalid("the token has characters that no token has"))?;
                value.set_sensitive(true);
                Ok(HeaderMap::from_iter([(header::AUTHORIZATION, value)]))
            }
            Credentials::Ambient => {
                let build = || async {
                    google::Builder::default().build().map_err(|it| unusable(it.to_string()))
                };
                let headers =
                    self.ambient.get_or_try_init(build).await?.headers(Default::default());
                match timeout(PATIENCE / 2, headers)
                    .await
                    .map_err(|_| unusable("there was no answer".into()))?
                {
                    Ok(CacheableResource::New { data, .. }) => Ok(data),
                    Ok(CacheableResource::NotModified) => {
                        Err(unusable("they gave no token".into()))
                    }
                    Err(cause) => Err(unusable(root_cause(&cause))),
                }
            }
        }
    }
}

pub struct Call<'a> {
    http: &'a Http,
    method: Method,
    url: Url,
    body: Option<Bytes>,
    /// Sending it twice does what sending it once does.
    repeatable: bool,
}

/// A failed attempt, and whether another is worth making.
enum Setback {
    Final(Error),
    /// The request may or may not have been carried out.
    Uncertain(Error),
    Unsent(Error),
    Throttled(Error, Option<Duration>),
}

impl Call<'_> {
    pub fn with(mut self, name: &str, value: Option<impl ToString>) -> Self {
        if let Some(value) = value.map(|it| it.to_string()).filter(|it| !it.is_empty()) {
            self.url.query_pairs_mut().append_pair(name, &value);
        }
        self
    }

    /// Gives the change an ID, with which it can be sent again safely.
    pub fn once(self, id: Option<impl ToString>) -> Self {
        let id = id.map_or_else(|| uuid::Uuid::new_v4().to_string(), |id| id.to_string());
        Self { repeatable: true, ..self.with("requestId", Some(id)) }
    }

    /// For a POST that only reads.
    pub fn harmless(self) -> Self {
        Self { repeatable: true, ..self }
    }

    pub fn body(self, message: &impl Serialize) -> Self {
        Self { body: serde_json::to_vec(message).ok().map(Bytes::from), ..self }
    }

    pub async fn json<T: DeserializeOwned>(self) -> Result<T> {
        read_reply(&self.bytes().await?)
    }

    pub async fn page<T: DeserializeOwned>(self, paging: &Paging) -> Result<Page<T>> {
        let call =
            self.with("pageSize", Some(paging.size)).with("pageToken", paging.token.as_ref());
        Ok(call.json::<List<T>>().await?.into())
    }

    pub async fn bytes(self) -> Result<Bytes> {
        let (start, mut attempt) = (Instant::now(), 0);
        loop {
            let backoff = Duration::from_millis(100 << attempt.min(7));
            let pause = match self.attempt().await {
                Ok(bytes) => return Ok(bytes),
                Err(Setback::Unsent(_)) if attempt < RETRIES => backoff,
                Err(Setback::Uncertain(_)) if attempt < RETRIES && self.repeatable => backoff,
                Err(Setback::Throttled(error, asked)) => match asked
                    .unwrap_or_default()
                    .max(backoff)
                {
                    pause if start.elapsed().saturating_add(pause) <= LONGEST_THROTTLING => pause,
                    _ => return Err(error),
                },
                Err(Setback::Uncertain(error)) if self.method != Method::GET => {
                    return Err(
                        error.with_hint("the change may have been made; look before you try again")
                    );
                }
                Err(Setback::Final(error) | Setback::Unsent(error) | Setback::Uncertain(error)) => {
                    return Err(error);
                }
            };
            tokio::time::sleep(pause).await;
            attempt += 1;
        }
    }

    async fn attempt(&self) -> Result<Bytes, Setback> {
        let mut url = self.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let (status, headers, body) = self.exchange(&url).await?;
            let text_of =
                |name| headers.get(name).and_then(|value: &HeaderValue| value.to_str().ok());
            let location = text_of(header::LOCATION).and_then(|it| url.join(it).ok());
            let unexpected = |what: String| Error::unable(format!("use {}", url.authority()), what);
            match location.filter(|_| status.is_redirection()) {
                Some(next)
                    if self.method == Method::GET
                        && (next.scheme() == "https" || url.scheme() == "http") =>
                {
                    url = next
                }
                Some(next) => {
                    let origin = next.origin().ascii_serialization();
                    return Err(Setback::Final(
                        unexpected(format!("it redirects to {origin}"))
                            .with_hint("use that address instead"),
                    ));
                }
                None if status.is_success() => return Ok(body),
                None => {
                    let error = match read_reply::<Envelope>(&body) {
                        Ok(envelope) => envelope.error.read(),
                        Err(_) => {
                            unexpected(format!("it answered {status}, and not as a registry does"))
                        }
                    };
                    let asked = text_of(header::RETRY_AFTER).and_then(|it| it.parse().ok());
                    return Err(match status.as_u16() {
                        429 => Setback::Throttled(error, asked.map(Duration::from_secs)),
                        502..=504 => Setback::Uncertain(error),
                        401 => Setback::Final(self.explain_401(error)),
                        _ => Setback::Final(error),
                    });
                }
            }
        }
        Err(Setback::Final(Error::unable(
            format!("use {}", url.authority()),
            "it redirects in a circle",
        )))
    }

    fn explain_401(&self, error: Error) -> Error {
        match self.http.endpoint.credentials {
            Credentials::None => error.with_hint(
                "set SKILLREG_TOKEN, or save one with `skillreg remote add NAME URL --token -`",
            ),
            _ => error,
        }
    }

    async fn exchange(&self, url: &Url) -> Result<(StatusCode, HeaderMap, Bytes), Setback> {
        let mut request = self.http.client.request(self.method.clone(), url.clone());
        if url.origin() == self.http.endpoint.url.origin() {
            request = request.headers(self.http.credentials().await.map_err(Setback::Final)?);
        }
        if let Some(body) = &self.body {
            request = request.header(header::CONTENT_TYPE, "application/json").body(body.clone());
        }
        let unable = |cause: String| Error::unable(format!("reach {}", url.authority()), cause);
        let failed = |cause: reqwest::Error| match cause.is_connect() {
            true => Setback::Unsent(unable(root_cause(&cause))),
            false => Setback::Uncertain(unable(root_cause(&cause.without_url()))),
        };
        let silent = |_| Setback::Final(unable("there was no answer in time".into()));
        let sending =
            Duration::from_secs((self.body.as_ref().map_or(0, Bytes::len) / SLOWEST_UPLOAD) as u64);
        let mut response =
            timeout(PATIENCE + sending, request.send()).await.map_err(silent)?.map_err(failed)?;
        let mut body = Vec::new();
        while let Some(chunk) =
            timeout(PATIENCE, response.chunk()).await.map_err(silent)?.map_err(failed)?
        {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err(Setback::Final(unable("its reply is too large".into())));
            }
        }
        Ok((response.status(), std::mem::take(response.headers_mut()), body.into()))
    }
}
