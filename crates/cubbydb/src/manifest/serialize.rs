//! A manifest as JSON, spelt as its file would be.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::{Declaration, Index, Manifest};

/// Gives `id`, `version` (null if there is none) and `storage`, for showing. It does not say which
/// settings are secret, so a plugin must not be loaded from it.
impl Serialize for Manifest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entry = |it: &Declaration| (it.name().to_owned(), Value::from(collection(it)));
        let queues =
            self.queues().map(|(name, retries)| (name.to_owned(), json!({ "queue": retries })));
        let storage = Value::from_iter(self.collections().iter().map(entry).chain(queues));
        json!({ "id": self.id(), "version": self.version(), "storage": storage })
            .serialize(serializer)
    }
}

pub(super) fn collection(collection: &Declaration) -> Map<String, Value> {
    let lists = [("indexes", false), ("uniqueIndexes", true)];
    let lists = lists.into_iter().map(|(key, unique)| (key, indexes(collection, unique)));
    let search = collection.search().map(|search| ("search", json!(search)));
    let changes = collection.changes.then_some(("changes", json!(true)));
    lists.chain(search).chain(changes).map(|(key, value)| (key.to_owned(), value)).collect()
}

fn indexes(collection: &Declaration, unique: bool) -> Value {
    let entry = |index: &Index| match index.fields().collect::<Vec<_>>().as_slice() {
        [field] => json!(field),
        fields => json!(fields),
    };
    collection.indexes().iter().filter(|index| index.is_unique() == unique).map(entry).collect()
}
