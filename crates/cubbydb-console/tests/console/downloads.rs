//! Tickets, file names and downloads that fail.

use cubbydb_console::Options;
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;

use crate::rig::{Site, notes};
use crate::serving::Serving;

fn export() -> Value {
    notes(json!({ "csv": false, "columns": [] }))
}

#[tokio::test]
async fn a_ticket_works_once() {
    let site = Site::new(Options::new()).await;
    let (_, offer) = site.call("export", export()).await;
    let line = format!("GET /{}", offer["url"].as_str().unwrap());
    assert_eq!(site.send(&format!("GET /download/{}", site.login), &[], "").await.status(), 404);
    assert_eq!(site.send(&line, &[("sec-fetch-site", "cross-site")], "").await.status(), 403);

    let file = site.send(&line, &[], "").await;
    assert_eq!(file.body(), "{\"id\":\"n1\",\"data\":{\"text\":\"first note\"}}\n");
    let disposition = r#"attachment; filename="acme-pad-notes.jsonl""#;
    assert_eq!(file.headers()["content-disposition"], disposition);
    assert_eq!(site.send(&line, &[], "").await.status(), 404);
}

#[tokio::test]
async fn what_fails_before_the_first_byte_gives_no_ticket() {
    let site = Site::new(Options::new()).await;
    let (status, answer) = site.call("export-found", json!({ "text": " " })).await;
    assert_eq!((status, &answer["error"]["message"]), (400, &json!("the text to find is empty")));
}

#[tokio::test]
async fn a_download_that_fails_half_way_lacks_its_last_chunk() {
    let site = Site::new(Options::new()).await;
    let plugin = site.store.plugin("@acme/pad").await.unwrap().unwrap();
    let many = (0..500).map(|number| (number.to_string(), json!(number)));
    plugin.collection::<Value>("notes").unwrap().put_many(many).await.unwrap();
    let serving = Serving::start(&site).await;

    for fails in [false, true] {
        let (_, offer) = site.call("export", export()).await;
        if fails {
            site.store.close().await.unwrap();
        }
        let mut connection =
            serving.send(&format!("GET /{}", offer["url"].as_str().unwrap()), "").await;
        let mut received = Vec::new();
        connection.read_to_end(&mut received).await.unwrap();
        assert_eq!(received.ends_with(b"\r\n0\r\n\r\n"), !fails);
    }
}
