//! Reads one page of a change feed, and waits for one.

use std::time::Duration;

use super::Handle;
use crate::backend::Rows;
use crate::error::{Error, ErrorKind, Result};
use crate::feed::{Head, Place, Progress, Snapshot};
use crate::limits;
use crate::query::refuse_cursor;
use crate::sql::BuiltFeed;
use crate::sql::page::WITHHELD;

/// Stands for a cursor, to skip the documents that are there.
pub(crate) const NOW: &str = "now";

/// Each id, with its document's text unless that is gone.
type Changed = Vec<(String, Option<String>)>;

fn head(rows: &Rows) -> Result<(Head, i64)> {
    let row = rows.iter().find(|row| row.is_null(0)).ok_or_else(Rows::missing)?;
    let parse = |epoch: &str, text: &str| {
        let mut parts = text.split(' ');
        let (horizon, swept) = (parts.next()?.parse().ok()?, Snapshot::parse(parts.next()?)?);
        Some(Head { epoch: epoch.to_owned(), horizon, swept, now: Snapshot::parse(parts.next()?)? })
    };
    let head = parse(row.text(2)?, row.text(3)?)
        .ok_or_else(|| Error::corrupt("a feed's state is malformed"))?;
    Ok((head, row.integer(1)?))
}

impl Handle {
    /// The changes, the cursor, and whether more follow.
    pub(crate) async fn changes(
        &self,
        after: Option<&str>,
        size: usize,
        wait: Duration,
    ) -> Result<(Changed, String, bool)> {
        self.bound.declaration.check_changes()?;
        self.check_direct("a change feed cannot be read")?;
        let cursors = self.cursors(&[]);
        let mut progress = after
            .filter(|after| *after != NOW)
            .map(|after| cursors.parse_progress(after))
            .transpose()?;
        let (patience, mut signal) = (self.patience(wait), None);
        loop {
            let feed = self.feed()?;
            if patience.is_some() {
                // Before the read, so that no commit falls between the two.
                signal = Some(self.bound.watch(self.bound.database.dialect.feed_probe(&feed)));
            }
            let (changed, reached, has_more) =
                match self.feed_page(&feed, progress.clone(), after.is_some(), size).await {
                    // Another load has dropped the feed, and the read has found that out.
                    Err(_) if self.bound.latest().feed.as_ref() != Some(&feed) => continue,
                    page => page?,
                };
            let goes_on = match (&patience, &mut signal) {
                _ if !changed.is_empty() => false,
                _ if has_more => true,
                (Some(patience), Some(signal)) => patience.until(signal.changed()).await.is_some(),
                _ => false,
            };
            if !goes_on {
                return Ok((changed, cursors.at_progress(&reached), has_more));
            }
            progress = Some(reached);
        }
    }

    fn feed(&self) -> Result<BuiltFeed> {
        self.bound.latest().feed.clone().ok_or_else(|| {
            let message = format!(
                "another version has taken away the change feed of \"{}\"",
                self.bound.name
            );
            Error::new(ErrorKind::FieldNotIndexed, message)
                .with_suggestion("load that version, or declare it there")
        })
    }

    /// Without `progress` it starts now, after the documents that are there unless it `skips` them.
    async fn feed_page(
        &self,
        feed: &BuiltFeed,
        progress: Option<Progress>,
        skips: bool,
        size: usize,
    ) -> Result<(Changed, Progress, bool)> {
        let rows = self.read(|reads| match &progress {
            None if skips => reads.feed_head(feed),
            None => reads.feed_walk(feed, (i64::MIN, i64::MAX), size + 1),
            Some(Progress { walk: Some(walk), .. }) => reads.feed_walk(feed, *walk, size + 1),
            Some(progress) => reads.feed_changes(feed, progress, size + 1),
        });
        let rows = rows.await?;
        let (head, last_sequence) = head(&rows)?;
        if progress.as_ref().is_some_and(|progress| !progress.fits(&head)) {
            let message = "the cursor is from before a restore, or from before deletions that are no longer remembered";
            return Err(refuse_cursor(message));
        }
        let (changed, last) = self.take_changes(&rows, size).await?;
        let Some(mut progress) = progress else {
            let walk = last.map(|(sequence, _)| (sequence, last_sequence));
            return Ok((changed, Progress { walk, ..Progress::at(head) }, last.is_some()));
        };
        // What was written during a walk or a window is still to come.
        let was_behind = progress.walk.is_some() || progress.window.is_some();
        match progress.walk {
            Some((_, end)) => progress.walk = last.map(|(sequence, _)| (sequence, end)),
            None => progress.advance(
                head.now,
                last,
                self.bound.database.dialect.engine().commits_in_order,
            ),
        }
        let has_more = last.is_some()
            || was_behind
                && self.read(|reads| reads.feed_changes(feed, &progress, 1)).await?.len() > 1;
        Ok((changed, progress, has_more))
    }

    /// As many as make a page, and the place of the last if they are not all.
    async fn take_changes(&self, rows: &Rows, size: usize) -> Result<(Changed, Option<Place>)> {
        let found = rows.iter().filter(|row| !row.is_null(0));
        let mut found: Vec<_> = found
            .map(|row| Ok(((row.integer(0)?, row.integer(1)?), row)))
            .collect::<Result<_>>()?;
        found.sort_unstable_by_key(|(place, _)| *place);
        let (mut changed, mut bytes, mut last) = (Vec::new(), 0, None);
        for (place, row) in found {
            if changed.len() == size {
                return Ok((changed, last));
            }
            let id = row.text(2)?;
            let text = match row.text(3).ok() {
                Some(WITHHELD) => Box::pin(self.get(id, |text| Ok(text.to_owned()))).await?,
                text => text.map(str::to_owned),
            };
            bytes += id.len() + text.as_ref().map_or(0, String::len);
            if bytes > limits::PAGE_BYTES && last.is_some() {
                return Ok((changed, last));
            }
            changed.push((id.to_owned(), text));
            last = Some(place);
        }
        Ok((changed, None))
    }
}
