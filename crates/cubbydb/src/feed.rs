//! Where a reader of a change feed is. Nothing here does I/O.
//!
//! Each change has a position. On SQLite that is a counter. On PostgreSQL it is the id of the
//! transaction, and those do not commit in order. So a reader keeps a snapshot, which says exactly which
//! transactions it has seen, and one that stays open holds up no other.

use serde::{Deserialize, Serialize};

/// A position, and a change's number, which orders those of one position.
pub(crate) type Place = (i64, i64);

/// The positions that had committed at some moment: those below `end`, but for the `open` ones.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    pub(crate) end: i64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) open: Vec<i64>,
}

impl Snapshot {
    /// From PostgreSQL's notation, `xmin:xmax:xip,xip`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (end, open) = text.split_once(':')?.1.split_once(':')?;
        let open = open.split_terminator(',').map(|position| position.parse().ok());
        Some(Self { end: end.parse().ok()?, open: open.collect::<Option<_>>()? })
    }
}

/// What a feed says of itself at one moment.
pub(crate) struct Head {
    /// Differs between any two feeds, and so after a restore.
    pub(crate) epoch: String,
    pub(crate) now: Snapshot,
    /// The highest position whose deletion has been forgotten, and the moment when that was.
    pub(crate) horizon: i64,
    pub(crate) swept: Snapshot,
}

/// What a cursor holds.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub(crate) epoch: String,
    /// The reader has, or does not want, every change of these.
    pub(crate) seen: Snapshot,
    /// While the documents that were there at the start are given: the last sequence so far, and in all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) walk: Option<(i64, i64)>,
    /// While the changes up to a later snapshot take several pages: that one, and the last place so far.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) window: Option<(Snapshot, Place)>,
}

impl Progress {
    pub(crate) fn at(head: Head) -> Self {
        Self { epoch: head.epoch, seen: head.now, walk: None, window: None }
    }

    /// The changes to come are those of [`late`](Self::late) positions, and all after this place.
    pub(crate) fn start(&self) -> Place {
        self.last().max((self.seen.end, i64::MIN))
    }

    pub(crate) fn last(&self) -> Place {
        self.window.as_ref().map_or((i64::MIN, 0), |(_, last)| *last)
    }

    /// The positions below the start that had not committed when the reader passed them.
    pub(crate) fn late(&self) -> Vec<i64> {
        self.seen.open.iter().copied().filter(|position| *position >= self.last().0).collect()
    }

    /// Whether the reader can go on without missing anything.
    pub(crate) fn fits(&self, head: &Head) -> bool {
        let skipped = self.window.iter().flat_map(|(until, _)| until.open.clone());
        let is_forgotten =
            |position: i64| position <= head.horizon && !head.swept.open.contains(&position);
        self.epoch == head.epoch
            && self.seen.end <= head.now.end
            && self.start().0 > head.horizon
            && !self.late().into_iter().chain(skipped).any(is_forgotten)
    }

    /// After a page that ended at `last` with more to come, or else gave all that it could see.
    pub(crate) fn advance(&mut self, now: Snapshot, last: Option<Place>, is_counter: bool) {
        let until = self.window.take().map_or(now, |(until, _)| until);
        match last {
            None => self.seen = until,
            Some((position, _)) if is_counter => self.seen.end = position + 1,
            Some(last) => self.window = Some((until, last)),
        }
    }
}
