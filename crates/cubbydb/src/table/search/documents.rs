//! Reads documents' words, from their text or from the index, a bounded amount at a time.

use std::collections::BTreeMap;

use crate::backend::Rows;
use crate::blocking::blocking;
use crate::error::Result;
use crate::manifest::TextIndex;
use crate::sql::BuiltSearch;
use crate::sql::words::bag_of;
use crate::table::{BoundTable, Route};
use crate::text::Bag;

/// The most documents in a batch, and the bytes after which it ends.
pub(super) const BATCH: usize = 4096;
pub(super) const BATCH_BYTES: usize = 4 << 20;

/// A document's sequence and its bytes.
pub(super) type Sized = (i64, usize);

/// From rows that start with those two.
pub(super) fn sizes(rows: &Rows) -> Result<Vec<Sized>> {
    rows.iter().map(|row| Ok((row.integer(0)?, row.integer(1)?.unsigned_abs() as usize))).collect()
}

/// The sequences of as many of the first documents as make a batch.
pub(super) fn batch(documents: &[Sized]) -> Vec<i64> {
    let mut bytes = 0;
    let fits = |(_, size): &&Sized| {
        let before = bytes;
        bytes += size;
        before == 0 || bytes <= BATCH_BYTES
    };
    documents.iter().take(BATCH).take_while(fits).map(|(sequence, _)| *sequence).collect()
}

/// Works through this many bytes, on another thread unless they are few. The caller's may be an event loop.
pub(super) async fn compute<T: Send + 'static>(
    bytes: usize,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    if bytes <= 32 * 1024 { work() } else { blocking(work).await }
}

impl BoundTable {
    /// The bag of each of these documents that is there, and has not expired by `now`.
    pub(super) async fn present_bags(
        &self,
        route: &Route,
        now: Option<i64>,
        index: &TextIndex,
        sequences: &[i64],
    ) -> Result<BTreeMap<i64, Bag>> {
        let (rows, index) =
            (self.read(route, now, |reads| reads.documents(sequences)).await?, index.clone());
        compute(rows.bytes(), move || {
            rows.iter().map(|row| Ok((row.integer(0)?, Bag::of(&index, row.text(1)?)))).collect()
        })
        .await
    }

    /// The bags that the index has for these documents, each with the number of its parts.
    pub(super) async fn indexed_bags(
        &self,
        search: &BuiltSearch,
        sequences: &[i64],
    ) -> Result<BTreeMap<i64, (Bag, i64)>> {
        let rows = self.read(&Route::Direct, None, |reads| reads.bags(search, sequences)).await?;
        let mut parts = BTreeMap::new();
        for row in rows.iter() {
            let sequence = bag_of(row.text(0)?);
            parts.insert((sequence.unwrap_or_default(), row.integer(1)?), row.text(2)?);
        }
        let mut bags = BTreeMap::<_, (Bag, i64)>::new();
        for ((sequence, part), text) in parts {
            let (bag, parts) = bags.entry(sequence).or_default();
            bag.0.push_str(text);
            *parts = part + 1;
        }
        Ok(bags)
    }
}
