//! The addon behind the npm package. Its one caller is `js/src/addon`, which has its types.
//!
//! Everything that waits runs on Tokio's threads, so the event loop never does.

mod handover;
mod home;
mod plugin;
mod store;

pub use home::Home;
pub use plugin::Bridge;
use serde_json::json;
pub use store::Store;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// An error whose message is JSON in the bridge's shape, for the package to make its own class of.
fn thrown(error: cubbydb::Error) -> napi::Error {
    let data = error.wire_data();
    napi::Error::from_reason(json!({ "message": error.to_string(), "data": data }).to_string())
}

/// Runs work that waits for a disk away from the threads that answer calls.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> cubbydb::Result<T> + Send + 'static,
) -> napi::Result<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|cause| napi::Error::from_reason(cause.to_string()))?.map_err(thrown)
}

/// Sends CubbyDB's warnings to standard error, as Node does with its own.
fn show_warnings() {
    let lines = tracing_subscriber::fmt::layer().without_time().with_writer(std::io::stderr);
    let ours = Targets::new().with_target("cubbydb", tracing::Level::WARN);
    // This fails only when it has been done before.
    let _ = tracing_subscriber::registry().with(lines).with(ours).try_init();
}
