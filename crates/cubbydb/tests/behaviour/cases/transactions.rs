//! Explicit transactions, and imports.

use std::time::Duration;

use cubbydb::ErrorKind::{Failure, Unavailable, UniqueViolation, Unsupported};
use cubbydb::{Collection, Error, Filter, Plugin, Query, Store, field};
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::backends::Backend;
use crate::bench::{Bench, app};
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(a_commit_keeps_every_write_and_calls_see_earlier_ones)
        .rust()
        .only(Backend::has_transactions),
    case!(others_see_nothing_before_the_commit).rust().shared().only(Backend::has_transactions),
    case!(dropping_rolls_back_even_while_a_handle_lives).rust().only(Backend::has_transactions),
    case!(a_failure_ends_the_whole_transaction).rust().only(Backend::has_transactions),
    case!(the_deadline_rolls_back_and_frees_other_writers).rust().only(Backend::has_transactions),
    case!(concurrent_transfers_keep_the_total).rust().only(Backend::has_transactions),
    case!(the_helper_gives_back_the_callers_error_and_stores_nothing)
        .rust()
        .only(Backend::has_transactions),
    case!(a_backend_without_them_says_so).rust().only(|backend| !backend.has_transactions()),
    case!(an_import_is_all_or_nothing).rust().only(Backend::takes_large_writes),
];

async fn plugin(store: &Store) -> Plugin {
    store.load(app("1.0.0", json!({ "uniqueIndexes": ["v"] }))).await.unwrap()
}

fn docs(plugin: &Plugin) -> Collection {
    plugin.collection("docs").unwrap()
}

async fn total(plugin: &Plugin) -> u64 {
    docs(plugin).count(Filter::all()).await.unwrap()
}

async fn a_commit_keeps_every_write_and_calls_see_earlier_ones(t: Bench) {
    let plugin = plugin(t.store().await).await;
    let transaction = plugin.begin().await.unwrap();
    let inside = docs(&transaction);
    inside.put_many([("a", json!({ "v": 1 })), ("b", json!({ "v": 2 }))]).await.unwrap();
    assert_eq!(inside.compare_and_set("a", None, &json!(0)).await.unwrap(), None);
    transaction.kv().set("state:n", &2).await.unwrap();
    let page = inside.query(Query::new().filter(field("v").gt(1))).await.unwrap();
    assert_eq!(page.items[0].id, "b");
    assert_eq!(transaction.begin().await.unwrap_err().kind(), Unsupported);
    assert_eq!(inside.import().await.unwrap_err().kind(), Unsupported);
    transaction.commit().await.unwrap();

    assert_eq!(total(&plugin).await, 2);
    assert_eq!(plugin.kv().get("state:n").await.unwrap(), Some(2));
    assert_eq!(inside.put("late", &json!(0)).await.unwrap_err().kind(), Failure);
}

async fn others_see_nothing_before_the_commit(t: Bench) {
    let plugin = plugin(t.store().await).await;
    let transaction = plugin.begin().await.unwrap();
    docs(&transaction).put("a", &json!(1)).await.unwrap();
    assert_eq!(total(&plugin).await, 0);
    transaction.commit().await.unwrap();
    assert_eq!(total(&plugin).await, 1);
}

async fn dropping_rolls_back_even_while_a_handle_lives(t: Bench) {
    let store = Store::open(&t.database.url_with("transaction_timeout_ms=3600000")).await.unwrap();
    let plugin = plugin(&store).await;
    let transaction = plugin.begin().await.unwrap();
    let inside = docs(&transaction);
    inside.put("a", &json!({ "v": 1 })).await.unwrap();
    drop(transaction);
    docs(&plugin).put("b", &json!({ "v": 1 })).await.unwrap();
    assert_eq!(inside.get("a").await.unwrap_err().kind(), Failure);
    assert_eq!(total(&plugin).await, 1);
}

