//! The addon behind the npm package. Its one caller is `js/src/addon`, which has its types.
//!
//! Whatever waits or is large runs on other threads than the event loop's, except for
//! `cubbydb/triggerfish`.

mod handover;
mod home;
mod interrupt;
mod migrate;
mod plugin;
mod store;
mod triggerfish;
mod warnings;

pub use home::Home;
pub use interrupt::Interrupt;
pub use plugin::Bridge;
use serde::Serialize;
use serde_json::json;
pub use store::Store;
use tokio::runtime::Handle;
pub use triggerfish::BlockingProvider;
pub use warnings::on_warning;

/// The host may open the store's file with `node:sqlite`, or with any other SQLite than this addon's.
#[napi_derive::module_init]
fn prepare_sqlite() {
    cubbydb::expect_other_sqlite_libraries();
}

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

/// Runs a long job on a thread of its own, and gives its result as JSON.
async fn job<T: Serialize>(
    work: impl AsyncFnOnce() -> cubbydb::Result<T> + Send + 'static,
) -> napi::Result<String> {
    blocking(move || Ok(json!(Handle::current().block_on(work())?).to_string())).await
}
