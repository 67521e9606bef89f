//! Makes the bridge's calls, by name and with JSON parameters, over either transport.
//!
//! Parameters and documents are anything that displays as JSON: a `json!` value, or literal text
//! where the spelling matters.

mod arguments;
mod queues;
mod shorthand;
mod steps;
mod typed;
mod wire;

use std::fmt::Display;

use cubbydb::{ErrorKind, Plugin};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Transport {
    Rust,
    Bridge,
}

impl Transport {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Rust => "rust",
            Self::Bridge => "bridge",
        }
    }
}

/// An error, with what both transports tell of it.
#[derive(Debug, Deserialize)]
pub(crate) struct Refusal {
    pub(crate) code: String,
    pub(crate) retryable: bool,
    pub(crate) field: Option<String>,
    pub(crate) suggestion: Option<String>,
    #[serde(skip)]
    pub(crate) message: String,
}

impl Refusal {
    #[track_caller]
    pub(crate) fn says(&self, words: &str) -> &Self {
        assert!(self.message.contains(words), "{self:?} does not say {words:?}");
        self
    }
}

/// One collection or queue of a plugin, or its key-value store.
#[derive(Clone)]
pub(crate) struct Client {
    pub(crate) plugin: Plugin,
    transport: Transport,
    target: Target,
}

#[derive(Clone)]
enum Target {
    Collection(String),
    Queue(String),
    Kv,
}

impl Client {
    pub(crate) fn new(plugin: Plugin, transport: Transport) -> Self {
        Self { plugin, transport, target: Target::Collection("docs".to_owned()) }
    }

    pub(crate) fn collection(&self, name: &str) -> Self {
        Self { target: Target::Collection(name.to_owned()), ..self.clone() }
    }

    pub(crate) fn queue(&self, name: &str) -> Self {
        Self { target: Target::Queue(name.to_owned()), ..self.clone() }
    }

    pub(crate) fn kv(&self) -> Self {
        Self { target: Target::Kv, ..self.clone() }
    }

    /// The result's exact text. The key-value store answers to a collection's names too: `put` for
    /// `set`, `id` for `key` and `data` for `value`.
    pub(crate) async fn send(&self, method: &str, params: impl Display) -> Result<String, Refusal> {
        let (method, params) = self.address(method, params);
        self.transmit(&method, &params).await
    }

    /// The same call as a step of [`atomic`](Self::atomic).
    pub(crate) fn step(&self, method: &str, params: impl Display) -> Value {
        let (method, params) = self.address(method, params);
        json!({ "method": method, "params": params })
    }

    pub(crate) async fn atomic(&self, steps: Value) -> Result<Value, Refusal> {
        let params = [("steps".to_owned(), serde_json::value::to_raw_value(&steps).unwrap())];
        Ok(serde_json::from_str(&self.transmit("atomic", &params.into()).await?).unwrap())
    }

    fn address(&self, method: &str, params: impl Display) -> (String, Params) {
        let mut params: Params = serde_json::from_str(&params.to_string()).unwrap();
        let (family, member, name) = match &self.target {
            Target::Collection(name) => ("storage", "collection", name),
            Target::Queue(name) => ("queue", "queue", name),
            Target::Kv => {
                for (from, to) in [("id", "key"), ("data", "value")] {
                    if let Some(value) = params.shift_remove(from) {
                        params.insert(to.to_owned(), value);
                    }
                }
                return (format!("kv.{}", if method == "put" { "set" } else { method }), params);
            }
        };
        params.insert(member.to_owned(), serde_json::value::to_raw_value(name).unwrap());
        (format!("{family}.{method}"), params)
    }

    async fn transmit(&self, method: &str, params: &Params) -> Result<String, Refusal> {
        match self.transport {
            Transport::Rust => Box::pin(typed::send(&self.plugin, method, params)).await,
            Transport::Bridge => Box::pin(wire::send(&self.plugin, method, params)).await,
        }
    }

    /// The result of a call that must succeed.
    pub(crate) async fn call(&self, method: &str, params: impl Display) -> Value {
        let params = params.to_string();
        match self.send(method, &params).await {
            Ok(text) => serde_json::from_str(&text).unwrap(),
            Err(refusal) => panic!("{method} {params:.300} failed: {refusal:?}"),
        }
    }

    /// The error of a call that must fail for good, and show the plugin nothing of the database.
    pub(crate) async fn refused(
        &self,
        kind: ErrorKind,
        method: &str,
        params: impl Display,
    ) -> Refusal {
        let params = params.to_string();
        let refusal = match self.send(method, &params).await {
            Ok(result) => panic!("{method} {params:.300} gave {result:.300}, not {kind:?}"),
            Err(refusal) => refusal,
        };
        assert_eq!(refusal.code, kind.code(), "{method} {params:.300}: {refusal:?}");
        assert!(!refusal.retryable, "{refusal:?}");
        for inside in ["cubby_", "SELECT", "INSERT", "json_", "://", ".db"] {
            assert!(!refusal.message.contains(inside) || params.contains(inside), "{refusal:?}");
        }
        refusal
    }
}

type Params = indexmap::IndexMap<String, Box<serde_json::value::RawValue>>;

/// The parameters of a `put`, and an item of a `putMany`.
pub(crate) fn item(id: &str, data: impl Display) -> String {
    format!(r#"{{"id":{},"data":{data}}}"#, json!(id))
}
