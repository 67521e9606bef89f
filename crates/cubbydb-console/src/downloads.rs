//! Files that wait for the browser to fetch them.
//!
//! Only a plain link streams to the disk, and that cannot carry the login. So a call makes the file ready and
//! gives a ticket, which works once.

use std::sync::Arc;
use std::time::Duration;

use cubbydb::{Error, Result};
use futures_util::{StreamExt, TryStreamExt, future, stream};
use http::header::CONTENT_DISPOSITION;
use http::{HeaderValue, StatusCode};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::body::{Body, Parts};
use crate::guard::Secret;
use crate::reply::{self, Refusal, Reply};

const TIME_TO_FETCH: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Downloads(Arc<Mutex<Vec<Waiting>>>);

struct Waiting {
    ticket: Secret,
    name: String,
    parts: Parts,
}

impl Downloads {
    /// It waits for the file's first bytes, so that the page can show what goes wrong before them.
    pub(crate) async fn offer(&self, name: &str, parts: Parts) -> Result<Value> {
        let mut rest = parts.try_filter(|part| future::ready(!part.is_empty())).fuse().boxed();
        let first = rest.try_next().await?;
        let parts = stream::iter(first.map(Ok::<_, Error>)).chain(rest).boxed();
        let (ticket, name) = (Secret::new()?, plain(name));
        let offer = json!({ "url": format!("download/{}", ticket.text()), "name": name });
        self.0.lock().push(Waiting { ticket: ticket.clone(), name, parts });

        let waiting = Arc::downgrade(&self.0);
        tokio::spawn(async move {
            tokio::time::sleep(TIME_TO_FETCH).await;
            if let Some(waiting) = waiting.upgrade() {
                waiting.lock().retain(|it| !it.ticket.is(ticket.text()));
            }
        });
        Ok(offer)
    }

    pub(crate) fn take(&self, ticket: &str) -> Reply {
        let found = self.0.lock().extract_if(.., |it| it.ticket.is(ticket)).next();
        let Waiting { name, parts, .. } = found.ok_or_else(|| {
            let message = "this download has been fetched, or has expired";
            Refusal::new(StatusCode::NOT_FOUND, message, "start it again in the console")
        })?;
        let disposition = HeaderValue::try_from(format!("attachment; filename=\"{name}\""));
        let mut response = reply::typed("application/octet-stream", Body::stream(parts));
        response.headers_mut().insert(CONTENT_DISPOSITION, disposition.map_err(reply::failure)?);
        Ok(response)
    }
}

/// A name that means nothing to a header or to a file system.
fn plain(name: &str) -> String {
    let is_kept = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_');
    let words = name.split(|c| !is_kept(c)).filter(|word| !word.is_empty());
    Vec::from_iter(words).join("-")
}
