//! The one row that says how far a word index has come.

use serde::{Deserialize, Serialize};

use crate::text::Totals;

#[derive(Serialize, Deserialize)]
pub(super) struct State {
    /// Differs after every merge, so that a merge can tell that no other has come between.
    turn: u64,
    pub(super) totals: Totals,
    /// The highest sequence that has been entered.
    pub(super) highest: Option<i64>,
    /// While it is being built: the sequence after which no document has been looked at.
    pub(super) unbuilt: Option<i64>,
}

impl State {
    /// A new index has only a random text here.
    pub(super) fn parse(text: &str) -> Self {
        let new =
            || Self { turn: 0, totals: Totals::default(), highest: None, unbuilt: Some(i64::MIN) };
        serde_json::from_str(text).unwrap_or_else(|_| new())
    }

    /// The text that a merge leaves.
    pub(super) fn next(self) -> String {
        serde_json::json!(Self { turn: fastrand::u64(..), ..self }).to_string()
    }
}
