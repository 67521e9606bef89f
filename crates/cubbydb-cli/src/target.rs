//! The `PLUGIN/COLLECTION` argument.

use std::fmt;
use std::str::FromStr;

pub(crate) use cubbydb::operator::Json;
use cubbydb::operator::{Documents, Operator};
use cubbydb::{Plugin, Store};

use crate::context::Context;
use crate::failure::{Failure, Result};

#[derive(Clone)]
pub(crate) struct Target {
    pub(crate) plugin: String,
    pub(crate) collection: String,
}

impl Target {
    /// The host's handle on the collection: as its plugin was last installed, with the host's additions.
    pub(crate) async fn open(&self, context: &mut Context) -> Result<Documents> {
        self.open_with(context, false).await
    }

    /// With `scan`, its calls take terms that have no index.
    pub(crate) async fn open_with(&self, context: &mut Context, scan: bool) -> Result<Documents> {
        let store = context.store().await?;
        self.plugin(&store).await?.collection::<Json>(&self.collection)?;
        Ok(Operator::new(&store).documents(&self.plugin, &self.collection, scan).await?)
    }

    /// It has the host's additions, and so is never handed to the plugin's own code.
    pub(crate) async fn plugin(&self, store: &Store) -> Result<Plugin> {
        store.extended_plugin(&self.plugin).await?.ok_or_else(|| not_installed(&self.plugin))
    }
}

pub(crate) async fn installed(store: &Store, id: &str) -> Result<Plugin> {
    store.plugin(id).await?.ok_or_else(|| not_installed(id))
}

pub(crate) fn not_installed(id: &str) -> Failure {
    Failure::new(format!("the plugin {id:?} is not installed"))
        .with_help("`cubbydb plugin list` shows the plugins, and `cubbydb plugin install` adds one")
}

impl FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        // A scoped id, such as `@acme/forms`, has a slash of its own.
        match text.rsplit_once('/') {
            Some((plugin, collection)) if !plugin.is_empty() && !collection.is_empty() => {
                Ok(Self { plugin: plugin.to_owned(), collection: collection.to_owned() })
            }
            _ => Err("name a plugin and one of its collections, such as forms/submissions"),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.plugin, self.collection)
    }
}
