//! A bridge, and what JavaScript is told of its plugin.

use cubbydb::{Declaration, Plugin};
use napi::bindgen_prelude::PromiseRaw;
use napi::{Either, Env, Result};
use napi_derive::napi;
use serde_json::json;

use crate::{Interrupt, handover};

/// Answers messages for one plugin or for the host.
#[napi]
pub struct Bridge {
    bridge: cubbydb::Bridge,
    description: String,
}

#[napi]
impl Bridge {
    /// Answers one JSON-RPC request. With `may_start`, a brief call is answered at once, without a promise.
    #[napi(catch_unwind)]
    pub fn handle<'env>(
        &self,
        env: &'env Env,
        message: String,
        may_start: bool,
        interrupt: Option<&Interrupt>,
    ) -> Result<Either<String, PromiseRaw<'env, String>>> {
        let bridge = match interrupt {
            Some(interrupt) => self.bridge.waiting(interrupt.waiting()),
            None => self.bridge.clone(),
        };
        handover::call(env, bridge, message, may_start)
    }

    /// The plugin's id, version, collections and queues, as JSON.
    #[napi]
    pub fn describe(&self) -> String {
        self.description.clone()
    }
}

impl From<Plugin> for Bridge {
    fn from(plugin: Plugin) -> Self {
        let manifest = plugin.manifest();
        let description = json!({
            "id": manifest.id(),
            "version": manifest.version(),
            "collections": manifest.collections().iter().map(Declaration::name).collect::<Vec<_>>(),
            "queues": manifest.queues().map(|(name, _)| name).collect::<Vec<_>>(),
            "report": plugin.report(),
        });
        Self { bridge: plugin.bridge(), description: description.to_string() }
    }
}

impl From<cubbydb::Bridge> for Bridge {
    fn from(bridge: cubbydb::Bridge) -> Self {
        Self { bridge, description: "null".to_owned() }
    }
}
