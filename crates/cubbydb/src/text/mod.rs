//! Text search without its I/O: words, the rows of their index, and BM25.
//!
//! All of it runs here and none in the database, which is what makes every backend agree.

mod bag;
mod census;
mod diff;
mod postings;
mod rank;
mod wanted;
mod words;

pub(crate) use bag::Bag;
pub(crate) use census::Census;
pub(crate) use diff::{Diff, Totals};
pub(crate) use postings::era_of;
pub(crate) use rank::{Match, Ranking, Weights};
pub(crate) use wanted::Wanted;
