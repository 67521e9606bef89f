//! The targets of queues and change feeds.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use cubbydb::{Message, Queue, Receive, Retry, Since};

use crate::fixture::{block_on, plugin, with_plugin};
use crate::targets::{accepted, reply};

/// Three messages, under their only lease.
async fn hold(jobs: &Queue<u8>) -> Vec<String> {
    jobs.send_many((0..3).map(|n| Message::new(n).id(n.to_string()))).await.unwrap();
    let held = jobs.receive(Receive::new().limit(3).lease(Duration::from_secs(600))).await.unwrap();
    held.into_iter().map(|delivery| delivery.receipt).collect()
}

/// The input as a receipt, and as the end of one. No text but the real one reaches a message.
pub(crate) fn receipt(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    with_plugin(async |plugin| {
        let jobs = plugin.queue("jobs").unwrap();
        let real = hold(&jobs).await.remove(0);
        for forged in [text.to_string(), format!("{real}{text}")].iter().filter(|it| **it != real) {
            assert!(!jobs.extend(forged, Duration::from_secs(1)).await.unwrap());
            assert!(!jobs.retry(forged, Retry::new()).await.unwrap());
            assert!(!jobs.ack(forged).await.unwrap());
            assert_eq!(jobs.ack_many([forged]).await.unwrap(), 0);
        }
        assert_eq!(jobs.stats().await.unwrap().leased, 3);
    });
}

/// The input is a queue's method, a space, and its parameters without their opening.
pub(crate) fn call(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let (method, params) = text.split_once(' ').unwrap_or((&text, ""));
    with_plugin(async |plugin| {
        let receipt = hold(&plugin.queue("jobs").unwrap()).await.remove(0);
        let params = format!(r#"{{"queue":"jobs"{}}}"#, params.replace('@', &receipt));
        let message =
            format!(r#"{{"jsonrpc":"2.0","id":1,"method":"queue.{method}","params":{params}}}"#);
        reply(plugin, message.as_bytes()).await;
    });
}

/// The input as a cursor, and as the content of one whose checksum is right, which `real` proves.
fn cursors(scope: &str, real: &str, input: &[u8]) -> [String; 2] {
    let seal = |content: &[u8]| {
        let checksum = crc32fast::hash(&[scope.as_bytes(), content].concat());
        URL_SAFE_NO_PAD.encode([content, &checksum.to_be_bytes()].concat())
    };
    assert_eq!(seal(&content(real)), real);
    [String::from_utf8_lossy(input).into_owned(), seal(input)]
}

fn content(cursor: &str) -> Vec<u8> {
    let bytes = URL_SAFE_NO_PAD.decode(cursor).unwrap();
    bytes[..bytes.len() - 4].to_vec()
}

/// Any cursor gives an end of the dead letters.
pub(crate) fn dead_cursor(input: &[u8]) {
    with_plugin(async |plugin| {
        let jobs = plugin.queue("jobs").unwrap();
        for receipt in hold(&jobs).await {
            jobs.retry(&receipt, Retry::new()).await.unwrap();
        }
        let (all, first) = (jobs.dead(9, None).await.unwrap(), jobs.dead(1, None).await.unwrap());
        for cursor in cursors("app\0jobs\0dead", &first.cursor.unwrap(), input) {
            let page = accepted(jobs.dead(9, Some(&cursor)).await);
            assert!(page.is_none_or(|page| all.items.ends_with(&page.items)));
        }
    });
}

/// Any cursor is refused, or leads to the feed's end. An `@` in the input stands for the feed's epoch.
pub(crate) fn feed_cursor(input: &[u8]) {
    let docs = plugin().collection::<Box<serde_json::value::RawValue>>("docs").unwrap();
    block_on(async {
        let real = docs.changes(Since::now()).await.unwrap().cursor;
        let progress: serde_json::Value = serde_json::from_slice(&content(&real)).unwrap();
        let input =
            String::from_utf8_lossy(input).replace('@', progress["epoch"].as_str().unwrap());
        for mut cursor in cursors("app\0docs\0changes", &real, input.as_bytes()) {
            for pages in 0.. {
                let page = accepted(docs.changes(Since::cursor(cursor).limit(5)).await);
                let Some(page) = page.filter(|page| page.has_more) else { break };
                assert!(pages < 20, "the feed does not end");
                cursor = page.cursor;
            }
        }
    });
}
