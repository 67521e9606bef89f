//! `kv`: a plugin's key-value store.

use cubbydb::limits;
use cubbydb::operator::{Expected, Json, KV, Operator, Records, Stored};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::input;
use crate::output::{Output, documents};

/// What is shown in place of a secret.
const MASK: &str = r#""********""#;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print a value. A secret setting is masked
    Get(Address),
    /// Create or replace a value. A secret setting is encrypted
    Set {
        #[command(flatten)]
        address: Address,
        /// The value [default: standard input]
        #[arg(value_name = "JSON", allow_negative_numbers = true)]
        value: Option<String>,
    },
    /// Delete a key, and print whether it was there
    Delete(Address),
    /// List the pairs in the order of their keys
    List {
        /// The plugin's id
        plugin: String,
        /// List only the keys that start with this
        prefix: Option<String>,
    },
}

#[derive(clap::Args)]
pub(crate) struct Address {
    /// The plugin's id
    plugin: String,
    /// The key, such as settings:theme
    #[arg(allow_negative_numbers = true)]
    key: String,
}

#[derive(Serialize)]
struct Pair {
    key: String,
    value: Json,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    secret: bool,
}

impl Pair {
    fn of(Stored { id, text, secret, .. }: Stored) -> Result<Self> {
        let value = RawValue::from_string(text.unwrap_or(MASK.to_owned()))
            .map_err(|_| Failure::new(format!("the value of {id:?} is not valid JSON")))?;
        Ok(Self { key: id, value, secret })
    }
}

impl Command {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        let (Self::Get(Address { plugin, .. })
        | Self::Set { address: Address { plugin, .. }, .. }
        | Self::Delete(Address { plugin, .. })
        | Self::List { plugin, .. }) = &self;
        if plugin == cubbydb::operator::HOST {
            return Err(Failure::new("the host is no plugin").with_help("use `cubbydb keys`"));
        }
        let pairs = Operator::new(&context.store().await?).records(plugin, KV).await?;
        let out = &mut context.out;
        match self {
            Self::Get(address) => match pairs.get(&address.key).await? {
                Some(stored) => out.json(&Pair::of(stored)?.value),
                None => Err(Failure::new(address.absent())),
            },
            Self::Set { address, value } => {
                let text = input::argument(value)?;
                set(&pairs, &address.key, &text).await
            }
            Self::Delete(address) => {
                let existed = pairs.delete(&address.key, None).await?;
                let deleted = format!("Deleted {:?}", address.key);
                out.json_or(&existed, &if existed { deleted } else { address.absent() })
            }
            Self::List { prefix, .. } => list(&pairs, &prefix.unwrap_or_default(), out).await,
        }
    }
}

impl Address {
    fn absent(&self) -> String {
        format!("the plugin {:?} has no key {:?}", self.plugin, self.key)
    }
}

async fn set(pairs: &Records, key: &str, text: &str) -> Result {
    // A script that copies what `get` or `list` printed would otherwise destroy the secret.
    if text.trim() == MASK && pairs.get(key).await?.is_some_and(|present| present.secret) {
        return Err(Failure::new(format!("{key:?} is a secret, and this value is only its mask")));
    }
    Ok(pairs.set(key, text, Expected::Anything).await.map(drop)?)
}

async fn list(pairs: &Records, prefix: &str, out: &mut Output) -> Result {
    let mut after = None::<String>;
    loop {
        let listing = pairs.list(prefix, after.as_deref(), limits::PAGE_ITEMS).await?;
        let mut page: Vec<_> = listing.items.into_iter().map(Pair::of).collect::<Result<_>>()?;
        if out.wants_json() {
            page.iter().try_for_each(|pair| out.json(pair))?;
        } else if page.is_empty() {
            out.line("No keys match")?;
        } else {
            let row = |pair: &Pair| [pair.key.clone(), documents::cell(&pair.value)];
            out.table(["key", "value"], page.iter().map(row))?;
        }
        after = page.pop().map(|last| last.key);
        if !listing.has_more {
            return Ok(());
        }
    }
}
