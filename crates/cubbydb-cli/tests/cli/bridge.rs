//! `bridge`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout};

use serde_json::{Value, json};

use crate::sandbox::{MIB, Outcome, Sandbox};

/// A running bridge that is sent one line at a time, so a reply that is not flushed never comes.
pub(crate) struct Peer(Child, BufReader<ChildStdout>);

impl Peer {
    pub(crate) fn start(sandbox: &Sandbox) -> Self {
        let mut child = sandbox.command("bridge shop.jsonc").spawn().unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        Self(child, replies)
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) {
        self.0.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub(crate) fn reply(&mut self) -> Value {
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    pub(crate) fn call(&mut self, method: &str, params: Value) -> Value {
        self.write(request(1, method, params).as_bytes());
        self.reply()
    }

    pub(crate) fn end(self) {
        assert_eq!(Outcome::wait(self.0).code, Some(0));
    }
}

pub(crate) fn request(id: usize, method: &str, mut params: Value) -> String {
    if method.starts_with("storage.") {
        params["collection"] = "items".into();
    }
    format!("{}\n", json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }))
}

#[test]
fn calls_sent_without_waiting_take_effect_and_are_answered_in_order() {
    let add = json!({ "id": "i0", "where": {}, "delta": { "n": { "inc": 1 } } });
    let lines: String = (1..=50).map(|id| request(id, "storage.updateIf", add.clone())).collect();
    let input = format!("\u{feff}{}", lines.replace('\n', "\r\n\r\n").trim_end());
    let replies = Sandbox::stocked(1).feed("bridge shop.jsonc", input).lines();
    assert_eq!(replies.len(), 50);
    for (n, reply) in (1..).zip(replies) {
        assert_eq!([&reply["id"], &reply["result"]["data"]["n"]], [n, n]);
    }
}

#[test]
fn a_reply_holds_none_of_unicodes_separators() {
    let (sandbox, text) = (Sandbox::shop(), "\\\u{2028}é\u{2029}");
    let put = request(1, "storage.put", json!({ "id": "a", "data": text }));
    let get = request(2, "storage.get", json!({ "id": "a" }));
    let replies = sandbox.feed("bridge shop.jsonc", put + &get).ok();
    assert!(replies.contains(r#""result":"\\\u2028é\u2029""#), "{replies}");
}

#[test]
fn a_bad_line_gets_an_error_and_the_bridge_goes_on() {
    let sandbox = Sandbox::stocked(1);
    let mut peer = Peer::start(&sandbox);
    let deep = request(1, "storage.put", json!({ "id": "i0", "data": "deep" }))
        .replace("\"deep\"", &("[".repeat(200_000) + &"]".repeat(200_000)));
    for (line, number, cause) in [
        (b"{\"jsonrpc\":\n".to_vec(), -32700, "not valid JSON"),
        (b"\"\xff\xfe\0\"\n".to_vec(), -32700, "not valid JSON"),
        (("[".repeat(MIB) + "\n").into(), -32700, "not valid JSON"),
        (b"7\n".to_vec(), -32600, "must be an object"),
        (request(1, "storage.drop", json!({})).into(), -32601, "unknown method"),
        (deep.into(), -32000, "nesting"),
    ] {
        peer.write(&line);
        let error = &peer.reply()["error"];
        assert_eq!(error["code"], number);
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
        assert_eq!(peer.call("storage.get", json!({ "id": "i0" }))["result"]["sku"], "sku-0");
    }
    peer.end();
}

#[test]
fn a_huge_line_is_refused_before_it_ends_and_no_part_of_it_is_run() {
    let sandbox = Sandbox::stocked(1);
    let mut peer = Peer::start(&sandbox);
    peer.write(&vec![b' '; 32 * MIB + 2]);
    assert_eq!(peer.reply()["error"]["data"]["code"], "STORAGE_LIMIT_EXCEEDED");
    peer.write(request(1, "storage.delete", json!({ "id": "i0" })).as_bytes());
    assert_eq!(peer.call("storage.count", json!({}))["result"], 1);
    peer.end();
}

#[test]
fn the_limit_on_a_line_does_not_count_its_ending() {
    let call = request(1, "kv.list", json!({})).replace('\n', "");
    let full = call.clone() + &" ".repeat(32 * MIB - call.len());
    let input = format!("{full}\r\n{full} \n{call}");
    let replies = Sandbox::new().feed("bridge shop.jsonc", input).lines();
    let answered: Vec<_> = replies.iter().map(|reply| reply.get("result").is_some()).collect();
    assert_eq!(answered, [true, false, true]);
}

#[test]
fn a_damaged_page_fails_the_calls_that_need_it_and_no_others() {
    let sandbox = Sandbox::stocked(3000);
    sandbox.damage("\"sku-2500\"");
    let mut peer = Peer::start(&sandbox);
    for method in ["storage.get", "storage.delete"] {
        let error = &peer.call(method, json!({ "id": "i2500" }))["error"];
        assert_eq!(error["data"]["code"], "STORAGE_CORRUPT");
        assert_eq!(peer.call("storage.get", json!({ "id": "i7" }))["result"]["n"], 7);
    }
    peer.call("kv.set", json!({ "key": "a", "value": 1 }));
    assert_eq!(peer.call("kv.get", json!({ "key": "a" }))["result"], 1);
    peer.end();
}

#[test]
fn two_bridges_on_one_new_file_sell_each_item_once() {
    let sandbox = Sandbox::new();
    let sell = |mut peer: Peer| {
        let stock = json!({ "id": "a", "expectedRevision": null, "data": { "n": 150 } });
        let created = peer.call("storage.compareAndSet", stock)["result"]["applied"] == true;
        let take =
            json!({ "id": "a", "where": { "n": { "gt": 0 } }, "delta": { "n": { "dec": 1 } } });
        let mut sale =
            || peer.call("storage.updateIf", take.clone())["result"]["applied"].as_bool();
        let sold = (0..100).filter(|_| sale().unwrap()).count();
        peer.end();
        (usize::from(created), sold)
    };
    let [a, b] = std::thread::scope(|scope| {
        let peers = [Peer::start(&sandbox), Peer::start(&sandbox)];
        peers.map(|peer| scope.spawn(move || sell(peer))).map(|thread| thread.join().unwrap())
    });
    assert_eq!((a.0 + b.0, a.1 + b.1), (1, 150));
    assert_eq!(sandbox.run("get shop/items a").ok(), "{\"n\":0}\n");
}

#[test]
fn every_answered_write_outlives_a_kill() {
    let sandbox = Sandbox::new();
    let mut peer = Peer::start(&sandbox);
    for n in 0..200 {
        let item = json!({ "id": n.to_string(), "data": { "n": n } });
        peer.write(request(n, "storage.put", item).as_bytes());
    }
    for n in 0..60 {
        assert_eq!(peer.reply(), json!({ "jsonrpc": "2.0", "id": n, "result": null }));
    }
    peer.0.kill().unwrap();
    peer.0.wait().unwrap();
    assert_eq!(sandbox.run(r#"count shop/items --where {"n":{"lt":60}}"#).ok(), "60\n");
}

#[test]
fn a_bridge_whose_replies_nobody_reads_stops_and_says_where() {
    let sandbox = Sandbox::stocked(2);
    let input = ["i0", "i1"].map(|id| request(1, "storage.delete", json!({ "id": id }))).concat();
    let (_, closed) = std::io::pipe().unwrap();
    Outcome::of(sandbox.command("bridge shop.jsonc").stdout(closed), input)
        .fails(&["no line after 1 was run"]);
    assert_eq!(sandbox.run("count shop/items").ok(), "1\n");
}
