//! PostgreSQL: lost races, lost connections, timeouts and restarts.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use cubbydb::ErrorKind::{LimitExceeded, OutcomeUnknown, SerializationFailure, Unavailable};
use cubbydb::{Collection, Filter, Store, Update};
use libtest_mimic::Trial;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::backends::{Backend, Database, connect};
use crate::proxy::Proxy;
use crate::{app, docs_table, open, until_blocked};

pub(crate) fn trials() -> Vec<Trial> {
    crate::trials!("CUBBYDB_TEST_POSTGRES":
        a_serialization_failure_is_retried_or_reported_with_its_state,
        a_deadlock_is_retried_or_reported_with_its_state,
        batches_in_opposite_order_never_deadlock,
        a_lost_reply_is_an_unknown_outcome_and_is_not_retried,
        a_statement_past_the_timeout_applies_nothing,
        a_value_too_long_for_an_index_is_refused_by_name,
        every_acknowledged_write_outlives_a_restart_under_load,
    )
}

fn count(docs: &Collection) -> impl Future<Output = cubbydb::Result<Option<Value>>> {
    docs.update_if("a", Filter::all(), Update::new().inc("n", 1))
}

/// Runs `call` while an operator's transaction holds what `first` locks, then lets that go on.
async fn against<T>(
    database: &Database,
    first: &str,
    call: impl Future<Output = T>,
    then: &str,
) -> T {
    let operator = connect(&database.url()).await;
    operator.batch_execute(&format!("BEGIN; {first}")).await.unwrap();
    let go_on = async {
        until_blocked(database).await;
        operator.batch_execute(&format!("{then}; COMMIT")).await.unwrap();
    };
    tokio::join!(call, go_on).0
}

async fn a_serialization_failure_is_retried_or_reported_with_its_state() {
    let database = Backend::Postgres.create().await;
    let url = format!("{}%20-cdefault_transaction_isolation%3Dserializable", database.url());
    let ((_, patient), (plugin, hasty)) =
        (open(&url).await, open(&format!("{url}&retries=0")).await);
    patient.put("a", &json!({})).await.unwrap();
    let rival = format!("UPDATE {} SET data = '{{\"n\":10}}'", docs_table(&database).await);

    let error = against(&database, &rival, count(&hasty), "").await.unwrap_err();
    assert_eq!(
        (error.kind(), error.sql_state(), error.is_retryable()),
        (SerializationFailure, Some("40001"), true)
    );

    let params = json!({ "collection": "docs", "id": "a", "data": 0 });
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "storage.put", "params": params });
    let reply = against(&database, &rival, plugin.bridge().handle(request.to_string()), "").await;
    let expected = json!({
        "name": "StorageSerializationError", "code": "STORAGE_SERIALIZATION_FAILURE", "retryable": true, "sqlState": "40001",
    });
    assert_eq!(serde_json::from_str::<Value>(&reply.unwrap()).unwrap()["error"]["data"], expected);

    assert_eq!(
        against(&database, &rival, count(&patient), "").await.unwrap(),
        Some(json!({ "n": 11 }))
    );
}

async fn a_deadlock_is_retried_or_reported_with_its_state() {
    let database = Backend::Postgres.create().await;
    let ((_, patient), (_, hasty)) =
        (open(&database.url()).await, open(&database.url_with("retries=0")).await);
    let both = |value: i64| [("a", json!(value)), ("b", json!(value))];
    patient.put_many(both(0)).await.unwrap();
    let table = docs_table(&database).await;
    let lock = |id| format!("SELECT FROM {table} WHERE id = '{id}' FOR UPDATE");
    // The server gives up on whoever looks for a deadlock first, so the operator looks late.
    let first = format!("SET LOCAL deadlock_timeout = '1min'; {}", lock("b"));

    let error = against(&database, &first, hasty.put_many(both(1)), &lock("a")).await.unwrap_err();
    assert_eq!((error.kind(), error.sql_state()), (SerializationFailure, Some("40P01")));
    assert_eq!(patient.get("a").await.unwrap(), Some(json!(0)));
    against(&database, &first, patient.put_many(both(2)), &lock("a")).await.unwrap();
    assert_eq!(patient.get("a").await.unwrap(), Some(json!(2)));
}

async fn batches_in_opposite_order_never_deadlock() {
    let (_, docs) = open(&Backend::Postgres.create().await.url_with("retries=0")).await;
    let ids: Vec<_> = (0..300).map(|n| n.to_string()).collect();
    for _ in 0..10 {
        let (up, down, removed) = tokio::join!(
            docs.put_many(ids.iter().map(|id| (id, json!("up")))),
            docs.put_many(ids.iter().rev().map(|id| (id, json!("down")))),
            docs.delete_many(ids.iter().rev()),
        );
        up.and(down).unwrap();
        assert!([0, 300].contains(&removed.unwrap()));
    }
}

