//! Metrics and the request log.

use std::time::Duration;

use axum::http::{Method, Uri};
use axum::response::Response;
use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::model::Error;
use crate::text::{clip, masked, visible};

const APIS: [&str; 12] = [
    "link",
    "v1",
    "v1alpha",
    "v1beta1",
    "download",
    "catalog",
    ".well-known",
    "mcp",
    "publishers",
    "sets",
    "skills",
    "marketplace.git",
];
const METHODS: [&str; 5] = ["GET", "HEAD", "POST", "PATCH", "DELETE"];

/// Only values from a fixed set, so that no caller can make the metrics grow.
#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Labels {
    api: &'static str,
    method: &'static str,
    status: u16,
}

pub struct Metrics {
    registry: Registry,
    requests: Family<Labels, Counter>,
    seconds: Histogram,
    pub connections: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("skillreg");
        let requests = Family::default();
        let connections = Gauge::default();
        let seconds = Histogram::new(exponential_buckets(0.0005, 4.0, 8));
        registry.register("http_requests", "Requests that were answered", requests.clone());
        registry.register("http_request_duration_seconds", "Time to the reply", seconds.clone());
        registry.register("open_connections", "Connections that are open", connections.clone());
        Self { registry, requests, seconds, connections }
    }

    pub fn render(&self) -> Response {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        crate::server::reply::with_type(
            "application/openmetrics-text; version=1.0.0; charset=utf-8",
            text.into(),
        )
    }

    /// Changes and refusals are logged as `info`, and reads as `debug`. A query is never logged.
    pub fn record(&self, method: &Method, uri: &Uri, response: &Response, took: Duration) {
        let known = |all: &[&'static str], word| {
            all.iter().copied().find(|it| *it == word).unwrap_or("other")
        };
        let api = known(&APIS, uri.path().split('/').nth(1).unwrap_or_default());
        let method = known(&METHODS, method.as_str());
        let status = response.status().as_u16();
        self.requests.get_or_create(&Labels { api, method, status }).inc();
        self.seconds.observe(took.as_secs_f64());

        let line = || {
            let cause = response.extensions().get::<Error>().map(|error| format!(": {error}"));
            let text =
                format!("{method} {} {status} {took:.1?}{}", uri.path(), cause.unwrap_or_default());
            visible(&clip(&masked(&without_secrets(&text)), 600))
        };
        match (status, method) {
            (500 | 503, _) => tracing::error!("{}", line()),
            (..400, "GET" | "HEAD") => tracing::debug!("{}", line()),
            (..400, _) if uri.path().ends_with("/git-upload-pack") => tracing::debug!("{}", line()),
            _ => tracing::info!("{}", line()),
        }
    }
}

/// A link's secret is in its path, and a token may have been put there by mistake.
fn without_secrets(text: &str) -> String {
    let mut parts = text.split(crate::model::Secret::PREFIX);
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| {
        text + "***" + part.trim_start_matches(|c: char| c.is_ascii_alphanumeric())
    })
}
