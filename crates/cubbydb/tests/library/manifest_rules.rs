//! What a manifest may say.

use cubbydb::{ErrorKind, Manifest};
use serde_json::{Value, json};

fn parse(json: Value) -> cubbydb::Result<Manifest> {
    Manifest::parse(&json.to_string())
        .inspect_err(|e| assert_eq!(e.kind(), ErrorKind::InvalidManifest))
}

fn with_indexes(indexes: impl Into<Value>) -> cubbydb::Result<Manifest> {
    parse(json!({ "slug": "a", "storage": { "c": { "indexes": indexes.into() } } }))
}

#[test]
fn a_calendar_version_is_read_without_its_leading_zeros() {
    for (given, read) in [("2026.01.15", "2026.1.15"), ("2026.00.05-rc.1+07", "2026.0.5-rc.1+07")] {
        let manifest = parse(json!({ "slug": "a", "version": given })).unwrap();
        assert_eq!(manifest.version().as_deref(), Some(read));
    }
}

#[test]
fn an_id_allows_more_plugin_names_than_a_slug() {
    let (longest, too_long) = ("a".repeat(64), "a".repeat(65));
    let both = ["a", "a-b_9", &longest];
    let id_only = ["@acme/forms", "3d-viewer"];
    let neither =
        ["", "Forms", "-a", "a b", "a/b", "@acme", "@acme/", "@a/b/c", "é", "a\n", "..", &too_long];
    for name in both.iter().chain(&id_only).chain(&neither) {
        assert_eq!(parse(json!({ "slug": name })).is_ok(), both.contains(name), "{name:?}");
        let renamed = Manifest::builder("a").build().unwrap().with_id(name);
        for manifest in [parse(json!({ "id": name })), Manifest::builder(name).build(), renamed] {
            assert_eq!(
                manifest.is_ok_and(|m| m.id() == *name),
                !neither.contains(name),
                "{name:?}"
            );
        }
    }
}

#[test]
fn an_id_allows_more_collection_names_than_a_slug() {
    let (both, id_only) = (["a", "a_9"], ["auditLog", "audit-log", "A"]);
    let neither = ["", "9a", "_a", "$kv", "a.b", "a b", "é"];
    for name in both.into_iter().chain(id_only).chain(neither) {
        let is_valid = |key: &str| parse(json!({ key: "a", "storage": { name: {} } })).is_ok();
        let in_code = Manifest::builder("a").collection(name, |c| c).build().is_ok();
        assert_eq!(is_valid("slug"), both.contains(&name), "{name:?}");
        assert_eq!([is_valid("id"), in_code], [!neither.contains(&name); 2], "{name:?}");
    }
}

#[test]
fn an_index_holds_distinct_terms() {
    assert!(
        with_indexes(json!(["a", "Z_9", ["a", "A"], "a.b", "_a", "a-b", ["a[].b", "lower(a)"]]))
            .is_ok()
    );
    for index in json!([
        "",
        "a.",
        "a[][]",
        ["a[]", "b[]"],
        "9a",
        "-a",
        "a'",
        "é",
        1,
        null,
        {},
        [],
        ["a", "a"],
        [["a"]]
    ])
    .as_array()
    .unwrap()
    {
        assert!(with_indexes(json!([index])).is_err(), "{index}");
    }
    let in_code = Manifest::builder("a").collection("c", |c| c.unique(["a[]"])).build();
    assert_eq!(in_code.unwrap_err().kind(), ErrorKind::InvalidManifest);
}

#[test]
fn the_hosts_keys_are_ignored_and_ours_may_be_absent_or_empty() {
    let text =
        r#"{"slug":"a","hooks":1,"hooks":[1e999],"admin":{"pages":[],"settingsSchema":{"x":7}}}"#;
    assert_eq!(Manifest::parse(text).unwrap().collections(), []);
    assert_eq!(parse(json!({ "slug": "a", "storage": {} })).unwrap().version(), None);
    let storage = json!({ "b": {}, "a": { "indexes": [], "uniqueIndexes": [] } });
    let manifest = parse(json!({ "slug": "a", "storage": storage })).unwrap();
    assert!(
        manifest
            .collections()
            .iter()
            .map(|c| (c.name(), c.indexes().len()))
            .eq([("b", 0), ("a", 0)])
    );
}

