//! Whose data an entry of the catalog is, and which of its tables is which. The names that start
//! with `$` are spelt here alone, and no manifest can claim one.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Quoted, Result};
use crate::manifest::Manifest;
use crate::sql::Table;

pub(crate) const HOST: &str = "$host";
pub(crate) const KV: &str = "$kv";
const QUEUE: &str = "$queue:";
const EMDASH: &str = "$emdash";
const TOKENS: &str = "$tokens";
const INCOMING: &str = "$incoming:";

/// The table of the host's keys. Other tables are numbered from 1.
pub(crate) const HOST_TABLE: Table = Table::bare(0);

/// The variants are in the order of their spellings, which is the order of a backup.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Owner {
    /// What the store has seen of the EmDash site that its data came from.
    EmDash,
    /// The host's keys.
    Host,
    /// What is arriving for this owner, and takes its place when the transfer finishes.
    Incoming(Box<Owner>),
    /// The hashes of the server's tokens.
    Tokens,
    /// An entry without tables, which says that the store's data has not all arrived.
    Unfinished(Unfinished),
    Plugin(String),
}

/// What a store's data is waiting for. Only the same work, or a whole restore, ends the wait.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unfinished {
    /// The store was created for a transfer, and any will do.
    Any,
    Restore,
    EmDash,
    Triggerfish,
}

impl Unfinished {
    pub(super) const ALL: [Self; 4] = [Self::Restore, Self::EmDash, Self::Triggerfish, Self::Any];

    pub(crate) fn id(self) -> &'static str {
        match self {
            Self::Any => "$unfinished",
            Self::Restore => "$unfinished:restore",
            Self::EmDash => "$unfinished:emdash",
            Self::Triggerfish => "$unfinished:triggerfish",
        }
    }

    pub(super) fn with_id(id: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|work| work.id() == id)
    }
}

impl Owner {
    /// `None` if no plugin can have this id.
    pub(crate) fn plugin(id: &str) -> Option<Self> {
        Manifest::is_id(id).then(|| Self::Plugin(id.to_owned()))
    }

    pub(crate) fn plugin_id(&self) -> Option<&str> {
        if let Self::Plugin(id) = self { Some(id) } else { None }
    }

    /// Whether this is a store's data, as opposed to a trace of a transfer.
    #[cfg(feature = "archive")]
    pub(crate) fn is_data(&self) -> bool {
        match self {
            Self::EmDash | Self::Host | Self::Tokens | Self::Plugin(_) => true,
            Self::Incoming(_) | Self::Unfinished(_) => false,
        }
    }
}

impl FromStr for Owner {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let settled = |text| match text {
            EMDASH => Some(Self::EmDash),
            HOST => Some(Self::Host),
            TOKENS => Some(Self::Tokens),
            id => Self::plugin(id),
        };
        let owner = match text.strip_prefix(INCOMING) {
            Some(owner) => settled(owner).map(|owner| Self::Incoming(Box::new(owner))),
            None => settled(text).or_else(|| Unfinished::with_id(text).map(Self::Unfinished)),
        };
        owner.ok_or_else(|| unknown("owner", text))
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::EmDash => f.write_str(EMDASH),
            Self::Host => f.write_str(HOST),
            Self::Incoming(owner) => write!(f, "{INCOMING}{owner}"),
            Self::Tokens => f.write_str(TOKENS),
            Self::Unfinished(work) => f.write_str(work.id()),
            Self::Plugin(id) => f.write_str(id),
        }
    }
}

/// Which of an owner's tables this is.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TableName {
    /// The key-value store, which every owner of data has.
    Kv,
    Collection(String),
    Queue(String),
}

impl TableName {
    /// The name that the plugin knows it by.
    pub(crate) fn as_str(&self) -> &str {
        match self {
            Self::Kv => KV,
            Self::Collection(name) | Self::Queue(name) => name,
        }
    }

    pub(crate) fn collection(&self) -> Option<&str> {
        match self {
            Self::Kv | Self::Queue(_) => None,
            Self::Collection(name) => Some(name),
        }
    }
}

impl FromStr for TableName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text == KV {
            return Ok(Self::Kv);
        }
        let name = match text.strip_prefix(QUEUE) {
            Some(name) => Self::Queue(name.to_owned()),
            None => Self::Collection(text.to_owned()),
        };
        Manifest::check_collection_name(name.as_str())
            .map_err(|_| unknown("kind of table", text))?;
        Ok(name)
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if matches!(self, Self::Queue(_)) { QUEUE } else { "" };
        write!(f, "{kind}{}", self.as_str())
    }
}

fn unknown(what: &str, text: &str) -> Error {
    Error::too_new(format!("this release knows no {what} called {}", Quoted(text)))
}
