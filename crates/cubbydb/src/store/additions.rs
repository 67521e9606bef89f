//! What a host adds to a plugin's collection, and its own handle on one.

use super::{Store, lifecycle};
use crate::catalog::{Owner, PluginRecord, keys};
use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::manifest::Additions;
use crate::plugin::{Collection, LoadReport, Plugin};
use crate::sql::By;

/// The owner and the collection's name in `PLUGIN/COLLECTION`.
fn split(path: &str) -> Result<(&str, &str)> {
    path.rsplit_once('/').ok_or_else(|| {
        Error::invalid(format!("{} names no collection", Quoted(path)))
            .with_suggestion("write it as PLUGIN/COLLECTION")
    })
}

fn undeclared(path: &str) -> Error {
    let message = format!("no installed plugin declares the collection {}", Quoted(path));
    Error::new(ErrorKind::AccessDenied, message).with_suggestion("load the plugin first")
}

impl Store {
    /// Adds indexes and a search to `PLUGIN/COLLECTION`, in place of any earlier additions, and builds
    /// them. They stay through the plugin's loads and upgrades until it is purged.
    ///
    /// They serve [`collection`](Self::collection). What the plugin itself may query does not change.
    ///
    /// ```
    /// # use cubbydb::{Additions, Filter, Manifest, Store, field};
    /// # use serde_json::{Value, json};
    /// # #[tokio::main] async fn main() -> cubbydb::Result<()> {
    /// # let store = Store::open("memory:").await?;
    /// # let forms = store.load(Manifest::builder("forms").collection("submissions", |c| c).build()?).await?;
    /// # forms.collection("submissions")?.put("s1", &json!({ "data": { "email": "Ann@example.com" } })).await?;
    /// store.extend("forms/submissions", Additions::new(|c| c.index(["lower(data.email)"]))?).await?;
    /// let submissions = store.collection::<Value>("forms/submissions").await?;
    /// assert_eq!(submissions.count(field("lower(data.email)").eq("ann@example.com")).await?, 1);
    /// # Ok(()) }
    /// ```
    pub async fn extend(&self, path: &str, additions: Additions) -> Result<LoadReport> {
        let (id, name) = split(path)?;
        let owner = Owner::plugin(id).ok_or_else(|| undeclared(path))?;
        let decide = |record: PluginRecord, number: &mut dyn FnMut() -> i64| {
            let table = record.collection(name).ok_or_else(|| undeclared(path))?;
            lifecycle::check_new_terms(&additions.0, Some(table))?;
            Ok(record.extended(name, &additions, number))
        };
        let (before, after) = lifecycle::install(&self.0, &owner, decide).await?;
        Ok(super::report::report(&before, &after))
    }

    /// The host's own handle on `PLUGIN/COLLECTION`, with what the plugin has declared and what the host
    /// has added by now.
    pub async fn collection<T>(&self, path: &str) -> Result<Collection<T>> {
        let (id, name) = split(path)?;
        self.extended_plugin(id).await?.ok_or_else(|| undeclared(path))?.collection(name)
    }

    /// Like [`plugin`](Self::plugin), with the host's additions. It is for the host's own tools, and must
    /// never be handed to the plugin.
    #[doc(hidden)]
    pub async fn extended_plugin(&self, id: &str) -> Result<Option<Plugin>> {
        self.installed(id, By::Both).await
    }

    pub(super) async fn installed(&self, id: &str, by: By) -> Result<Option<Plugin>> {
        let Some(owner) = Owner::plugin(id) else { return Ok(None) };
        let record = self.0.record(&owner).await?.filter(|record| record.installed);
        let Some(record) = record else { return Ok(None) };
        lifecycle::check_index_count(&self.0, &owner, &record)?;
        keys::look_up(&self.0, &record).await?;
        let manifest = record.declared_by(id, by);
        Plugin::new(&self.0, &owner, manifest, record, LoadReport::default()).map(Some)
    }
}
