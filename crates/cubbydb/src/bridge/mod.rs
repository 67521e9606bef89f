//! JSON-RPC in, JSON-RPC out. The bridge knows no transport.

mod envelope;
mod kinds;
mod kv;
mod provider;
mod queue;
mod replies;
mod storage;
mod writes;

use std::sync::Arc;

use envelope::{Failure, Request};
use serde_json::value::RawValue;

use crate::error::{Error, ErrorKind, Quoted};
use crate::json::{self, Members};
use crate::limits;
use crate::plugin::Plugin;
use crate::provider::{StorageProvider, checked};
use crate::table::Waiting;

/// A document as the text that it was stored with.
type Json = Box<RawValue>;

/// Answers JSON-RPC 2.0 messages for one plugin, or for the host. No message can reach anything else.
///
/// ```
/// # #[tokio::main] async fn main() -> cubbydb::Result<()> {
/// # let store = cubbydb::Store::open("memory:").await?;
/// # let plugin = store.load(cubbydb::Manifest::builder("forms").build()?).await?;
/// let bridge = plugin.bridge();
/// let reply = bridge.handle(r#"{"jsonrpc":"2.0","id":1,"method":"kv.get","params":{"key":"a"}}"#).await;
/// assert_eq!(reply.as_deref(), Some(r#"{"jsonrpc":"2.0","id":1,"result":null}"#));
/// # Ok(()) }
/// ```
#[derive(Debug, Clone)]
pub struct Bridge {
    scope: Scope,
}

#[derive(Debug, Clone)]
enum Scope {
    Plugin(Plugin),
    Host(Arc<dyn StorageProvider>),
}

impl Plugin {
    /// A bridge that reaches this plugin's storage and nothing else.
    pub fn bridge(&self) -> Bridge {
        Bridge { scope: Scope::Plugin(self.clone()) }
    }
}

impl Bridge {
    /// A bridge whose `provider.*` methods reach this provider, and that reaches nothing else.
    pub fn host(provider: Arc<dyn StorageProvider>) -> Self {
        Self { scope: Scope::Host(checked(provider)) }
    }

    /// The same bridge, whose long polls pause through `waiting`.
    #[doc(hidden)]
    #[must_use]
    pub fn waiting(&self, waiting: Arc<dyn Waiting>) -> Self {
        match &self.scope {
            Scope::Plugin(plugin) => plugin.waiting(waiting).bridge(),
            Scope::Host(_) => self.clone(),
        }
    }

    /// Answers one message: a request, or a batch whose calls run in order.
    ///
    /// The reply is one line of JSON without the line's end; a notification has none. Any bytes at
    /// all are safe to pass. A transport need keep only the first [`MESSAGE_BYTES`](limits::MESSAGE_BYTES) + 1 bytes
    /// of a longer message to get the right refusal.
    pub async fn handle(&self, message: impl AsRef<[u8]>) -> Option<String> {
        match envelope::parse(message.as_ref()) {
            Err(failure) => Some(failure.reply(RawValue::NULL)),
            Ok(batch) if batch.get().starts_with('[') => self.batch(batch).await,
            Ok(request) => self.request(request, 0).await,
        }
    }

    async fn batch(&self, batch: &RawValue) -> Option<String> {
        let requests = match envelope::batch(batch) {
            Ok(requests) => requests,
            Err(failure) => return Some(failure.reply(RawValue::NULL)),
        };
        let (mut replies, mut used) = (Vec::new(), 0);
        for request in requests {
            if let Some(reply) = self.request(request, used).await {
                used += reply.len() + 1;
                replies.push(reply);
            }
        }
        (!replies.is_empty()).then(|| json::array(replies))
    }

    /// `used` is how many bytes the replies to earlier calls of the batch have taken.
    async fn request(&self, request: &RawValue, used: usize) -> Option<String> {
        let Request { id, method, params } = match envelope::request(request) {
            Ok(request) => request,
            Err((id, failure)) => return Some(failure.reply(id)),
        };
        let result = match replies::Room::after(used) {
            Ok(room) => self.call(&method, params, room).await,
            Err(error) => Err(error.into()),
        };
        Some(match result {
            Ok(result) => envelope::success(id?, &result),
            Err(failure) => failure.reply(id?),
        })
    }

    async fn call(
        &self,
        method: &str,
        params: Option<&RawValue>,
        room: replies::Room,
    ) -> Result<String, Failure> {
        const PARAMS: &str = "\"params\"";
        let params =
            || params.map_or(Ok(Members::none(PARAMS)), |params| Members::parse(params, PARAMS));
        let denied = |owner: &str, scope: &str| {
            let message =
                format!("{} is for {owner}, and this bridge serves {scope}", Quoted(method));
            Err(Error::new(ErrorKind::AccessDenied, message))
        };
        let result = match (&self.scope, method.split_once('.').unwrap_or((method, ""))) {
            (Scope::Plugin(plugin), _)
                if let Some(method) =
                    writes::Method::named(method).filter(|m| m.stands_alone()) =>
            {
                writes::call(plugin, method, params()?, room).await
            }
            (Scope::Plugin(plugin), _) if method == "atomic" => {
                writes::atomic(plugin, params()?, room).await
            }
            (Scope::Plugin(plugin), ("storage", name)) if let Some(method) = variant(name) => {
                storage::call(plugin, method, params()?, room).await
            }
            (Scope::Plugin(plugin), ("kv", name)) if let Some(method) = variant(name) => {
                kv::call(&plugin.kv(), method, params()?, room).await
            }
            (Scope::Plugin(plugin), ("queue", name)) if let Some(method) = variant(name) => {
                queue::call(plugin, method, params()?, room).await
            }
            (Scope::Host(host), ("provider", name)) if let Some(method) = variant(name) => {
                provider::call(&**host, method, params()?, room).await
            }
            (Scope::Plugin(_), ("provider", _)) => denied("the host", "a plugin"),
            (Scope::Host(_), ("storage" | "kv" | "queue" | "atomic", _)) => {
                denied("a plugin", "the host")
            }
            _ => return Err(Failure::unknown_method(method)),
        };
        Ok(result?)
    }
}

/// The parameter `name`, which is a batch of strings. `each` names one of them in messages.
fn strings(params: &mut Members<'_>, name: &str, each: &str) -> Result<Vec<String>, Error> {
    let listed = json::elements(params.required(name)?, name, limits::BATCH_ITEMS)?;
    listed.into_iter().map(|value| json::string(value, each)).collect()
}

/// The variant of a unit enum that serde knows by this name.
fn variant<T: serde::de::DeserializeOwned>(name: &str) -> Option<T> {
    T::deserialize(serde::de::value::StrDeserializer::<serde::de::value::Error>::new(name)).ok()
}
