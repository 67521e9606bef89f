//! Calls on one table, shared by collections and the key-value store.

use std::sync::Arc;
use std::time::Duration;

use serde::de::{DeserializeOwned, IgnoredAny};

use super::{BoundTable, Route, Waiting, apply};
use crate::backend::{Effort, Read, Rows};
use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::key::{Key, Revision};
use crate::manifest::Term;
use crate::query::{Cursors, Direction};
use crate::sql::read::Reads;
use crate::write::{Effect, Step};

#[derive(Clone)]
pub(crate) struct Handle {
    pub(crate) bound: Arc<BoundTable>,
    pub(crate) route: Route,
    /// How long what is written through this handle lives.
    pub(crate) ttl: Option<Duration>,
    pub(crate) waiting: Option<Arc<dyn Waiting>>,
}

impl Handle {
    #[cfg(feature = "operator")]
    pub(crate) fn direct(bound: Arc<BoundTable>) -> Self {
        Self { bound, route: Route::Direct, ttl: None, waiting: None }
    }

    pub(crate) async fn read(&self, build: impl Fn(&Reads<'_>) -> Read) -> Result<Rows> {
        self.bound.read(&self.route, Some(self.bound.database.now()), build).await
    }

    /// The cursors of one order of this table. Those of a search or a feed have none.
    pub(crate) fn cursors<'a>(&'a self, order: &'a [(Term, Direction)]) -> Cursors<'a> {
        let plugin = self.bound.owner.plugin_id().unwrap_or_default();
        Cursors { plugin, collection: self.bound.declaration.name(), order }
    }

    /// A document's `data`, and then the `other` columns. One that proves huge is read as a large call.
    async fn read_document(&self, key: &Key, other: &str) -> Result<Rows> {
        let rows = self.read(|reads| reads.one(&(reads.data_unless_huge() + other), key)).await?;
        if !rows.first().is_some_and(|row| row.is_null(0)) {
            return Ok(rows);
        }
        let whole = |reads: &Reads<'_>| reads.one(&format!("data{other}"), key);
        Box::pin(self.read(|reads| Read { effort: Effort::Large, ..whole(reads) })).await
    }

    /// What `parse` makes of a document's text.
    pub(crate) async fn get<T>(
        &self,
        id: &str,
        parse: impl Fn(&str) -> Result<T>,
    ) -> Result<Option<T>> {
        let key = Key::new(id)?;
        let rows = self.read_document(&key, "").await?;
        rows.first().map(|row| parse(row.text(0)?)).transpose()
    }

    pub(crate) async fn get_versioned<T>(
        &self,
        id: &str,
        parse: impl Fn(&str) -> Result<T>,
    ) -> Result<Option<(T, Revision)>> {
        let key = Key::versioned(id)?;
        let rows = self.read_document(&key, ", revision").await?;
        rows.first().map(|row| Ok((parse(row.text(0)?)?, row.text(1)?.parse()?))).transpose()
    }

    /// A document's `revision`, `created_at`, `updated_at` and `expires_at`, if it is there.
    pub(crate) async fn describe(&self, id: &str) -> Result<Rows> {
        let key = Key::new(id)?;
        self.read(|reads| reads.one("revision, created_at, updated_at, expires_at", &key)).await
    }

    /// Applies one step. Gives `None` if its condition failed.
    pub(crate) async fn apply(&self, step: &Step) -> Result<Option<Effect>> {
        Ok(apply(&self.route, &[(&self.bound, step)]).await?.ok().and_then(|mut all| all.pop()))
    }

    /// Applies a step that gives a number of documents.
    pub(crate) async fn count(&self, step: &Step) -> Result<u64> {
        match self.apply(step).await? {
            Some(Effect::Existed(count) | Effect::Matched(count)) => Ok(count),
            _ => Ok(0),
        }
    }

    /// Applies a step that gives a revision, if its condition holds.
    pub(crate) async fn revise(&self, step: &Step) -> Result<Option<Revision>> {
        match self.apply(step).await? {
            Some(Effect::Revision(revision)) => Ok(Some(revision)),
            _ => Ok(None),
        }
    }

    /// Makes ready for `what`, a transaction or an import. Inside a transaction it is refused, since
    /// it would wait for that one to end.
    pub(crate) async fn prepare_session(&self, what: &str) -> Result<()> {
        self.check_direct(&format!("{what} cannot start"))?;
        self.bound.prepare_session().await
    }

    /// Refuses, inside a transaction, what waits for other commits or follows them.
    pub(crate) fn check_direct(&self, refusal: &str) -> Result<()> {
        if self.route.is_direct() {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Unsupported, format!("{refusal} inside a transaction")))
    }
}

/// A stored document as the caller's type.
pub(crate) fn decode<T: DeserializeOwned>(id: &str, text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|cause| match serde_json::from_str::<IgnoredAny>(text) {
        Ok(_) => Error::invalid(format!(
            "the document {} does not fit the type asked for: {cause}",
            Quoted(id)
        )),
        Err(_) => Error::corrupt(format_args!("the document {} is not valid JSON", Quoted(id))),
    })
}
