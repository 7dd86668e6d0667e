//! The routes that coding agents use: `[/link/SECRET][/catalog/PROJECT/LOCATION]/…`.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::Method;
use axum::response::{IntoResponse, Response};
use percent_encoding::percent_decode_str;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::marketplace;
use crate::engine::{Caller, Session};
use crate::mcp::Mcp;
use crate::model::{MARKETPLACE, Result, Scope, Secret};
use crate::server::call::{ApiCall, WITHOUT_ARCHIVE};
use crate::server::reply::Reply;
use crate::server::reply::{no_method, refuse};
use crate::server::state::{Server, Shared, caller};

pub async fn route(State(server): Shared, request: Request) -> Response {
    let decode = |segment| percent_decode_str(segment).decode_utf8_lossy().into_owned();
    let path: Vec<String> =
        request.uri().path().split('/').filter(|it| !it.is_empty()).map(decode).collect();
    let path: Vec<&str> = path.iter().map(String::as_str).collect();
    let marketplace_at = |path: &[&str]| path.iter().rposition(|it| *it == MARKETPLACE);
    let (caller, path) = match &path[..] {
        ["link", secret, rest @ ..] => (Caller::link(&Secret::new(secret)), rest),
        path if marketplace_at(path).is_some() => (marketplace::caller(request.headers()), path),
        path => (caller(request.headers()), path),
    };
    let (scope, path): (Result<Scope>, _) = match path {
        ["catalog", project, location, rest @ ..] => {
            (format!("{project}/{location}").parse(), rest)
        }
        _ => (Ok(server.settings.scope.clone()), path),
    };
    let session = server.session(scope.clone().unwrap_or_default(), caller);
    let is_read = matches!(*request.method(), Method::GET | Method::HEAD);
    let reply = match (scope, path.iter().position(|it| *it == ".well-known")) {
        (Err(error), _) => Err(error.into()),
        (_, Some(at)) if is_read => {
            server.indexes.route(&session, &path[..at], &path[at + 1..], request.headers()).await
        }
        _ if let Some(at) = marketplace_at(path) => {
            let reply =
                marketplace::route(&server, &session, &path[..at], &path[at + 1..], request);
            return Box::pin(reply).await;
        }
        _ if path == ["mcp"] => Box::pin(mcp(&server, session.clone(), request)).await,
        _ => Err(no_method().into()),
    };
    match reply {
        Ok(response) => response,
        Err(refusal) => refuse(&session, refusal).await,
    }
}

/// Each request stands alone, so any server of several can answer it, and its token is checked anew.
async fn mcp(server: &Server, session: Session, request: Request) -> Reply {
    let (head, body) = request.into_parts();
    let body =
        ApiCall::new(server, session.clone(), "mcp", &head, body).bytes(WITHOUT_ARCHIVE).await?;
    // A server has whatever name its operator gives it, but no web page may call it.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts()
        .enforce_origin_validation();
    let handler = Mcp::new(Arc::new(session));
    let service = StreamableHttpService::new(
        move || Ok(handler.clone()),
        Arc::new(NeverSessionManager::default()),
        config,
    );
    Ok(service
        .handle(Request::from_parts(head, axum::body::Body::from(body)))
        .await
        .into_response())
}
