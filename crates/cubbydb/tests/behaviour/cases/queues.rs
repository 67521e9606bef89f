//! A queue's calls and steps, one by one.

use cubbydb::ErrorKind::{AccessDenied, InvalidArgument, InvalidCursor, LimitExceeded};
use cubbydb::{Message, Receive, limits};
use serde_json::{Value, json};

use crate::backends::Backend;
use crate::bench::{Bench, manifest};
use crate::client::item;
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(a_message_goes_through_every_state),
    case!(a_document_and_its_message_commit_together).only(Backend::takes_large_writes),
    case!(so_they_do_in_a_transaction).rust().only(Backend::has_transactions),
    case!(bodies_and_errors_come_back_as_they_were_sent),
    case!(large_messages_come_a_page_of_bytes_at_a_time).rust().only(Backend::takes_large_writes),
    case!(a_receipt_or_cursor_that_is_forged_or_from_elsewhere_changes_nothing),
    case!(what_is_not_declared_or_beyond_a_limit_is_refused),
    case!(malformed_parameters_are_refused).bridge(),
    case!(a_released_message_has_its_attempts_and_its_place).bridge(),
];

async fn a_message_goes_through_every_state(t: Bench) {
    let (docs, jobs) = t.live().await;
    let made = jobs.call("send", json!({ "body": { "n": 1 } })).await;
    let more = [json!({ "id": "b", "body": 2 }), json!({ "id": "c", "body": 3, "delayMs": 9000 })];
    assert_eq!(jobs.call("sendMany", json!({ "messages": more })).await, json!(["b", "c"]));
    assert_eq!(jobs.states().await, [2, 1, 0, 0]);

    let first = jobs.receive(json!({ "limit": 5, "waitMs": 5000 })).await;
    let receipt = &first[0]["receipt"];
    assert_eq!(
        first[0],
        json!({ "id": made, "body": { "n": 1 }, "attempt": 1, "receipt": receipt })
    );
    assert_eq!(jobs.call("extend", json!({ "receipt": receipt, "leaseMs": 50 })).await, true);
    assert_eq!(jobs.call("ack", json!({ "receipt": receipt })).await, true);
    assert_eq!(jobs.call("ack", json!({ "receipt": receipt })).await, false);
    assert_eq!(jobs.call("retry", json!({ "receipt": first[1]["receipt"] })).await, true);
    assert_eq!(jobs.call("receive", json!({ "waitMs": 30 })).await, json!([]));

    t.wait(1000);
    let last = json!({ "receipt": jobs.receipt_of("b").await, "error": "no, never" });
    assert_eq!(jobs.call("retry", last).await, true);
    let letter = json!({ "id": "b", "body": 2, "attempt": 2, "error": "no, never" });
    assert_eq!(jobs.call("dead", "{}").await, json!({ "items": [letter], "hasMore": false }));
    assert_eq!(jobs.call("requeue", json!({ "ids": ["b", "c", "d"] })).await, 1);
    let receipts = [jobs.receipt_of("b").await, "none".to_owned()];
    assert_eq!(jobs.call("ackMany", json!({ "receipts": receipts })).await, 1);
    assert_eq!(jobs.states().await, [0, 1, 0, 0]);

    let after = docs.call("changes", "{}").await["cursor"].clone();
    let changes = docs.call("changes", json!({ "after": after, "waitMs": 30_000 }));
    let (page, ()) = tokio::join!(changes, docs.put("a", 1));
    assert_eq!(page["changes"], json!([{ "id": "a", "data": 1 }]));
    t.assert_sound().await;
}

async fn a_document_and_its_message_commit_together(t: Bench) {
    let (docs, jobs) = t.live().await;
    let create =
        docs.step("compareAndSet", json!({ "id": "a", "expectedRevision": null, "data": 1 }));
    let steps = |id| json!([jobs.step("send", json!({ "id": id, "body": 0 })), create]);
    assert_eq!(docs.atomic(steps("first")).await.unwrap()["results"][0], "first");
    assert_eq!(docs.atomic(steps("second")).await.unwrap()["failedAt"], 1);
    assert_eq!(jobs.states().await, [1, 0, 0, 0]);

    let lost = jobs.receipt_of("first").await;
    t.wait(1000);
    let held = jobs.receipt_of("first").await;
    let finish = |receipt| {
        json!([docs.step("put", item("a", 2)), jobs.step("ack", json!({ "receipt": receipt }))])
    };
    assert_eq!(docs.atomic(finish(lost)).await.unwrap()["failedAt"], 1);
    assert_eq!(docs.get("a").await, 1);
    assert_eq!(docs.atomic(finish(held)).await.unwrap()["results"], json!([null, true]));
    assert_eq!((docs.get("a").await, jobs.states().await), (json!(2), [0; 4]));
}

