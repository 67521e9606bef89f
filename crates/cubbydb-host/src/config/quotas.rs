//! `storage.quotas`.

use std::collections::BTreeMap;

use cubbydb::{Manifest, Quota, Result};

use super::tree::Node;
use crate::refuse;

pub(super) fn from_section(section: Node<'_>) -> Result<BTreeMap<String, Quota>> {
    let quota = |plugin: Node<'_>| {
        let id = Manifest::builder(plugin.name()).build();
        id.map_err(|error| refuse(error.message()).with_location(plugin.key_location()))?;
        let [max_bytes, max_records] = plugin.fields(["maxBytes", "maxRecords"])?;
        let quota =
            max_bytes.map(size).transpose()?.into_iter().fold(Quota::new(), Quota::max_bytes);
        let quota = max_records.map(count).transpose()?.into_iter().fold(quota, Quota::max_records);
        Ok((plugin.name().to_owned(), quota))
    };
    section.entries()?.into_iter().map(quota).collect()
}

pub(super) fn count(node: Node<'_>) -> Result<u64> {
    let count = node.text()?.parse().ok().filter(|count| *count > 0);
    count.ok_or_else(|| node.refuse("must be a whole number above zero"))
}

fn size(node: Node<'_>) -> Result<u64> {
    let bytes = parse_size::parse_size(node.text()?).ok().filter(|bytes| *bytes > 0);
    bytes.ok_or_else(|| node.refuse("must be a size above zero, such as 500MB or 2GiB"))
}
