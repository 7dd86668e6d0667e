//! The team server. Its routes translate, and decide nothing.

mod apis;
mod call;
mod catalog;
mod reply;
mod state;
mod transport;

use std::sync::Arc;
use std::time::Duration;

use apis::{agent_registry, operations, skill_registry};
use axum::Router;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use call::ApiCall;
use reply::{Reply, no_method, refuse};
pub use state::Settings;
use state::{Server, Shared, caller};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
pub use transport::Tls;

use crate::engine::Engine;
use crate::guarded;
use crate::model::Error;

const OPENAPI: &str = include_str!("../../assets/openapi.yaml");
const CHORES_EVERY: Duration = Duration::from_secs(5);

/// Answers on `listener` until `stop` ends, and then lets the requests in hand finish.
pub async fn serve(
    engine: Engine,
    listener: TcpListener,
    settings: Settings,
    stop: impl Future<Output = ()>,
) {
    let uploads = [(); 2].map(|()| Arc::new(Semaphore::new(settings.upload_megabytes)));
    let server = Arc::new(Server {
        engine,
        settings,
        uploads,
        metrics: transport::Metrics::new(),
        indexes: catalog::Indexes::new(),
        marketplaces: catalog::Marketplaces::new(),
    });
    let mut router = Router::new()
        .route("/healthz", get(|| async { "ok\n" }))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
        .route("/openapi.json", get(openapi));
    for prefix in ["/v1", "/v1alpha", "/v1beta1", "/download/v1", "/download/v1alpha"] {
        let version = prefix.rsplit('/').next().unwrap_or_default();
        let handler = move |server, request| api(server, request, prefix, version);
        router = router.route(&format!("{prefix}/{{*rest}}"), any(handler));
    }
    let router = router
        .fallback(catalog::route)
        .method_not_allowed_fallback(unknown)
        .with_state(server.clone());
    tokio::select! {
        () = transport::accept(listener, router, server.clone(), stop) => {}
        () = chores(&server) => {}
        () = prepare_search(&server.engine) => {}
    }
    server.marketplaces.forget_all();
}

async fn chores(server: &Server) {
    loop {
        tokio::time::sleep(CHORES_EVERY).await;
        server.marketplaces.forget_old();
        if let Err(error) = guarded(server.engine.tend()).await {
            tracing::warn!("{error}");
        }
    }
}

/// Keeps the index and the vectors ahead of searches, which would otherwise do it themselves.
async fn prepare_search(engine: &Engine) {
    let mut reported = None;
    loop {
        let prepare = async {
            engine.search().update_index().await.and(engine.search().embed_more(true).await)
        };
        match guarded(prepare).await {
            Ok(1..) => continue,
            Ok(0) => reported = None,
            Err(error) if reported.replace(error.clone()).as_ref() != Some(&error) => {
                tracing::warn!(
                    "{error}; {}",
                    error.hint.as_deref().unwrap_or("it will be tried again")
                );
            }
            Err(_) => {}
        }
        tokio::time::sleep(CHORES_EVERY).await;
    }
}

async fn api(
    State(server): Shared,
    request: Request,
    prefix: &str,
    version: &'static str,
) -> Response {
    let caller = caller(request.headers());
    let (head, body) = request.into_parts();
    let (scope, route) = match call::Route::of(&head, prefix) {
        Ok(found) => found,
        Err(error) => {
            return refuse(&server.session(server.settings.scope.clone(), caller), error.into())
                .await;
        }
    };
    let mut call = ApiCall::new(&server, server.session(scope, caller), version, &head, body);
    let path = route.segments();
    let target = (route.method, &path[..], route.verb());
    let reply = match version {
        _ if path.contains(&"operations")
            && let Some(reply) = operations::route(&mut call, target).await =>
        {
            reply
        }
        "v1beta1" => skill_registry::route(&mut call, target).await,
        _ => agent_registry::route(&mut call, target).await,
    };
    match reply {
        Ok(response) => response,
        Err(refusal) => refuse(&call.session, refusal).await,
    }
}

async fn unknown(State(server): Shared, request: Request) -> Response {
    let session = server.default_session(&request);
    refuse(&session, no_method().into()).await
}

async fn ready(State(server): Shared) -> Reply {
    const READY_TIMEOUT: Duration = Duration::from_secs(2);
    let answer = tokio::time::timeout(READY_TIMEOUT, server.engine.ping()).await;
    answer.map_err(|_| Error::unable("use the database", "it does not answer"))??;
    Ok("ok\n".into_response())
}

async fn metrics(State(server): Shared, request: Request) -> Reply {
    let session = server.default_session(&request);
    session.require_token().await?;
    Ok(server.metrics.render())
}

async fn openapi(State(server): Shared, request: Request) -> Reply {
    let session = server.default_session(&request);
    session.admit().await?;
    let document = serde_yaml::from_str::<serde_json::Value>(OPENAPI);
    reply::json(document.map_err(|cause| Error::unable("describe the API", cause))?)
}
