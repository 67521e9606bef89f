//! The worker's loop.

use std::cell::{Cell, RefCell};
use std::future::pending;
use std::time::Duration;

use cubbydb::ErrorKind::{AccessDenied, Unsupported};
use cubbydb::{Consume, Delivery, Message, Queue};
use serde_json::json;
use tokio::sync::{Barrier, Notify};
use tokio::time::sleep;

use crate::backends::Backend;
use crate::bench::{Bench, live_app};
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(it_acknowledges_successes_and_retries_failures_until_they_are_dead).rust().pooled(),
    case!(it_extends_a_lease_while_the_handler_runs).rust(),
    case!(stopping_lets_the_running_handlers_finish_and_takes_no_more).rust(),
    case!(closing_the_store_ends_it_and_a_purge_fails_it).rust(),
    case!(it_is_refused_in_a_transaction).rust().only(Backend::has_transactions),
];

async fn numbers(t: &Bench, count: u8) -> Queue<u8> {
    let jobs = t.load(live_app("1.0.0", json!({ "maxAttempts": 2, "backoffMs": 0 }))).await;
    let queue = jobs.plugin.queue("jobs").unwrap();
    queue.send_many((0..count).map(Message::new)).await.unwrap();
    queue
}

async fn succeed(_: Delivery<u8>) -> Result<(), String> {
    Ok(())
}

async fn it_acknowledges_successes_and_retries_failures_until_they_are_dead(t: Bench) {
    let (queue, seen) = (numbers(&t, 3).await, &RefCell::new(Vec::new()));
    let jobs = t.host().await.queue("jobs");
    jobs.post("no number").await;
    let settled = async {
        while jobs.states().await != [0, 0, 0, 2] {
            sleep(Duration::from_millis(20)).await;
        }
    };
    let handler = |Delivery { body, attempt, .. }: Delivery<u8>| async move {
        seen.borrow_mut().push((body, attempt));
        if u32::from(body) < attempt { Ok(()) } else { Err(format!("attempt {attempt}")) }
    };
    queue
        .consume(Consume::new().concurrency(3).lease(Duration::MAX), settled, handler)
        .await
        .unwrap();
    seen.borrow_mut().sort_unstable();
    assert_eq!(*seen.borrow(), [(0, 1), (1, 1), (1, 2), (2, 1), (2, 2)]);
    let dead = jobs.call("dead", "{}").await;
    assert_eq!(dead["items"][0]["error"], "attempt 2");
    assert!(dead["items"][1]["error"].as_str().unwrap().contains("expected u8"), "{dead}");
}

async fn it_extends_a_lease_while_the_handler_runs(t: Bench) {
    let (queue, done, t) = (&numbers(&t, 1).await, &Notify::new(), &t);
    let handler = |_| async move {
        for _ in 0..2 {
            t.wait(60);
            while queue.stats().await?.leased == 0 {
                sleep(Duration::from_millis(10)).await;
            }
        }
        done.notify_one();
        Ok::<_, cubbydb::Error>(())
    };
    let briefly = Consume::new().lease(Duration::from_millis(60));
    queue.consume(briefly, done.notified(), handler).await.unwrap();
    assert_eq!(queue.stats().await.unwrap(), Default::default());
}

async fn stopping_lets_the_running_handlers_finish_and_takes_no_more(t: Bench) {
    let (queue, all_run, stopped) = (numbers(&t, 5).await, &Barrier::new(4), &Cell::new(false));
    let stop = async {
        all_run.wait().await;
        stopped.set(true);
    };
    let handler = |delivery| async move {
        all_run.wait().await;
        while !stopped.get() {
            tokio::task::yield_now().await;
        }
        succeed(delivery).await
    };
    queue.consume(Consume::new().concurrency(3), stop, handler).await.unwrap();
    assert_eq!(t.host().await.queue("jobs").states().await, [2, 0, 0, 0]);
}

async fn closing_the_store_ends_it_and_a_purge_fails_it(t: Bench) {
    let store = t.store().await;
    for closes in [false, true] {
        let queue = numbers(&t, 1).await;
        let end = async {
            while queue.stats().await.unwrap() != Default::default() {
                sleep(Duration::from_millis(10)).await;
            }
            if closes { store.close().await } else { store.purge("app").await.map(drop) }
        };
        let workers = queue.consume(Consume::new().concurrency(2), pending(), succeed);
        let (consumed, ended) = tokio::join!(workers, end);
        ended.unwrap();
        assert_eq!(consumed.err().map(|error| error.kind()), (!closes).then_some(AccessDenied));
    }
}

async fn it_is_refused_in_a_transaction(t: Bench) {
    let transaction = t.live().await.0.plugin.begin().await.unwrap();
    let queue = transaction.queue("jobs").unwrap();
    let consumed = queue.consume(Consume::new(), async {}, succeed).await;
    assert_eq!(consumed.unwrap_err().kind(), Unsupported);
}
