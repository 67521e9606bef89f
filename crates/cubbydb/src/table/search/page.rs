//! Reads one page of a search.

use std::collections::HashMap;
use std::sync::Arc;

use super::candidates::Candidates;
use super::documents::compute;
use super::ranking::Gathered;
use crate::backend::Row;
use crate::error::Result;
use crate::limits;
use crate::query::{ResolvedSearch, Search};
use crate::sql::BuiltSearch;
use crate::table::Handle;
use crate::text::{Bag, Match};

/// Is given the id, the text and the score of each document.
type Each<'a, T> = &'a (dyn Fn(&str, &str, f64) -> Result<T> + Sync);

impl Handle {
    /// What `each` makes of the page's documents, and the cursor if more follow.
    pub(crate) async fn search<T>(
        &self,
        mut search: Search,
        each: Each<'_, T>,
    ) -> Result<(Vec<T>, Option<String>)> {
        let (size, cursor) = (search.page.page_size(), search.page.cursor.take());
        let search = search.resolve(&self.bound.declaration)?;
        loop {
            let table = self.bound.latest();
            let built = table.search(search.index);
            match self.search_page(&search, built, size, cursor.as_deref(), each).await {
                // Another load has dropped the index, and the read has found that out.
                Err(_) if self.bound.latest().search(search.index) != built => {}
                page => return page,
            }
        }
    }

    async fn search_page<T>(
        &self,
        search: &ResolvedSearch<'_>,
        built: Option<&BuiltSearch>,
        size: usize,
        cursor: Option<&str>,
        each: Each<'_, T>,
    ) -> Result<(Vec<T>, Option<String>)> {
        let (cursors, wanted) = (self.cursors(&[]), Arc::clone(&search.wanted));
        let after = cursor.map(|cursor| cursors.parse_match(&wanted, cursor)).transpose()?;
        if wanted.len() == 0 || search.conditions.match_nothing() {
            return Ok((Vec::new(), None));
        }
        let Gathered { ranking, quiet } = self.gather(search, built).await?;
        let (matches, weights) =
            compute(ranking.size() / 4, move || Ok(ranking.matches(&wanted, after))).await?;
        let mut candidates = Candidates::new(self, &search.conditions, matches);
        let (mut items, mut bytes, mut last) = (Vec::new(), 0, None::<Match>);
        loop {
            // One document more than the page tells whether another page follows.
            let next = candidates.take(size + 1 - items.len()).await?;
            if next.is_empty() {
                return Ok((items, None));
            }
            let sequences: Vec<_> = next.iter().map(|found| found.sequence).collect();
            let rows = self.read(|reads| reads.hits(built, &sequences, &search.conditions)).await?;
            let found: HashMap<_, _> = rows.iter().map(|row| (row.integer(0).ok(), row)).collect();
            let is_quiet = quiet.is_some()
                && found.get(&None).and_then(|row| row.text(1).ok()) == quiet.as_deref();
            for candidate in next {
                let Some(mut row) = found.get(&Some(candidate.sequence)).copied() else { continue };
                let (whole, is_large) = (&mut None, row.is_null(2));
                if is_large && items.len() < size {
                    let alone = self
                        .read(|reads| reads.hits(None, &[candidate.sequence], &search.conditions));
                    let Some(again) = whole.insert(Box::pin(alone).await?).first() else {
                        continue;
                    };
                    row = again;
                }
                let (id, text) = (row.text(1)?, row.text(2).unwrap_or_default());
                if (is_large || !is_quiet) && !Box::pin(still_matches(search, row)).await? {
                    continue;
                }
                bytes += id.len() + text.len();
                if let Some(last) =
                    last.filter(|_| items.len() == size || bytes > limits::PAGE_BYTES)
                {
                    return Ok((items, Some(cursors.after_match(&search.wanted, last, &weights))));
                }
                items.push(each(id, text, candidate.score)?);
                last = Some(candidate);
            }
        }
    }
}

/// A write may have come between the reading of the index and that of the document.
async fn still_matches(search: &ResolvedSearch<'_>, row: Row<'_>) -> Result<bool> {
    let Ok(text) = row.text(2).map(str::to_owned) else { return Ok(true) };
    let (index, wanted) = (search.index.clone(), Arc::clone(&search.wanted));
    compute(text.len(), move || Ok(wanted.is_in(&Bag::of(&index, &text)))).await
}
