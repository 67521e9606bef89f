//! Several writes as one.

use cubbydb::ErrorKind::{
    AccessDenied, InvalidArgument, LimitExceeded, UniqueViolation, Unsupported,
};
use cubbydb::{Outcome, limits};
use serde_json::{Value, json};

use super::concurrency::race;
use crate::backends::Backend;
use crate::bench::{Bench, manifest};
use crate::client::Client;
use crate::matrix::{Case, case};

const SEVERAL: fn(Backend) -> bool = Backend::takes_large_writes;

pub(super) const CASES: &[Case] = &[
    case!(steps_apply_in_order_and_give_their_usual_results).only(SEVERAL),
    case!(the_first_failed_step_is_named_and_nothing_is_left_behind).only(SEVERAL),
    case!(a_unique_clash_leaves_nothing_behind).only(SEVERAL),
    case!(concurrent_transfers_keep_the_total).only(SEVERAL),
    case!(of_two_writes_that_each_check_the_other_key_one_applies).only(SEVERAL),
    case!(steps_and_their_results_are_limited).only(SEVERAL),
    case!(a_failed_step_does_not_end_a_transaction).rust().only(Backend::has_transactions),
    case!(one_step_works_everywhere_and_the_rest_api_refuses_more),
    case!(a_step_reaches_only_the_plugins_own_data).rust(),
    case!(only_a_write_of_one_key_or_a_check_is_a_step).bridge(),
];

/// The collections `docs` and `names`, in which `v` is unique, and the key-value store.
async fn three(t: &Bench) -> [Client; 3] {
    let storage = json!({ "docs": {}, "names": { "uniqueIndexes": ["v"] } });
    let docs = t.load(manifest(json!({ "slug": "app", "storage": storage }))).await;
    [docs.clone(), docs.collection("names"), docs.kv()]
}

fn put(c: &Client, id: &str, data: Value) -> Value {
    c.step("put", json!({ "id": id, "data": data }))
}

fn absent(c: &Client, id: &str) -> Value {
    c.step("check", json!({ "id": id, "expectedRevision": null }))
}

fn add(c: &Client, id: &str, guard: Value, amount: i64) -> Value {
    c.step("updateIf", json!({ "id": id, "where": guard, "delta": { "n": { "inc": amount } } }))
}

async fn steps_apply_in_order_and_give_their_usual_results(t: Bench) {
    let [docs, names, kv] = three(&t).await;
    kv.put("old", 1).await;
    let old = json!({ "id": "old", "expectedRevision": kv.revision("old").await });
    let steps = json!([
        absent(&docs, "a"),
        put(&docs, "a", json!({ "n": 1 })),
        add(&docs, "a", json!({ "n": 1 }), 1),
        names.step("upsert", json!({ "id": "a", "set": { "v": 1 }, "ttlMs": 5 })),
        kv.step("check", &old),
        kv.step("compareAndDelete", &old),
        kv.step("delete", json!({ "id": "old" })),
        absent(&kv, "untouched"),
        kv.step("compareAndSet", json!({ "id": "old", "expectedRevision": null, "data": 2 })),
        docs.step("delete", json!({ "id": "a" })),
    ]);
    let outcome = docs.atomic(steps).await.unwrap();
    let results = json!([
        null, null, { "applied": true, "data": { "n": 2 } }, { "applied": true, "data": { "v": 1 } },
        null, { "applied": true }, false, null,
        { "applied": true, "revision": kv.revision("old").await }, true,
    ]);
    assert_eq!(outcome, json!({ "applied": true, "results": results }));
    assert_eq!(kv.call("list", "{}").await, json!([{ "key": "old", "value": 2 }]));
    assert_eq!((docs.ids().await, names.ids().await), (String::new(), "a".to_owned()));

    t.wait(5);
    let again = json!([absent(&names, "a"), put(&names, "b", json!({ "v": 1 }))]);
    assert_eq!(docs.atomic(again).await.unwrap()["applied"], true);
}

