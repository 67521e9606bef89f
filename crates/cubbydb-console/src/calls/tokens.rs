//! The tokens of `cubbydb serve`.

use std::sync::Arc;

use cubbydb_server::{Scope, Tokens};
use serde::Deserialize;
use serde_json::json;

use super::Nothing;
use crate::console::Shared;
use crate::reply::{self, Reply};

#[derive(Deserialize)]
pub(super) struct Token {
    id: String,
}

pub(super) async fn list(shared: Arc<Shared>, _: Nothing) -> Reply {
    // Opening them would make their table.
    if !shared.operator.has_had_tokens().await? {
        return reply::json(&json!([]));
    }
    reply::json(&Tokens::open(&shared.store).await?.list().await?)
}

pub(super) async fn create(shared: Arc<Shared>, scope: Scope) -> Reply {
    let (_, token) = Tokens::open(&shared.store).await?.create(scope).await?;
    reply::json(&json!({ "token": token }))
}

pub(super) async fn revoke(shared: Arc<Shared>, Token { id }: Token) -> Reply {
    reply::json(&Tokens::open(&shared.store).await?.revoke(&id).await?)
}
