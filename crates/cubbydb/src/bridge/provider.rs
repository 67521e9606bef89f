//! The `provider.*` methods.

use serde::Deserialize;

use super::kv::Listing;
use super::replies::Room;
use super::strings;
use crate::error::Result;
use crate::json::{self, Members};
use crate::key::Key;
use crate::limits;
use crate::plugin::{Entry, Kv};
use crate::provider::{Paging, StorageProvider};

/// So many keys of the greatest length are a few messages' worth.
const KEYS_AT_ONCE: usize = 20_000;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Method {
    Get,
    Set,
    Delete,
    List,
    GetMany,
    Entries,
    CompareAndSet,
    Clear,
}

pub(super) async fn call(
    provider: &dyn StorageProvider,
    method: Method,
    mut params: Members<'_>,
    room: Room,
) -> Result<String> {
    match method {
        Method::Get => room.fill(provider.get(&params.only(|p| p.string("key"))?).await?),
        Method::Delete => room.fill(provider.delete(&params.only(|p| p.string("key"))?).await?),
        Method::Set => {
            let (key, value) = params.only(|p| Ok((p.string("key")?, p.string("value")?)))?;
            room.fill(provider.set(&key, &value).await?)
        }
        Method::Clear => {
            params.finish()?;
            room.fill(provider.clear().await?)
        }
        Method::List => {
            let keys = list(provider, params.only(Listing::from_params)?, room).await?;
            room.fill(keys).map_err(Kv::advise_paging)
        }
        Method::GetMany => {
            let keys = params.only(|p| strings(p, "keys", "key"))?;
            room.fill(listed(provider.get_many(&keys).await?))
        }
        Method::Entries => {
            let reverse = params.flag("reverse")?;
            let Listing { prefix, after, limit } = params.only(Listing::from_params)?;
            let paging = Paging { after: after.as_deref(), limit, reverse };
            room.fill(listed(provider.entries(&prefix, paging).await?)).map_err(Kv::advise_paging)
        }
        Method::CompareAndSet => {
            let (key, expected, value) =
                params.only(|p| Ok((p.string("key")?, expected(p)?, p.string("value")?)))?;
            room.fill(provider.compare_and_set(&key, expected.as_deref(), &value).await?)
        }
    }
}

/// `expected`, which must be there. Null stands for an absent key.
fn expected(params: &mut Members<'_>) -> Result<Option<String>> {
    let expected = params.required("expected")?;
    (!json::is_null(expected)).then(|| json::string(expected, "expected")).transpose()
}

fn listed(entries: impl IntoIterator<Item = (String, String)>) -> Vec<Entry<String>> {
    entries.into_iter().map(|(key, value)| Entry { key, value }).collect()
}

/// Stops reading as soon as the keys cannot fit.
async fn list(provider: &dyn StorageProvider, listing: Listing, room: Room) -> Result<Vec<String>> {
    let Listing { prefix, after, limit } = listing;
    Key::check_page(&prefix, after.as_deref().unwrap_or_default(), limit)?;
    let (mut keys, mut bytes) = (Vec::<String>::new(), 0);
    loop {
        let wanted = (limit.unwrap_or(usize::MAX) - keys.len()).min(KEYS_AT_ONCE);
        let after = keys.last().or(after.as_ref()).map(String::as_str);
        let page = provider.list_page(&prefix, after, wanted).await?;
        bytes += page.iter().map(|key| key.len() + 3).sum::<usize>();
        limits::check(bytes, room.0, "bytes in a reply").map_err(Kv::advise_paging)?;
        let ended = page.len() < wanted;
        keys.extend(page.into_iter().take(wanted));
        if ended || Some(keys.len()) == limit {
            return Ok(keys);
        }
    }
}
