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

impl Shape {
    /// Whether it walks entries, and looks at the document of each.
    pub(crate) fn has_elements(&self) -> bool {
        !self.params["where"]["tags[]"].is_null()
    }

    /// Whether it gathers the page's keys first, and then fetches their documents.
    pub(crate) fn gathers(&self) -> bool {
        let filter = &self.params["where"];
        self.has_elements()
            || filter["formId"]["in"].is_array()
            || filter["$or"].is_array()
            || !filter["score"]["ne"].is_null()
    }

    /// The entries that a first read looks at, to learn that a negation leaves too many to sort.
    pub(crate) fn probed(&self) -> usize {
        if self.name == "ne" { 501 } else { 0 }
    }
}

pub(crate) async fn load(store: &Store) -> Plugin {
    let indexes = json!([
        "formId",
        "status",
        "createdAt",
        "score",
        "email",
        ["formId", "createdAt"],
        ["status", "createdAt"],
        ["data.city", "createdAt"],
        "lower(data.name)",
        ["tags[]", "createdAt"]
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
        let data = json!({ "city": n % 9, "name": format!("Ann {}", n % 11) });
        json!({ "data": data, "tags": [n % 7, 10 + n % 3], "formId": form, "status": status, "createdAt": n, "score": n * 7 % 100, "email": format!("{}@example.com", n * 13 % 4001) })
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
    let tagged = json!({ "where": { "tags[]": 3 }, "orderBy": newest });
    let either = json!({ "$or": [{ "formId": "form-3" }, { "data.city": 4 }] });
    let either = json!({ "where": either, "orderBy": newest });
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
        ("nested", json!({ "where": { "data.city": 4 }, "orderBy": newest }), 1),
        ("folded", json!({ "where": { "lower(data.name)": "ANN 3" } }), 1),
        ("tag", tagged.clone(), 1),
        ("deep in a tag", deep(tagged).await, 1),
        ("tag in", json!({ "where": { "tags[]": { "in": [3, 11] } }, "orderBy": newest }), 2),
        ("or", either.clone(), 2),
        ("deep in an or", deep(either).await, 2),
        ("ne", json!({ "where": { "status": { "ne": "spam" } }, "orderBy": newest }), 2),
        (
            "ne in its own order",
            json!({ "where": { "score": { "ne": 0 } }, "orderBy": { "score": "asc" } }),
            2,
        ),
    ];
    shapes.map(|(name, params, walks)| Shape { name, params, walks }).into()
}
