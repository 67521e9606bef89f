//! The words and stems that stored indexes hold. If a change here or in a dependency moves one, those
//! indexes need a migration that builds them again.

use cubbydb::{Manifest, Store};
use serde_json::json;

/// Each language, a text, and what an index has for it: its length, and then each key and its count.
const PINNED: &[(&str, &str, &str)] = &[
    (
        "",
        "The THE it’s ann.lee@example.com user_id 3.14 1,000 e-mail",
        "10 1,000 1 3.14 1 ann 1 ann.lee 1 com 1 e 1 example 1 example.com 1 id 1 it 1 it's 1 lee 1 mail 1 the 2 user 1 user_id 1",
    ),
    (
        "",
        "Crème Straße İstanbul ΟΔΟΣ Łódź ﬁn ２ ёж мой 😀",
        "9 2 1 creme 1 fin 1 istanbul 1 lodz 1 strasse 1 οδοσ 1 еж 1 мой 1",
    ),
    (
        "",
        "北京市 タワー 한국어 ไทย हिन्दी שָׁלוֹם كَتَبَ",
        "15 שלום 1 كتب 1 हिन्दी 1 ท 1 ทย 1 ย 1 ไ 1 ไท 1 タ 1 タワ 1 ワ 1 ワー 1 ー 1 京 1 京市 1 北 1 北京 1 市 1 국 1 국어 1 어 1 한 1 한국 1",
    ),
    ("arabic", "الكتاب", "1 ~الكتاب 1 كتاب 1"),
    ("danish", "bøgerne", "1 bog 1 ~bogerne 1"),
    ("dutch", "boeken", "1 boek 1 ~boeken 1"),
    (
        "english",
        "running runs deliveries generously",
        "4 deliveri 1 generous 1 run 2 ~deliveries 1 ~generously 1 ~running 1 ~runs 1",
    ),
    ("finnish", "taloissa", "1 talo 1 ~taloissa 1"),
    ("french", "chevaux continuées", "2 cheval 1 continu 1 ~chevaux 1 ~continuees 1"),
    ("german", "Häusern", "1 haus 1 ~hausern 1"),
    ("greek", "ανθρώπων", "1 ~ανθρωπων 1 ανθρωπ 1"),
    ("hungarian", "házakban", "1 haz 1 ~hazakban 1"),
    ("italian", "parlando", "1 parl 1 ~parlando 1"),
    ("norwegian", "bilene", "1 bil 1 ~bilene 1"),
    ("portuguese", "meninas", "1 menin 1 ~meninas 1"),
    ("romanian", "copiilor", "1 cop 1 ~copiilor 1"),
    ("russian", "книгами", "1 ~книгами 1 книг 1"),
    (
        "spanish",
        "corriendo información informaciones",
        "3 corr 1 inform 2 ~corriendo 1 ~informacion 1 ~informaciones 1",
    ),
    ("swedish", "flickorna", "1 flick 1 ~flickorna 1"),
    ("tamil", "மரங்கள்", "1 ~மரங்கள் 1 மரங் 1"),
    ("turkish", "kitaplar", "1 kitap 1 ~kitaplar 1"),
];

async fn stored(language: &str, text: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("words.db");
    let store = Store::open(path.to_str().unwrap()).await.unwrap();
    let manifest = Manifest::builder("app").collection("docs", |c| match language {
        "" => c.search(["text"]),
        _ => c.search(["text"]).language(language),
    });
    let docs = store.load(manifest.build().unwrap()).await.unwrap().collection("docs").unwrap();
    docs.put("a", &json!({ "text": text })).await.unwrap();
    store.reindex().await.unwrap();

    let file = rusqlite::Connection::open(path).unwrap();
    let select = |sql: &str| file.query_row(sql, [], |row| row.get::<_, String>(0)).unwrap();
    let words = select("SELECT min(name) FROM sqlite_master WHERE name GLOB 'cubby_s[0-9]*'");
    select(&format!("SELECT content FROM {words} WHERE word = '#1'"))
}

#[tokio::test]
async fn words_and_stems_stay_as_they_are_stored() {
    let mut found = Vec::new();
    for (language, text, _) in PINNED {
        found.push(stored(language, text).await);
    }
    assert_eq!(found, Vec::from_iter(PINNED.iter().map(|(.., keys)| *keys)));
}
