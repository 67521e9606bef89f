//! What a table's side tables keep of documents that are gone.

use super::{BoundTable, Route, deletions};
use crate::error::Result;

impl BoundTable {
    /// Takes the words of changed and deleted documents out of the word indexes now.
    pub(crate) async fn forget_words(&self) -> Result<()> {
        let Some(backlog) = &self.backlog else { return Ok(()) };
        let _turn = backlog.turn.lock().await;
        self.merge_each().await?;
        // A merge that was killed may have left the rows that it had emptied.
        for search in &self.latest().searches {
            Route::Direct
                .write(&self.database, &[], vec![search.remove_empty_rows()])
                .await
                .map(drop)?;
        }
        Ok(())
    }

    /// Makes the change feed forget the deletions of some ids. A reader that has yet to get one of those
    /// has to start again.
    pub(crate) async fn forget_deletions_of(&self, is_chosen: impl Fn(&str) -> bool) -> Result<()> {
        let Some(feed) = &self.table.feed else { return Ok(()) };
        let (database, reads) = (&*self.database, deletions::reads(&self.database, &self.table));
        let mut after = i64::MIN;
        loop {
            let rows =
                self.read(&Route::Direct, None, |reads| reads.deletions(feed, after)).await?;
            let mut chosen = Vec::new();
            for row in rows.iter() {
                after = row.integer(0)?;
                chosen.extend(is_chosen(row.text(1)?).then_some(after));
            }
            if !chosen.is_empty() {
                let backdate = reads.backdate_deletions(feed, &chosen, LONG_AGO);
                Route::Direct.write(database, &[], vec![backdate]).await.map(drop)?;
            }
            if rows.len() == 0 {
                return Ok(deletions::forget(database, &reads, feed, LONG_AGO).await?);
            }
        }
    }
}

/// The earliest time that a deletion can have.
const LONG_AGO: i64 = 1;
