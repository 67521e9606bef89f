//! The later pages of a query whose index does not give creation order.
//!
//! Such a page sorts all of the query's matches, so reading every page would cost their square. Where
//! the matches are many, it is cheaper to walk the collection itself from the cursor on. Which of the
//! two it is shows only by trying, so each gets a budget that grows until one of them fits.

use super::Handle;
use crate::backend::{Effort, Read, Rows};
use crate::error::Result;
use crate::query::{Order, Seek};
use crate::sql::page::Page;
use crate::sql::read::Reads;

/// A walk of up to this many documents is as quick as a lookup is expected to be.
const SHORT: i64 = 2048;

impl Handle {
    /// The page's rows, unless the matches are few enough to sort.
    pub(super) async fn walk_to_page(
        &self,
        seek: &Seek<'_>,
        order: &Order,
        rows: usize,
    ) -> Result<Option<Rows>> {
        // How many entries of an index cost what one document does.
        let entries = if self.bound.database.dialect.engine().reads_index_alone { 4 } else { 1 };
        let (wanted, mut span) = (rows as i64, 4 * rows as i64);
        loop {
            let effort = if span <= SHORT { Effort::Small } else { Effort::Unknown };
            let budget = span.saturating_mul(entries);
            let beyond = self.read(|reads| Read {
                effort,
                ..reads.entry_beyond(std::slice::from_ref(seek), budget)
            });
            if beyond.await?.first().is_none() {
                return Ok(None);
            }
            let plan = &seek.in_creation_order(span);
            let page =
                |reads: &Reads<'_>| Page { reads, plan, order, rows, measured: false }.read();
            let found = self.read(|reads| Read { effort, ..page(reads) }).await?;
            if Page::is_full(&found, rows) {
                return Ok(Some(found));
            }
            // Half as much again as would fill the page, if the matches go on as densely.
            let filling = span.saturating_mul(wanted * 3 / 2) / (found.len() as i64 + 1);
            span = filling.max(span.saturating_mul(2));
        }
    }
}
