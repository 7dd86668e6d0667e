//! What all requests share, and who is calling.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, header};
use tokio::sync::Semaphore;

use super::catalog::{Indexes, Marketplaces};
use super::transport::{Metrics, Tls};
use crate::engine::{Caller, Engine, Session};
use crate::model::{Scope, Secret};
use crate::registry::About;

#[derive(Clone)]
pub struct Settings {
    /// What the routes that name no scope serve.
    pub scope: Scope,
    pub read_only: bool,
    pub tls: Option<Tls>,
    /// How long a client may keep the server waiting.
    pub client_timeout: Duration,
    /// How long a connection is kept between requests. A load balancer must be the one to close it.
    pub idle: Duration,
    /// The size of all the request bodies that are in hand at once. Each counts as at least 1 MB.
    pub upload_megabytes: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            scope: Scope::default(),
            read_only: false,
            tls: None,
            client_timeout: Duration::from_secs(20),
            idle: Duration::from_secs(620),
            upload_megabytes: 96,
        }
    }
}

pub struct Server {
    pub engine: Engine,
    pub settings: Settings,
    /// For callers without a token, and for those with one.
    pub uploads: [Arc<Semaphore>; 2],
    pub metrics: Metrics,
    pub indexes: Indexes,
    pub marketplaces: Marketplaces,
}

pub type Shared = State<Arc<Server>>;

impl Server {
    pub fn session(&self, scope: Scope, caller: Caller) -> Session {
        self.engine.session(
            About { scope, read_only: self.settings.read_only, ..About::default() },
            caller,
        )
    }

    /// For a route that names no scope.
    pub fn default_session(&self, request: &Request) -> Session {
        self.session(self.settings.scope.clone(), caller(request.headers()))
    }
}

pub fn caller(headers: &HeaderMap) -> Caller {
    let Some(value) = headers.get(header::AUTHORIZATION) else { return Caller::anonymous() };
    let token = value.to_str().ok().and_then(|value| value.split_once(' '));
    let token = token.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    Caller::bearer(&Secret::new(token.map_or("", |(_, token)| token)))
}
