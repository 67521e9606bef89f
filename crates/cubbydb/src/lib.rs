//! Storage for applications that host plugins and agents.
//!
//! Each plugin gets the indexed JSON collections that its manifest declares, and a key-value store.
//! It can reach nothing else.
//!
//! # Store and query documents
//!
//! ```
//! use cubbydb::{Manifest, Query, Store, Update, field};
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Serialize, Deserialize)]
//! #[serde(rename_all = "camelCase")]
//! struct Submission {
//!     form_id: String,
//!     status: String,
//!     created_at: String,
//! }
//!
//! # #[tokio::main] async fn main() -> cubbydb::Result<()> {
//! let store = Store::open("memory:").await?; // or a file, such as "app.db"
//! let manifest = Manifest::builder("forms") // or Manifest::read("plugins/forms")
//!     .collection("submissions", |c| c.index(["formId", "createdAt"]))
//!     .build()?;
//! let forms = store.load(manifest).await?;
//! let submissions = forms.collection::<Submission>("submissions")?;
//!
//! let submission = Submission {
//!     form_id: "contact".into(),
//!     status: "pending".into(),
//!     created_at: "2026-01-29T10:23:45Z".into(),
//! };
//! submissions.put("sub_123", &submission).await?;
//!
//! let newest = Query::new().filter(field("formId").eq("contact")).desc("createdAt").limit(20);
//! let page = submissions.query(newest).await?;
//! assert_eq!(page.items[0].id, "sub_123");
//!
//! let approve = Update::new().set("status", "approved").inc("reviewCount", 1);
//! let approved = submissions.update_if("sub_123", field("status").eq("pending"), approve).await?;
//! assert!(approved.is_some_and(|submission| submission.status == "approved"));
//!
//! store.close().await?; // waits for writes in flight
//! # Ok(()) }
//! ```
//!
//! # Where to look
//!
//! | To | Use |
//! |---|---|
//! | open a database, and load, list or purge plugins | [`Store`] |
//! | declare collections and indexes | [`Manifest`] |
//! | read and write documents | [`Collection`] |
//! | filter, order and page | [`field`], [`Query`], [`Collection::iterate`], [`Collection::explain`] |
//! | find documents by their words | [`Collection::search`] |
//! | index and search a plugin that someone else wrote | [`Store::extend`], [`Store::collection`] |
//! | change a document without a race | [`Collection::update_if`], [`Collection::compare_and_set`] |
//! | write several keys, all or nothing | [`Plugin::atomic`] |
//! | hand work to a worker | [`Queue`] |
//! | follow what changes | [`Collection::changes`], [`Collection::watch`] |
//! | let records expire | [`Collection::with_ttl`], [`Kv::with_ttl`] |
//! | count, sum and group | [`Collection::aggregate`] |
//! | cap what a plugin stores | [`Quota`] |
//! | keep settings and small state | [`Kv`] |
//! | keep the host's own state | [`provider`], [`Store::provider`] |
//! | remove what is too old | [`retention`], [`Store::sweep`] |
//! | see what takes the space, look for damage, shrink the file | [`upkeep`] |
//! | back up, restore, copy or migrate | `archive`, with the feature of that name |
//! | serve a plugin in another process or language | [`Bridge`] |
//! | tell failures apart | [`ErrorKind`], [`limits`] |

#[cfg(test)]
extern crate self as cubbydb;

#[cfg(feature = "archive")]
pub mod archive;
mod backend;
mod backoff;
mod blocking;
mod bridge;
mod catalog;
mod clock;
mod commits;
mod database;
mod encryption;
mod error;
mod feed;
mod json;
mod key;
pub mod limits;
#[doc(hidden)]
pub mod locator;
mod manifest;
mod message;
#[cfg(feature = "operator")]
#[doc(hidden)]
pub mod operator;
mod plugin;
pub mod provider;
mod query;
mod quota;
pub mod retention;
mod setup;
mod shares;
mod sql;
mod store;
mod table;
mod text;
mod timer;
pub mod upkeep;
mod write;

#[doc(hidden)]
pub use backend::sqlite::sharing::{can_share_sqlite_file, expect_other_sqlite_libraries};
pub use bridge::Bridge;
#[doc(hidden)]
pub use catalog::succession::Succession;
pub use clock::{Clock, ManualClock, Timestamp};
#[cfg(feature = "encryption")]
pub use encryption::{ClearValues, Encrypted, EncryptionKeys};
pub use error::{Error, ErrorKind, Location, Result};
pub use key::Revision;
pub use manifest::{
    Additions, Declaration, Index, Indexes, Manifest, ManifestBuilder, Retries, StorageChange,
    TextIndex,
};
pub use plugin::{
    Change, Changes, Collection, CollectionStep, Consume, DeadLetter, DeadLetters, Delivery,
    Description, Entry, Group, Hit, Hits, Import, IndexChange, Item, Kv, KvStep, LoadReport,
    Message, Outcome, Page, Plugin, Queue, QueueStats, QueueStep, Receive, Retry, Since, Step,
    StepResult, Transaction, Versioned,
};
pub use provider::{Namespace, StorageProvider};
pub use query::{Aggregate, Explanation, Field, Filter, Operand, Query, Search, Update, field};
pub use quota::Quota;
pub use setup::Setup;
pub use store::{Durability, Options, PluginInfo, Store};
#[doc(hidden)]
pub use table::Waiting;
