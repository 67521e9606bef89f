use std::time::Duration;

use cubbydb::Store;
use cubbydb_server::{Options, Server};
use tokio::net::TcpStream;

use crate::client::{call, get, post};
use crate::{KEY, Running};

fn set(token: &str, bytes: usize) -> String {
    call(token, "kv.set", &format!(r#"{{"key":"k","value":"{}"}}"#, "x".repeat(bytes)))
}

#[tokio::test]
async fn a_body_over_the_limit_gets_413_however_it_is_sent() {
    let server = Running::start(Options::new().max_body(1000)).await;
    let token = server.token("forms").await;
    let limit = "over the limit of 1000 bytes";
    server.ask(&post(&token, &" ".repeat(1000))).await.is("200", "-32700");
    server.ask(&post(&token, &" ".repeat(1001))).await.is("413", limit);
    // More than the sockets' buffers hold, from a client that reads only when it has sent all.
    server.ask(&set(&token, 20 << 20)).await.is("413", "STORAGE_LIMIT_EXCEEDED");

    let head = |length: &str| post(&token, "").replace("Content-Length: 0", length);
    server.ask(&head("Content-Length: 99999999999")).await.is("413", limit);
    let chunks = format!("100\r\n{}\r\n", " ".repeat(256)).repeat(4);
    server.ask(&(head("Transfer-Encoding: chunked") + &chunks)).await.is("413", limit);
    server.read_key(&token).await.is("200", r#""result":null"#);
}

#[tokio::test]
async fn a_token_over_its_rate_gets_429_and_others_do_not() {
    let server = Running::start(Options::new().rate_limit(1)).await;
    let (busy, other) = (server.token("forms").await, server.token("forms").await);
    let request = call(&busy, "kv.get", KEY);
    let refused = server.until(&request, "rate limit").await;
    refused.is("429", "retry-after: 1\r\n");
    refused.is("429", r#""code":"STORAGE_UNAVAILABLE","retryable":true,"retryAfterMs":"#);
    server.read_key(&other).await.is("200", "result");
    server.until(&request, "result").await;
}

#[tokio::test]
async fn a_slow_client_is_dropped_at_each_stage() {
    let server = Running::start(Options::new().timeout(Duration::from_millis(500))).await;
    let token = server.token("forms").await;
    let kv = server.store.plugin("forms").await.unwrap().unwrap().kv();
    kv.set("k", &"x".repeat(1 << 20)).await.unwrap();

    let request = set(&token, 10);
    let mut silent = server.send("").await;
    let mut in_headers = server.send(&request[..30]).await;
    let mut in_body = server.send(&request[..request.len() - 1]).await;
    let _never_reads = server.send(&call(&token, "kv.get", KEY).repeat(100)).await;
    assert!(silent.reply().await.is_err() && in_headers.reply().await.is_err());
    in_body.reply().await.unwrap().is("408", r#""retryable":true"#);
    server.until(&get("/metrics"), "cubbydb_connections 1\n").await;
    assert_eq!(kv.get::<String>("k").await.unwrap().unwrap().len(), 1 << 20);
}

#[tokio::test]
async fn a_connection_past_the_limit_waits_for_a_place() {
    let server = Running::start(Options::new().max_connections(1)).await;
    let mut first = server.send(&get("/healthz")).await;
    let mut second = server.send(&get("/healthz")).await;
    first.reply().await.unwrap().is("200", "ok");
    assert!(tokio::time::timeout(Duration::from_millis(100), second.reply()).await.is_err());
    drop(first);
    second.reply().await.unwrap().is("200", "ok");
}

#[tokio::test]
async fn a_burst_of_connections_finds_room_before_any_is_accepted() {
    let store = Store::open("memory:").await.unwrap();
    let server = Server::bind(&store, "localhost:0", Options::new()).await.unwrap();
    for _ in 0..1000 {
        // Nothing is accepted, so one that finds no room never connects.
        let connecting = TcpStream::connect(server.address());
        tokio::time::timeout(Duration::from_secs(30), connecting).await.unwrap().unwrap();
    }
}

#[tokio::test]
async fn a_stopped_servers_port_can_be_taken_again_at_once() {
    let server = Running::start(Options::new()).await;
    let mut idle = server.send(&get("/healthz")).await;
    idle.reply().await.unwrap().is("200", "ok");
    server.stop.send(()).unwrap();
    server.stopped.await.unwrap();
    let again = Server::bind(&server.store, &server.address.to_string(), Options::new()).await;
    assert_eq!(again.unwrap().address(), server.address);
}

#[tokio::test]
async fn a_stopping_server_finishes_a_request_and_closes_idle_connections() {
    let server = Running::start(Options::new()).await;
    let request =
        set(&server.token("forms").await, 1).replace("Host:", "Expect: 100-continue\r\nHost:");
    let (head, body) = request.split_at(request.find('{').unwrap());
    let (mut idle, mut busy) = (server.send("").await, server.send(head).await);
    busy.reply().await.unwrap().is("100", "Continue");

    server.stop.send(()).unwrap();
    assert!(idle.reply().await.is_err());
    assert!(!server.stopped.is_finished());
    busy.send(body).await.unwrap();
    busy.reply().await.unwrap().is("200", r#""result":null"#);
    server.stopped.await.unwrap();
    let kv = server.store.plugin("forms").await.unwrap().unwrap().kv();
    assert_eq!(kv.get::<String>("k").await.unwrap().unwrap(), "x");
}

#[tokio::test]
async fn metrics_count_requests_by_status_without_a_token() {
    let server = Running::start(Options::new()).await;
    let token = server.token("forms").await;
    server.read_key(&token).await;
    server.read_key("wrong").await;
    let notification = r#"{"jsonrpc":"2.0","method":"kv.get","params":{"key":"k"}}"#;
    server.ask(&post(&token, notification)).await.is("204", "No Content");
    server.ask(&get("/rpc")).await.is("405", "allow: POST");

    let metrics = server.ask(&get("/metrics")).await;
    for status in [200, 204, 401] {
        metrics.is("200", &format!("cubbydb_requests_total{{status=\"{status}\"}} 1\n"));
    }
    metrics.is("200", "cubbydb_request_duration_seconds_count 3\n");
}

#[tokio::test]
async fn a_port_in_use_is_named() {
    let server = Running::start(Options::new()).await;
    let address = server.address.to_string();
    let error = Server::bind(&server.store, &address, Options::new()).await.unwrap_err();
    assert!(error.message().contains(&address), "{error}");
}
