//! The tables and indexes that hold a collection. Their names come from catalog numbers alone.

use std::collections::BTreeSet;

use super::built::{Built, BuiltQueue, SIDE};
use super::{BuiltFeed, BuiltIndex, BuiltSearch, By, Dialect};
use crate::manifest::{Declaration, Index, Retries, Term, TextIndex};

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Table {
    pub(crate) number: i64,
    pub(crate) indexes: Vec<BuiltIndex>,
    /// The plugin's search and the host's.
    pub(crate) searches: Vec<BuiltSearch>,
    pub(crate) feed: Option<BuiltFeed>,
    /// For a queue's table, its settings.
    pub(crate) queue: Option<Retries>,
    /// The terms whose sort keys have a column each. They are settled when the table is made, since
    /// adding one would rewrite it. The table itself says which they are, and the catalog does not.
    pub(crate) key_columns: BTreeSet<Term>,
}

impl Table {
    pub(crate) const fn bare(number: i64) -> Self {
        Self {
            number,
            indexes: Vec::new(),
            searches: Vec::new(),
            feed: None,
            queue: None,
            key_columns: BTreeSet::new(),
        }
    }

    /// A term's sort key as this table's indexes have it.
    pub(super) fn sort_key(&self, dialect: &dyn Dialect, term: &Term) -> String {
        let keys = dialect.stored_keys().filter(|_| self.key_columns.contains(term));
        keys.and_then(|keys| keys.column(term)).unwrap_or_else(|| dialect.sort_key(term))
    }

    /// For a table that is about to be made.
    pub(crate) fn choose_key_columns(&mut self, dialect: &dyn Dialect) {
        let has_column =
            |term: &&Term| dialect.stored_keys().and_then(|keys| keys.column(term)).is_some();
        let plain = self.indexes.iter().filter(|index| index.elements().is_none());
        let terms = plain.flat_map(|index| &index.fields);
        self.key_columns = terms.filter(has_column).cloned().collect();
    }

    pub(crate) fn name(&self) -> String {
        format!("cubby_c{}", self.number)
    }

    pub(crate) fn number_in(name: &str) -> Option<i64> {
        name.strip_prefix("cubby_c")?.parse().ok()
    }

    /// Whether this has the form of a table's name.
    pub(crate) fn is_name(name: &str) -> bool {
        let number = name.strip_prefix("cubby_c").or(name.strip_prefix(SIDE));
        number.is_some_and(|number| number.trim_end_matches("_marks").parse::<u64>().is_ok())
    }

    /// Whether a table with this name is one that triggers keep.
    pub(crate) fn is_side(name: &str) -> bool {
        name.starts_with(SIDE)
    }

    /// The table that a trigger with this name keeps, if it is such a one.
    pub(crate) fn side_of(trigger: &str) -> Option<&str> {
        let (side, _) = trigger.rsplit_once('_')?;
        side.strip_prefix(SIDE)?.parse::<u64>().ok().map(|_| side)
    }

    /// From the list that the catalog has for it.
    pub(crate) fn with_built(mut self, list: Vec<Built>) -> Self {
        for built in list {
            match built {
                Built::Index(index) => self.indexes.push(index),
                Built::Search(search) => self.searches.push(search),
                Built::Feed(feed) => self.feed = Some(feed),
                Built::Queue(BuiltQueue { queue }) => self.queue = Some(queue),
            }
        }
        self
    }

    pub(crate) fn built(&self) -> Vec<Built> {
        let indexes = self.indexes.iter().cloned().map(Built::Index);
        let searches = self.searches.iter().cloned().map(Built::Search);
        let queue = self.queue.map(|queue| Built::Queue(BuiltQueue { queue }));
        indexes.chain(searches).chain(self.feed.clone().map(Built::Feed)).chain(queue).collect()
    }

    /// What the plugin, the host or both have declared. The host's search comes before the plugin's.
    pub(crate) fn declaration(&self, name: &str, by: By) -> Declaration {
        let index = |built: &BuiltIndex| Index {
            unique: built.unique.is_some() && by != By::Host,
            ..built.declared()
        };
        let indexes = self.indexes.iter().filter(|built| built.by.meets(by)).map(index).collect();
        let searches = self.searches.iter().filter(|built| built.by.meets(by));
        let search = searches.max_by_key(|built| built.by.meets(By::Host));
        let changes = self.feed.as_ref().is_some_and(|feed| feed.by.meets(by));
        Declaration {
            indexes,
            search: search.map(|it| it.search.clone()),
            changes,
            ..Declaration::new(name)
        }
    }

    pub(crate) fn search(&self, index: &TextIndex) -> Option<&BuiltSearch> {
        self.searches.iter().find(|built| built.search == *index)
    }

    /// Whether this has the form of a [`BuiltIndex`]'s names.
    pub(crate) fn is_declared_index(name: &str) -> bool {
        let number = name.strip_prefix("cubby_i").or(name.strip_prefix("cubby_u"));
        number.is_some_and(|number| number.parse::<u64>().is_ok())
    }

    pub(crate) fn index(&self, fields: &[Term]) -> Option<&BuiltIndex> {
        self.indexes.iter().find(|index| index.fields == fields)
    }

    pub(crate) fn has_unique_index(&self) -> bool {
        self.indexes.iter().any(|index| index.unique.is_some())
    }

    /// The declaration that the unique index with this name enforces.
    pub(crate) fn constraint(&self, name: &str) -> Option<&BuiltIndex> {
        self.indexes.iter().find(|index| index.unique_name().is_some_and(|unique| unique == name))
    }
}
