//! The one row that says how far a word index has come.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::text::{Totals, era_of};

#[derive(Serialize, Deserialize)]
pub(super) struct State {
    /// Differs after every merge, so that a merge can tell that no other has come between.
    turn: u64,
    pub(super) totals: Totals,
    /// How many documents each era has, if any.
    pub(super) eras: BTreeMap<i64, u64>,
    /// The highest sequence that has been entered.
    pub(super) highest: Option<i64>,
    /// While it is being built: the sequence after which no document has been looked at.
    pub(super) unbuilt: Option<i64>,
}

impl State {
    /// A new index has only a random text here.
    pub(super) fn parse(text: &str) -> Self {
        let new = || Self {
            turn: 0,
            totals: Totals::default(),
            eras: BTreeMap::new(),
            highest: None,
            unbuilt: Some(i64::MIN),
        };
        serde_json::from_str(text).unwrap_or_else(|_| new())
    }

    /// For a document whose length changes. One without words has the length 0.
    pub(super) fn replace(&mut self, sequence: i64, old: u32, new: u32) {
        self.totals.replace(old, new);
        self.highest = self.highest.max(Some(sequence));
        let era = era_of(sequence);
        let count = self.eras.remove(&era).unwrap_or(0) + u64::from(new > 0);
        self.eras.extend(
            count.checked_sub((old > 0).into()).filter(|left| *left > 0).map(|left| (era, left)),
        );
    }

    /// What the row that lists the eras holds.
    pub(super) fn era_list(&self) -> String {
        serde_json::json!(Vec::from_iter(self.eras.keys())).to_string()
    }

    /// The text that a merge leaves.
    pub(super) fn next(self) -> String {
        serde_json::json!(Self { turn: fastrand::u64(..), ..self }).to_string()
    }
}
