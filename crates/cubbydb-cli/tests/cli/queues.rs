//! `queue`, the bridge's long polls, and what the other commands say of queues and feeds.

use serde_json::{Value, json};

use crate::bridge::{Peer, request};
use crate::sandbox::{Outcome, Sandbox};

fn receive(id: usize) -> String {
    request(id, "queue.receive", json!({ "queue": "mail", "waitMs": 30_000 }))
}

/// With `m0`, `m1` and so on dead in `shop/mail`.
pub(crate) fn with_dead(count: usize) -> Sandbox {
    let sandbox = Sandbox::live();
    let mut peer = Peer::start(&sandbox);
    let messages: Value = (0..count).map(|n| json!({ "id": format!("m{n}"), "body": n })).collect();
    peer.call("queue.sendMany", json!({ "queue": "mail", "messages": messages }));
    let leased = peer.call("queue.receive", json!({ "queue": "mail", "limit": count }));
    for message in leased["result"].as_array().unwrap() {
        let retry = json!({ "queue": "mail", "receipt": message["receipt"], "error": "no\u{7}" });
        assert_eq!(peer.call("queue.retry", retry)["result"], true);
    }
    peer.end();
    sandbox
}

#[test]
fn a_call_that_waits_holds_up_no_later_line() {
    let sandbox = Sandbox::live();
    let mut peer = Peer::start(&sandbox);
    let changes = request(2, "storage.changes", json!({ "waitMs": 30_000 }));
    let reads: String = (3..20).map(|id| request(id, "kv.list", json!({}))).collect();
    peer.write((receive(1) + &changes + &reads).as_bytes());
    (3..20).for_each(|id| assert_eq!(peer.reply()["id"], id));

    // Another process wakes one, while the bridge is reading its input.
    sandbox.run("put shop/items a 7").ok();
    assert_eq!(peer.reply()["result"]["changes"], json!([{ "id": "a", "data": 7 }]));

    let body = "x".repeat(500_000);
    let send = request(20, "queue.send", json!({ "queue": "mail", "body": body }));
    peer.write((send + &reads).as_bytes());
    let replies = (0..19).map(|_| peer.reply());
    let (woken, in_turn): (Vec<_>, Vec<_>) = replies.partition(|reply| reply["id"] == 1);
    assert_eq!(woken[0]["result"][0]["body"], body);
    assert!(in_turn.iter().map(|reply| &reply["id"]).eq([20].into_iter().chain(3..20)));
    peer.end();
}

#[test]
fn a_thousand_calls_may_wait_and_the_end_of_input_answers_them() {
    let sandbox = Sandbox::live();
    // A wait that outlasted the input would get this.
    let send = request(0, "queue.send", json!({ "queue": "mail", "body": 1, "delayMs": 29_000 }));
    let input = send + &(1..=1001).map(receive).collect::<String>();
    let replies = sandbox.feed("bridge shop.jsonc", input).lines();
    assert_eq!((replies.len(), &replies[1]["id"]), (1002, &json!(1001)));
    assert!(replies[1..].iter().all(|reply| reply["result"] == json!([])));
}

#[test]
fn a_late_reply_that_nobody_reads_is_a_failure() {
    let sandbox = Sandbox::live();
    let (_, closed) = std::io::pipe().unwrap();
    Outcome::of(sandbox.command("bridge shop.jsonc").stdout(closed), receive(1))
        .fails(&["no line after 1 was run"]);
}

#[test]
fn dead_messages_are_listed_and_requeued() {
    let sandbox = with_dead(130);
    let first = sandbox.run("queue dead shop/mail --limit 1").json();
    assert_eq!(
        first["items"],
        json!([{ "id": "m0", "body": 0, "attempt": 1, "error": "no\u{7}" }])
    );
    let cursor = first["cursor"].as_str().unwrap();
    let next = sandbox.run(&format!("queue dead shop/mail --cursor {cursor}")).ids();
    assert_eq!((next.len(), next[0].as_str()), (50, "m1"));

    for (which, requeued, dead) in [("m0 m1 absent", 2, 128), ("--all", 128, 0), ("--all", 0, 0)] {
        let done = sandbox.run(&format!("queue requeue shop/mail {which}")).json();
        assert_eq!(done, json!({ "requeued": requeued }));
        let stats = json!({ "ready": 130 - dead, "delayed": 0, "leased": 0, "dead": dead });
        assert_eq!(sandbox.run("queue stats shop/mail").json(), stats);
    }
    assert_eq!(sandbox.run("stats").json()["plugins"]["shop"]["queues"]["mail"]["ready"], 130);
}

#[test]
fn a_queue_command_refuses_what_names_no_queue_or_no_message() {
    let sandbox = Sandbox::live();
    sandbox.run("queue stats shop/items").fails(&["has not declared the queue \"items\""]);
    sandbox.run("queue dead other/mail").fails(&["is not installed"]);
    sandbox.run("queue dead shop/mail --cursor x").fails(&["STORAGE_INVALID_CURSOR"]);
    for arguments in ["stats mail", "requeue shop/mail", "requeue shop/mail m0 --all"] {
        assert_eq!(sandbox.run(&format!("queue {arguments}")).code, Some(2));
    }
}

#[test]
fn the_plugin_commands_name_queues_and_feeds() {
    let sandbox = Sandbox::live();
    let installed = sandbox.run("plugin install shop.jsonc").json();
    assert_eq!(
        [&installed["queues"], &installed["changes"]],
        [&json!(["mail"]), &json!(["items"])]
    );
    for command in ["plugin list", "plugin check shop.jsonc"] {
        let storage = &sandbox.run(command).json()["storage"];
        assert_eq!(storage["mail"], json!({ "queue": { "maxAttempts": 1, "backoffMs": 1000 } }));
        assert_eq!(storage["items"]["changes"], true);
    }
    sandbox.write("new.jsonc", r#"{"slug": "shop", "version": "2.0.0", "storage": {"items": {}}}"#);
    for (files, bump, words) in [
        ("shop.jsonc new.jsonc", "major", ["loses its change feed", "is removed"]),
        ("new.jsonc shop.jsonc", "patch", ["gains a change feed", "is added"]),
    ] {
        let printed = sandbox.run(&format!("plugin diff {files}")).stdout;
        assert_eq!(serde_json::from_str::<Value>(&printed).unwrap()["bump"], bump);
        assert!(words.iter().all(|words| printed.contains(words)), "{printed}");
    }
}
