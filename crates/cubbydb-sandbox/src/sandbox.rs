//! The host's handle on a running plugin.

use std::fmt;
use std::sync::Arc;

use cubbydb::{Consume, Plugin};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;
use tokio::sync::Mutex;

use crate::engine::{Group, Handlers, Setup, Thread};
use crate::error::{Error, ErrorKind, Result};
use crate::{Options, Request, Script};

/// One plugin's module, running on a thread of its own with that plugin's storage.
///
/// Invocations run one at a time, in the order made, and the module's state lasts between them.
/// One that has begun runs to its end even if its future is dropped. Clones share the module.
#[derive(Clone)]
pub struct Sandbox {
    setup: Arc<Setup>,
    handlers: Arc<Handlers>,
    /// `None` after the plugin was stopped, until the next invocation starts it again.
    thread: Arc<Mutex<Option<Thread>>>,
}

impl Sandbox {
    /// Loads a module, with the default limits. It needs a Tokio runtime with its timer.
    pub async fn start(plugin: &Plugin, script: Script) -> Result<Self> {
        Self::start_with(plugin, script, Options::new()).await
    }

    /// Loads a module, with other limits or with members of the host's own.
    pub async fn start_with(plugin: &Plugin, script: Script, options: Options) -> Result<Self> {
        let setup = Arc::new(Setup::new(plugin, script, options)?);
        let (thread, handlers) = Thread::start(&setup).await?;
        Ok(Self { setup, handlers: Arc::new(handlers), thread: Arc::new(Mutex::new(Some(thread))) })
    }

    /// The names of the plugin's hooks.
    pub fn hooks(&self) -> &[String] {
        self.handlers.of(Group::Hooks)
    }

    /// The names of the plugin's routes.
    pub fn routes(&self) -> &[String] {
        self.handlers.of(Group::Routes)
    }

    /// Calls a hook as `hook(event, ctx)`, and gives its result. `undefined` becomes null.
    pub async fn hook<T: DeserializeOwned>(&self, name: &str, event: impl Serialize) -> Result<T> {
        self.invoke(Group::Hooks, name, event).await
    }

    /// Calls a route as `route({ input, request, requestMeta }, ctx)`, and gives its result.
    pub async fn route<T: DeserializeOwned>(
        &self,
        name: &str,
        input: impl Serialize,
        request: Request,
    ) -> Result<T> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct RouteContext<I> {
            input: I,
            request: Request,
            request_meta: serde_json::Value,
        }
        let request_meta = request.meta();
        self.invoke(Group::Routes, name, RouteContext { input, request, request_meta }).await
    }

    /// Gives each message of one of the plugin's queues to a hook, as `{ id, body, attempt, receipt }`,
    /// until `stop` is ready or the store closes.
    ///
    /// It acknowledges a message when the hook returns, and retries it with the error when the hook throws
    /// or passes a limit. The rest is as in [`Queue::consume`](cubbydb::Queue::consume). Invocations run one
    /// at a time whatever the concurrency.
    pub async fn consume(
        &self,
        queue: &str,
        hook: &str,
        options: Consume,
        stop: impl Future<Output = ()>,
    ) -> Result<()> {
        self.handlers.check(Group::Hooks, hook)?;
        let queue = self.setup.plugin.queue::<Box<RawValue>>(queue).map_err(Error::storage)?;
        let deliver = |message| async { self.hook::<IgnoredAny>(hook, message).await.map(drop) };
        queue.consume(options, stop, deliver).await.map_err(Error::storage)
    }

    async fn invoke<T: DeserializeOwned>(
        &self,
        group: Group,
        name: &str,
        event: impl Serialize,
    ) -> Result<T> {
        let refuse = |what: &str, cause: serde_json::Error| {
            Error::new(ErrorKind::InvalidArgument, format!("{what}: {cause}"))
        };
        self.handlers.check(group, name)?;
        let event = serde_json::to_string(&event)
            .map_err(|cause| refuse("the event is not JSON", cause))?;
        let mut turn = Arc::clone(&self.thread).lock_owned().await;
        let (setup, name) = (Arc::clone(&self.setup), name.to_owned());
        // A task of its own keeps the turn until the invocation ends, whatever the caller does.
        let invocation = tokio::spawn(async move {
            let thread = match turn.take() {
                Some(thread) => thread,
                None => Thread::start(&setup).await?.0,
            };
            let result = thread.invoke(group, name, event).await;
            if result.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::Thrown) {
                *turn = Some(thread);
            }
            result
        });
        let result = invocation.await.map_err(Error::failure)??;
        serde_json::from_str(&result).map_err(|cause| refuse("the result has another type", cause))
    }
}

impl fmt::Debug for Sandbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sandbox").field("plugin", &self.setup.plugin.id()).finish_non_exhaustive()
    }
}
