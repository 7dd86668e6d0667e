//! A registry for agent skills. `docs/architecture.md` explains the layers.

pub mod cli;
pub mod connect;
pub mod engine;
pub mod model;
pub mod package;
mod present;
pub mod registry;
pub mod text;
pub mod tui;
pub mod workflow;

/// Starts work that would hold up the async runtime on a thread of its own.
fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> impl Future<Output = T> + Send {
    joined(tokio::task::spawn_blocking(work))
}

/// Starts work that goes on whether or not its result is being waited for.
fn spawned<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> impl Future<Output = T> + Send {
    joined(tokio::spawn(work))
}

/// The value of a task. Its panic becomes the caller's.
async fn joined<T>(task: tokio::task::JoinHandle<T>) -> T {
    match task.await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // Tasks are cancelled only when the runtime shuts down, which drops the caller too.
        Err(Err(_)) => std::future::pending().await,
    }
}
