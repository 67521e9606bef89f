//! A place for the server's tokens.

use super::Store;
use crate::error::Result;
use crate::manifest::Manifest;
use crate::plugin::Kv;

/// No manifest can claim this id, so nothing lists, loads or purges it as a plugin.
pub(crate) const TOKENS: &str = "$tokens";

impl Store {
    /// Where `cubbydb-server` keeps its tokens' hashes: in this store's database, and out of reach
    /// of every bridge. It is for that crate alone. A plugin's token has the plugin's id as `plugin`.
    #[doc(hidden)]
    pub async fn token_records(&self) -> Result<Kv> {
        Ok(self.load(Manifest::named(TOKENS)).await?.kv())
    }

    /// So that a plugin's tokens do not reach whichever plugin has its id next.
    pub(super) async fn revoke_tokens_of(&self, plugin: &str) -> Result<()> {
        if self.0.catalog(Some(TOKENS)).await?.plugins.contains_key(TOKENS) {
            let records = self.token_records().await?;
            for token in records.list::<serde_json::Value>("").await? {
                if token.value["plugin"] == plugin {
                    records.delete(&token.key).await?;
                }
            }
        }
        Ok(())
    }
}
