//! The `kv.*` methods that read.

use serde::Deserialize;

use super::Json;
use super::replies::Room;
use crate::error::Result;
use crate::json::Members;
use crate::plugin::Kv;
use crate::query;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Method {
    Get,
    GetVersioned,
    Describe,
    List,
}

pub(super) async fn call(
    kv: &Kv,
    method: Method,
    mut params: Members<'_>,
    room: Room,
) -> Result<String> {
    match method {
        Method::Get => room.fill(kv.get::<Json>(&params.only(|p| p.string("key"))?).await?),
        Method::GetVersioned => {
            room.fill(kv.get_versioned::<Json>(&params.only(|p| p.string("key"))?).await?)
        }
        Method::Describe => room.fill(kv.describe(&params.only(|p| p.string("key"))?).await?),
        Method::List => {
            let Listing { prefix, after, limit } = params.only(Listing::from_params)?;
            let entries = kv.list_within::<Json>(&prefix, after.as_deref(), limit, room.0).await?;
            room.fill(entries).map_err(Kv::advise_paging)
        }
    }
}

/// The parameters of a list of keys.
pub(super) struct Listing {
    pub(super) prefix: String,
    pub(super) after: Option<String>,
    pub(super) limit: Option<usize>,
}

impl Listing {
    pub(super) fn from_params(params: &mut Members<'_>) -> Result<Self> {
        let prefix = params.nullable_string("prefix")?.unwrap_or_default();
        let after = params.nullable_string("after")?;
        Ok(Self { prefix, after, limit: query::limit(params)? })
    }
}
