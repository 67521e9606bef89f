//! A reply's body.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use cubbydb::{Error, Result};
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt, future};
use http_body::{Frame, SizeHint};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::reply::failure;

pub(crate) type Parts = BoxStream<'static, Result<Bytes>>;

/// The body of a [`Console`](crate::Console)'s reply. A download that fails half way ends in an error, on
/// which the server must break the connection, so that the browser keeps no file.
pub struct Body(UnsyncBoxBody<Bytes, Error>);

impl Body {
    pub(crate) fn whole(bytes: impl Into<Bytes>) -> Self {
        Self(Full::new(bytes.into()).map_err(|never| match never {}).boxed_unsync())
    }

    pub(crate) fn stream(parts: Parts) -> Self {
        Self(StreamBody::new(parts.map_ok(Frame::data)).boxed_unsync())
    }
}

/// What some work sends. The work ends when the stream is dropped.
///
/// It has a task of its own, and so waits for a reader only in `send`. Paused anywhere else, it would keep
/// the operator's turn at the database for as long as nobody read.
pub(crate) fn piped<F>(work: impl FnOnce(mpsc::Sender<Bytes>) -> F) -> Parts
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    let (sender, mut receiver) = mpsc::channel(1);
    let sent = stream::poll_fn(move |context| receiver.poll_recv(context)).map(Ok);
    let mut task = JoinSet::new();
    task.spawn(work(sender));
    let ended = stream::poll_fn(move |context| task.poll_join_next(context));
    let failed = ended
        .map(|ended| ended.map_err(failure)?)
        .filter_map(|done| future::ready(done.err().map(Err)));
    sent.chain(failed).boxed()
}

impl http_body::Body for Body {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>>>> {
        Pin::new(&mut self.0).poll_frame(context)
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Body").finish_non_exhaustive()
    }
}
