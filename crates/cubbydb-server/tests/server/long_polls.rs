use std::time::Duration;

use cubbydb::{Manifest, Message, Plugin, Queue, Receive, Retries, Retry, Store};
use cubbydb_server::{Options, Scope};

use crate::Running;
use crate::client::{Client, call, get, post};

const RECEIVE: (&str, &str) = ("queue.receive", r#"{"queue":"jobs","waitMs":30000}"#);
const CHANGES: (&str, &str) = ("storage.changes", r#"{"collection":"notes","waitMs":30000}"#);

/// A server whose plugin has a queue and a feed, both empty.
struct Mailer {
    server: Running,
    plugin: Plugin,
    jobs: Queue<String>,
    token: String,
}

impl Mailer {
    async fn on(url: &str) -> Self {
        let server = Running::on(url, Options::new()).await;
        let manifest = Manifest::builder("mailer")
            .queue("jobs", Retries::default().max_attempts(1))
            .collection("notes", |c| c.changes());
        let plugin = server.store.load(manifest.build().unwrap()).await.unwrap();
        let (_, token) =
            server.tokens().await.create(Scope::Plugin("mailer".into())).await.unwrap();
        Self { jobs: plugin.queue("jobs").unwrap(), server, plugin, token }
    }

    /// Gives their clients once all of these calls are waiting.
    async fn wait(&self, calls: &[(&str, &str)]) -> Vec<Client> {
        let mut clients = Vec::new();
        for (method, params) in calls {
            clients.push(self.server.send(&call(&self.token, method, params)).await);
        }
        self.has_waiting(calls.len()).await;
        clients
    }

    async fn has_waiting(&self, calls: usize) {
        self.server.until(&get("/metrics"), &format!("cubbydb_waiting_calls {calls}\n")).await;
    }

    async fn revoke(&self) {
        let id = self.token.split('_').nth(1).unwrap();
        assert!(self.server.tokens().await.revoke(id).await.unwrap());
    }
}

/// Sends a message, and writes a document.
async fn announce(plugin: &Plugin, text: &str) {
    plugin.queue::<&str>("jobs").unwrap().send(Message::new(text)).await.unwrap();
    plugin.collection::<&str>("notes").unwrap().put("n", &text).await.unwrap();
}

async fn all_get(clients: Vec<Client>, status: &str, text: &str) {
    for mut client in clients {
        client.reply().await.unwrap().is(status, text);
    }
}

#[tokio::test]
async fn another_stores_commit_answers_the_calls_that_wait() {
    let folder = tempfile::tempdir().unwrap();
    let url = folder.path().join("app.db").display().to_string();
    let mailer = Mailer::on(&url).await;
    let clients = mailer.wait(&[RECEIVE, CHANGES]).await;
    let other = Store::open(&url).await.unwrap();
    announce(&other.plugin("mailer").await.unwrap().unwrap(), "hello").await;
    all_get(clients, "200", "hello").await;
    mailer.has_waiting(0).await;
}

#[tokio::test]
async fn more_calls_may_wait_than_there_are_credits() {
    let mailer = Mailer::on("memory:").await;
    let clients = mailer.wait(&[RECEIVE; 20]).await;
    let messages = [r#"{"body":"hello"}"#; 20].join(",");
    let params = format!(r#"{{"queue":"jobs","messages":[{messages}]}}"#);
    mailer.server.ask(&call(&mailer.token, "queue.sendMany", &params)).await.is("200", "result");
    all_get(clients, "200", "hello").await;
    assert_eq!(mailer.jobs.stats().await.unwrap().leased, 20);
}

#[tokio::test]
async fn nothing_sent_after_a_revocation_is_leased_or_shown() {
    let mailer = Mailer::on("memory:").await;
    let clients = mailer.wait(&[RECEIVE, RECEIVE, CHANGES]).await;
    mailer.revoke().await;
    announce(&mailer.plugin, "private").await;
    all_get(clients, "401", "unknown or revoked").await;
    assert_eq!(mailer.jobs.stats().await.unwrap().ready, 1);
}

#[tokio::test]
async fn a_revocation_or_a_removal_ends_waits_that_nothing_wakes() {
    let (revoked, removed) = (Mailer::on("memory:").await, Mailer::on("memory:").await);
    let clients = (revoked.wait(&[RECEIVE, CHANGES]).await, removed.wait(&[RECEIVE; 2]).await);
    revoked.revoke().await;
    removed.server.store.remove("mailer").await.unwrap();
    revoked.has_waiting(0).await;
    removed.has_waiting(0).await;
    all_get(clients.0, "401", "unknown or revoked").await;
    all_get(clients.1, "403", "is not installed").await;
}

#[tokio::test]
async fn a_stopping_server_answers_its_waiting_calls_and_leaves_the_stores_own() {
    let mailer = Mailer::on("memory:").await;
    let clients = mailer.wait(&[RECEIVE, RECEIVE, CHANGES]).await;
    mailer.server.stop.send(()).unwrap();
    let stopped = tokio::time::timeout(Duration::from_secs(20), mailer.server.stopped).await;
    stopped.expect("the server sat out the waits").unwrap();
    all_get(clients, "200", ":[]").await;

    let later = Message::new("later".to_owned()).delay(Duration::from_millis(100));
    mailer.jobs.send(later).await.unwrap();
    assert_eq!(mailer.jobs.receive(Receive::new().wait(Duration::MAX)).await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_client_that_leaves_takes_no_message() {
    let mailer = Mailer::on("memory:").await;
    drop(mailer.wait(&[RECEIVE, RECEIVE, CHANGES]).await);
    mailer.has_waiting(0).await;
    let clients = mailer.wait(&[RECEIVE]).await;
    announce(&mailer.plugin, "hello").await;
    all_get(clients, "200", "hello").await;
}

#[tokio::test]
async fn the_calls_of_a_batch_do_not_wait() {
    let mailer = Mailer::on("memory:").await;
    let request = |(method, params)| {
        format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{params}}}"#)
    };
    let send = ("queue.send", r#"{"queue":"jobs","body":"hello","delayMs":20000}"#);
    let batch = format!(" [{}]", [send, RECEIVE].map(request).join(","));
    mailer.server.ask(&post(&mailer.token, &batch)).await.is("200", r#""result":[]}]"#);
}

#[tokio::test]
async fn a_wait_is_no_part_of_a_requests_duration() {
    let mailer = Mailer::on("memory:").await;
    let receive = call(&mailer.token, "queue.receive", r#"{"queue":"jobs","waitMs":3100}"#);
    mailer.server.ask(&receive).await.is("200", r#""result":[]"#);
    let metrics = mailer.server.ask(&get("/metrics")).await;
    metrics.is("200", "cubbydb_request_duration_seconds_bucket{le=\"3.0\"} 1\n");
}

#[tokio::test]
async fn metrics_total_the_messages_by_state_and_do_not_count_for_each_request() {
    let mailer = Mailer::on("memory:").await;
    let (jobs, hour) = (&mailer.jobs, Duration::from_secs(3600));
    let message = |n| Message::new(String::new()).delay(if n < 6 { Duration::ZERO } else { hour });
    jobs.send_many((0..10).map(message)).await.unwrap();
    let leased = jobs.receive(Receive::new().limit(3).lease(hour)).await.unwrap();
    jobs.retry(&leased[0].receipt, Retry::new()).await.unwrap();
    for _ in 0..2 {
        let metrics = mailer.server.until(&get("/metrics"), "state=\"dead\"").await;
        for (state, total) in [("ready", 3), ("delayed", 4), ("leased", 2), ("dead", 1)] {
            metrics.is("200", &format!("cubbydb_queue_messages{{state=\"{state}\"}} {total}\n"));
        }
        assert!(!metrics.body.contains("mailer") && !metrics.body.contains("jobs"));
        announce(&mailer.plugin, "uncounted").await;
    }
}
