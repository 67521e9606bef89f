//! Gathers the postings of a search's words, as they are at one moment.

use super::documents::{BATCH, BATCH_BYTES, Sized, batch, sizes};
use super::state::State;
use crate::error::Result;
use crate::limits;
use crate::query::ResolvedSearch;
use crate::sql::BuiltSearch;
use crate::sql::words::{OWN, STALE};
use crate::table::{Handle, expiry};
use crate::text::{Bag, Ranking, Totals};
use crate::write::EACH;

/// The most marked or expired documents that a search reads before it has tried a merge.
const FEW: usize = 1024;
/// How many times a document that a search had to read counts towards a merge: more searches will come.
const REPEATS: usize = 8;

/// What a search has read.
pub(super) struct Gathered {
    pub(super) ranking: Ranking,
    /// The index's state, if the ranking came from the index alone.
    pub(super) quiet: Option<String>,
}

impl Handle {
    pub(super) async fn gather(
        &self,
        search: &ResolvedSearch<'_>,
        built: Option<&BuiltSearch>,
    ) -> Result<Gathered> {
        if let Some(built) = built {
            if let Some(gathered) = self.read_index(search, built, Some(FEW)).await? {
                return Ok(gathered);
            }
            // A merge would wait for the caller's own transaction.
            if self.route.is_direct() && self.bound.backlog.is_some() {
                let (database, table) = (&self.bound.database, &self.bound.table);
                if let Err(error) =
                    expiry::remove(database, &self.route, table, database.now()).await
                {
                    tracing::debug!("a search reads past expired documents: {error}");
                }
                self.bound.merge_words().await;
            }
            if let Some(gathered) = self.read_index(search, built, None).await? {
                return Ok(gathered);
            }
        }
        Ok(Gathered { ranking: self.read_all(search).await?, quiet: None })
    }

    /// Gives nothing if the index is not yet built, or is behind by more than `most` documents.
    async fn read_index(
        &self,
        search: &ResolvedSearch<'_>,
        built: &BuiltSearch,
        most: Option<usize>,
    ) -> Result<Option<Gathered>> {
        let limit = most.unwrap_or(i64::MAX as usize);
        let rows = self.read(|reads| reads.postings(built, &search.wanted, limit)).await?;
        limits::check(rows.bytes(), limits::SEARCH_INDEX_BYTES, "bytes of an index in one search")
            .map_err(|error| error.with_suggestion("use fewer words, or a longer last one"))?;
        let own = rows.iter().find(|row| matches!((row.text(0), row.integer(1)), (Ok(OWN), Ok(0))));
        let text = own.map_or(Ok(""), |row| row.text(2))?;
        let state = State::parse(text);
        let (mut ranking, mut stale, mut seen) = (Ranking::new(state.totals), Vec::new(), 0);
        for row in rows.iter() {
            let (word, number, content) = (row.text(0)?, row.integer(1)?, row.text(2)?);
            if word == STALE {
                seen += 1;
                if ranking.forget(number, Bag::length_in(content)) {
                    stale.push((number, row.integer(3)?.unsigned_abs() as usize));
                }
            } else if word != OWN {
                ranking.add_row(&search.wanted, word, number, content);
            }
        }
        let bytes: usize = stale.iter().map(|(_, size)| size).sum();
        if state.unbuilt.is_some() || most.is_some_and(|most| seen >= most || bytes > BATCH_BYTES) {
            return Ok(None);
        }
        if seen > 0 {
            Box::pin(self.read_documents(search, &stale, &mut ranking)).await?;
            if self.route.is_direct() && bytes > 0 {
                self.bound.owe_merge(REPEATS * (EACH * seen + bytes));
            }
        }
        Ok(Some(Gathered { ranking, quiet: (seen == 0).then(|| text.to_owned()) }))
    }

    /// Without an index, as when a later version of the plugin has dropped it.
    async fn read_all(&self, search: &ResolvedSearch<'_>) -> Result<Ranking> {
        let (mut ranking, mut after) = (Ranking::new(Totals::default()), i64::MIN);
        loop {
            let documents = sizes(&self.read(|reads| reads.sizes_after(after, BATCH)).await?)?;
            let Some((last, _)) = documents.last() else { return Ok(ranking) };
            self.read_documents(search, &documents, &mut ranking).await?;
            after = *last;
        }
    }

    async fn read_documents(
        &self,
        search: &ResolvedSearch<'_>,
        mut documents: &[Sized],
        ranking: &mut Ranking,
    ) -> Result<()> {
        while !documents.is_empty() {
            let (sequences, now) = (batch(documents), Some(self.bound.database.now()));
            documents = &documents[sequences.len()..];
            for (sequence, bag) in
                self.bound.present_bags(&self.route, now, search.index, &sequences).await?
            {
                ranking.add_document(&search.wanted, sequence, &bag);
            }
        }
        Ok(())
    }
}
