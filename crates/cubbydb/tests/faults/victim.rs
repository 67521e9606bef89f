//! This program, run again to work on a queue or a feed until it is killed.

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use cubbydb::{Manifest, Plugin, Retries, Store};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub(crate) const ATTEMPTS: u32 = 3;

/// A store, and its plugin with a feed of `docs` and the queue `jobs`.
pub(crate) async fn open(url: &str) -> (Store, Plugin) {
    let retries = Retries::default().max_attempts(ATTEMPTS).backoff(Duration::from_millis(1));
    let manifest =
        Manifest::builder("app").collection("docs", |c| c.changes()).queue("jobs", retries);
    let store = Store::open(url).await.unwrap();
    let plugin = store.load(manifest.build().unwrap()).await.unwrap();
    (store, plugin)
}

/// What this process has been told, if it is to play this role.
pub(crate) fn orders<T: DeserializeOwned>(role: &str) -> Option<T> {
    serde_json::from_str(&std::env::var(role).ok()?).unwrap()
}

pub(crate) struct Victim<T> {
    process: Child,
    lines: Lines<BufReader<ChildStdout>>,
    reports: Vec<T>,
}

impl<T: DeserializeOwned> Victim<T> {
    /// `role` names the environment variable that carries the orders.
    pub(crate) fn start(role: &str, url: &str, orders: Value) -> Self {
        let mut process = Command::new(std::env::current_exe().unwrap())
            .env(role, json!([url, orders]).to_string())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        Self { process, lines, reports: Vec::new() }
    }

    /// Kills it soon after some more reports, and gives all that it has made.
    pub(crate) fn kill(mut self, random: &mut fastrand::Rng, most_reports: usize) -> Vec<T> {
        let parse = |line: std::io::Result<String>| serde_json::from_str::<T>(&line.unwrap());
        let first = self.lines.by_ref().take(random.usize(1..=most_reports));
        self.reports.extend(first.map(|line| parse(line).unwrap()));
        std::thread::sleep(Duration::from_micros(random.u64(0..10_000)));
        assert_eq!(self.process.try_wait().unwrap(), None, "the victim failed by itself");
        self.process.kill().unwrap();
        // The last line may have been cut short.
        self.reports.extend(self.lines.by_ref().map_while(|line| parse(line).ok()));
        std::mem::take(&mut self.reports)
    }
}

impl<T> Drop for Victim<T> {
    fn drop(&mut self) {
        drop(self.process.kill().and_then(|()| self.process.wait()));
    }
}
