//! Messages travel in every state, and a feed begins anew.

use std::time::Duration;

use cubbydb::archive::{self, Origin, Transfer};
use cubbydb::{ErrorKind, Manifest, Message, Receive, Retries, Retry, Since, Store};
use serde_json::{Value, json};

use crate::backends::Backend;
use crate::sample::{self, CENTURY, assert_fails, backed_up, restore};

crate::trials! {
    crate::any => [
        messages_keep_their_state_in_a_copy_a_backup_and_a_restore,
        a_restore_ends_every_cursor_of_a_feed,
    ],
    crate::is_sqlite => [messages_are_listed_as_left_behind_by_a_handback_to_emdash],
}

fn shop(version: &str, queues: &[&str]) -> Manifest {
    let shop = Manifest::builder("shop").version(version).collection("docs", |c| c.changes());
    let twice = Retries::default().max_attempts(2).backoff(Duration::ZERO);
    queues.iter().fold(shop, |shop, name| shop.queue(name, twice)).build().unwrap()
}

/// Gives the receipt of the message that is leased. The queue `old` is no longer declared.
async fn fill(store: &Store) -> String {
    let plugin = store.load(shop("1.0.0", &["mail", "old"])).await.unwrap();
    plugin.queue::<u8>("old").unwrap().send(Message::new(7)).await.unwrap();
    let (mail, mut receipt) = (plugin.queue::<u8>("mail").unwrap(), String::new());
    for (id, deliveries, failures) in [("dead", 2, 2), ("leased", 1, 0), ("retried", 1, 1)] {
        mail.send(Message::new(0).id(id)).await.unwrap();
        for attempt in 0..deliveries {
            let delivery = mail.receive(Receive::new().lease(CENTURY)).await.unwrap().remove(0);
            if attempt < failures {
                assert!(mail.retry(&delivery.receipt, Retry::new().error("no, é")).await.unwrap());
            } else {
                receipt = delivery.receipt;
            }
        }
    }
    mail.send_many([Message::new(1).id("new"), Message::new(2).delay(CENTURY)]).await.unwrap();
    store.load(shop("2.0.0", &["mail"])).await.unwrap();
    receipt
}

async fn assert_kept(store: &Store, receipt: &str) {
    let plugin = store.plugin("shop").await.unwrap().unwrap();
    assert_fails(plugin.queue::<u8>("old"), ErrorKind::AccessDenied, &[]);
    assert_eq!(store.stats().await.unwrap().plugins["shop"].queues["old"].states.ready, 1);
    let mail = plugin.queue::<u8>("mail").unwrap();
    let states = json!({ "ready": 2, "delayed": 1, "leased": 1, "dead": 1 });
    assert_eq!(json!(mail.stats().await.unwrap()), states);
    let letter = json!({ "id": "dead", "body": 0, "attempt": 2, "error": "no, é" });
    assert_eq!(json!(mail.dead(10, None).await.unwrap().items), json!([letter]));
    mail.send(Message::new(3).id("later")).await.unwrap();
    let due = mail.receive(Receive::new().limit(10)).await.unwrap();
    let attempts: Vec<_> = due.iter().map(|it| (&*it.id, it.attempt)).collect();
    assert_eq!(attempts, [("retried", 2), ("new", 1), ("later", 1)]);
    assert!(mail.retry(&due[0].receipt, Retry::new()).await.unwrap());
    assert_eq!(mail.stats().await.unwrap().dead, 2);
    assert!(mail.ack(receipt).await.unwrap());
    assert_eq!(store.check().await.unwrap().problems, []);
}

async fn messages_keep_their_state_in_a_copy_a_backup_and_a_restore(backend: Backend) {
    let (_source, original) = sample::empty(Backend::Memory).await;
    let receipt = fill(&original).await;
    let (_first, copied) = sample::receiving(backend).await;
    archive::copy(&original, &copied, &Transfer::new()).await.unwrap();
    let file = backed_up(&copied).await;
    assert_kept(&copied, &receipt).await;
    for store in [copied, original] {
        restore(&file, &store, &Transfer::new().replace(true)).await.unwrap();
        assert_kept(&store, &receipt).await;
    }
}

async fn a_restore_ends_every_cursor_of_a_feed(backend: Backend) {
    let (_database, store) = sample::empty(backend).await;
    let docs = store.load(shop("1.0.0", &[])).await.unwrap().collection::<Value>("docs").unwrap();
    docs.put("a", &json!(1)).await.unwrap();
    let (cursor, file) =
        (docs.changes(Since::start()).await.unwrap().cursor, backed_up(&store).await);
    restore(&file, &store, &Transfer::new().replace(true)).await.unwrap();

    let docs = store.collection::<Value>("shop/docs").await.unwrap();
    let start = docs.changes(Since::start()).await.unwrap();
    docs.put("b", &json!(2)).await.unwrap();
    assert_fails(docs.changes(Since::cursor(cursor)).await, ErrorKind::InvalidCursor, &["restore"]);
    let next = docs.changes(Since::cursor(&start.cursor)).await.unwrap();
    let expected = json!([[{ "id": "a", "data": 1 }], [{ "id": "b", "data": 2 }]]);
    assert_eq!(json!([start.changes, next.changes]), expected);
}

async fn messages_are_listed_as_left_behind_by_a_handback_to_emdash(backend: Backend) {
    let ((site, _), (_database, store)) =
        (crate::emdash::site(backend, "emdash").await, sample::empty(backend).await);
    crate::emdash::migrate(&site, &store).await;
    fill(&store).await;
    let origin = Origin::emdash(&site.url()).await.unwrap();
    let handback = archive::hand_back(&store, &origin, &Transfer::new()).await.unwrap();
    let messages = handback.left_behind.iter().filter(|left| left.reason.contains("no queues"));
    assert_eq!(messages.count(), 6);
    let stored = "SELECT count(*) FROM _plugin_storage WHERE plugin_id = 'shop'";
    assert_eq!(site.sql(stored).await, Some(0));
}
