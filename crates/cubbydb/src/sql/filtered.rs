//! The writes that change every match of a filter. Each is one statement, which meets a document once.

use super::Binder;
use super::read::{Reads, filtered};
use super::upkeep::Upkeep;
use super::walk::Walk;
use super::write::{Changes, Writes};
use crate::backend::Statement;
use crate::limits;
use crate::query::{Conditions, Patch, Plan};
use crate::write::Ttl;

impl Writes<'_> {
    fn reads(&self) -> Reads<'_> {
        let Self { dialect, table, name_indexes, .. } = *self;
        Reads { dialect, table, name_indexes, now: Some(self.now) }
    }

    /// The live rows that match.
    fn matches(&self, binder: &mut Binder<'_>, conditions: &Conditions) -> Walk {
        let (reads, plan) = (self.reads(), Plan::matching(self.declared, conditions.clone()));
        let (source, mut tests) = reads.matches(binder, &plan);
        match reads.only_walk(&plan) {
            Some(_) if plan.is_bounded() => tests = self.dialect.in_stored_order(self.table, tests),
            // A row that another writer changes meanwhile is tested again, but is not sought again.
            None if self.dialect.row_lock().is_some() => {
                tests.extend(binder.conditions(self.table, conditions, &[]))
            }
            _ => {}
        }
        tests.extend(reads.live(binder));
        (source, tests)
    }

    /// The numbers in its rows add up to the documents that it removes.
    pub(super) fn delete_where(&self, conditions: &Conditions) -> Vec<Statement> {
        let Self { dialect, table, .. } = *self;
        if conditions.is_empty() && dialect.engine().counts_before_clearing {
            let mut statements =
                self.reads().count(&Plan::matching(&[], conditions.clone())).statements;
            statements.push(Upkeep { dialect, table }.clear());
            return statements;
        }
        let mut binder = Binder::new(dialect);
        let (source, mut tests) = self.matches(&mut binder, conditions);
        tests.extend(dialect.lock(&mut binder, table, None));
        let sql = format!("DELETE FROM {}", filtered(source, &tests));
        vec![Statement { counted: true, ..binder.finish(sql) }]
    }

    /// The patched document, and the matches that the patch applies to.
    pub(super) fn patched_matches(
        &self,
        binder: &mut Binder<'_>,
        conditions: &Conditions,
        patch: &Patch,
    ) -> (String, Walk) {
        let (patched, applies) = self.dialect.patch(binder, patch, limits::DOCUMENT_BYTES);
        let (source, mut tests) = self.matches(binder, conditions);
        tests.extend(applies);
        (patched, (source, tests))
    }

    /// Gives the number of documents that it changes.
    pub(super) fn update_where(
        &self,
        conditions: &Conditions,
        patch: &Patch,
        ttl: Option<Ttl>,
    ) -> Statement {
        let mut binder = Binder::new(self.dialect);
        let (patched, (source, mut tests)) = self.patched_matches(&mut binder, conditions, patch);
        let fits = self.patches_fit(&mut binder, &patched, &filtered(source.clone(), &tests));
        tests.extend(self.dialect.lock(&mut binder, self.table, None).into_iter().chain(fits));
        let checked = self.dialect.patched_data(limits::DOCUMENT_BYTES);
        let changes = Changes {
            data: format!(
                "(SELECT {checked} FROM (SELECT id AS id, {patched} AS data) AS patched)"
            ),
            keys: self.stored_keys().map(|keys| keys.patched(&mut binder, patch)),
            expiry: ttl.map(|ttl| self.expiry(&mut binder, Some(ttl))),
        };
        let changes = self.assignments(&mut binder, changes);
        let sql = filtered(format!("UPDATE {source} SET {changes}"), &tests);
        Statement { counted: true, ..binder.finish(sql) }
    }
}
