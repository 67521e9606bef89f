//! The page's calls. Each is `POST api/NAME` with a JSON object, and may change with any release.

mod collection;
mod find;
mod queues;
mod records;
mod store;
mod tokens;

use std::sync::Arc;

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::StatusCode;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::console::Shared;
use crate::options::Options;
use crate::reply::{Refusal, Reply, failure};

pub(crate) type Call = Box<dyn FnOnce(Arc<Shared>, Bytes) -> BoxFuture<'static, Reply> + Send>;

/// The input of a call that takes none.
#[derive(Deserialize)]
struct Nothing {}

/// This is the one place where a console is read-only: it has the calls of `reading`, and no others.
pub(crate) fn named(name: &str, options: &Options) -> Result<Option<Call>, Refusal> {
    match privileged(name) {
        None => Ok(reading(name)),
        Some(_) if options.read_only => {
            let suggestion = "start one without --read-only";
            Err(Refusal::new(StatusCode::FORBIDDEN, "this console is read-only", suggestion))
        }
        call => Ok(call),
    }
}

fn reading(name: &str) -> Option<Call> {
    Some(match name {
        "outline" => cancellable(store::outline),
        "stats" => cancellable(store::stats),
        "check" => cancellable(store::check),
        "plan" => cancellable(store::plan),
        "explain" => cancellable(collection::explain),
        "page" => cancellable(collection::page),
        "count" => cancellable(collection::count),
        "changes" => cancellable(collection::changes),
        "export" => cancellable(collection::export),
        "record" => cancellable(records::get),
        "records" => cancellable(records::list),
        "queue" => cancellable(queues::show),
        "find" => cancellable(find::find),
        "export-found" => cancellable(find::export),
        "tokens" => cancellable(tokens::list),
        _ => return None,
    })
}

fn privileged(name: &str) -> Option<Call> {
    Some(match name {
        "backup" => cancellable(store::backup),
        "compact" => finished(store::compact),
        "sweep" => finished(store::sweep),
        "add" => finished(collection::add),
        "save" => finished(records::save),
        "delete" => finished(records::delete),
        "requeue" => finished(queues::requeue),
        "erase" => finished(find::erase),
        "create-token" => finished(tokens::create),
        "revoke-token" => finished(tokens::revoke),
        _ => return None,
    })
}

/// A call that ends when the browser stops waiting.
fn cancellable<I, F>(handle: impl FnOnce(Arc<Shared>, I) -> F + Send + 'static) -> Call
where
    I: DeserializeOwned + Send,
    F: Future<Output = Reply> + Send,
{
    Box::new(move |shared, body| {
        let answer = async move {
            let input = serde_json::from_slice(&body).map_err(|cause| {
                let message = format!("the call is malformed: {cause}");
                Refusal::new(StatusCode::BAD_REQUEST, message, "reload the page")
            })?;
            drop(body);
            handle(shared, input).await
        };
        answer.boxed()
    })
}

/// A call that goes on to its end, so that a closed tab leaves nothing half done.
fn finished<I, F>(handle: impl FnOnce(Arc<Shared>, I) -> F + Send + 'static) -> Call
where
    I: DeserializeOwned + Send,
    F: Future<Output = Reply> + Send + 'static,
{
    cancellable(move |shared, input| {
        tokio::spawn(handle(shared, input)).map(|ended| ended.map_err(failure)?)
    })
}
