//! Other processes on the same database. Each is this program, run again with a role to play.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{self, ChildStdout, Command, Stdio};

use cubbydb::{Manifest, Store};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::bench::{Bench, app};
use crate::client::{Client, Transport, item};
use crate::workloads::{count_by_revision, count_by_update, generation, sell};

const ORDERS: &str = "CUBBYDB_TEST_CHILD";

#[derive(Serialize, Deserialize)]
pub(crate) enum Role {
    /// Opens the store, loads the plugin and puts a document. Reports the indexes that it built.
    Start,
    /// Puts 100 documents of its own, and increments both counters.
    Write,
    /// Reports how many units it sold.
    Sell,
    /// Creates the same 40 documents as its rivals. Reports how many `compareAndSet` gave it.
    Create,
    /// Puts batches without end from several tasks, and reports each one that is acknowledged.
    Flood,
}

/// What every child loads.
pub(crate) fn plugin() -> Manifest {
    app("1.0.0", json!({ "indexes": ["n", ["n", "u"]], "uniqueIndexes": ["u"] }))
}

pub(crate) struct Child {
    process: process::Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Child {
    /// Starts children, and lets them all go once each is ready.
    pub(crate) fn start(t: &Bench, role: Role, count: usize) -> Vec<Self> {
        let spawn = |_| {
            let mut process = Command::new(std::env::current_exe().unwrap())
                .env(ORDERS, json!([t.database.url(), t.transport, role]).to_string())
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap();
            Self { output: BufReader::new(process.stdout.take().unwrap()).lines(), process }
        };
        let mut children: Vec<_> = (0..count).map(spawn).collect();
        for child in &mut children {
            assert_eq!(child.report(), Some(json!("ready")));
        }
        for child in &mut children {
            writeln!(child.process.stdin.take().unwrap()).unwrap();
        }
        children
    }

    /// Runs children to their end, and gives the sum of what they report.
    pub(crate) fn total(t: &Bench, role: Role, count: usize) -> u64 {
        let finish = |mut child: Self| {
            let report = child.report();
            assert!(child.process.wait().unwrap().success(), "a child process failed");
            report.unwrap().as_u64().unwrap()
        };
        Self::start(t, role, count).into_iter().map(finish).sum()
    }

    /// The next report, or `None` once the child has ended.
    pub(crate) fn report(&mut self) -> Option<Value> {
        Some(serde_json::from_str(&self.output.next()?.unwrap()).unwrap())
    }

    /// Ends it at once, with no chance to tidy up.
    pub(crate) fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Plays a role if this process is a child, and gives whether it is.
pub(crate) fn play_role() -> bool {
    let Ok(orders) = std::env::var(ORDERS) else { return false };
    let (url, transport, role): (String, _, _) = serde_json::from_str(&orders).unwrap();
    crate::matrix::runtime().block_on(play(&url, transport, role));
    true
}

async fn play(url: &str, transport: Transport, role: Role) {
    let wait_for_the_others = || {
        println!("\"ready\"");
        std::io::stdin().read_line(&mut String::new()).unwrap();
    };
    let from_nothing = matches!(role, Role::Start);
    if from_nothing {
        wait_for_the_others();
    }
    let store = Store::open(url).await.unwrap();
    let docs = Client::new(store.load(plugin()).await.unwrap(), transport);
    if !from_nothing {
        wait_for_the_others();
    }
    println!("{}", work(&docs, role).await);
    store.close().await.unwrap();
}

async fn work(docs: &Client, role: Role) -> u64 {
    let me = process::id();
    match role {
        Role::Start => {
            docs.put(&me.to_string(), json!({ "u": me })).await;
            docs.plugin.report().built.len() as u64
        }
        Role::Write => {
            for n in 0..100 {
                docs.put(&format!("{me}:{n}"), json!({ "n": -1 })).await;
            }
            count_by_revision(&docs.kv(), 20).await;
            count_by_update(docs, 50).await.iter().sum()
        }
        Role::Sell => sell(docs).await,
        Role::Create => {
            let mut won = 0;
            for n in 0..20 {
                docs.call("put", item(&format!("put {n}"), json!({ "u": format!("put {n}") })))
                    .await;
                let create =
                    json!({ "id": n.to_string(), "expectedRevision": null, "data": { "u": n } });
                won += u64::from(docs.call("compareAndSet", create).await["applied"] == true);
            }
            won
        }
        Role::Flood => {
            let writers = (0..4).map(async |writer| {
                for n in 0.. {
                    let name = format!("{me}:{writer}");
                    docs.call("putMany", generation(&name, n)).await;
                    println!("{}", json!([name, n]));
                }
            });
            futures_util::future::join_all(writers).await.len() as u64
        }
    }
}