async fn the_first_failed_step_is_named_and_nothing_is_left_behind(t: Bench) {
    let [docs, names, kv] = three(&t).await;
    docs.put("a", json!({ "n": "text" })).await;
    let revision = docs.revision("a").await;
    for failing in [
        absent(&docs, "a"),
        absent(&kv, "k"),
        docs.step("check", json!({ "id": "a", "expectedRevision": "stale" })),
        docs.step("check", json!({ "id": "b", "expectedRevision": revision })),
        docs.step("compareAndSet", json!({ "id": "a", "expectedRevision": null, "data": 1 })),
        docs.step("compareAndDelete", json!({ "id": "a", "expectedRevision": "stale" })),
        docs.step("upsert", json!({ "id": "a", "delta": { "n": { "inc": 1 } } })),
        add(&docs, "b", json!({}), 1),
    ] {
        let later = add(&docs, "missing", json!({}), 1);
        let steps = json!([
            absent(&kv, "k"),
            put(&kv, "k", json!(1)),
            put(&names, "x", json!({})),
            failing,
            later
        ]);
        assert_eq!(
            docs.atomic(steps).await.unwrap(),
            json!({ "applied": false, "failedAt": 3 }),
            "{failing}"
        );
    }
    assert_eq!((kv.get("k").await, names.ids().await), (Value::Null, String::new()));
    assert_eq!(docs.revision("a").await, revision);
}

async fn a_unique_clash_leaves_nothing_behind(t: Bench) {
    let [docs, names, kv] = three(&t).await;
    let name = |id| put(&names, id, json!({ "v": 1 }));
    let steps = json!([put(&docs, "a", json!(1)), name("a"), name("b"), put(&kv, "k", json!(1))]);
    let refusal = docs.atomic(steps).await.unwrap_err();
    assert_eq!(refusal.says("\"names\" has the same v").code, UniqueViolation.code());
    assert_eq!(
        (docs.ids().await + &names.ids().await, kv.get("k").await),
        (String::new(), Value::Null)
    );
}

async fn concurrent_transfers_keep_the_total(t: Bench) {
    let [docs, names, _] = three(&t).await;
    let accounts =
        [(&docs, "a"), (&docs, "b"), (&names, "a"), (&names, "b")].map(|(c, id)| (c.clone(), id));
    for (c, id) in &accounts {
        c.put(id, json!({ "n": 10 })).await;
    }
    let moves = race(&docs, 12, |task, docs| {
        let accounts = accounts.clone();
        async move {
            let mut moved = [0; 4];
            for round in 0..12 {
                let (from, amount) = ((task + round) % 4, 1 + (task * round % 9) as i64);
                let to = (from + 1 + task % 3) % 4;
                let steps = json!([
                    add(&accounts[to].0, accounts[to].1, json!({}), amount),
                    add(
                        &accounts[from].0,
                        accounts[from].1,
                        json!({ "n": { "gte": amount } }),
                        -amount
                    ),
                ]);
                if docs.atomic(steps).await.unwrap()["applied"] == true {
                    (moved[from], moved[to]) = (moved[from] - amount, moved[to] + amount);
                }
            }
            moved
        }
    })
    .await;
    assert!(moves.iter().any(|moved| *moved != [0; 4]));
    for (at, (c, id)) in accounts.iter().enumerate() {
        let balance = 10 + moves.iter().map(|moved| moved[at]).sum::<i64>();
        assert!(balance >= 0 && c.get(id).await["n"] == balance);
    }
}

async fn of_two_writes_that_each_check_the_other_key_one_applies(t: Bench) {
    let [docs, ..] = three(&t).await;
    for round in 0..10 {
        let applied = race(&docs, 4, move |task, docs| async move {
            let [(mine, id), (other, other_id)] = [task % 2, 1 - task % 2]
                .map(|side| (if side == 0 { docs.kv() } else { docs.clone() }, round.to_string()));
            let steps = json!([absent(&other, &other_id), put(&mine, &id, json!(task))]);
            (docs.atomic(steps).await.unwrap()["applied"] == true).then_some(task % 2)
        })
        .await;
        assert_ne!(applied.contains(&Some(0)), applied.contains(&Some(1)), "{applied:?}");
    }
}

