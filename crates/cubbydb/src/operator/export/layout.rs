//! The columns of an export, which grow as documents bring new paths.

use std::borrow::Cow;

use indexmap::{IndexMap, IndexSet};
use serde_json::value::{RawValue, to_raw_value};

use super::{Column, cell, column};
use crate::json;
use crate::operator::{Json, Selection};
use crate::plugin::Item;

/// Columns for paths. Fields that would need more share the column [`Column::REST`].
const COLUMNS: usize = 1000;
/// Bytes in the name of a column.
const NAME_BYTES: usize = 1024;

pub(super) struct Layout {
    /// The id's column is the first.
    names: IndexSet<String>,
    /// Whether each document is what a [`Selection`] has made of it.
    selected: bool,
}

type Leaves<'a> = Vec<(String, &'a RawValue)>;

impl Layout {
    pub(super) fn new(selection: &Selection) -> Self {
        let names = [Column::ID].into_iter().chain(selection.terms()).map(str::to_owned).collect();
        Self { names, selected: selection.terms().len() > 0 }
    }

    pub(super) fn header(&self) -> impl ExactSizeIterator<Item = Cow<'_, str>> {
        self.names.iter().map(|name| cell::of_text(name.into()))
    }

    /// A document's cells, as far as the last one that it fills.
    pub(super) fn row<'a>(
        &mut self,
        item: &'a Item<Json>,
    ) -> serde_json::Result<Vec<Cow<'a, str>>> {
        let mut row = vec![cell::of_id(&item.id)];
        if !item.data.get().starts_with('{') {
            self.fill(&mut row, Column::REST.to_owned(), cell::of_value(&item.data)?);
            return Ok(row);
        }
        let (mut placed, mut rest) = (Vec::new(), IndexMap::new());
        json::each_member(item.data.get(), |key, value| match self.place(&item.id, &key, value) {
            Some(leaves) => placed.extend(leaves),
            None => drop(rest.insert(key, value)),
        })?;
        for (name, value) in placed {
            self.fill(&mut row, name, cell::of_value(value)?);
        }
        if !rest.is_empty() {
            let rest: Box<str> = to_raw_value(&rest)?.into();
            self.fill(&mut row, Column::REST.to_owned(), String::from(rest).into());
        }
        Ok(row)
    }

    /// Gives every value in a top-level field a column, or none of them if there is no room.
    fn place<'a>(&mut self, id: &str, key: &str, value: &'a RawValue) -> Option<Leaves<'a>> {
        let mut leaves = Vec::new();
        if !self.selected {
            flatten(column::step(key).into_owned(), value, &mut leaves)?;
        } else if key != Column::ID || value.get() != json::quote(id) {
            // Selecting `id` asks for a second column only where a document has another id inside.
            leaves.push((key.to_owned(), value));
        }
        if let [(name, _)] = leaves.as_mut_slice()
            && name.as_str() == Column::ID
        {
            Column::ID_FIELD.clone_into(name);
        }
        let names = leaves.iter().map(|(name, _)| name);
        let new: Vec<_> = names.filter(|name| !self.names.contains(*name)).cloned().collect();
        let taken = self.names.len() - 1 - usize::from(self.names.contains(Column::REST));
        if taken + new.len() > COLUMNS {
            return None;
        }
        self.names.extend(new);
        Some(leaves)
    }

    fn fill<'a>(&mut self, row: &mut Vec<Cow<'a, str>>, name: String, cell: Cow<'a, str>) {
        let (at, _) = self.names.insert_full(name);
        row.resize(row.len().max(at + 1), Cow::Borrowed(""));
        row[at] = cell;
    }
}

/// Adds the values at and below a path. `None` means that they are past a limit.
fn flatten<'a>(name: String, value: &'a RawValue, leaves: &mut Leaves<'a>) -> Option<()> {
    if name.len() > NAME_BYTES || leaves.len() >= COLUMNS {
        return None;
    }
    let Some(members) = members(value) else {
        leaves.push((name, value));
        return Some(());
    };
    members.into_iter().try_for_each(|(key, value)| {
        flatten(format!("{name}.{}", column::step(&key)), value, leaves)
    })
}

/// The members of an object that paths can stand for: it is not empty, nor vast, and repeats no key.
fn members(value: &RawValue) -> Option<IndexMap<String, &RawValue>> {
    if !value.get().starts_with('{') {
        return None;
    }
    let (mut members, mut count) = (IndexMap::new(), 0);
    json::each_member(value.get(), |key, value| {
        count += 1;
        if count <= COLUMNS {
            members.insert(key, value);
        }
    })
    .ok()?;
    (count > 0 && count == members.len()).then_some(members)
}
