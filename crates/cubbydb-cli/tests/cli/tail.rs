//! `tail`.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout};

use serde_json::{Value, json};

use crate::sandbox::{Outcome, Sandbox, items};
use crate::serve::signal;

struct Tail(Child, BufReader<ChildStdout>);

impl Tail {
    fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        let mut child = sandbox.command(&format!("tail {arguments}")).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap());
        Self(child, lines)
    }

    fn text(&mut self) -> String {
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        line
    }

    fn line(&mut self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    fn stop(self, name: &str) {
        signal(&self.0, name);
        Outcome::wait(self.0).ok();
    }
}

#[test]
fn it_gives_what_is_there_then_what_changes_and_goes_on_from_a_cursor() {
    let sandbox = Sandbox::live();
    sandbox.feed("import shop/items", items(150)).ok();
    let mut tail = Tail::start(&sandbox, "shop/items");
    for n in 0..150 {
        let line = tail.line();
        assert_eq!(
            (&line["data"]["n"], line["cursor"].is_string()),
            (&json!(n), n == 99 || n == 149)
        );
    }
    sandbox.run("delete shop/items i7").ok();
    let deleted = tail.line();
    assert_eq!([&deleted["id"], &deleted["deleted"]], [&json!("i7"), &json!(true)]);
    tail.stop("INT");

    sandbox.run(r#"put shop/items missed {"z":1.50,"a":1}"#).ok();
    let after = deleted["cursor"].as_str().unwrap();
    let mut tail = Tail::start(&sandbox, &format!("shop/items --after {after}"));
    assert!(tail.text().starts_with(r#"{"id":"missed","data":{"z":1.50,"a":1},"cursor":"#));
    tail.stop("TERM");
    sandbox.run("tail shop/items --after damaged").fails(&["STORAGE_INVALID_CURSOR"]);
}

#[test]
fn it_ends_when_its_reader_leaves() {
    let sandbox = Sandbox::live();
    sandbox.run("put shop/items a 1").ok();
    let mut tail = Tail::start(&sandbox, "shop/items");
    assert_eq!(tail.line()["id"], "a");
    drop(tail.1);
    // Linux tells of it at once.
    if !cfg!(target_os = "linux") {
        sandbox.run("put shop/items b 2").ok();
    }
    Outcome::wait(tail.0).ok();
}

#[test]
fn without_a_feed_it_suggests_the_command_that_adds_one() {
    let sandbox = Sandbox::stocked(1);
    sandbox.run(r#"extend shop/items {"indexes":["m"]}"#).ok();
    let command = r#"extend shop/items '{"indexes":["m"],"changes":true}'"#;
    sandbox.run("tail shop/items").fails(&["STORAGE_FIELD_NOT_INDEXED", command]);
    assert_eq!(sandbox.run(&command.replace('\'', "")).json()["changes"], true);

    let mut tail = Tail::start(&sandbox, "shop/items");
    assert_eq!(tail.line()["id"], "i0");
    tail.stop("INT");
    let call = crate::bridge::request(1, "storage.changes", json!({}));
    let reply = sandbox.feed("bridge shop.jsonc", call).json();
    assert_eq!(reply["error"]["data"]["code"], "STORAGE_FIELD_NOT_INDEXED");
}
