//! QuickJS, on a thread that no other plugin shares.

mod allocator;
mod calls;
mod crypto;
mod event_loop;
mod log;
mod meter;
mod realm;
mod runaways;
mod text;
mod thread;
mod turn;
mod url;

use cubbydb::{Declaration, Plugin};
use serde::Deserialize;
use serde_json::json;
pub(crate) use thread::Thread;
use tokio::runtime::Handle;

use crate::error::{Error, ErrorKind, Result};
use crate::{Options, Script};

/// All that it takes to start a plugin, the first time or after it was stopped.
pub(crate) struct Setup {
    pub(crate) plugin: Plugin,
    script: Script,
    options: Options,
    /// What the JavaScript side builds `ctx` from.
    description: String,
    /// Where the plugin's calls run.
    tokio: Handle,
}

impl Setup {
    pub(crate) fn new(plugin: &Plugin, script: Script, options: Options) -> Result<Self> {
        let manifest = plugin.manifest();
        let names: Vec<_> = manifest.collections().iter().map(Declaration::name).collect();
        let queues: Vec<_> = manifest.queues().map(|(name, _)| name).collect();
        let (id, version) = (manifest.id(), manifest.version());
        let description = json!({
            "plugin": { "id": id, "version": version, "collections": names, "queues": queues },
            "members": options.members()?,
        });
        let (description, tokio) = (description.to_string(), Handle::current());
        Ok(Self { plugin: plugin.clone(), script, options, description, tokio })
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Group {
    Hooks,
    Routes,
}

impl Group {
    fn name(self) -> &'static str {
        match self {
            Self::Hooks => "hooks",
            Self::Routes => "routes",
        }
    }
}

/// The names in a module's default export.
#[derive(Deserialize)]
pub(crate) struct Handlers {
    hooks: Vec<String>,
    routes: Vec<String>,
}

impl Handlers {
    pub(crate) fn of(&self, group: Group) -> &[String] {
        match group {
            Group::Hooks => &self.hooks,
            Group::Routes => &self.routes,
        }
    }

    pub(crate) fn check(&self, group: Group, name: &str) -> Result<()> {
        let names = self.of(group);
        if names.iter().any(|known| known == name) {
            return Ok(());
        }
        let message = format!("{name:?} is not among the plugin's {}: {names:?}", group.name());
        Err(Error::new(ErrorKind::NoHandler, message))
    }
}
