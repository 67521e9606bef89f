//! Processes that fill an outbox and work it off are killed at random moments.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use cubbydb::{Clock, Delivery, Message, Plugin, Query, Receive, Retry, Update};
use futures_util::TryStreamExt;
use libtest_mimic::Trial;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::backends::Backend;
use crate::kills::setting;
use crate::victim::{self, ATTEMPTS, Victim};

const ROLE: &str = "CUBBYDB_TEST_WORKER";
const LEASE_MS: u64 = 300;

pub(crate) fn trials() -> Vec<Trial> {
    let backends = [Backend::Sqlite, Backend::Postgres, Backend::Pooled, Backend::D1];
    crate::on_each(&backends, "killed_workers_lose_no_message_and_share_no_lease", kill_repeatedly)
}

#[derive(Debug, Serialize, Deserialize)]
enum Report {
    /// A batch with a document and a message, and whether it was applied.
    Sent(String, bool),
    Leased(Lease),
}

#[derive(Debug, Serialize, Deserialize)]
struct Lease {
    id: String,
    attempt: u32,
    /// It began between these two moments.
    asked: i64,
    given: i64,
    is_given_back: bool,
}

/// Every fourth batch fails at its last step.
async fn send(plugin: &Plugin, id: String, n: u32) -> Report {
    let (docs, jobs) =
        (plugin.collection::<Value>("docs").unwrap(), plugin.queue::<u32>("jobs").unwrap());
    let steps = [
        jobs.step().send(Message::new(n).id(&id)),
        docs.step().put(&id, &json!({ "done": 0 })),
        docs.step().check(if n % 4 == 3 { &id } else { "absent" }, None),
    ];
    Report::Sent(id, plugin.atomic(steps).await.unwrap().is_applied())
}

/// A body says what becomes of its message: it always fails, its first lease runs out, or it is done.
async fn work(plugin: &Plugin, mut report: impl FnMut(Report)) {
    let (docs, jobs) =
        (plugin.collection::<Value>("docs").unwrap(), plugin.queue::<u32>("jobs").unwrap());
    let now = || Clock::default().now().as_millis();
    let receive = Receive::new().limit(3).lease(Duration::from_millis(LEASE_MS));
    let (asked, deliveries) =
        (now(), jobs.receive(receive.wait(Duration::from_millis(20))).await.unwrap());
    let given = now();
    for Delivery { id, body, attempt, receipt, .. } in deliveries {
        let is_given_back = body % 5 == 1;
        report(Report::Leased(Lease { id: id.clone(), attempt, asked, given, is_given_back }));
        if is_given_back {
            jobs.retry(&receipt, Retry::new()).await.unwrap();
        } else if body % 5 != 2 || attempt > 1 {
            let count = docs.step().upsert(&id, Update::new().inc("done", 1));
            drop(plugin.atomic([count, jobs.step().ack(&receipt)]).await.unwrap());
        }
    }
}

/// Works until it is killed, if this process is a worker.
pub(crate) fn play() -> bool {
    let Some((url, name)) = victim::orders::<(String, u64)>(ROLE) else { return false };
    crate::run(async {
        let (_store, plugin) = victim::open(&url).await;
        let print = |report| println!("{}", json!(report));
        for n in 0.. {
            // One that waits to be killed only works.
            let sends = async {
                if n < 12 {
                    print(send(&plugin, format!("{name}:{n}"), n).await);
                }
            };
            tokio::join!(sends, work(&plugin, print));
        }
    });
    true
}

async fn kill_repeatedly(backend: Backend) {
    let mut random = fastrand::Rng::with_seed(setting("CUBBYDB_SEED", 1));
    let (database, mut reports) = (backend.create().await, Vec::new());
    let (store, plugin) = victim::open(&database.url()).await;
    let (mut workers, kills) = (VecDeque::new(), setting("CUBBYDB_KILLS", 6));
    for name in 0..kills + 2 {
        workers.extend((name < kills).then(|| Victim::start(ROLE, &database.url(), name.into())));
        if name >= 2 {
            reports.extend(workers.pop_front().unwrap().kill(&mut random, 12));
        }
    }
    let (docs, jobs) =
        (plugin.collection::<Value>("docs").unwrap(), plugin.queue::<u32>("jobs").unwrap());
    while jobs.stats().await.map(|stats| stats.ready + stats.delayed + stats.leased).unwrap() > 0 {
        work(&plugin, |report| reports.push(report)).await;
    }

    let (mut dead, mut cursor) = (BTreeSet::new(), Some(String::new()));
    while let Some(after) = cursor {
        let page = jobs.dead(100, Some(&after)).await.unwrap();
        assert!(page.items.iter().all(|letter| letter.attempt == ATTEMPTS));
        dead.extend(page.items.into_iter().map(|letter| letter.id));
        cursor = page.cursor;
    }
    let stored = docs.iterate(Query::new()).map_ok(|item| (item.id, item.data));
    let stored: BTreeMap<_, _> = stored.try_collect().await.unwrap();
    for (id, document) in &stored {
        assert_eq!(
            document["done"],
            u8::from(!dead.contains(id)),
            "{id} is not either done once or dead"
        );
    }
    assert!(
        dead.iter().all(|id| stored.contains_key(id)) && (1..stored.len()).contains(&dead.len())
    );

    let mut leases = BTreeMap::new();
    for report in reports {
        match report {
            Report::Sent(id, is_applied) => {
                assert_eq!(stored.contains_key(&id), is_applied, "{id}")
            }
            Report::Leased(lease) => {
                assert!(stored.contains_key(&lease.id), "{lease:?} has no document");
                let twin = leases.insert((lease.id.clone(), lease.attempt), lease);
                assert!(twin.is_none(), "{twin:?} was given twice");
            }
        }
    }
    for (held, next) in leases.values().zip(leases.values().skip(1)) {
        let has_ended = held.is_given_back || next.given >= held.asked + LEASE_MS as i64;
        assert!(held.id != next.id || has_ended, "{next:?} began during {held:?}");
    }
    assert_eq!(store.check().await.unwrap().problems, []);
}
