//! Random calls get the same answers as from a plain list.
//!
//! `CUBBYDB_TEST_SEEDS=500` runs that many seeds in place of the usual few.

use std::collections::HashMap;

use cubbydb::{ErrorKind, Quota};
use serde_json::{Value, json};

use crate::bench::{Bench, app};
use crate::client::Client;
use crate::matrix::{Case, case};
use crate::model::random::Random;
use crate::model::{Answer, Model, Row};

pub(super) const CASES: &[Case] = &[case!(random_calls_agree_with_a_simple_model)];

const SEEDS: u64 = 4;
const STEPS: usize = 200;

async fn random_calls_agree_with_a_simple_model(t: Bench) {
    let seeds = std::env::var("CUBBYDB_TEST_SEEDS").map_or(SEEDS, |count| count.parse().unwrap());
    // Every other run has a quota that it cannot reach, which must change no answer.
    let roomy = t.capped(Quota::new().max_records(40).max_bytes(1 << 20));
    for (seed, t) in (0..seeds).zip([&t, &roomy].into_iter().cycle()) {
        // Each transport gets seeds of its own.
        let seed = 2 * seed + t.transport as u64;
        let docs = t.indexed(json!([])).await;
        let (model, revisions) = Default::default();
        let mut run = Run {
            older: None,
            docs,
            model,
            revisions,
            random: Random::new(seed),
            at: String::new(),
        };
        for step in 0..STEPS {
            run.at = format!("seed {seed}, step {step}");
            match run.random.below(12) {
                _ if step % 50 == 0 => run.redeclare(t).await,
                0..=2 => run.drain().await,
                3 => run.conditional_write().await,
                4 => run.atomic(if t.backend.takes_large_writes() { 4 } else { 1 }).await,
                5 => {
                    t.wait(1);
                    run.model.wait(1);
                }
                6 if step % 3 == 0 => run.change_handles(),
                6 if step % 3 == 1 => run.describe(t).await,
                _ => run.call().await,
            }
        }
        let all: Vec<_> = run.model.query(&json!({}), None).iter().map(Row::item).collect();
        run.check("query", &json!({ "limit": 100 }), Ok(json!({ "items": all, "hasMore": false })))
            .await;
        t.assert_sound().await;
        t.store().await.purge("app").await.unwrap();
    }
}

struct Run {
    docs: Client,
    /// A handle from before the last load, whose indexes may be gone.
    older: Option<Client>,
    model: Model,
    random: Random,
    /// For each id, a revision that has since been written over.
    revisions: HashMap<String, String>,
    at: String,
}

impl Run {
    /// Answers are compared as text, so the order of keys and the form of numbers count.
    async fn check(&self, method: &str, params: &Value, expected: Answer) {
        let found = self.docs.send(method, params).await.map_err(|refusal| refusal.code);
        let expected =
            expected.map(|value| value.to_string()).map_err(|kind| kind.code().to_owned());
        assert_eq!(found, expected, "{}: {method} {params}", self.at);
    }

    async fn call(&mut self) {
        let (method, params) = self.random.call();
        let expected = self.model.call(method, &params);
        self.check(method, &params, expected).await;
    }

    async fn atomic(&mut self, most: usize) {
        let steps = (0..=self.random.below(most)).map(|_| self.random.step());
        let steps: Value = steps.map(|(method, params)| self.docs.step(method, params)).collect();
        let expected = self.model.call("atomic", &json!({ "steps": steps }));
        let found = self.docs.atomic(steps.clone()).await.map_err(|refusal| refusal.code);
        assert_eq!(found, expected.map_err(|kind| kind.code().to_owned()), "{}: {steps}", self.at);
    }

    async fn redeclare(&mut self, t: &Bench) {
        let declaration = self.random.declaration();
        let allowed = self.model.declare(&declaration["uniqueIndexes"]);
        let loaded = t.store().await.load(app("1.0.0", declaration.clone())).await;
        let refusal = loaded.as_ref().err().map(cubbydb::Error::kind);
        assert_eq!(
            refusal,
            (!allowed).then_some(ErrorKind::UniqueViolation),
            "{}: {declaration}",
            self.at
        );
        if let Ok(plugin) = loaded {
            let replaced = std::mem::replace(&mut self.docs, Client::new(plugin, t.transport));
            let declared = replaced.plugin.manifest().collections()[0].indexes().len();
            self.older = (declared > 0).then_some(replaced);
        }
    }

    fn change_handles(&mut self) {
        if let Some(older) = &mut self.older {
            std::mem::swap(older, &mut self.docs);
        }
    }

    async fn describe(&mut self, t: &Bench) {
        let id = self.random.id();
        let found = self.docs.call("describe", json!({ "id": id })).await;
        let expiry = |row: &Row| json!(row.life.map(|life| t.now() + life as i64));
        let expected = self.model.find(&id).map(expiry);
        assert_eq!(found.get("expiresAt"), expected.as_ref(), "{}: {id}", self.at);
    }

    /// Reads page after page. Between pages, documents and the filter may change.
    async fn drain(&mut self) {
        let (mut query, mut after) = (self.random.query(), None);
        for _ in 0..8 {
            let mut rows = self.model.query(&query, after.as_ref());
            let limit = query["limit"].as_u64().unwrap() as usize;
            let has_more = rows.len() > limit;
            rows.truncate(limit);
            let page = self.docs.call("query", &query).await;
            let items: Value = rows.iter().map(Row::item).collect();
            let found = (page["items"].to_string(), page["hasMore"].as_bool());
            assert_eq!(
                found,
                (items.to_string(), Some(has_more)),
                "{}: {query} after {after:?}",
                self.at
            );
            if !has_more {
                break;
            }
            (query["cursor"], after) = (page["cursor"].clone(), rows.pop());
            match self.random.below(6) {
                0 => query["where"] = self.random.filter(),
                1 => self.call().await,
                _ => {}
            }
        }
    }

    async fn conditional_write(&mut self) {
        let mut params = self.random.item();
        let id = params["id"].as_str().unwrap().to_owned();
        let current = match self.model.find(&params["id"]) {
            Some(_) => Some(self.docs.revision(&id).await),
            None => None,
        };
        let stale = self.revisions.get(&id).cloned();
        let (expected, holds) = match self.random.below(3) {
            0 if stale.is_some() => (stale, false),
            1 => (None, current.is_none()),
            _ => (current, true),
        };
        let (method, plain) = if expected.is_some() && self.random.below(3) == 0 {
            params = json!({ "id": id });
            ("compareAndDelete", "delete")
        } else {
            ("compareAndSet", "put")
        };
        params["expectedRevision"] = json!(expected);
        match holds.then(|| self.model.call(plain, &params)) {
            None => self.check(method, &params, Ok(json!({ "applied": false }))).await,
            Some(Err(kind)) => self.check(method, &params, Err(kind)).await,
            Some(Ok(_)) => {
                assert_eq!(
                    self.docs.call(method, &params).await["applied"],
                    true,
                    "{}: {params}",
                    self.at
                );
                self.revisions.extend(expected.map(|revision| (id, revision)));
            }
        }
    }
}
