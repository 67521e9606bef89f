//! Calls by id on one table, shared by collections and the key-value store.

use std::sync::Arc;
use std::time::Duration;

use serde::de::{DeserializeOwned, IgnoredAny};

use super::Versioned;
use super::place::Place;
use crate::backend::{Executor, Fault, Read, Rows, Written};
use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::key::{Key, Revision};
use crate::sql::read::Reads;
use crate::write::Step;

#[derive(Clone)]
pub(super) struct Records {
    pub(super) place: Arc<Place>,
    pub(super) executor: Arc<dyn Executor>,
    /// How long what is written through this handle lives.
    pub(super) ttl: Option<Duration>,
}

impl Records {
    pub(super) async fn get<T: DeserializeOwned>(&self, id: &str) -> Result<Option<T>> {
        self.get_as(id, |text| decode(id, text)).await
    }

    /// What `parse` makes of a document's text.
    pub(super) async fn get_as<T>(
        &self,
        id: &str,
        parse: impl Fn(&str) -> Result<T>,
    ) -> Result<Option<T>> {
        let key = Key::new(id)?;
        let rows = self.read(|reads| reads.one("data", &key)).await?;
        rows.first().map(|row| parse(row.text(0)?)).transpose()
    }

    pub(super) async fn get_versioned<T: DeserializeOwned>(
        &self,
        id: &str,
    ) -> Result<Option<Versioned<T>>> {
        self.get_versioned_as(id, |text| decode(id, text)).await
    }

    pub(super) async fn get_versioned_as<T>(
        &self,
        id: &str,
        parse: impl Fn(&str) -> Result<T>,
    ) -> Result<Option<Versioned<T>>> {
        let key = Key::versioned(id)?;
        let rows = self.read(|reads| reads.one("data, revision", &key)).await?;
        let Some(row) = rows.first() else { return Ok(None) };
        Ok(Some(Versioned { value: parse(row.text(0)?)?, revision: row.text(1)?.parse()? }))
    }

    /// Gives how many documents were removed.
    pub(super) async fn delete(&self, keys: Vec<Key>) -> Result<u64> {
        removed(&self.apply(&Step::Delete(keys)).await?.unwrap_or_default())
    }

    /// Applies a step that gives a revision, if its condition holds.
    pub(super) async fn revise(&self, step: &Step) -> Result<Option<Revision>> {
        self.apply_if(step).await?.map(|rows| rows.only()?.text(0)?.parse()).transpose()
    }

    pub(super) async fn read(&self, build: impl Fn(&Reads<'_>) -> Read) -> Result<Rows> {
        loop {
            let reads = self.place.reads(self.place.database.now());
            match self.executor.read(build(&reads)).await {
                Ok(rows) => return Ok(rows),
                Err(Fault::MissingIndex) if reads.name_indexes => self.place.forget_indexes(),
                Err(fault) => return Err(Box::pin(self.explain(fault)).await),
            }
        }
    }

    /// Applies a step that has a condition, and gives its row if that held.
    pub(super) async fn apply_if(&self, step: &Step) -> Result<Option<Rows>> {
        Ok(self.apply(step).await?.ok().and_then(|mut results| results.pop()))
    }

    pub(super) async fn apply(&self, step: &Step) -> Result<Written> {
        let Self { place, executor, .. } = self;
        place.write(&**executor, &[], |attempt| place.writes(attempt).statements(step)).await
    }

    /// Makes ready for `what`, a transaction or an import. Inside a transaction it is refused, since
    /// it would wait for that one to end.
    pub(super) async fn prepare_session(&self, what: &str) -> Result<()> {
        if self.place.is_standalone(&*self.executor) {
            return self.place.prepare_session().await;
        }
        Err(Error::new(ErrorKind::Unsupported, format!("{what} cannot start inside a transaction")))
    }

    pub(super) async fn explain(&self, fault: Fault) -> Error {
        self.place.explain(&*self.executor, fault).await
    }
}

/// How many documents a [`Step::Delete`] removed.
pub(super) fn removed(results: &[Rows]) -> Result<u64> {
    results.iter().flat_map(Rows::iter).map(|row| Ok(row.integer(0)?.unsigned_abs())).sum()
}

/// A stored document as the caller's type.
pub(super) fn decode<T: DeserializeOwned>(id: &str, text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|cause| match serde_json::from_str::<IgnoredAny>(text) {
        Ok(_) => Error::invalid(format!(
            "the document {} does not fit the type asked for: {cause}",
            Quoted(id)
        )),
        Err(_) => Error::corrupt(format_args!("the document {} is not valid JSON", Quoted(id))),
    })
}
