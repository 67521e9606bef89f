//! A place for the server's tokens.

use super::Store;
use crate::error::Result;
use crate::manifest::Manifest;
use crate::plugin::Kv;

/// No manifest can claim this id, so nothing lists, loads or purges it as a plugin.
pub(crate) const TOKENS: &str = "$tokens";

impl Store {
    /// Where `cubbydb-server` keeps its tokens' hashes: in this store's database, and out of reach
    /// of every bridge. It is for that crate alone.
    #[doc(hidden)]
    pub async fn token_records(&self) -> Result<Kv> {
        Ok(self.load(Manifest::named(TOKENS)).await?.kv())
    }
}
