//! What counts as the same word.

use serde_json::json;

use crate::bench::{Bench, app};
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(words_are_found_in_any_script_without_case_or_accents).bridge(),
    case!(text_that_looks_like_syntax_is_only_text),
    case!(every_string_at_or_below_a_path_is_searched_and_nothing_else).rust(),
];

/// Searches run on marked documents, and again on an index that is built from them.
async fn assert_finds(t: &Bench, texts: &[&str], searches: &[(&str, &str)]) {
    let docs = t.tagged_and_searched().await;
    docs.fill(texts.iter().map(|text| json!({ "text": text }))).await;
    for _ in 0..2 {
        for (text, ids) in searches {
            assert_eq!(docs.found(text).await, *ids, "{text}");
        }
        t.store().await.reindex().await.unwrap();
    }
    t.assert_sound().await;
}

async fn words_are_found_in_any_script_without_case_or_accents(t: Bench) {
    let texts = [
        "Crème BRÛLÉE an der Straße",
        "Ёлка в Москве, мой дом",
        "我爱北京天安门，iPhone手机",
        "ΟΔΟΣ Łódź ＦＵＬＬ",
        "before\0after 😀 ann.lee@example.com",
        "東京タワーへ行く",
    ];
    let searches = [
        ("creme brulee STRASSE", "0"),
        ("cre\u{300}me", "0"),
        ("елка МОСКВЕ", "1"),
        ("мои", ""),
        ("北京", "2"),
        ("天安门 iphone", "2"),
        ("京", "5 2"),
        ("京北", ""),
        ("οδός lodz full", "3"),
        ("after\0before", "4"),
        ("ann.lee@example.com", "4"),
        ("lee", "4"),
        ("😀", ""),
        ("タワー", "5"),
    ];
    assert_finds(&t, &texts, &searches).await;
}

async fn text_that_looks_like_syntax_is_only_text(t: Bench) {
    let texts = ["cats AND dogs", "cats or not", "#1 ~dogs 100% it's"];
    let searches = [
        ("cats AND", "0"),
        ("cats OR dogs", ""),
        ("NOT cats", "1"),
        ("\"dogs cats", "0"),
        ("cat*", ""),
        ("-cats & (dogs) | !", "0"),
        ("#1 ~dogs", "2"),
        ("it’s 100%", "2"),
        ("'; DROP TABLE x; --", ""),
        ("* % _ \\ # ~ ?1 $2", ""),
        ("#", ""),
        ("", ""),
    ];
    assert_finds(&t, &texts, &searches).await;
}

async fn every_string_at_or_below_a_path_is_searched_and_nothing_else(t: Bench) {
    let docs = t.load(app("1.0.0", json!({ "search": { "fields": ["a.b", "e[].t"] } }))).await;
    docs.fill([
        r#"{"a":{"b":{"key":["d\u0065ep",{"k":"line\nbreak"},77,true]},"c":"beside"}}"#,
        r#"{"e":[{"t":"first"},{"u":"other"},"bare",{"t":["second"]}]}"#,
        r#""outside""#,
    ])
    .await;
    assert_eq!(docs.found("deep break").await, "0");
    assert_eq!(docs.found("first second").await, "1");
    let others = json!({ "text": "key 77 true beside other bare outside", "match": "any" });
    assert_eq!(docs.hits(others).await, "");
}
