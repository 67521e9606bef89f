//! Makes, lists, checks and revokes tokens. The database holds only their hashes.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use cubbydb::{Bridge, Error, ErrorKind, Kv, Result, Store, Timestamp};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// A token is this, its id, an underscore and its secret.
const PREFIX: &str = "cubby_";
const ID_DIGITS: usize = 16;

/// A token holds 256 random bits, so a fast hash without salt is enough.
pub(crate) type Hash = [u8; 32];

pub(crate) fn hash(token: &str) -> Hash {
    Sha256::digest(token).into()
}

/// What a token reaches.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", tag = "scope", content = "plugin")]
#[non_exhaustive]
pub enum Scope {
    /// The collections and the key-value store of the plugin with this id.
    Plugin(String),
    /// The host's keys.
    Host,
}

impl Scope {
    /// A bridge that checks calls against the manifest that is installed now.
    pub(crate) async fn bridge(&self, store: &Store) -> Result<Bridge> {
        let Self::Plugin(id) = self else { return Ok(store.host_bridge()) };
        store.plugin(id).await?.map(|plugin| plugin.bridge()).ok_or_else(|| {
            Error::new(ErrorKind::AccessDenied, format!("the plugin {id:?} is not installed"))
        })
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plugin(id) => write!(f, "plugin {id}"),
            Self::Host => f.write_str("host"),
        }
    }
}

/// All that may be shown of a token.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TokenInfo {
    /// The token's middle part, which names it in logs and revokes it.
    pub id: String,
    /// What it reaches.
    #[serde(flatten)]
    pub scope: Scope,
    /// When it was made.
    pub created_at: Timestamp,
}

#[derive(Serialize, Deserialize)]
struct Record {
    #[serde(flatten)]
    info: TokenInfo,
    sha256: String,
}

/// A store's tokens, which every server on its database shares.
#[derive(Debug, Clone)]
pub struct Tokens {
    store: Store,
    records: Kv,
}

impl Tokens {
    /// The tokens of this store.
    pub async fn open(store: &Store) -> Result<Self> {
        Ok(Self { store: store.clone(), records: store.token_records().await? })
    }

    /// Makes a token for the host or for an installed plugin. Its text cannot be had again.
    pub async fn create(&self, scope: Scope) -> Result<(TokenInfo, String)> {
        scope.bridge(&self.store).await?;
        loop {
            let id = format!("{:0ID_DIGITS$x}", u64::from_be_bytes(random()?));
            let token = format!("{PREFIX}{id}_{}", BASE64.encode(random::<32>()?));
            let info = TokenInfo { id, scope: scope.clone(), created_at: self.store.now() };
            let record = Record { info, sha256: BASE64.encode(hash(&token)) };
            if self.records.compare_and_set(&record.info.id, None, &record).await?.is_some() {
                return Ok((record.info, token));
            }
        }
    }

    /// Every token that has not been revoked, the oldest first.
    pub async fn list(&self) -> Result<Vec<TokenInfo>> {
        let records = self.records.list::<Record>("").await?;
        let mut tokens: Vec<_> = records.into_iter().map(|entry| entry.value.info).collect();
        tokens.sort_by_key(|token| token.created_at);
        Ok(tokens)
    }

    /// Revokes a token, and gives whether there was one. Every server refuses it within a second.
    pub async fn revoke(&self, id: &str) -> Result<bool> {
        Ok(is_id(id) && self.records.delete(id).await?)
    }

    /// Gives nothing for a token that is malformed, unknown or revoked.
    pub(crate) async fn verify(&self, token: &str) -> Result<Option<TokenInfo>> {
        let parts = token.strip_prefix(PREFIX).and_then(|rest| rest.split_once('_'));
        let Some((id, _)) = parts.filter(|(id, _)| is_id(id)) else { return Ok(None) };
        // The time that it takes to compare hashes tells nothing of the token.
        let matches = |record: &Record| record.sha256 == BASE64.encode(hash(token));
        Ok(self.records.get(id).await?.filter(matches).map(|record| record.info))
    }
}

fn is_id(text: &str) -> bool {
    text.len() == ID_DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Error::new(ErrorKind::Failure, format!("no random bytes: {cause}")))?;
    Ok(bytes)
}
