//! The statements that remove what side tables keep of documents that are gone.

use super::read::Reads;
use super::{Binder, BuiltFeed, BuiltSearch};
use crate::backend::{Effort, Read, Statement};

impl BuiltSearch {
    pub(crate) fn remove_empty_rows(&self) -> Statement {
        format!("DELETE FROM {} WHERE content = ''", self.name()).into()
    }
}

impl Reads<'_> {
    /// The `mark` and the `id` of the next deletions that a feed remembers.
    pub(crate) fn deletions(&self, feed: &BuiltFeed, after: i64) -> Read {
        let mut binder = Binder::new(self.dialect);
        let (marks, after) = (feed.marks(), binder.integer(after));
        let sql = format!(
            "SELECT mark, id FROM {marks} WHERE deleted_at IS NOT NULL AND mark > {after} \
             ORDER BY mark LIMIT 4096"
        );
        Read::new(vec![binder.finish(sql)], Effort::Large)
    }

    pub(crate) fn backdate_deletions(
        &self,
        feed: &BuiltFeed,
        marks: &[i64],
        time: i64,
    ) -> Statement {
        let mut binder = Binder::new(self.dialect);
        let (table, listed) = (feed.marks(), binder.among_numbers(marks));
        binder.finish(format!(
            "UPDATE {table} SET deleted_at = {time} WHERE mark {listed} AND deleted_at IS NOT NULL"
        ))
    }
}
