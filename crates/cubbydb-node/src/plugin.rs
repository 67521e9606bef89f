//! A bridge, and what JavaScript is told of its plugin.

use cubbydb::{Declaration, Plugin};
use napi_derive::napi;
use serde_json::json;

/// Answers messages for one plugin or for the host.
#[napi]
pub struct Bridge {
    bridge: cubbydb::Bridge,
    description: String,
}

#[napi]
impl Bridge {
    /// Answers one JSON-RPC message.
    #[napi]
    pub async fn handle(&self, message: String) -> Option<String> {
        self.bridge.handle(message).await
    }

    /// The plugin's id, version and collections, as JSON.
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
