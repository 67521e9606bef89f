//! The statements that take expired rows out of a write's way in its unique indexes.

use super::binder::{all, runs};
use super::page::named;
use super::read::{Reads, filtered, unique_terms};
use super::write::Writes;
use super::{Binder, BuiltIndex};
use crate::backend::Statement;
use crate::json::{self, Document};
use crate::write::{Edit, Put, Step};

impl Writes<'_> {
    /// Removes the expired rows that have the unique values of what a step would store.
    pub(crate) fn free_unique_values(&self, step: &Step) -> Vec<Statement> {
        let mut statements = Vec::new();
        for index in self.table.indexes.iter().filter(|index| index.unique.is_some()) {
            let mut free = |documents: &dyn Fn(&mut Binder<'_>) -> String| {
                let mut binder = Binder::new(self.dialect);
                let documents = documents(&mut binder);
                statements.push(self.free(binder, index, &documents));
            };
            match step {
                Step::Put(items) => {
                    let size = |put: &Put| put.key.listed_bytes() + put.document.as_str().len();
                    for run in runs(items, self.dialect.engine().list_bytes, size) {
                        free(&|binder| self.listed(binder, run));
                    }
                }
                Step::PutIf { put, .. } => {
                    free(&|binder| self.listed(binder, std::slice::from_ref(put)));
                }
                Step::UpdateIf { edit, .. } => free(&|binder| self.patched(binder, edit, None)),
                Step::Upsert { edit, create } => {
                    free(&|binder| self.patched(binder, edit, Some(create)));
                }
                Step::UpdateWhere { conditions, patch, .. } => free(&|binder| {
                    let (patched, (source, tests)) =
                        self.patched_matches(binder, conditions, patch);
                    format!("SELECT {patched} AS data FROM {}", filtered(source, &tests))
                }),
                Step::Delete(_)
                | Step::Expire { .. }
                | Step::Queue(_)
                | Step::DeleteWhere(_)
                | Step::DeleteIf { .. }
                | Step::Check { .. } => {}
            }
        }
        statements
    }

    /// A query for the `data` of each item.
    fn listed(&self, binder: &mut Binder<'_>, items: &[Put]) -> String {
        if let [only] = items {
            return format!("SELECT {} AS data", binder.text(only.document.as_str()));
        }
        let members = items.iter().map(|put| (put.key.as_str(), put.document.as_str()));
        self.dialect.items(&binder.text(json::object_of_strings(members)))
    }

    /// A query for the `data` that an edit would leave, of the stored document and of one that it creates.
    fn patched(&self, binder: &mut Binder<'_>, edit: &Edit, create: Option<&Document>) -> String {
        let (patched, tests) = self.dialect.patch(binder, &edit.patch, self.patched_bytes);
        let (current, applies) = (self.current(binder, &edit.key, None), all(&tests));
        let created = create.map(|create| {
            let start = self.dialect.row_of(&binder.text(create.as_str()));
            format!("UNION ALL SELECT {patched} FROM ({start}) AS start")
        });
        format!(
            "SELECT {patched} AS data FROM {current} AND {applies} {}",
            created.unwrap_or_default()
        )
    }

    fn free(&self, mut binder: Binder<'_>, index: &BuiltIndex, documents: &str) -> Statement {
        let Self { dialect, table, name_indexes, .. } = *self;
        let (reads, now) =
            (Reads { dialect, table, name_indexes, now: None }, self.now(&mut binder));
        let keys: Vec<_> = index.fields.iter().map(|term| dialect.sort_key(term)).collect();
        let (names, columns) = named(&keys);
        let keys: Vec<_> = index.fields.iter().map(|term| reads.sort_key(term)).collect();
        let same: Vec<_> =
            keys.iter().zip(names).map(|(key, k)| format!("({key}) = {k}")).collect();
        let holder = format!(
            "SELECT seq FROM {} WHERE {} AND {} LIMIT 1",
            reads.through(&index.name()),
            all(&same),
            unique_terms(dialect, table, index).1
        );
        let fresh =
            format!("SELECT 1 AS one{columns} FROM ({}) AS documents", dialect.rows_of(documents));
        binder.finish(format!(
            "DELETE FROM {} WHERE NOT {} AND seq IN (SELECT ({holder}) FROM ({fresh}) AS fresh) \
             AND expires_at + 0 <= {now}",
            table.name(),
            reads.none_expired(&now),
        ))
    }
}
