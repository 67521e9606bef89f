//! The targets of text search.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use cubbydb::Search;
use serde_json::value::to_raw_value;

use crate::fixture::with_plugin;
use crate::targets::{accepted, collections, reply};

/// A text that finds anything finds the document that holds it, with stems and without.
pub(crate) fn words(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let document = to_raw_value(&serde_json::json!({ "t": text, "u": -1 })).unwrap();
    with_plugin(async |plugin| {
        for collection in collections(plugin) {
            collection.put("text", &document).await.unwrap();
            let all = Search::new(&*text);
            let Some(any) = accepted(collection.search(all.clone().any()).await) else { return };
            for search in [all.clone(), all.prefix()] {
                if let Some(hits) = accepted(collection.search(search).await) {
                    let is_found = hits.items.iter().any(|hit| hit.id == "text" && hit.score > 0.0);
                    assert_eq!(is_found, !any.items.is_empty());
                }
            }
        }
    });
}

/// The input is the parameters of a search, without their opening.
pub(crate) fn search(input: &[u8]) {
    let opening =
        r#"{"jsonrpc":"2.0","id":1,"method":"storage.search","params":{"collection":"docs","#;
    let message = [opening.as_bytes(), input, b"}}"].concat();
    with_plugin(async |plugin| drop(reply(plugin, &message).await));
}

/// The input as a cursor, and as the content of one whose checksum is right. It may carry any weights,
/// but gives only matches, with scores that are numbers.
pub(crate) fn cursor(input: &[u8]) {
    let seal = |content: &[u8]| {
        let checksum = crc32fast::hash(&[b"app\0docs\x001 word/", content].concat());
        URL_SAFE_NO_PAD.encode([content, &checksum.to_be_bytes()].concat())
    };
    with_plugin(async |plugin| {
        let [docs, _] = collections(plugin);
        let real = docs.search(Search::new("word").limit(1)).await.unwrap().cursor.unwrap();
        let content = URL_SAFE_NO_PAD.decode(&real).unwrap();
        assert_eq!(seal(&content[..content.len() - 4]), real);
        for cursor in [String::from_utf8_lossy(input).into_owned(), seal(input)] {
            let hits = accepted(docs.search(Search::new("word").cursor(cursor)).await);
            for hit in hits.into_iter().flat_map(|hits| hits.items) {
                assert!(hit.data.get().contains("word") && hit.score.is_finite());
            }
        }
    });
}
