//! Several processes on one database.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::json;

use crate::bench::Bench;
use crate::child::{Child, Role, plugin};
use crate::matrix::{Case, case};
use crate::workloads::batch_mark;

pub(super) const CASES: &[Case] = &[
    case!(processes_that_start_at_once_from_nothing_build_each_index_once).shared().rust(),
    case!(two_processes_lose_no_write_and_no_increment).shared(),
    case!(six_processes_sell_exactly_300_units).shared(),
    case!(creating_the_same_id_with_the_same_unique_value_at_once_is_no_clash).shared(),
    case!(a_killed_process_loses_no_acknowledged_write_and_tears_no_batch).shared().rust(),
];

async fn processes_that_start_at_once_from_nothing_build_each_index_once(t: Bench) {
    assert_eq!(Child::total(&t, Role::Start, 6), 3);
    let docs = t.load(plugin()).await;
    assert_eq!(docs.plugin.report().built, []);
    assert_eq!(docs.call("count", json!({ "where": { "u": { "gt": 0 } } })).await, 6);
}

async fn two_processes_lose_no_write_and_no_increment(t: Bench) {
    let docs = t.load(plugin()).await;
    docs.put("counter", "{}").await;
    assert_eq!(Child::total(&t, Role::Write, 2), (1..=100).sum::<u64>());
    assert_eq!(docs.call("count", json!({ "where": { "n": -1 } })).await, 200);
    assert_eq!(docs.get("counter").await, json!({ "n": 100 }));
    assert_eq!(docs.kv().get("by revision").await, 40);
}

async fn six_processes_sell_exactly_300_units(t: Bench) {
    let docs = t.load(plugin()).await;
    docs.put("product", json!({ "stock": 300 })).await;
    assert_eq!(Child::total(&t, Role::Sell, 6), 300);
    assert_eq!(docs.get("product").await, json!({ "stock": 0 }));
}

async fn creating_the_same_id_with_the_same_unique_value_at_once_is_no_clash(t: Bench) {
    let docs = t.load(plugin()).await;
    assert_eq!(Child::total(&t, Role::Create, 2), 20);
    assert_eq!(docs.call("count", "{}").await, 40);
}

async fn a_killed_process_loses_no_acknowledged_write_and_tears_no_batch(t: Bench) {
    let mut acknowledged = HashMap::<String, u64>::new();
    for round in 0..4 {
        let mut child = Child::start(&t, Role::Flood, 1).remove(0);
        let mut reports: Vec<_> = (0..12).map(|_| child.report().unwrap()).collect();
        tokio::time::sleep(Duration::from_millis(3 * round)).await;
        child.kill();
        reports.extend(std::iter::from_fn(|| child.report()));
        acknowledged
            .extend(reports.into_iter().map(|r| serde_json::from_value::<(_, _)>(r).unwrap()));

        // No store stays open between rounds, so this one has to recover what the child left.
        let survivor = t.second();
        let docs = survivor.load(plugin()).await;
        for (name, &last) in &acknowledged {
            let stored = batch_mark(&docs, name).await.expect("an acknowledged batch is lost");
            assert!((last..=last + 1).contains(&stored), "{name}: told {last}, stored {stored}");
        }
        survivor.close().await;
    }
}
