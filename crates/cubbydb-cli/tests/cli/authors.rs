//! `plugin diff`. What `plugin types` prints is put through `tsc` by the JavaScript tests.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// The exit code and the result, for the shop's manifest with these replacements.
fn diff(replacements: &[(&str, &str)]) -> (i32, Value) {
    let sandbox = Sandbox::new();
    let old = sandbox.read("shop.jsonc");
    sandbox.write("new.jsonc", replacements.iter().fold(old, |text, (a, b)| text.replace(a, b)));
    let outcome = sandbox.run("plugin diff shop.jsonc new.jsonc");
    assert_eq!(sandbox.files(), ["new.jsonc", "shop.jsonc"]);
    assert_eq!(outcome.stderr.is_empty(), outcome.code == Some(0));
    (outcome.code.unwrap(), serde_json::from_str(&outcome.stdout).unwrap_or_default())
}

#[test]
fn the_exit_code_says_whether_the_bump_is_enough() {
    let (added, unique) = ((r#"["n", "#, r#"["n", "m", "#), (r#"["sku"]"#, r#"["sku", "m"]"#));
    for (change, version, code, bump) in [
        (("", ""), "1.0.0", 0, "none"),
        (added, "1.0.0", 1, "patch"),
        (added, "1.0.1", 0, "patch"),
        (unique, "1.9.0", 1, "major"),
        (unique, "2.0.0", 0, "major"),
    ] {
        let (found, result) = diff(&[change, ("1.0.0", version)]);
        assert_eq!(
            (found, &result["bump"], &result["enough"]),
            (code, &json!(bump), &json!(code == 0))
        );
    }
}

#[test]
fn each_change_is_listed_once() {
    let (_, result) = diff(&[(r#""kind", ["kind", "n"]"#, ""), ("copies", "drafts")]);
    let changes = result["changes"].as_array().unwrap().iter();
    let listed: Vec<_> =
        changes.map(|c| (c["description"].as_str().unwrap(), c["breaking"] == true)).collect();
    let expected = [
        (r#""items" can no longer be queried by "kind""#, true),
        (r#""items" loses the index "kind""#, false),
        (r#""items" loses the index ["kind", "n"]"#, false),
        (r#"the collection "copies" is removed"#, true),
        (r#"the collection "drafts" is added"#, false),
    ];
    assert_eq!(listed, expected);
}

#[test]
fn another_plugin_or_a_broken_manifest_is_no_new_version() {
    assert_eq!(diff(&[("shop", "store")]), (1, Value::Null));
    assert_eq!(diff(&[("indexes", "indexs")]), (1, Value::Null));
}

#[test]
fn a_search_may_be_gained_or_changed_in_any_version_and_lost_only_in_a_major_one() {
    let sandbox = Sandbox::desk();
    let desk = sandbox.read("desk.jsonc");
    sandbox.write("none.jsonc", desk.replace("\"search\"", "//"));
    sandbox.write("other.jsonc", desk.replace("english", "french"));
    for (files, bump, words) in [
        ("none.jsonc desk.jsonc", "patch", "gains the search of \"text\" in english"),
        ("desk.jsonc other.jsonc", "patch", "in french in place of"),
        ("desk.jsonc none.jsonc", "major", "can no longer be searched"),
    ] {
        let printed = sandbox.run(&format!("plugin diff {files}")).stdout;
        let result: Value = serde_json::from_str(&printed).unwrap();
        assert_eq!(result["bump"], bump);
        assert!(result["changes"][0]["description"].as_str().unwrap().contains(words), "{result}");
    }
}