async fn a_failure_ends_the_whole_transaction(t: Bench) {
    let plugin = plugin(t.store().await).await;
    let transaction = plugin.begin().await.unwrap();
    let inside = docs(&transaction);
    inside.put("a", &json!({ "v": 1 })).await.unwrap();
    let clash = inside.put("b", &json!({ "v": 1 })).await.unwrap_err();
    assert_eq!((clash.kind(), clash.field()), (UniqueViolation, Some("v")));
    let later = inside.put("c", &json!({ "v": 2 })).await.unwrap_err();
    assert!(later.message().contains("the transaction has ended"), "{later}");
    assert_eq!(transaction.commit().await.unwrap_err().kind(), UniqueViolation);
    assert_eq!(total(&plugin).await, 0);
}

async fn the_deadline_rolls_back_and_frees_other_writers(t: Bench) {
    let store = Store::open(&t.database.url_with("transaction_timeout_ms=1000")).await.unwrap();
    let plugin = plugin(&store).await;
    let transaction = plugin.begin().await.unwrap();
    docs(&transaction).put("a", &json!("inside")).await.unwrap();
    // This waits for the transaction, which nobody ends.
    assert!(docs(&plugin).compare_and_set("a", None, &json!("outside")).await.unwrap().is_some());
    let error = transaction.commit().await.unwrap_err();
    assert_eq!(error.kind(), Unavailable);
    assert!(error.message().contains("deadline"), "{error}");
    assert_eq!(docs(&plugin).get("a").await.unwrap(), Some(json!("outside")));
}

async fn concurrent_transfers_keep_the_total(t: Bench) {
    let store = Store::open(&t.database.url_with("retries=100&transaction_timeout_ms=60000"))
        .await
        .unwrap();
    let plugin = plugin(&store).await;
    let transfer = |bank: Plugin, from: usize| async move {
        let accounts = bank.collection::<i64>("docs")?;
        for (account, change) in [(from % 3, -1 - from as i64), ((from + 1) % 3, 1 + from as i64)] {
            let balance = accounts.get(&account.to_string()).await?.unwrap_or(0);
            tokio::time::sleep(Duration::from_millis(1)).await;
            accounts.put(&account.to_string(), &(balance + change)).await?;
        }
        Ok::<_, Error>(())
    };
    let mut tasks = JoinSet::new();
    for from in 0..6 {
        let plugin = plugin.clone();
        tasks.spawn(async move { plugin.transaction(|bank| transfer(bank, from)).await.unwrap() });
    }
    tasks.join_all().await;
    let balances = docs(&plugin).get_many(["0", "1", "2"]).await.unwrap();
    assert_eq!(balances.into_values().collect::<Value>(), json!([4, -2, -2]));
}

async fn the_helper_gives_back_the_callers_error_and_stores_nothing(t: Bench) {
    let plugin = plugin(t.store().await).await;
    let mut runs = 0;
    let result: Result<(), Box<dyn std::error::Error>> = plugin
        .transaction(|inside| {
            runs += 1;
            async move {
                docs(&inside).put("a", &json!(1)).await?;
                Err("out of stock".into())
            }
        })
        .await;
    assert_eq!((result.unwrap_err().to_string().as_str(), runs), ("out of stock", 1));
    assert_eq!(total(&plugin).await, 0);
}

async fn a_backend_without_them_says_so(t: Bench) {
    assert_eq!(plugin(t.store().await).await.begin().await.unwrap_err().kind(), Unsupported);
}

async fn an_import_is_all_or_nothing(t: Bench) {
    let plugin = plugin(t.store().await).await;
    let import = async |last: u64| {
        let mut import = docs(&plugin).import().await?;
        for (line, v) in (1..).zip((0..600).chain([last])) {
            import
                .put(line, &line.to_string(), &json!({ "v": v, "text": "x".repeat(1000) }))
                .await?;
        }
        import.commit().await
    };
    let clash = import(0).await.unwrap_err();
    assert_eq!((clash.kind(), clash.field()), (UniqueViolation, Some("v")));
    assert_eq!(clash.item(), t.backend.has_transactions().then_some(601));
    assert_eq!(total(&plugin).await, 0);
    assert_eq!(import(600).await.unwrap(), 601);
    assert_eq!(total(&plugin).await, 601);
}
