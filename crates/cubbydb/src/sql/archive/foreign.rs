//! The statements that read EmDash's and Triggerfish's tables.

use super::{BATCH_BYTES, BATCH_ROWS};
use crate::backend::{Effort, Read};
use crate::sql::{Binder, Dialect};

/// Where a walk through one of EmDash's collections is. Rows without a creation time come first.
#[derive(Debug, Clone)]
pub(crate) enum After {
    Undated(Option<String>),
    /// A creation time and an id.
    Dated(Option<(String, String)>),
}

pub(crate) struct Foreign(pub(crate) &'static dyn Dialect);

/// An option's name is `plugin:ID:KEY`.
pub(crate) const OPTION_PREFIX: &str = "plugin:";

impl Foreign {
    fn all(sql: impl Into<String>) -> Read {
        Read::new(vec![sql.into().into()], Effort::Large)
    }

    fn batch(binder: Binder<'_>, sql: &str) -> Read {
        let statement = binder.finish(format!("{sql} LIMIT {BATCH_ROWS}"));
        Read { max_bytes: BATCH_BYTES, ..Read::new(vec![statement], Effort::Large) }
    }

    /// The names of a table's columns, or nothing if there is no such table.
    pub(crate) fn columns(&self, table: &'static str) -> Read {
        Self::all(self.0.bulk().columns(table))
    }

    /// `plugin_id`, `collection` and the number of documents.
    pub(crate) fn collections(&self) -> Read {
        Self::all("SELECT plugin_id, collection, count(*) FROM _plugin_storage GROUP BY 1, 2")
    }

    /// `plugin_id`, `collection`, `index_name` and `fields`.
    pub(crate) fn indexes(&self) -> Read {
        Self::all(
            "SELECT plugin_id, collection, index_name, fields FROM _plugin_indexes ORDER BY created_at, 3",
        )
    }

    /// A row, if EmDash has copied its sandboxes' key-value pairs into `options`.
    pub(crate) fn has_moved_kv(&self) -> Read {
        Self::all("SELECT 1 FROM _emdash_migrations WHERE name = '092_plugin_kv_options'")
    }

    /// `id`, `data`, `revision`, `created_at` and `updated_at` in EmDash's own creation order, and
    /// then, for a key-value pair, the value of the option that has taken its place.
    pub(crate) fn documents(
        &self,
        (plugin, collection): (&str, &str),
        has_revisions: bool,
        is_kv: bool,
        after: &After,
    ) -> Read {
        let mut binder = Binder::new(self.0);
        let (plugin, collection) = (binder.text(plugin), binder.text(collection));
        let position = match after {
            After::Undated(None) => "created_at IS NULL".to_owned(),
            After::Undated(Some(id)) => format!("created_at IS NULL AND id > {}", binder.text(id)),
            After::Dated(None) => "created_at IS NOT NULL".to_owned(),
            After::Dated(Some((time, id))) => {
                let (time, id) = (binder.text(time), binder.text(id));
                format!("created_at >= {time} AND (created_at > {time} OR id > {id})")
            }
        };
        let option = match is_kv {
            true => format!(
                "(SELECT value FROM options WHERE name = '{OPTION_PREFIX}' || plugin_id || ':' || id)"
            ),
            false => "NULL".to_owned(),
        };
        let (data, revision) = (self.0.bulk().text("data"), revision(has_revisions));
        let sql = format!(
            "SELECT id, {data}, {revision}, created_at, updated_at, {option} FROM _plugin_storage \
             WHERE plugin_id = {plugin} AND collection = {collection} AND {position} ORDER BY created_at, id"
        );
        Self::batch(binder, &sql)
    }

    /// `name`, `value` and `revision` of the options whose names have a prefix.
    pub(crate) fn options(&self, prefix: &str, has_revisions: bool, after: &str) -> Read {
        let mut binder = Binder::new(self.0);
        let (prefix, after) = (binder.text(prefix), binder.text(after));
        let (value, revision) = (self.0.bulk().text("value"), revision(has_revisions));
        // Names with one prefix need not be neighbours under the database's collation.
        let sql = format!(
            "SELECT name, {value}, {revision} FROM options \
             WHERE name > {after} AND substr(name, 1, length({prefix})) = {prefix} ORDER BY name"
        );
        Self::batch(binder, &sql)
    }

    /// One row, with the number of Triggerfish's keys.
    pub(crate) fn count_pairs(&self) -> Read {
        Self::all("SELECT count(*) FROM kv")
    }

    /// Triggerfish's `rowid`, `key` and `value`, in the order written.
    pub(crate) fn pairs(&self, after: i64) -> Read {
        let (bulk, mut binder) = (self.0.bulk(), Binder::new(self.0));
        let (key, value, after) = (bulk.text("key"), bulk.text("value"), binder.integer(after));
        let sql =
            format!("SELECT rowid, {key}, {value} FROM kv WHERE rowid > {after} ORDER BY rowid");
        Self::batch(binder, &sql)
    }
}

fn revision(has_revisions: bool) -> &'static str {
    if has_revisions { "revision" } else { "NULL" }
}