async fn a_lost_reply_is_an_unknown_outcome_and_is_not_retried() {
    let proxy = Proxy::before(&Backend::Postgres.create().await.url_with("sslmode=disable")).await;
    let (plugin, docs) = open(&proxy.url).await;
    let cut_after = |text| proxy.traffic.lock().cut_after = Some(text);
    docs.put("a", &json!({})).await.unwrap();

    cut_after("mark");
    let error = docs
        .update_if("a", Filter::all(), Update::new().inc("n", 1).set("by", "mark"))
        .await
        .unwrap_err();
    assert_eq!((error.kind(), error.is_retryable()), (OutcomeUnknown, false));

    let transaction = plugin.begin().await.unwrap();
    count(&transaction.collection("docs").unwrap()).await.unwrap();
    cut_after("COMMIT");
    assert_eq!(transaction.commit().await.unwrap_err().kind(), OutcomeUnknown);

    // Before the commit is sent, the outcome is known.
    let transaction = plugin.begin().await.unwrap();
    cut_after("mark");
    assert_eq!(transaction.kv().set("mark", &1).await.unwrap_err().kind(), Unavailable);

    // A read is simply asked again.
    cut_after("mark");
    assert_eq!(plugin.kv().get::<i64>("mark").await.unwrap(), None);
    assert_eq!(docs.get("a").await.unwrap().unwrap()["n"], 2);
}

async fn a_statement_past_the_timeout_applies_nothing() {
    let database = Backend::Postgres.create().await;
    let (_, docs) = open(&database.url_with("timeout_ms=1500")).await;
    docs.put("a", &json!({})).await.unwrap();
    let operator = connect(&database.url()).await;
    operator
        .batch_execute(&format!("BEGIN; SELECT FROM {} FOR UPDATE", docs_table(&database).await))
        .await
        .unwrap();
    let error = count(&docs).await.unwrap_err();
    assert_eq!((error.kind(), error.sql_state()), (Unavailable, Some("57014")));
    operator.batch_execute("COMMIT").await.unwrap();
    assert_eq!(count(&docs).await.unwrap(), Some(json!({ "n": 1 })));
}

async fn a_value_too_long_for_an_index_is_refused_by_name() {
    let store = Store::open(&Backend::Postgres.create().await.url()).await.unwrap();
    let docs =
        store.load(app("1.0.0", r#"{"indexes":["v"]}"#)).await.unwrap().collection("docs").unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let mut sized =
        |bytes| json!({ "v": (0..bytes).map(|_| random.alphanumeric()).collect::<String>() });
    docs.put("fits", &sized(2600)).await.unwrap();
    for bytes in [3000, 100_000] {
        let error = docs.put("long", &sized(bytes)).await.unwrap_err();
        assert!(error.kind() == LimitExceeded && error.message().contains("2,600"), "{error}");
    }
}

async fn every_acknowledged_write_outlives_a_restart_under_load() {
    let database = Backend::Postgres.create().await;
    let (_, docs) = open(&database.url()).await;
    let (stop, written) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicUsize::new(0)));
    let mut writers = JoinSet::new();
    for writer in 0..4 {
        let (docs, stop, written) = (docs.clone(), Arc::clone(&stop), Arc::clone(&written));
        writers.spawn(async move {
            let mut outcomes = Vec::new();
            while !stop.load(SeqCst) {
                let id = format!("{writer}-{}", outcomes.len());
                let outcome = docs.put(&id, &json!(1)).await.map_err(|error| error.kind());
                written.fetch_add(usize::from(outcome.is_ok()), SeqCst);
                outcomes.push((id, outcome));
                tokio::time::sleep(Duration::from_millis(if outcome.is_ok() { 0 } else { 10 }))
                    .await;
            }
            outcomes
        });
    }
    let more_writes = async || {
        let goal = written.load(SeqCst) + 100;
        while written.load(SeqCst) < goal {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    let ctl = format!("{}/ctl", std::env::var("CUBBYDB_TEST_POSTGRES_DIR").unwrap());
    for mode in ["immediate", "fast"] {
        more_writes().await;
        for arguments in [&["stop", "--mode", mode][..], &["start"]] {
            assert!(std::process::Command::new(&ctl).args(arguments).status().unwrap().success());
        }
    }
    more_writes().await;
    stop.store(true, SeqCst);

    let outcomes = writers.join_all().await.concat();
    let stored = docs.get_many(outcomes.iter().map(|(id, _)| id)).await.unwrap();
    assert!(outcomes.iter().any(|(_, outcome)| *outcome == Err(Unavailable)));
    for (id, outcome) in outcomes {
        match outcome {
            Ok(()) => assert!(stored.contains_key(&id), "{id} is lost"),
            Err(Unavailable) => assert!(!stored.contains_key(&id), "{id} was applied"),
            Err(kind) => assert_eq!(kind, OutcomeUnknown),
        }
    }
}
