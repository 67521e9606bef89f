//! Random calls on a queue, held against the model.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::bench::{Bench, live_app};
use crate::client::Client;
use crate::matrix::{Case, case};
use crate::model::queue::Queue;

pub(super) const CASES: &[Case] =
    &[case!(a_queue_does_what_the_model_does_as_time_and_settings_change).pooled()];

struct Run {
    jobs: Client,
    model: Queue,
    random: Rng,
    /// Every one that has been given, so most are stale.
    receipts: Vec<String>,
}

async fn a_queue_does_what_the_model_does_as_time_and_settings_change(t: Bench) {
    let seed = std::env::var("CUBBYDB_SEED").map_or(1, |seed| seed.parse().unwrap());
    let random = Rng::with_seed(seed + 100 * t.backend as u64 + 10_000 * t.transport as u64);
    let (jobs, receipts) = (t.live().await.1, vec![String::new()]);
    let mut run = Run { jobs, model: Queue::default(), random, receipts };
    // D1's test server takes far longer over a call.
    let calls = if t.backend.has_transactions() { 100 } else { 30 };
    for (minor, (max_attempts, backoff)) in [(3, 10), (1, 0), (2, 25)].into_iter().enumerate() {
        let settings = json!({ "maxAttempts": max_attempts, "backoffMs": backoff });
        run.jobs = t.load(live_app(&format!("2.{minor}.0"), settings)).await.queue("jobs");
        (run.model.max_attempts, run.model.backoff) = (max_attempts, backoff);
        for call in 1..=calls {
            t.wait(5 * run.random.u64(..3));
            run.model.now = t.now();
            match run.random.u8(..10) {
                0..2 => run.send().await,
                2..5 => run.receive().await,
                _ => run.settle().await,
            }
            if call % 10 == 0 {
                run.compare().await;
            }
        }
    }
    t.assert_sound().await;
}

impl Run {
    fn id(&mut self) -> String {
        self.random.u8(..12).to_string()
    }

    fn time(&mut self) -> i64 {
        5 * self.random.i64(1..8)
    }

    fn receipt(&mut self) -> String {
        self.receipts[self.random.usize(self.receipts.len().saturating_sub(5)..self.receipts.len())]
            .clone()
    }

    async fn send(&mut self) {
        let message = |_| {
            let (id, delay) = (self.id(), self.time() * self.random.i64(0..2));
            let id = self.random.bool().then_some(id);
            json!({ "id": id, "body": self.random.u16(..), "delayMs": delay })
        };
        let mut messages: Vec<_> = (0..4).map(message).collect();
        messages.truncate(self.random.usize(1..=4));
        let ids = match &messages[..] {
            [only] => json!([self.jobs.call("send", only).await]),
            _ => self.jobs.call("sendMany", json!({ "messages": messages })).await,
        };
        for (at, message) in messages.iter().enumerate() {
            assert!(message["id"].is_null() || message["id"] == ids[at]);
            let delay = message["delayMs"].as_i64().unwrap();
            self.model.send(ids[at].as_str().unwrap(), message["body"].clone(), delay);
        }
    }

    async fn receive(&mut self) {
        let (limit, lease) = (self.random.choice([1, 1, 2, 3, 20]).unwrap(), self.time());
        let given = self.jobs.receive(json!({ "limit": limit, "leaseMs": lease })).await;
        let expected = self.model.receive(limit, lease);
        assert_eq!(given.len(), expected.len(), "{given:?} {expected:?}");
        for (delivery, message) in given.iter().zip(expected) {
            let receipt = delivery["receipt"].as_str().unwrap().to_owned();
            let expected = json!({ "id": message.id, "body": message.body, "attempt": message.attempt, "receipt": receipt });
            assert!(
                *delivery == expected && !self.receipts.contains(&receipt),
                "{delivery} {expected}"
            );
            message.receipt = Some(receipt.clone());
            self.receipts.push(receipt);
        }
    }

    async fn settle(&mut self) {
        let (receipt, time) = (self.receipt(), self.time());
        let (method, params, expected) = match self.random.u8(..7) {
            0 => ("ack", json!({ "receipt": receipt }), json!(self.model.ack(&receipt))),
            1 => {
                let receipts = [receipt, self.receipt(), self.receipt()];
                let held = receipts.iter().filter(|receipt| self.model.ack(receipt)).count();
                ("ackMany", json!({ "receipts": receipts }), json!(held))
            }
            2 => {
                let is_held = self.model.extend(&receipt, time);
                ("extend", json!({ "receipt": receipt, "leaseMs": time }), json!(is_held))
            }
            3 => {
                let ids: Vec<_> = (0..6).map(|_| self.id()).collect();
                ("requeue", json!({ "ids": ids }), json!(self.model.requeue(&ids)))
            }
            _ => {
                let delay = self.random.bool().then_some(time);
                let error = self.random.bool().then(|| format!("failed, at {}", self.model.now));
                let params = json!({ "receipt": receipt, "delayMs": delay, "error": error });
                ("retry", params, json!(self.model.retry(&receipt, delay, error)))
            }
        };
        assert_eq!(self.jobs.call(method, &params).await, expected, "{method} {params}");
    }

    async fn compare(&mut self) {
        assert_eq!(self.jobs.states().await, self.model.states(), "{:?}", self.model);
        let (mut letters, mut cursor) = (Vec::new(), Value::Null);
        loop {
            let limit = self.random.u8(1..30);
            let page = self.jobs.call("dead", json!({ "limit": limit, "cursor": cursor })).await;
            letters.extend(page["items"].as_array().unwrap().iter().cloned());
            cursor = page["cursor"].clone();
            if page["hasMore"] == false {
                return assert_eq!(letters, self.model.dead());
            }
        }
    }
}