#[test]
fn an_index_in_both_lists_is_unique_with_a_warning() {
    let collection = json!({ "uniqueIndexes": [["slug"]], "indexes": ["slug"] });
    let manifest = parse(json!({ "slug": "a", "storage": { "c": collection } })).unwrap();
    let [index] = manifest.collections()[0].indexes() else { panic!("{manifest:?}") };
    assert!(index.is_unique() && index.fields().eq(["slug"]));
    assert!(matches!(manifest.warnings(), [warning] if warning.contains("slug")));
}

/// `^` marks where the error must point.
#[test]
fn a_mistake_is_reported_where_it_stands() {
    for (marked, cause) in [
        (r#"{"slug":"a","storage":{"c":{^"index":[]}}}"#, "unknown key"),
        (r#"{"slug":"a","storage":{"c":{"indexes":[],^"indexes":[]}}}"#, "repeated"),
        (r#"{"slug":"a","storage":{"c":{},^"\u0063":{}}}"#, "repeated"),
        (r#"{"slug":"a","storage":{},^"storage":{}}"#, "repeated"),
        (r#"{"slug":"a","storage":^[]}"#, "object"),
        (r#"{"slug":"a","storage":{"c":^["a"]}}"#, "object"),
        (r#"{"slug":"a","storage":{"c":{"indexes":^"a"}}}"#, "array"),
        (r#"{"slug":"a","storage":{"c":{"indexes":[["a",^"b..c"]]}}}"#, "b..c"),
        (r#"{"slug":"a","version":^"1.0"}"#, "version"),
        (r#"{"slug":^7}"#, "string"),
        (r#"^{"name":"a"}"#, "slug"),
        ("^[]", "object"),
        (r#"{^slug:"a"}"#, "JSON"),
        (r#"{"slug":^'a'}"#, "JSON"),
        (r#"{"slug":"a"^"version":"1.0.0"}"#, "JSON"),
        (r#"{"slug":"a"} ^{}"#, "JSON"),
    ] {
        let error = Manifest::parse(&format!("\n{}", marked.replace('^', ""))).unwrap_err();
        let place = error.location().map(|at| (at.line, at.column));
        assert_eq!(place, Some((2, marked.find('^').unwrap() + 1)), "{marked}: {error}");
        assert!(error.message().contains(cause), "{marked}: {error}");
    }
}

#[test]
fn each_limit_is_allowed_and_one_more_is_refused() {
    fn names(count: usize) -> Vec<String> {
        (0..count).map(|n| format!("f{n}")).collect()
    }
    let check = |limit: usize, what: &str, declare: fn(usize) -> cubbydb::Result<Manifest>| {
        declare(limit).unwrap();
        let error = declare(limit + 1).unwrap_err();
        assert!(error.message().contains(&format!("{limit} {what}")), "{error}");
    };
    check(256, "collections", |n| {
        let storage: Value = names(n).into_iter().map(|name| (name, json!({}))).collect();
        parse(json!({ "slug": "a", "storage": storage }))
    });
    check(64, "indexes", |n| with_indexes(names(n)));
    check(64, "indexed fields", |n| with_indexes(names(n).chunks(8).collect::<Vec<_>>()));
    check(8, "fields", |n| with_indexes([names(n)]));
}

#[test]
fn nesting_without_end_is_an_error() {
    for open in ["[", r#"{"a":"#] {
        let error = Manifest::parse(&format!(r#"{{"slug":"a","hooks":{}"#, open.repeat(200_000)));
        assert_eq!(error.unwrap_err().kind(), ErrorKind::InvalidManifest);
    }
}
