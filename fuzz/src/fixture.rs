//! The plugin that inputs are tried on. Each input gets it as it was at first.

use std::sync::LazyLock;
use std::time::Duration;

use cubbydb::{Manifest, Options, Plugin, Retries, Store};
use serde_json::value::RawValue;
use tokio::runtime::{Builder, Runtime};

/// One of each type, and the neighbours that engines confuse.
const VALUES: [&str; 14] = [
    "0",
    "1",
    "1.5",
    "-1e300",
    "9007199254740991",
    "9007199254740993",
    r#""""#,
    r#""a""#,
    r#""a\u0000b""#,
    r#""é""#,
    "true",
    "null",
    "[1]",
    r#"{"a":1}"#,
];

pub(crate) fn block_on<T>(work: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> =
        LazyLock::new(|| Builder::new_current_thread().enable_time().build().unwrap());
    RUNTIME.block_on(work)
}

/// `docs` and `twins` hold the same documents under other indexes.
static PLUGIN: LazyLock<Plugin> = LazyLock::new(|| {
    block_on(async {
        let manifest = Manifest::builder("app")
            .collection("docs", |c| {
                let c = c.index(["a"]).index(["a", "b"]).index(["b"]).unique(["u"]);
                c.index(["a.a"])
                    .index(["lower(a)"])
                    .index(["e[]", "a"])
                    .index(["e[].a"])
                    .search(["t"])
                    .changes()
            })
            .queue("jobs", Retries::default().max_attempts(1))
            .collection("twins", |c| {
                let c = c.index(["u", "b", "a", "a.a", "lower(a)"]);
                c.index(["u", "e[]"]).index(["u", "e[].a"]).search(["t"]).language("english")
            });
        let options = Options::new().transaction_timeout(Duration::from_secs(600));
        let store = Store::open_with("memory:", options).await.unwrap();
        let plugin = store.load(manifest.build().unwrap()).await.unwrap();
        for name in ["docs", "twins"] {
            let documents = VALUES.iter().enumerate().map(|(u, a)| {
                let (b, words) = (VALUES[u % 3], "word ".repeat(u % 4));
                let text = format!(r#"{{"a":{a},"b":{b},"u":{u},"e":[{a},{b}],"t":"{words}"}}"#);
                (u.to_string(), RawValue::from_string(text).unwrap())
            });
            plugin.collection::<Box<RawValue>>(name).unwrap().put_many(documents).await.unwrap();
        }
        store.reindex().await.unwrap();
        // Each document gets a change in the feed, and is then as it was.
        let docs = plugin.collection::<Box<RawValue>>("docs").unwrap();
        for id in 0..VALUES.len() {
            for ttl in [Some(Duration::from_secs(600)), None] {
                docs.expire(&id.to_string(), ttl).await.unwrap();
            }
        }
        plugin
    })
});

/// For what cannot be done in a transaction, and writes nothing.
pub(crate) fn plugin() -> &'static Plugin {
    &PLUGIN
}

/// Runs `work` in a transaction that is then rolled back.
pub(crate) fn with_plugin(work: impl AsyncFnOnce(&Plugin)) {
    let plugin = plugin();
    block_on(async { work(&plugin.begin().await.unwrap()).await });
}
