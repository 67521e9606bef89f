//! Text search on a table: reading its word index, and bringing that up to date.
//!
//! A write only marks its documents. A search takes the words of marked documents from the documents
//! themselves, so it is right at once. Marks are merged into the index in batches, which costs far
//! less than entering each document as it is written.

mod backlog;
mod candidates;
mod documents;
mod merge;
mod page;
mod ranking;
mod state;
mod verify;

pub(crate) use verify::Verdict;
