//! The version bump that a change of storage needs.

use cubbydb::{ErrorKind, Manifest};
use serde_json::{Value, json};

fn manifest(version: &str, storage: &Value) -> Manifest {
    Manifest::parse(&json!({ "slug": "a", "version": version, "storage": storage }).to_string())
        .unwrap()
}

fn storage(indexes: Value, unique: Value) -> Value {
    json!({ "c": { "indexes": indexes, "uniqueIndexes": unique } })
}

/// Which of these versions may follow 1.2.3: a lower one, the same, another build, a patch, a minor
/// and a major.
fn allowed(new: &Value) -> [bool; 6] {
    let old = manifest("1.2.3", &storage(json!(["a", ["a", "b"]]), json!(["u"])));
    ["1.2.2", "1.2.3", "1.2.3+build", "1.2.4", "1.10.0", "2.0.0"].map(|version| {
        let checked = manifest(version, new).check_bump_from(&old);
        checked.inspect_err(|error| assert_eq!(error.kind(), ErrorKind::InvalidManifest)).is_ok()
    })
}

#[test]
fn the_same_indexes_in_another_order_need_no_bump() {
    assert_eq!(allowed(&storage(json!([["a", "b"], ["a"]]), json!(["u"]))), [true; 6]);
}

#[test]
fn a_change_that_breaks_nothing_needs_any_bump() {
    let mut another_collection = storage(json!(["a", ["a", "b"]]), json!(["u"]));
    another_collection["d"] = json!({ "indexes": ["a"] });
    for new in [
        storage(json!(["a", ["a", "b"], "c"]), json!(["u"])),
        storage(json!([["a", "b"]]), json!(["u"])),
        storage(json!(["a", ["b", "a"]]), json!(["u"])),
        another_collection,
    ] {
        assert_eq!(allowed(&new), [false, false, false, true, true, true], "{new}");
    }
}

#[test]
fn a_change_that_can_break_a_query_or_uniqueness_needs_a_major_bump() {
    for new in [
        storage(json!(["a"]), json!(["u"])),
        storage(json!(["a", ["a", "b"], "u"]), json!([])),
        storage(json!([["a", "b"]]), json!(["u", "a"])),
        storage(json!(["a", ["a", "b"]]), json!([["u", "a"]])),
        json!({}),
    ] {
        assert_eq!(allowed(&new), [false, false, false, false, false, true], "{new}");
    }
}

#[test]
fn a_change_without_a_version_cannot_show_a_bump() {
    let new = Manifest::builder("a").collection("c", |c| c).build().unwrap();
    let error = new.check_bump_from(&manifest("1.0.0", &json!({}))).unwrap_err();
    assert!(error.message().contains(r#""c" is added"#), "{error}");
}
