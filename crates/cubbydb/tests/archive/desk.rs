//! A plugin with all that format 2 added: terms, searches, a feed, a queue, and the host's additions.
//!
//! It keeps its cursors and a receipt in its own key-value store, so a fixture has them as they were given out.

use std::time::Duration;

use cubbydb::{
    Additions, Collection, ErrorKind, Manifest, Message, Plugin, Query, Receive, Retry, Search,
    Since, Store, field,
};
use serde_json::{Value, json};

use crate::sample::{CENTURY, assert_fails};

/// What [`fill`] stores.
pub(crate) const RECORDS: u64 = 15;

fn manifest() -> Manifest {
    let text = r#"{ "slug": "desk", "version": "2.0.0", "storage": {
        "tickets": {
            "indexes": [["tags[]", "n"], "from.rank"],
            "uniqueIndexes": ["lower(from.email)"],
            "search": { "fields": ["subject"], "language": "english" },
            "changes": true
        },
        "mail": { "queue": { "maxAttempts": 1, "backoffMs": 5 } }
    } }"#;
    Manifest::parse(text).unwrap()
}

fn ticket(n: u8, email: &str, subject: &str) -> Value {
    let from = json!({ "email": email, "rank": 9 - n });
    json!({ "n": n, "tags": ["all", n % 2], "from": from, "subject": subject, "notes": [{ "by": email }] })
}

fn tagged() -> Query {
    Query::new().filter(field("tags[]").eq("all")).desc("n")
}

async fn opened(store: &Store) -> (Plugin, Collection<Value>) {
    let desk = store.load(manifest()).await.unwrap();
    let tickets = desk.collection("tickets").unwrap();
    (desk, tickets)
}

pub(crate) async fn fill(store: &Store) {
    let (desk, tickets) = opened(store).await;
    for (id, n, email, subject) in [
        ("t1", 1, "Ann@Example.com", "Parcels arrive late"),
        ("t2", 2, "ÉMILE@example.com", "A parcel at the Café 東京都 for user_id"),
        ("t3", 3, "cy@example.com", "Refund"),
        ("gone", 4, "di@example.com", "Parcel lost"),
    ] {
        tickets.put(id, &ticket(n, email, subject)).await.unwrap();
    }
    let additions = Additions::new(|c| c.index(["lower(notes[].by)"]).search(["from"]));
    store.extend("desk/tickets", additions.unwrap()).await.unwrap();
    // It merges the words so far. Those of the writes below are only marked.
    store.reindex().await.unwrap();

    let feed = tickets.changes(Since::now()).await.unwrap().cursor;
    tickets.delete("gone").await.unwrap();
    tickets.put("t3", &ticket(3, "cy@example.com", "Refunds for two late parcels")).await.unwrap();
    tickets.with_ttl(CENTURY).put("t5", &ticket(5, "ed@example.com", "Thanks")).await.unwrap();

    let mail = desk.queue::<u8>("mail").unwrap();
    let messages = ["dead", "dead too", "leased"].map(|id| Message::new(0).id(id));
    mail.send_many(messages).await.unwrap();
    let leased = mail.receive(Receive::new().limit(3).lease(CENTURY)).await.unwrap();
    for delivery in &leased[..2] {
        assert!(mail.retry(&delivery.receipt, Retry::new().error("no, é")).await.unwrap());
    }
    let messages = [Message::new(1).id("ready"), Message::new(2).id("delayed").delay(CENTURY)];
    mail.send_many(messages).await.unwrap();

    let found = tickets.search(Search::new("parcel").limit(1)).await.unwrap();
    desk.kv().set("scores", &scores(&tickets).await).await.unwrap();
    for (name, token) in [
        ("feed", Some(feed)),
        ("receipt", Some(leased[2].receipt.clone())),
        ("dead", mail.dead(1, None).await.unwrap().cursor),
        ("tagged", tickets.query(tagged().limit(1)).await.unwrap().cursor),
        ("search", found.cursor),
    ] {
        desk.kv().set(name, &token.unwrap()).await.unwrap();
    }
}

/// Leaves a deletion in the feed and marks in the word indexes, which a restore brings neither of.
pub(crate) async fn leave_traces(store: &Store) {
    let tickets = opened(store).await.1;
    tickets.put("gone", &ticket(4, "di@example.com", "Parcel lost")).await.unwrap();
    tickets.delete("gone").await.unwrap();
}