async fn so_they_do_in_a_transaction(t: Bench) {
    let (_, jobs) = t.live().await;
    for commits in [false, true] {
        let transaction = jobs.plugin.begin().await.unwrap();
        let inside = transaction.queue::<u8>("jobs").unwrap();
        assert_eq!(
            inside.receive(Receive::new().wait(std::time::Duration::MAX)).await.unwrap(),
            []
        );
        inside.send_many([Message::new(1), Message::new(2)]).await.unwrap();
        assert!(!inside.ack("1.p0001").await.unwrap());
        assert_eq!(inside.receive(Receive::new()).await.unwrap()[0].body, 1);
        if commits {
            transaction.commit().await.unwrap();
        } else {
            drop((inside, transaction));
        }
        assert_eq!(jobs.states().await, [commits.into(), 0, commits.into(), 0]);
    }
}

async fn bodies_and_errors_come_back_as_they_were_sent(t: Bench) {
    let (_, jobs) = t.live().await;
    let bodies = ["null", r#""é,\u0000'""#, r#"{"error":1,"body":[1.50,1e400]}"#];
    let listed = bodies.map(|body| format!(r#"{{"body":{body}}}"#)).join(",");
    jobs.call("sendMany", format!(r#"{{"messages":[{listed}]}}"#)).await;
    let queue = jobs.plugin.queue::<Box<serde_json::value::RawValue>>("jobs").unwrap();
    let errors = ["a, \"b\"\\,\0'é".to_owned(), String::new(), "€".repeat(limits::ERROR_BYTES)];
    for _ in 0..2 {
        let deliveries = queue.receive(Receive::new().limit(3)).await.unwrap();
        assert_eq!(Vec::from_iter(deliveries.iter().map(|it| it.body.get())), bodies);
        for (delivery, error) in deliveries.iter().zip(&errors) {
            let retry = json!({ "receipt": delivery.receipt, "error": error, "delayMs": 0 });
            assert_eq!(jobs.call("retry", retry).await, true);
        }
    }
    let dead = queue.dead(3, None).await.unwrap().items;
    let kept = [&errors[0], "", &errors[2][..limits::ERROR_BYTES / 3 * 3]];
    assert_eq!(Vec::from_iter(dead.iter().filter_map(|it| it.error.as_deref())), kept);
    assert_eq!(Vec::from_iter(dead.iter().map(|it| it.body.get())), bodies);
}

async fn large_messages_come_a_page_of_bytes_at_a_time(t: Bench) {
    let jobs = t.load(crate::bench::live_app("1.0.0", json!({ "maxAttempts": 1 }))).await;
    let queue = jobs.plugin.queue::<String>("jobs").unwrap();
    let (body, page) =
        ("x".repeat(limits::BODY_BYTES - 2), limits::PAGE_BYTES / limits::BODY_BYTES);
    queue.send_many(vec![Message::new(&body); page + 1]).await.unwrap();
    for expected in [page, 1] {
        assert_eq!(queue.receive(Receive::new().limit(100)).await.unwrap().len(), expected);
    }
    t.wait(30_000);
    let first = queue.dead(100, None).await.unwrap();
    let rest = queue.dead(100, first.cursor.as_deref()).await.unwrap();
    assert_eq!((first.items.len(), rest.items.len(), rest.has_more), (page, 1, false));
}

async fn a_receipt_or_cursor_that_is_forged_or_from_elsewhere_changes_nothing(t: Bench) {
    let once = json!({ "queue": { "maxAttempts": 1 } });
    let plugin =
        |slug| manifest(json!({ "slug": slug, "storage": { "jobs": once, "mail": once } }));
    let (app, other) = (t.load(plugin("app")).await, t.load(plugin("other")).await);
    let queues = [app.queue("jobs"), app.queue("mail"), other.queue("jobs")];
    let mut receipts = Vec::new();
    for queue in &queues {
        queue.post("a").await;
        queue.post("b").await;
        receipts.push(queue.receipt_of("a").await);
    }
    let (jobs, real) = (&queues[0], receipts.remove(0));
    receipts.extend(
        [&real[..real.len() - 1], &real.replacen('1', "2", 1), "", "1.", "2.p"].map(String::from),
    );
    receipts.extend(["1.x%", "1.x' OR ''='", "1.x\0", "99999999999999999999.x"].map(String::from));
    for receipt in &receipts {
        assert_eq!(jobs.call("ack", json!({ "receipt": receipt })).await, false, "{receipt}");
        assert_eq!(jobs.call("retry", json!({ "receipt": receipt })).await, false);
        assert_eq!(jobs.call("extend", json!({ "receipt": receipt, "leaseMs": 1 })).await, false);
    }
    assert_eq!(jobs.call("ackMany", json!({ "receipts": receipts })).await, 0);
    for queue in &queues {
        assert_eq!(queue.states().await, [1, 0, 1, 0]);
    }

    jobs.receipt_of("b").await;
    t.wait(1000);
    let cursor = jobs.call("dead", json!({ "limit": 1 })).await["cursor"].clone();
    assert_eq!(jobs.call("dead", json!({ "cursor": cursor })).await["items"][0]["id"], "b");
    for queue in &queues[1..] {
        queue.refused(InvalidCursor, "dead", json!({ "cursor": cursor })).await;
    }
    jobs.refused(InvalidCursor, "dead", json!({ "cursor": cursor.as_str().unwrap()[1..] })).await;
}

async fn what_is_not_declared_or_beyond_a_limit_is_refused(t: Bench) {
    let (docs, jobs) = t.live().await;
    docs.queue("docs").refused(AccessDenied, "stats", "{}").await;
    docs.collection("jobs").refused(AccessDenied, "count", "{}").await;
    let messages = [json!({ "body": 1 }), json!({ "body": "x".repeat(limits::BODY_BYTES) })];
    jobs.refused(LimitExceeded, "sendMany", json!({ "messages": messages })).await;
    let receipts = vec![""; limits::RECEIVE_MESSAGES + 1];
    jobs.refused(LimitExceeded, "ackMany", json!({ "receipts": receipts })).await;
    jobs.refused(InvalidArgument, "receive", json!({ "leaseMs": 0 })).await;
    jobs.refused(InvalidArgument, "send", json!({ "id": "", "body": 1 })).await;
    assert_eq!(jobs.call("sendMany", json!({ "messages": [] })).await, json!([]));
    assert_eq!(jobs.call("ackMany", json!({ "receipts": [] })).await, 0);
    assert_eq!(jobs.call("requeue", json!({ "ids": [] })).await, 0);
    assert_eq!(jobs.states().await, [0; 4]);

    let never = json!({ "body": 1, "delayMs": i64::MAX });
    jobs.call("sendMany", json!({ "messages": [never, never, { "body": 2 }] })).await;
    let held = jobs.receive(json!({ "limit": 1_000_000, "leaseMs": i64::MAX })).await;
    assert_eq!(Value::from_iter(held.iter().map(|it| it["body"].clone())), json!([2]));
    assert_eq!(jobs.states().await, [0, 2, 1, 0]);
    t.assert_sound().await;
}

async fn malformed_parameters_are_refused(t: Bench) {
    let (docs, jobs) = t.live().await;
    for (method, params) in [
        ("send", json!({})),
        ("send", json!({ "body": 1, "delayMs": -1 })),
        ("send", json!({ "body": 1, "ttlMs": 1 })),
        ("sendMany", json!({ "messages": [1] })),
        ("receive", json!({ "waitMs": "long" })),
        ("ack", json!({ "receipt": 1 })),
        ("ackMany", json!({ "receipts": [null] })),
        ("extend", json!({ "receipt": "" })),
        ("retry", json!({ "receipt": "", "error": {} })),
    ] {
        jobs.refused(InvalidArgument, method, params).await;
    }
    docs.refused(InvalidArgument, "changes", json!({ "after": 1 })).await;
    assert_eq!(jobs.states().await, [0; 4]);
}

async fn a_released_message_has_its_attempts_and_its_place(t: Bench) {
    let (_, jobs) = t.live().await;
    jobs.post("a").await;
    jobs.call("retry", json!({ "receipt": jobs.receipt_of("a").await, "delayMs": 0 })).await;
    for id in ["b", "c"] {
        t.wait(1);
        jobs.post(id).await;
    }
    let held = jobs.receive(json!({ "limit": 2 })).await;
    t.wait(1);
    let receipts = json!({ "receipts": [held[0]["receipt"], held[1]["receipt"], "1.p0001.x.y"] });
    assert_eq!(
        [jobs.call("release", &receipts).await, jobs.call("release", &receipts).await],
        [2, 0]
    );
    let again = jobs.receive(json!({ "limit": 3 })).await;
    assert_eq!(
        json!(Vec::from_iter(again.iter().map(|it| [&it["id"], &it["attempt"]]))),
        json!([["a", 2], ["b", 1], ["c", 1]])
    );
}