async fn steps_and_their_results_are_limited(t: Bench) {
    let [docs, ..] = three(&t).await;
    docs.put("a", "{}").await;
    let count = |times| Value::from(vec![add(&docs, "a", json!({}), 1); times]);
    assert_eq!(
        docs.atomic(count(limits::ATOMIC_STEPS + 1)).await.unwrap_err().says("1000").code,
        LimitExceeded.code()
    );
    let outcome = docs.atomic(count(limits::ATOMIC_STEPS)).await.unwrap();
    assert_eq!(outcome["results"][999]["data"], json!({ "n": 1000 }));

    docs.put("a", json!({ "n": 0, "text": "x".repeat(1 << 20) })).await;
    assert_eq!(
        docs.atomic(count(15)).await.unwrap_err().says("equal share").code,
        LimitExceeded.code()
    );
    assert_eq!(docs.atomic(count(2)).await.unwrap()["results"][1]["data"]["n"], 2);
}

async fn a_failed_step_does_not_end_a_transaction(t: Bench) {
    let [.., kv] = three(&t).await;
    let transaction = kv.plugin.begin().await.unwrap();
    let keys = transaction.kv();
    keys.set("kept", &1).await.unwrap();
    let steps = [keys.step().set("undone", &1), keys.step().check("kept", None)];
    assert_eq!(transaction.atomic(steps).await.unwrap(), Outcome::FailedAt(1));
    transaction.commit().await.unwrap();
    assert_eq!(kv.call("list", "{}").await, json!([{ "key": "kept", "value": 1 }]));
}

async fn one_step_works_everywhere_and_the_rest_api_refuses_more(t: Bench) {
    let [docs, ..] = three(&t).await;
    let run = async |steps| docs.atomic(steps).await.unwrap();
    assert_eq!(run(json!([])).await, json!({ "applied": true, "results": [] }));
    assert_eq!(run(json!([absent(&docs, "a")])).await["applied"], true);
    assert_eq!(run(json!([put(&docs, "a", json!(1))])).await["applied"], true);
    assert_eq!(run(json!([absent(&docs, "a")])).await, json!({ "applied": false, "failedAt": 0 }));
    if !SEVERAL(t.backend) {
        let two = json!([put(&docs, "b", json!(1)), put(&docs, "c", json!(1))]);
        assert_eq!(docs.atomic(two).await.unwrap_err().says("Worker").code, Unsupported.code());
    }
    assert_eq!(docs.ids().await, "a");
}

async fn a_step_reaches_only_the_plugins_own_data(t: Bench) {
    let [.., kv] = three(&t).await;
    let other = t.load(manifest(json!({ "slug": "other" }))).await.kv();
    let error = kv.plugin.atomic([other.plugin.kv().step().set("k", &1)]).await.unwrap_err();
    assert_eq!((error.kind(), other.get("k").await), (AccessDenied, Value::Null));
}

async fn only_a_write_of_one_key_or_a_check_is_a_step(t: Bench) {
    let [docs, _, kv] = three(&t).await;
    for (step, kind, cause) in [
        (docs.step("get", json!({ "id": "a" })), InvalidArgument, "cannot be a step"),
        (kv.step("list", "{}"), InvalidArgument, "cannot be a step"),
        (docs.step("putMany", json!({ "items": [] })), InvalidArgument, "cannot be a step"),
        (
            json!({ "method": "atomic", "params": { "steps": [] } }),
            InvalidArgument,
            "cannot be a step",
        ),
        (json!({ "method": "provider.clear", "params": {} }), InvalidArgument, "cannot be a step"),
        (json!({ "method": "kv.set" }), InvalidArgument, "params"),
        (json!(null), InvalidArgument, "must be an object"),
        (docs.step("check", json!({ "id": "a" })), InvalidArgument, "expectedRevision"),
        (put(&docs, "", json!(1)), InvalidArgument, "empty"),
        (put(&docs.collection("other"), "a", json!(1)), AccessDenied, "other"),
    ] {
        let refusal = docs.atomic(json!([put(&docs, "a", json!(1)), step])).await.unwrap_err();
        assert_eq!(refusal.says("step 1").says(cause).code, kind.code());
    }
    let check = json!({ "id": "a", "expectedRevision": null });
    docs.refused(InvalidArgument, "check", check).await.says("unknown method");
    assert_eq!(docs.ids().await, "");
}
