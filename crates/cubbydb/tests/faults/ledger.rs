//! What callers were told, held against what is stored.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use cubbydb::{ErrorKind, Result};

use crate::subject::Subject;
use crate::writes::Write;

/// The marks that each series may have.
#[derive(Default)]
pub(crate) struct Ledger(BTreeMap<(Write, String), RangeInclusive<u64>>);

impl Ledger {
    /// Write `n` of a series gave this. Any error but an unknown outcome says that it was not applied.
    pub(crate) fn told(&mut self, write: Write, name: &str, n: u64, result: &Result<()>) {
        match result {
            Ok(()) => self.allow(write, name, n..=n),
            Err(error) if error.kind() == ErrorKind::OutcomeUnknown => self.unknown(write, name, n),
            Err(_) => self.allow(write, name, n - 1..=n - 1),
        }
    }

    /// Write `n` of a series may or may not have been applied, and all before it were.
    pub(crate) fn unknown(&mut self, write: Write, name: &str, n: u64) {
        self.allow(write, name, n - 1..=n);
    }

    fn allow(&mut self, write: Write, name: &str, marks: RangeInclusive<u64>) {
        self.0.insert((write, name.to_owned()), marks);
    }

    /// No acknowledged write is lost, no refused one is there, and none is there in part.
    pub(crate) async fn assert_kept(&self, subject: &Subject) {
        assert!(!self.0.is_empty(), "nothing was written");
        for ((write, name), allowed) in &self.0 {
            // A write that nobody waits for may land between the reads of two records, but only once.
            let mut marks = write.marks(subject, name).await.unwrap();
            if marks.iter().any(|mark| *mark != marks[0]) {
                marks = write.marks(subject, name).await.unwrap();
            }
            assert!(marks.iter().all(|mark| *mark == marks[0]), "{name} is torn: {marks:?}");
            assert!(allowed.contains(&marks[0]), "{name}: told {allowed:?}, stored {}", marks[0]);
        }
    }
}
