//! `token create`, `list` and `revoke`.

use cubbydb_server::{Scope, TokenInfo, Tokens};
use serde_json::json;

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::target::installed;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print a new token. Only its hash is stored, so it cannot be shown again
    #[command(group = clap::ArgGroup::new("scope").required(true).args(["plugin", "host"]))]
    Create {
        /// The installed plugin whose storage it reaches
        plugin: Option<String>,
        /// Reach the host's keys instead
        #[arg(long)]
        host: bool,
    },
    /// List the tokens' ids and scopes
    List,
    /// Revoke a token. Every server refuses it within a second
    Revoke {
        /// The token's id: its middle part, as `token list` shows it
        id: String,
    },
}

impl Command {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        match self {
            Self::Create { plugin, .. } => create(context, plugin).await,
            Self::List => list(context).await,
            Self::Revoke { id } => revoke(context, &id).await,
        }
    }
}

async fn create(context: &mut Context, plugin: Option<String>) -> Result {
    let (store, scope) = match plugin {
        None => (context.create_store().await?, Scope::Host),
        Some(id) => {
            let store = context.store().await?;
            installed(&store, &id).await?;
            (store, Scope::Plugin(id))
        }
    };
    let (_, token) = Tokens::open(&store).await?.create(scope).await?;
    context.out.line(&token)
}

async fn list(context: &mut Context) -> Result {
    let tokens = Tokens::open(&context.store().await?).await?.list().await?;
    if context.out.wants_json() {
        return tokens.iter().try_for_each(|token| context.out.json(token));
    }
    let row = |token: TokenInfo| [token.id, token.scope.to_string(), token.created_at.to_string()];
    context.out.table(["id", "scope", "created"], tokens.into_iter().map(row))
}

async fn revoke(context: &mut Context, id: &str) -> Result {
    if !Tokens::open(&context.store().await?).await?.revoke(id).await? {
        // What was given may be a whole token, so it is not repeated.
        let failure = Failure::new("no token has that id");
        return Err(failure.with_help("`cubbydb token list` shows the ids"));
    }
    context.out.json_or(&json!({ "id": id, "revoked": true }), &format!("Revoked {id}"))
}
