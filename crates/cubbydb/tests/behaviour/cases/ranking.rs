//! Random searches, between random writes, get the answers of a plain BM25.

use serde_json::{Value, json};

use crate::backends::Backend;
use crate::bench::{Bench, app};
use crate::client::Client;
use crate::matrix::{Case, case};
use crate::model::Model;
use crate::model::random::Random;
use crate::model::ranking::STEMS;

pub(super) const CASES: &[Case] =
    &[case!(random_searches_agree_with_a_plain_bm25).rust().only(Backend::is_stored)];

/// Enough for three blocks of the index.
const DOCUMENTS: usize = 2200;
const STEPS: usize = 36;

async fn random_searches_agree_with_a_plain_bm25(t: Bench) {
    let (docs, random) = (load(&t, true).await, Random::new(t.backend as u64));
    let mut run = Run { docs, model: Model::default(), random, stems: true };
    for start in (0..DOCUMENTS).step_by(550) {
        let items: Value = (start..start + 550).map(|n| run.item(n)).collect();
        run.write("putMany", json!({ "items": items })).await;
        run.search().await;
    }
    for step in 1..=STEPS {
        let some = run.random.below(DOCUMENTS + 100);
        let group = json!({ "group": some % 50 });
        let (method, params) = match run.random.below(7) {
            0 => ("put", run.item(some)),
            1 => (
                "putMany",
                json!({ "items": Vec::from_iter((some..some + 90).map(|n| run.item(n))) }),
            ),
            2 => ("delete", json!({ "id": some.to_string() })),
            3 => ("deleteWhere", json!({ "where": group })),
            4 => ("updateWhere", json!({ "where": group, "set": { "text": run.words(4) } })),
            5 => ("updateWhere", json!({ "where": group, "unset": ["text"] })),
            _ => ("expire", json!({ "id": some.to_string(), "ttlMs": 1 })),
        };
        run.write(method, params).await;
        t.wait(1);
        run.model.wait(1);
        if step == STEPS / 3 {
            t.store().await.sweep_expired().await.unwrap();
        } else if step == STEPS * 2 / 3 {
            run.stems = !run.stems;
            run.docs = load(&t, run.stems).await;
        }
        run.search().await;
    }
    t.assert_sound().await;
}

async fn load(t: &Bench, stems: bool) -> Client {
    let mut search = json!({ "fields": ["text"] });
    if stems {
        search["language"] = "english".into();
    }
    t.load(app("1.0.0", json!({ "indexes": ["group", "tags[]"], "search": search }))).await
}

struct Run {
    docs: Client,
    model: Model,
    random: Random,
    stems: bool,
}

impl Run {
    /// Low numbers are common, and high ones rare.
    fn word(&mut self) -> String {
        match self.random.pick(&[0, 0, 3, 12, 40, 400]) {
            0 if self.random.below(3) == 0 => self.random.pick(&["run", "cat", "catalog"]).into(),
            0 => self.random.pick(&STEMS).0.into(),
            bound => format!("w{}", self.random.below(bound)),
        }
    }

    fn words(&mut self, most: usize) -> String {
        (0..=self.random.below(most)).map(|_| self.word()).collect::<Vec<_>>().join(" ")
    }

    fn item(&mut self, n: usize) -> Value {
        let most = if n.is_multiple_of(100) { 90 } else { 7 };
        let text = if n.is_multiple_of(31) { String::new() } else { self.words(most) };
        let data = json!({ "text": text, "group": n % 50, "tags": [n % 7, n % 11] });
        let life = (self.random.below(8) == 0).then(|| 1 + self.random.below(STEPS));
        let mut item = json!({ "id": n.to_string(), "data": data });
        if let Some(life) = life {
            item["ttlMs"] = life.into();
        }
        item
    }

    async fn write(&mut self, method: &str, params: Value) {
        let expected = self.model.call(method, &params).unwrap();
        assert_eq!(self.docs.call(method, &params).await, expected, "{method}");
    }

    async fn search(&mut self) {
        let (mut text, prefix, n) =
            (self.words(3), self.random.below(3) == 0, self.random.below(11));
        if prefix {
            text += self.random.pick(&["", " w1", " runn", " ca", " deliv", " r"]);
        }
        let filter = self.random.pick(&[
            json!({}),
            json!({}),
            json!({ "group": n }),
            json!({ "group": { "ne": n } }),
            json!({ "tags[]": n }),
            json!({ "$or": [{ "group": { "lt": n } }, { "tags[]": 10 }] }),
        ]);
        let (matching, limit) = (self.random.pick(&["all", "any"]), self.random.pick(&[1, 7, 100]));
        let mut search = json!({ "text": text, "prefix": prefix, "match": matching, "where": filter, "limit": limit });
        let all = self.model.search(&search, self.stems);
        for start in (0..all.len().max(1)).step_by(limit).take(3) {
            let (page, expected) = (
                self.docs.call("search", &search).await,
                &all[start..all.len().min(start + limit)],
            );
            let items = page["items"].as_array().unwrap();
            let ids = Vec::from_iter(items.iter().map(|hit| hit["id"].as_str().unwrap()));
            assert_eq!(ids, Vec::from_iter(expected.iter().map(|(id, _)| id)), "{search}");
            for (hit, (_, score)) in items.iter().zip(expected) {
                assert!((hit["score"].as_f64().unwrap() - score).abs() < 1e-9, "{search}: {hit}");
                assert_eq!(hit["data"], self.model.find(&hit["id"]).unwrap().item()["data"]);
            }
            assert_eq!(page["hasMore"], start + limit < all.len(), "{search}");
            search["cursor"] = page["cursor"].clone();
        }
    }
}
