//! Typed values under one prefix of a provider.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::StorageProvider;
use crate::error::{Error, Quoted, Result};
use crate::json::Document;
use crate::key::Key;

/// The keys of a provider that start with `NAME:`, with values of type `T` stored as JSON.
///
/// Keys are given and listed without that prefix. Use [`Timestamp`](crate::Timestamp) for dates, so
/// that JavaScript and retention rules can read them.
pub struct Namespace<T> {
    provider: Arc<dyn StorageProvider>,
    name: String,
    values: PhantomData<fn(T) -> T>,
}

impl dyn StorageProvider {
    /// A view of one namespace. If `name` is empty or holds a colon, each call on the view fails.
    pub fn namespace<T>(self: &Arc<Self>, name: &str) -> Namespace<T> {
        Namespace { provider: Arc::clone(self), name: name.to_owned(), values: PhantomData }
    }
}

/// What the keys of a namespace start with.
pub(crate) fn prefix_of(name: &str) -> Result<String> {
    if name.is_empty() || name.contains([':', '\0']) {
        let error = Error::invalid(format!("{} is not a namespace", Quoted(name)));
        return Err(error.with_suggestion("give the text before a key's first colon, without it"));
    }
    Ok(format!("{name}:"))
}

impl<T> Namespace<T> {
    /// Removes a key, if it is there.
    pub async fn delete(&self, key: &str) -> Result<()> {
        self.provider.delete(&self.full(key)?).await
    }

    /// The keys that start with `prefix`, in code-point order.
    pub async fn list(&self, prefix: &str) -> Result<Vec<String>> {
        let keys = self.provider.list(&(prefix_of(&self.name)? + prefix)).await?;
        Ok(self.shortened(&keys))
    }

    /// Like [`list`](Self::list), but only the first `limit` keys after the key `after`.
    pub async fn list_page(
        &self,
        prefix: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<String>> {
        let own = prefix_of(&self.name)?;
        let after = after.map(|after| own.clone() + after);
        let keys = self.provider.list_page(&(own + prefix), after.as_deref(), limit).await?;
        Ok(self.shortened(&keys))
    }

    fn full(&self, key: &str) -> Result<String> {
        Key::check(key)?;
        Ok(prefix_of(&self.name)? + key)
    }

    fn shortened(&self, keys: &[String]) -> Vec<String> {
        keys.iter().filter_map(|key| Some(key.split_once(':')?.1.to_owned())).collect()
    }
}

impl<T: Serialize> Namespace<T> {
    /// Creates or replaces a value.
    pub async fn set(&self, key: &str, value: &T) -> Result<()> {
        self.provider.set(&self.full(key)?, Document::new(value)?.as_str()).await
    }
}

impl<T: DeserializeOwned> Namespace<T> {
    /// The value of a key.
    pub async fn get(&self, key: &str) -> Result<Option<T>> {
        let key = self.full(key)?;
        let Some(text) = self.provider.get(&key).await? else { return Ok(None) };
        serde_json::from_str(&text).map(Some).map_err(|cause| {
            let key = Quoted(&key);
            Error::invalid(format!("the value of {key} does not fit the type asked for: {cause}"))
        })
    }
}

impl<T> Clone for Namespace<T> {
    fn clone(&self) -> Self {
        self.provider.namespace(&self.name)
    }
}

impl<T> fmt::Debug for Namespace<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Namespace").field("name", &self.name).finish_non_exhaustive()
    }
}
