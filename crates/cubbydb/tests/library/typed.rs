//! What the Rust API adds: documents as the caller's own types, and builders.

use std::collections::BTreeMap;

use cubbydb::{
    Collection, ErrorKind, Filter, Manifest, Plugin, Query, Revision, Store, Update, field,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Product {
    unit_price: f32,
    stock: u64,
    note: Option<String>,
}

fn product(stock: u64) -> Product {
    Product { unit_price: 0.1, stock, note: None }
}

async fn shop() -> (Plugin, Collection<Product>) {
    let manifest = Manifest::builder("shop")
        .collection("products", |c| c.index(["stock", "unitPrice", "note"]));
    let store = Store::open("memory:").await.unwrap();
    let plugin = store.load(manifest.build().unwrap()).await.unwrap();
    let products = plugin.collection::<Product>("products").unwrap();
    products
        .put_many([("a", product(1)), ("b", product(2)), ("c", product(u64::MAX))])
        .await
        .unwrap();
    (plugin, products)
}

#[tokio::test]
async fn documents_are_read_and_written_as_the_callers_type() {
    let (plugin, products) = shop().await;
    let found = products.get_many(["c", "absent", "a"]).await.unwrap();
    assert!(found.into_iter().eq([("c".into(), product(u64::MAX)), ("a".into(), product(1))]));
    let sale = products.update_if("b", field("stock").gt(0), Update::new().dec("stock", 2));
    assert_eq!(sale.await.unwrap(), Some(product(0)));
    let as_json = plugin.collection::<Value>("products").unwrap().get("b").await.unwrap();
    assert_eq!(as_json, Some(json!({ "unitPrice": 0.1, "stock": 0, "note": null })));
}

#[tokio::test]
async fn an_operand_matches_what_its_rust_value_was_stored_as() {
    let (_, products) = shop().await;
    for (filter, count) in [
        (field("unitPrice").eq(0.1_f32), 3),
        (field("stock").eq(u64::MAX), 1),
        (field("note").eq(None::<&str>), 3),
        (field("stock").within(1..2), 1),
        (field("stock").within(..=2_u8), 2),
        (field("stock").one_of([1, 2]).and(field("stock").gt(1)), 1),
        (Filter::from_json(r#"{"stock": {"gte": 2}}"#).unwrap(), 2),
    ] {
        assert_eq!(products.count(filter.clone()).await.unwrap(), count, "{filter:?}");
    }
    let both = Query::new().filter(field("stock").gt(1)).filter(field("stock").lt(3));
    assert_eq!(products.query(both).await.unwrap().items.len(), 1);
}

#[tokio::test]
async fn a_mistake_in_a_builder_is_reported_by_the_call() {
    let (plugin, products) = shop().await;
    let twice = Update::new().set("note", "a").set("note", "b");
    for error in [
        products.count(field("stock").within::<i32>(..)).await.unwrap_err(),
        products.query(Query::new().asc("stock").desc("stock")).await.unwrap_err(),
        products.update_if("a", Filter::all(), twice).await.unwrap_err(),
        plugin.kv().set("a", &BTreeMap::from([((1, 2), 3)])).await.unwrap_err(),
        Filter::from_json("{").unwrap_err(),
    ] {
        assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");
    }
}

#[tokio::test]
async fn a_document_of_another_shape_is_an_error_that_names_it() {
    let (_, products) = shop().await;
    let oversold = products.update_if("a", Filter::all(), Update::new().dec("stock", 2));
    assert!(oversold.await.unwrap_err().message().contains("the update was applied"));
    for error in
        [products.get("a").await.unwrap_err(), products.query(Query::new()).await.unwrap_err()]
    {
        assert!(error.message().contains(r#""a""#) && error.message().contains("-1"), "{error}");
    }
}

#[tokio::test]
async fn a_revision_leaves_the_program_and_comes_back() {
    let (_, products) = shop().await;
    let revision = products.get_versioned("a").await.unwrap().unwrap().revision;
    assert_eq!(revision.to_string().parse::<Revision>().unwrap(), revision);
    let returned = serde_json::from_value(json!(revision)).unwrap();
    assert!(products.compare_and_delete("a", &returned).await.unwrap());
    assert!(serde_json::from_value::<Revision>(json!("")).is_err());
}

#[test]
fn handles_can_be_shared_between_threads_whatever_the_document_type() {
    fn shared<T: Clone + Send + Sync + 'static>() {}
    shared::<(
        Store,
        Plugin,
        cubbydb::Kv,
        cubbydb::Bridge,
        cubbydb::Error,
        Collection<std::rc::Rc<u8>>,
    )>();
}
