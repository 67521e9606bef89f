//! Indexes on elements, searches and the host's additions travel with the records.

use cubbydb::archive::{self, Transfer};
use cubbydb::{Additions, ErrorKind, Manifest, Search, Store, field};
use serde_json::{Value, json};

use crate::backends::Backend;
use crate::sample::{self, assert_fails, backed_up, restore};

crate::trials! {
    crate::any => [
        they_survive_a_copy_a_backup_and_a_restore_over_themselves,
        the_additions_of_a_removed_plugin_survive_too,
    ],
}

fn forms() -> Manifest {
    let builder = Manifest::builder("forms");
    builder
        .collection("docs", |c| c.index(["tags[]"]).search(["text"]).language("english"))
        .build()
        .unwrap()
}

async fn fill(store: &Store) {
    let docs = store.load(forms()).await.unwrap().collection("docs").unwrap();
    let document = |n| json!({ "tags": [n, "all"], "text": "late deliveries", "data": { "to": [format!("Ann{n}")] } });
    docs.put_many((0..3).map(|n| (n.to_string(), document(n)))).await.unwrap();
    let additions = Additions::new(|c| c.index(["lower(data.to[])"]).search(["data"]));
    store.extend("forms/docs", additions.unwrap()).await.unwrap();
}

async fn assert_found(store: &Store) {
    let docs = store.plugin("forms").await.unwrap().unwrap().collection::<Value>("docs").unwrap();
    assert_eq!(docs.count(field("tags[]").eq("all")).await.unwrap(), 3);
    assert_eq!(docs.search(Search::new("delivery")).await.unwrap().items.len(), 3);
    let added = || field("lower(data.to[])").eq("ann1");
    assert_fails(docs.count(added()).await, ErrorKind::FieldNotIndexed, &[]);

    let host = store.collection::<Value>("forms/docs").await.unwrap();
    assert_eq!(host.count(added()).await.unwrap(), 1);
    assert_eq!(host.search(Search::new("ann1")).await.unwrap().items[0].id, "1");
    let check = store.check().await.unwrap();
    assert!(check.is_sound() && !check.notes.concat().contains("being built"), "{check:?}");

    docs.put("new", &json!({ "tags": ["fresh"], "text": "fresh" })).await.unwrap();
    assert_eq!(docs.count(field("tags[]").eq("fresh")).await.unwrap(), 1);
    assert_eq!(docs.search(Search::new("fresh")).await.unwrap().items.len(), 1);
}

async fn they_survive_a_copy_a_backup_and_a_restore_over_themselves(backend: Backend) {
    let (_source, original) = sample::empty(Backend::Sqlite).await;
    fill(&original).await;
    let (_first, copied) = sample::receiving(backend).await;
    archive::copy(&original, &copied, &Transfer::new()).await.unwrap();
    let file = backed_up(&copied).await;
    assert_found(&copied).await;

    restore(&file, &copied, &Transfer::new().replace(true)).await.unwrap();
    assert_found(&copied).await;
}

async fn the_additions_of_a_removed_plugin_survive_too(backend: Backend) {
    let (_source, original) = sample::empty(backend).await;
    fill(&original).await;
    original.remove("forms").await.unwrap();
    let (_target, restored) = sample::receiving(backend).await;
    restore(&backed_up(&original).await, &restored, &Transfer::new()).await.unwrap();
    restored.load(forms()).await.unwrap();
    assert_found(&restored).await;
}
