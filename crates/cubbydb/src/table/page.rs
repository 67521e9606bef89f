//! Reads one page of a query.

use super::Handle;
use crate::error::Result;
use crate::limits;
use crate::query::{Cursor, Cursors, Position, Query};
use crate::sql::page::Page;

/// The most that a reply takes for an item beside its id and its document, if all of the id is escaped.
const FRAME_BYTES: usize = 5 * limits::KEY_BYTES + 64;

/// A negation that leaves at most this many entries in each stretch of an index is sought there.
const FEW: i64 = 500;

impl Handle {
    /// Gives `each` the id and the text of the page's documents, and then the cursor if more follow.
    /// The documents and the cursor together fit in `max_bytes`, if the documents alone do.
    pub(crate) async fn page(
        &self,
        mut query: Query,
        max_bytes: usize,
        mut each: impl FnMut(&str, &str) -> Result<()>,
    ) -> Result<Option<String>> {
        let (mut size, asked, cursor) = (query.page_size(), query.limit, query.cursor.take());
        let query = query.resolve(&self.bound.declaration)?;
        let cursors = self.cursors(&query.order);
        let position = match cursor {
            Some(cursor) => Some(self.position(&cursors, &cursor).await?),
            None => None,
        };
        let mut plan = query.plan(position.as_ref());
        if let Some(sought) = query.by_negation().map(|query| query.plan(position.as_ref()))
            && Box::pin(self.read(|reads| reads.entry_beyond(sought.seeks(), FEW))).await?.len()
                == 0
        {
            plan = sought;
        }
        if asked > Some(size) {
            self.warn_of_high_limit(cursors.plugin);
        }

        // One row more than the page tells whether another page follows.
        let (plan, order) = (&plan, &query.order);
        let read = |rows, measured| {
            self.read(move |reads| Page { reads, plan, order, rows, measured }.read())
        };
        let walked = match plan.sorts_after_cursor() {
            Some(seek) => Box::pin(self.walk_to_page(seek, order, size + 1)).await?,
            None => None,
        };
        let mut rows = match walked {
            Some(rows) => rows,
            None => read(size + 1, false).await?,
        };
        if let Some(fitting) = Page::rows_that_fit(&rows)? {
            size = size.min(fitting - 1);
            rows = read(size + 1, true).await?;
        }
        let (mut bytes, mut given, mut last) = (0, 0, None);
        for row in rows.iter().take(size) {
            let (id, text) = (row.text(0)?, row.text(1)?);
            if bytes + id.len() + text.len() > limits::PAGE_BYTES && given > 0 {
                break;
            }
            each(id, text)?;
            (bytes, given, last) = (bytes + id.len() + text.len(), given + 1, Some(row));
        }
        let Some(last) = last.filter(|_| given < rows.len()) else { return Ok(None) };
        let room = max_bytes.saturating_sub(bytes + FRAME_BYTES * given);
        cursors.after(last.integer(2)?, last.text(1)?, room).map(Some)
    }

    pub(super) async fn position(&self, cursors: &Cursors<'_>, cursor: &str) -> Result<Position> {
        match cursors.parse(cursor)? {
            Cursor::At(position) => Ok(position),
            Cursor::Beside { sequence, keys } => {
                let rows = Box::pin(self.read(|reads| reads.at_sequence(sequence))).await?;
                cursors.beside(sequence, keys, rows.first().map(|row| row.text(0)).transpose()?)
            }
        }
    }

    fn warn_of_high_limit(&self, plugin: &str) {
        if self.bound.database.warned.lock().insert(self.bound.table.number) {
            let most = limits::PAGE_ITEMS;
            tracing::warn!(
                plugin,
                collection = self.bound.declaration.name(),
                "a page holds at most {most} documents; use iterate, or --all on the command line, to read every match"
            );
        }
    }
}
