//! `keys`: the host's own keys.

use cubbydb::ClearValues;
use serde_json::json;

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::input;
use crate::output::messages;

/// Keys read at a time for a listing.
const PAGE: usize = 5000;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print a value
    Get {
        /// The key, such as sessions:sess_abc
        key: String,
        /// Print the text itself, with nothing added, and not a JSON string
        #[arg(long)]
        raw: bool,
    },
    /// Create or replace a value
    Set {
        /// The key
        key: String,
        /// The value [default: standard input]
        #[arg(allow_negative_numbers = true)]
        value: Option<String>,
    },
    /// Delete a key, if it is there
    Delete {
        /// The key
        key: String,
    },
    /// List keys in order
    List {
        /// List only the keys that start with this
        prefix: Option<String>,
    },
    /// Delete every key of the host's, and no plugin's data
    Clear {
        /// Do not ask first
        #[arg(long, short)]
        yes: bool,
    },
    /// Encrypt the host's values and plugins' secret settings with the current key
    Reencrypt {
        /// Also encrypt the values from before encryption was turned on
        #[arg(long)]
        include_clear: bool,
    },
}

impl Command {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        let store = context.host_store(matches!(self, Self::Set { .. })).await?;
        let provider = store.provider();
        match self {
            Self::Get { key, raw } => match provider.get(&key).await? {
                Some(value) => context.out.text(&value, raw),
                None => Err(Failure::new(format!("there is no key {key:?}"))),
            },
            Self::Set { key, value } => {
                let value = input::argument(value)?;
                Ok(provider.set(&key, &value).await?)
            }
            Self::Delete { key } => Ok(provider.delete(&key).await?),
            Self::List { prefix } => {
                let (prefix, mut after) = (prefix.unwrap_or_default(), None::<String>);
                loop {
                    let mut keys = provider.list_page(&prefix, after.as_deref(), PAGE).await?;
                    keys.iter().try_for_each(|key| context.out.json_or(key, key))?;
                    if keys.len() < PAGE {
                        return Ok(());
                    }
                    after = keys.pop();
                }
            }
            Self::Clear { yes } => {
                if !yes {
                    messages::confirm("delete every key of the host's")?;
                }
                Ok(provider.clear().await?)
            }
            Self::Reencrypt { include_clear } => {
                let clear = if include_clear { ClearValues::Encrypt } else { ClearValues::Refuse };
                let count = store.reencrypt(clear).await?;
                let sentence = format!("Every value is under the current key; {count} needed it");
                context.out.json_or(&json!({ "reencrypted": count }), &sentence)
            }
        }
    }
}
