//! `find`.

use std::future::ready;
use std::time::Duration;

use cubbydb::operator::{Findings, Json};
use cubbydb::{Error, ErrorKind, Message, Plugin, Receive, Retry};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::Rig;

/// Each hit as `PLUGIN/COLLECTION/ID`.
pub(crate) async fn find(t: &Rig, text: &str) -> Vec<String> {
    let mut all = Vec::new();
    let keep = |Findings { found, .. }| {
        all.extend(found.iter().map(|it| format!("{}/{}/{}", it.plugin, it.collection, it.id)));
        ready(Ok::<_, Error>(()))
    };
    t.operator.find(text, keep).await.unwrap();
    all
}

/// Where [`scatter`] leaves `zoe@example.com`.
pub(crate) const SCATTERED: [&str; 10] = [
    "app/$kv/by:zoe@example.com",
    "app/$kv/owner",
    "app/docs/key",
    "app/docs/value",
    "app/docs/zoe@example.com",
    "app/$queue:mail/body",
    "app/$queue:mail/error",
    "gone/docs/left",
    "$host/$kv/sessions:1",
    "$host/$kv/users:zoe@example.com",
];

/// Stores an address in every kind of place, beside records without it.
pub(crate) async fn scatter(t: &Rig) -> Plugin {
    let text = "Zoe@Example.com";
    let docs =
        json!({ "indexes": ["to", "cc[]"], "search": { "fields": ["to"] }, "changes": true });
    let app = t.load("app", json!({ "docs": docs, "mail": { "queue": {} } })).await;
    let (docs, mail) =
        (app.collection::<Value>("docs").unwrap(), app.queue::<Value>("mail").unwrap());
    docs.put("value", &json!({ "to": format!("write to {text}"), "cc": [text] })).await.unwrap();
    docs.put("key", &json!({ "votes": { text: 1 } })).await.unwrap();
    docs.put("zoe@example.com", &json!({})).await.unwrap();
    docs.put("other", &json!({ "to": "al@example.com" })).await.unwrap();
    docs.with_ttl(Duration::from_millis(1)).put("expired", &json!({ "to": text })).await.unwrap();
    t.clock.advance(Duration::from_millis(1));
    for (key, value) in [("owner", text), ("by:zoe@example.com", ""), ("other", "")] {
        app.kv().set(key, value).await.unwrap();
    }
    for (id, body) in [("error", ""), ("body", text), ("other", "")] {
        mail.send(Message::new(json!({ "to": body })).id(id)).await.unwrap();
    }
    let first = mail.receive(Receive::new()).await.unwrap().remove(0);
    mail.retry(&first.receipt, Retry::new().error(format!("{text} bounced"))).await.unwrap();
    let gone = t.load("gone", json!({ "docs": {} })).await;
    gone.collection("docs").unwrap().put("left", &json!([[text]])).await.unwrap();
    t.store.remove("gone").await.unwrap();
    for (key, value) in [("sessions:1", text), ("users:zoe@example.com", ""), ("other", "")] {
        t.store.provider().set(key, value).await.unwrap();
    }
    app
}

pub(crate) async fn text_is_found_wherever_it_is_kept(t: &Rig) {
    scatter(t).await;
    assert_eq!(find(t, "ZOE@example.com").await, SCATTERED);
}

async fn store(t: &Rig, documents: &[&str]) -> Plugin {
    let app = t.load("app", json!({ "docs": {}, "mail": { "queue": {} } })).await;
    let raw = |(at, text): (usize, &&str)| {
        (at.to_string(), RawValue::from_string((*text).to_owned()).unwrap())
    };
    app.collection::<Json>("docs")
        .unwrap()
        .put_many(documents.iter().enumerate().map(raw))
        .await
        .unwrap();
    app
}

pub(crate) async fn case_escapes_and_spelling_hide_nothing(t: &Rig) {
    let names = [
        r#""ZOË STRASSE""#,
        r#""zo\u00eb Straße""#,
        "\"Zoe\u{308} straße\"",
        r#""[\"Zo\\u00eb straße\"]""#,
    ];
    store(
        t,
        &[
            &names[..],
            &[r#""zoe strasse""#, "[4915550123]", r#""a\/b \"c\"""#, r#""ΟΔΟΣ""#, r#""İZMİR""#],
        ]
        .concat(),
    )
    .await;
    t.store.provider().set("k", r#"{"name":"Zo\u00eb Stra\u00dfe"}"#).await.unwrap();
    t.store.provider().set("cut", r#"["\ud83d", "\ud83d 5550124"]"#).await.unwrap();
    assert_eq!(find(t, "5550124").await, ["$host/$kv/cut"]);
    let named = ["app/docs/0", "app/docs/1", "app/docs/2", "app/docs/3", "$host/$kv/k"];
    assert_eq!(find(t, "zoë straße").await, named);
    for (text, id) in [("5550123", 5), (r#"a/b "c""#, 6), ("οδος", 7), ("izmir", 8)] {
        assert_eq!(find(t, text).await, [format!("app/docs/{id}")]);
    }
}

pub(crate) async fn what_is_not_anybodys_text_is_not_found(t: &Rig) {
    let app = store(t, &[r#"{"a":"x\nancy","b":null,"c":["an","na"]}"#]).await;
    app.queue::<u8>("mail").unwrap().send(Message::new(1).id("m")).await.unwrap();
    app.settings().set("token", "hunter2").await.unwrap();
    t.store.provider().set("k", r#"{"a":"x\nancy"}"#).await.unwrap();
    for text in ["nancy", "null", "anna", "\",\"", "body", "error", "hunter", "%", "_"] {
        assert_eq!(find(t, text).await, [""; 0], "{text}");
    }
    assert_eq!(find(t, "token").await, ["app/$kv/settings:token"]);
    for (text, kind) in
        [(" ", ErrorKind::InvalidArgument), (&"x".repeat(5000), ErrorKind::LimitExceeded)]
    {
        assert_eq!(t.operator.erase(text, drop).await.unwrap_err().kind(), kind);
    }
}
