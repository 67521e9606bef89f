//! The shapes of a page that must cost what the page holds, whatever the collection's size.

use cubbydb::{Manifest, Plugin, Store};
use serde_json::{Value, json};

pub(crate) const DOCUMENTS: usize = 4000;

pub(crate) struct Shape {
    pub(crate) name: &'static str,
    /// The parameters of `storage.query`.
    pub(crate) params: Value,
    /// How many stretches of an index it may read a page from.
    pub(crate) walks: usize,
}

pub(crate) async fn load(store: &Store) -> Plugin {
    let indexes = json!([
        "formId",
        "status",
        "createdAt",
        "score",
        "email",
        ["formId", "createdAt"],
        ["status", "createdAt"]
    ]);
    let manifest = json!({ "slug": "forms", "storage": { "docs": { "indexes": indexes } } });
    store.load(Manifest::parse(&manifest.to_string()).unwrap()).await.unwrap()
}

pub(crate) async fn query(plugin: &Plugin, params: &Value) -> Value {
    let mut params = params.clone();
    params["collection"] = "docs".into();
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "storage.query", "params": params });
    let reply: Value =
        serde_json::from_str(&plugin.bridge().handle(request.to_string()).await.unwrap()).unwrap();
    assert_eq!(reply["result"]["hasMore"], true, "{params}: {reply}");
    reply["result"].clone()
}

/// Stores the documents, and gives the shapes. Each has a full page, and far more behind it.
pub(crate) async fn fill(plugin: &Plugin) -> Vec<Shape> {
    let document = |n: usize| {
        let (form, status) = (format!("form-{}", n % 5), ["new", "spam"][n % 2]);
        json!({ "formId": form, "status": status, "createdAt": n, "score": n * 7 % 100, "email": format!("{}@example.com", n * 13 % 4001) })
    };
    let docs = plugin.collection::<Value>("docs").unwrap();
    docs.put_many((0..DOCUMENTS).map(|n| (n.to_string(), document(n)))).await.unwrap();

    let deep = async |mut params: Value| {
        for _ in 0..10 {
            params["cursor"] = query(plugin, &params).await["cursor"].take();
        }
        params
    };
    let (newest, forms) =
        (json!({ "createdAt": "desc" }), json!({ "in": ["form-0", "form-2", "form-4"] }));
    let range =
        json!({ "where": { "score": { "gte": 20, "lt": 80 } }, "orderBy": { "score": "asc" } });
    let merged = json!({ "where": { "formId": forms }, "orderBy": newest });
    let shapes = [
        ("equality", json!({ "where": { "formId": "form-3" } }), 1),
        ("equality with order", json!({ "where": { "formId": "form-3" }, "orderBy": newest }), 1),
        ("order alone", json!({ "orderBy": newest }), 1),
        ("number range", range.clone(), 1),
        (
            "prefix",
            json!({ "where": { "email": { "startsWith": "2" } }, "orderBy": { "email": "desc" } }),
            1,
        ),
        ("in with order", merged.clone(), 3),
        ("in without order", json!({ "where": { "formId": forms } }), 3),
        ("deep in a drain", deep(json!({ "orderBy": newest })).await, 1),
        ("deep in a range", deep(range).await, 2),
        ("deep in an in", deep(merged).await, 3),
        ("deep in an equality", deep(json!({ "where": { "status": "spam" } })).await, 1),
        ("inside a run of ties", deep(json!({ "orderBy": { "status": "asc" } })).await, 2),
    ];
    shapes.map(|(name, params, walks)| Shape { name, params, walks }).into()
}