async fn scores(tickets: &Collection<Value>) -> Vec<String> {
    let hits = tickets.search(Search::new("late parcel").any()).await.unwrap().items;
    hits.iter().map(|hit| format!("{} {:.9}", hit.id, hit.score)).collect()
}

async fn token(desk: &Plugin, name: &str) -> String {
    desk.kv().get(name).await.unwrap().unwrap()
}

/// A feed's cursor holds only in the very database that gave it out.
pub(crate) async fn assert_feed_goes_on(store: &Store) {
    let (desk, tickets) = opened(store).await;
    let page = tickets.changes(Since::cursor(token(&desk, "feed").await)).await.unwrap();
    let changes: Vec<_> = page.changes.iter().map(|it| (&*it.id, it.data.is_some())).collect();
    assert_eq!(changes, [("t3", true), ("t5", true), ("gone", false)]);
}

/// Checks through the public calls that a store holds what [`fill`] stores, and that writes keep it up.
pub(crate) async fn assert_whole(store: &Store) {
    let (desk, tickets) = opened(store).await;
    assert!(desk.report().built.is_empty() && desk.report().built_search.is_empty());
    let host = store.collection::<Value>("desk/tickets").await.unwrap();
    let ids = async |query| -> Vec<_> {
        host.query(query).await.unwrap().items.into_iter().map(|item| item.id).collect()
    };
    let found = async |tickets: &Collection<Value>, search| -> Vec<_> {
        tickets.search(search).await.unwrap().items.into_iter().map(|hit| hit.id).collect()
    };

    assert_eq!(ids(Query::new().asc("from.rank")).await, ["t5", "t3", "t2", "t1"]);
    for term in ["lower(from.email)", "lower(notes[].by)"] {
        assert_eq!(ids(Query::new().filter(field(term).eq("Émile@EXAMPLE.com"))).await, ["t2"]);
    }
    let next = tickets.query(tagged().cursor(token(&desk, "tagged").await)).await.unwrap();
    assert_eq!(next.items.iter().map(|item| &item.id).collect::<Vec<_>>(), ["t3", "t2", "t1"]);
    let clash = tickets.put("t6", &ticket(6, "ann@example.COM", "")).await;
    assert_fails(clash, ErrorKind::UniqueViolation, &["from.email"]);

    assert_eq!(desk.kv().get("scores").await.unwrap(), Some(scores(&tickets).await));
    assert_eq!(found(&tickets, Search::new("cafe 京都 user")).await, ["t2"]);
    let next = Search::new("parcel").cursor(token(&desk, "search").await);
    assert_eq!(found(&tickets, next).await, ["t3", "t2"]);
    assert_eq!(found(&host, Search::new("emile")).await, ["t2"]);

    let start = tickets.changes(Since::start()).await.unwrap();
    assert_eq!(start.changes.len(), 4);
    tickets.put("t1", &ticket(7, "ann@example.com", "Solved")).await.unwrap();
    let next = tickets.changes(Since::cursor(start.cursor)).await.unwrap().changes;
    assert_eq!(next.iter().map(|change| &change.id).collect::<Vec<_>>(), ["t1"]);
    assert_eq!(found(&tickets, Search::new("late solved").any()).await, ["t1", "t3"]);
    assert_eq!(ids(tagged().limit(1)).await, ["t1"]);

    let mail = desk.queue::<u8>("mail").unwrap();
    let states = json!({ "ready": 1, "delayed": 1, "leased": 1, "dead": 2 });
    assert_eq!(json!(mail.stats().await.unwrap()), states);
    let dead = mail.dead(10, Some(&token(&desk, "dead").await)).await.unwrap().items;
    let letter = json!({ "id": "dead too", "body": 0, "attempt": 1, "error": "no, é" });
    assert_eq!(json!(dead), json!([letter]));
    assert!(mail.ack(&token(&desk, "receipt").await).await.unwrap());
    let due = mail.receive(Receive::new().limit(10).lease(Duration::from_secs(60))).await.unwrap();
    assert_eq!(due.iter().map(|it| (&*it.id, it.body)).collect::<Vec<_>>(), [("ready", 1)]);
    assert_eq!(store.check().await.unwrap().problems, []);
}
