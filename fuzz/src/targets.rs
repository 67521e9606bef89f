//! One function for each kind of input. Each has its seeds, one a line, in `seeds/`.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use cubbydb::{
    Additions, Collection, ErrorKind, Filter, Manifest, Plugin, Query, Result, Store, field,
};
use futures_util::TryStreamExt;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::fixture::{block_on, with_plugin};

pub(crate) type Target = fn(&[u8]);

pub(crate) const ALL: &[(&str, Target)] = &[
    ("manifest", manifest),
    ("filter", filter),
    ("update", update),
    ("cursor", cursor),
    ("message", message),
    ("term", term),
    ("additions", additions),
    ("words", crate::search::words),
    ("search", crate::search::search),
    ("search_cursor", crate::search::cursor),
    ("queue", crate::queue::call),
    ("receipt", crate::queue::receipt),
    ("dead_cursor", crate::queue::dead_cursor),
    ("feed_cursor", crate::queue::feed_cursor),
    ("backup", crate::backup::backup),
];

/// The value, unless the input was refused. No input may make the database itself fail.
pub(crate) fn accepted<T>(result: Result<T>) -> Option<T> {
    let is_refusal = |kind| !matches!(kind, ErrorKind::Failure | ErrorKind::Corrupt);
    result.map_err(|error| assert!(is_refusal(error.kind()), "{error}")).ok()
}

/// In a new store. Only a load refuses a long name, since a store that has it already may keep it.
async fn loaded(manifest: Manifest) -> Option<(Store, Plugin)> {
    let store = Store::open("memory:").await.unwrap();
    let too_long = format!("{} characters in", cubbydb::limits::NAME_CHARS);
    let plugin = store.load(manifest).await;
    Some((
        store,
        plugin.map_err(|error| assert!(error.message().contains(&too_long), "{error}")).ok()?,
    ))
}

/// A manifest that is accepted loads, and loading it again builds nothing.
fn manifest(input: &[u8]) {
    let Some(manifest) = accepted(Manifest::parse(&String::from_utf8_lossy(input))) else { return };
    block_on(async {
        let Some((store, _)) = loaded(manifest.clone()).await else { return };
        assert_eq!(store.load(manifest).await.unwrap().report().built, []);
    });
}

/// A term that is accepted can be indexed and asked for. The spelling that a refusal offers is accepted.
fn term(input: &[u8]) {
    let declare =
        |term: &str| Manifest::builder("app").collection("docs", |c| c.index([term])).build();
    let term = String::from_utf8_lossy(input);
    match declare(&term) {
        Ok(manifest) => block_on(async {
            let Some((_, plugin)) = loaded(manifest).await else { return };
            let docs = plugin.collection("docs").unwrap();
            docs.put("a", &serde_json::json!({ "a": [{ "b": 1 }] })).await.unwrap();
            assert_eq!(docs.count(field(&*term).eq("absent")).await.unwrap(), 0);
        }),
        Err(error) => {
            let meant =
                error.suggestion().and_then(|it| it.strip_prefix("write \"")?.strip_suffix('"'));
            if let Some(meant) = meant.filter(|meant| meant.len() <= cubbydb::limits::NAME_CHARS) {
                declare(meant).unwrap();
            }
        }
    }
}

/// Additions that are accepted read back from their JSON, and adding them again builds nothing.
fn additions(input: &[u8]) {
    let Some(additions) = accepted(Additions::parse(&String::from_utf8_lossy(input))) else {
        return;
    };
    assert_eq!(Additions::parse(&serde_json::to_string(&additions).unwrap()).unwrap(), additions);
    block_on(async {
        let store = Store::open("memory:").await.unwrap();
        let manifest = Manifest::builder("app").collection("docs", |c| c.unique(["a"]));
        store.load(manifest.build().unwrap()).await.unwrap();
        if accepted(store.extend("app/docs", additions.clone()).await).is_some() {
            assert_eq!(store.extend("app/docs", additions).await.unwrap(), Default::default());
        }
    });
}

pub(crate) fn collections(plugin: &Plugin) -> [Collection<Box<RawValue>>; 2] {
    ["docs", "twins"].map(|name| plugin.collection(name).unwrap())
}

/// A filter that is accepted finds the same documents whatever index serves it, and counts as many.
fn filter(input: &[u8]) {
    let Some(filter) = accepted(Filter::from_json(&String::from_utf8_lossy(input))) else { return };
    with_plugin(async |plugin| {
        let mut found = Vec::new();
        for collection in collections(plugin) {
            let Some(count) = accepted(collection.count(filter.clone()).await) else { return };
            let query = Query::new().filter(filter.clone()).desc("a").asc("b").limit(4);
            let ids = collection.iterate(query).map_ok(|item| item.id);
            found.push(ids.try_collect::<Vec<_>>().await.unwrap());
            assert_eq!(found[0].len() as u64, count);
        }
        assert_eq!(found[0], found[1]);
    });
}

/// The reply to a message, which must be JSON and must not blame the database.
pub(crate) async fn reply(plugin: &Plugin, message: &[u8]) -> Option<String> {
    let reply = plugin.bridge().handle(message).await?;
    let replies: Vec<&RawValue> = serde_json::from_str(&reply)
        .unwrap_or_else(|_| vec![serde_json::from_str(&reply).unwrap()]);
    // After an error the fixture's transaction may be over. A result may hold a number out of range.
    let mut replies = replies.iter().filter_map(|one| one.get().parse::<Value>().ok());
    if let Some(error) = replies.find_map(|one| one.get("error").cloned()) {
        let code = error["data"]["code"].as_str().unwrap();
        assert!(!["STORAGE_FAILURE", "STORAGE_CORRUPT"].contains(&code), "{error}");
    }
    Some(reply)
}

/// The input is the parameters of an `updateIf`, without their opening. What it stores can be put again.
fn update(input: &[u8]) {
    let opening = r#"{"jsonrpc":"2.0","id":1,"method":"storage.updateIf","params":{"collection":"twins","id":"4","#;
    with_plugin(async |plugin| {
        let reply = reply(plugin, &[opening.as_bytes(), input, b"}}"].concat()).await;
        if reply.is_some_and(|reply| reply.contains(r#""result":{"applied":true"#)) {
            let [_, twins] = collections(plugin);
            let stored = twins.get("4").await.unwrap().unwrap();
            twins.put("copy", &stored).await.unwrap();
        }
    });
}

/// The input as a cursor, and as the content of one whose checksum is right.
fn cursor(input: &[u8]) {
    let checksum = crc32fast::hash(&[b"app\0docs\0a\0desc\0b\0asc\0", input].concat());
    let sealed = URL_SAFE_NO_PAD.encode([input, &checksum.to_be_bytes()].concat());
    with_plugin(async |plugin| {
        let [docs, _] = collections(plugin);
        let order = Query::new().desc("a").asc("b");
        let ids = async |cursor: &str| {
            let page = accepted(docs.query(order.clone().cursor(cursor)).await)?;
            Some(page.items.into_iter().map(|item| item.id).collect::<Vec<_>>())
        };
        let all = ids("").await.unwrap();
        for cursor in [&*String::from_utf8_lossy(input), &sealed] {
            assert!(all.ends_with(&ids(cursor).await.unwrap_or_default()));
        }
    });
}

fn message(input: &[u8]) {
    with_plugin(async |plugin| drop(reply(plugin, input).await));
}
