//! Each kind of write, in a form whose effect can be told afterwards.
//!
//! A series has a name. Its write number `n` leaves the mark `n` in each of its records.

use cubbydb::{Error, Filter, Result, Update};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::backends::Backend;
use crate::subject::Subject;

const BATCH: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Write {
    Put,
    /// Adds one, so its mark shows a write that was applied twice.
    Increment,
    PutMany,
    Import,
    Atomic,
    Transaction,
    HostKey,
}

fn ids(name: &str) -> Vec<String> {
    (0..BATCH).map(|at| format!("{name}:{at}")).collect()
}

fn document(id: &str, n: u64) -> Value {
    json!({ "n": n, "id": id, "id2": id, "filler": "x".repeat(500) })
}

impl Write {
    pub(crate) fn all(backend: Backend) -> Vec<Self> {
        let mut all = vec![Self::Put, Self::Increment, Self::PutMany, Self::Import, Self::HostKey];
        all.extend((backend != Backend::D1Rest).then_some(Self::Atomic));
        all.extend(backend.has_transactions().then_some(Self::Transaction));
        all
    }

    pub(crate) async fn apply(self, subject: &Subject, name: &str, n: u64) -> Result<()> {
        let Subject { store, plugin, docs } = subject;
        let batch = ids(name).into_iter().map(|id| (id.clone(), document(&id, n)));
        match self {
            Self::Increment if n > 1 => {
                docs.update_if(name, Filter::all(), Update::new().inc("n", 1)).await.map(drop)
            }
            Self::Put | Self::Increment => docs.put(name, &document(name, n)).await,
            Self::PutMany => docs.put_many(batch).await,
            Self::Import => {
                let mut import = docs.import().await?;
                for (id, document) in batch {
                    import.put(0, &id, &document).await?;
                }
                import.commit().await.map(drop)
            }
            Self::Atomic => {
                let steps = [
                    plugin.collection("other")?.step().put(name, &document(name, n)),
                    plugin.kv().step().set(name, &document(name, n)),
                ];
                plugin.atomic(steps).await.map(|outcome| assert!(outcome.is_applied()))
            }
            Self::Transaction => {
                let both = async |inside: cubbydb::Plugin| {
                    inside.collection("other")?.put(name, &document(name, n)).await?;
                    inside.kv().set(name, &document(name, n)).await?;
                    Ok::<_, Error>(())
                };
                plugin.transaction(both).await
            }
            Self::HostKey => store.provider().set(name, &document(name, n).to_string()).await,
        }
    }

    /// The mark in each record of a series. An absent one has 0.
    pub(crate) async fn marks(self, subject: &Subject, name: &str) -> Result<Vec<u64>> {
        let Subject { store, plugin, docs } = subject;
        let records = match self {
            Self::Put | Self::Increment => vec![docs.get(name).await?],
            Self::PutMany | Self::Import => {
                let found = docs.get_many(ids(name)).await?;
                ids(name).iter().map(|id| found.get(id).cloned()).collect()
            }
            Self::Atomic | Self::Transaction => {
                vec![plugin.collection("other")?.get(name).await?, plugin.kv().get(name).await?]
            }
            Self::HostKey => {
                vec![store.provider().get(name).await?.map(|text| text.parse().unwrap())]
            }
        };
        let mark = |record: Option<Value>| record.map_or(0, |record| record["n"].as_u64().unwrap());
        Ok(records.into_iter().map(mark).collect())
    }
}
