//! What someone would write by hand: one table with a typed column for each field.

use cubbydb_bench::Result;
use cubbydb_bench::forms::Submission;

pub(crate) type Item = (String, Submission);

pub(crate) const COLUMNS: &str =
    "id, form_id, status, created_at, score, email, subject, message, review_count";

pub(crate) const REPLACE: &str = "ON CONFLICT (id) DO UPDATE SET form_id = excluded.form_id, \
    status = excluded.status, created_at = excluded.created_at, score = excluded.score, \
    email = excluded.email, subject = excluded.subject, message = excluded.message, \
    review_count = excluded.review_count";

pub(crate) const INDEXES: [&str; 7] = [
    "form_id",
    "status",
    "created_at",
    "score",
    "email",
    "form_id, created_at",
    "status, created_at",
];

pub(crate) const DELETE_SCORED: &str = "DELETE FROM submissions WHERE score >= 0";

/// The guarded update, up to the placeholders for the new status and the id.
pub(crate) fn review(status: &str, id: &str) -> String {
    format!(
        "UPDATE submissions SET status = {status}, review_count = review_count + 1 \
         WHERE id = {id} AND score >= 0 RETURNING {COLUMNS}"
    )
}

pub(crate) trait Baseline {
    async fn get(&mut self, id: &str) -> Result<Option<Item>>;
    async fn put_many(&mut self, items: &[Item]) -> Result;
    /// What an operator would run after a bulk load. The store gets no such help.
    async fn settle(&mut self) -> Result {
        Ok(())
    }
    async fn review(&mut self, id: &str, status: &str) -> Result<Option<Item>>;
    async fn count(&mut self, status: &str) -> Result<u64>;
    /// Runs [`DELETE_SCORED`], and gives how many rows went.
    async fn delete_scored(&mut self) -> Result<u64>;
    /// Runs a prepared `SELECT` of [`COLUMNS`].
    async fn page(&mut self, sql: &str) -> Result<Vec<Item>>;
}
