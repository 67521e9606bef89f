//! `plugin install`, `list`, `remove` and `check`.

use serde_json::json;

use crate::sandbox::Sandbox;

fn write_version(sandbox: &Sandbox, version: &str, indexes: &[&str]) {
    let storage = json!({ "notes": { "indexes": indexes } });
    sandbox.write(
        "m.json",
        json!({ "slug": "a", "version": version, "storage": storage }).to_string(),
    );
}

#[test]
fn install_reports_what_it_built_and_dropped() {
    let sandbox = Sandbox::new();
    let change = |field| json!([{ "collection": "notes", "fields": [field], "unique": false }]);
    write_version(&sandbox, "1.0.0", &["old"]);
    sandbox.run("plugin install m.json").ok();
    write_version(&sandbox, "2.0.0", &["new"]);
    assert_eq!(
        sandbox.run("plugin install m.json").json(),
        json!({ "id": "a", "version": "2.0.0", "built": change("new"), "dropped": change("old") })
    );
    assert_eq!(sandbox.run("plugin install m.json").json()["built"], json!([]));
}

#[test]
fn a_lower_version_warns_once_and_changes_no_index_unless_forced() {
    let sandbox = Sandbox::new();
    write_version(&sandbox, "2.0.0", &["new"]);
    sandbox.run("plugin install m.json").ok();
    write_version(&sandbox, "1.0.0", &["old"]);
    let indexes = || sandbox.run("plugin list").json()["storage"]["notes"]["indexes"].clone();

    let outcome = sandbox.run("plugin install m.json");
    assert_eq!((outcome.code, outcome.stderr.lines().count()), (Some(0), 1));
    assert!(outcome.stderr.starts_with("warning: the higher version 2.0.0"), "{outcome:?}");
    assert_eq!(indexes(), json!(["new"]));

    assert_eq!(sandbox.run("plugin install m.json --force").code, Some(0));
    assert_eq!(indexes(), json!(["old"]));
}

#[test]
fn a_plugin_installed_under_another_id_has_data_of_its_own() {
    let sandbox = Sandbox::stocked(2);
    sandbox.run("plugin install shop.jsonc --as @acme/shop").ok();
    sandbox.run("put @acme/shop/items a 1").ok();
    assert_eq!(sandbox.run("count @acme/shop/items").ok(), "1\n");
    assert_eq!(sandbox.run("count shop/items").ok(), "2\n");
    let listed = sandbox.run("plugin list").lines();
    assert_eq!(listed.iter().map(|p| &p["id"]).collect::<Vec<_>>(), ["@acme/shop", "shop"]);
}

#[test]
fn a_removed_plugin_gets_its_data_back() {
    let sandbox = Sandbox::stocked(3);
    assert_eq!(sandbox.run("plugin remove shop").json(), json!({ "id": "shop", "purged": false }));
    assert_eq!(sandbox.run("plugin list").json()["installed"], false);
    sandbox.run("count shop/items").fails(&["\"shop\" is not installed"]);
    sandbox.run("plugin remove shop").fails(&["not installed"]);
    sandbox.run("plugin install shop.jsonc").ok();
    assert_eq!(sandbox.run("count shop/items").ok(), "3\n");
}

#[test]
fn a_purge_without_a_terminal_needs_yes() {
    let sandbox = Sandbox::stocked(3);
    sandbox.feed("plugin remove shop --purge", "y\n").fails(&["--yes"]);
    sandbox.run("plugin remove shap --purge --yes").fails(&["not installed"]);
    assert_eq!(sandbox.run("count shop/items").ok(), "3\n");
    assert_eq!(sandbox.run("plugin remove shop --purge --yes").json()["purged"], true);
    assert_eq!(sandbox.run("plugin list").ok(), "");
    sandbox.run("plugin install shop.jsonc").ok();
    assert_eq!(sandbox.run("count shop/items").ok(), "0\n");
}

#[test]
fn check_describes_a_manifest_and_warns_without_a_database() {
    let sandbox = Sandbox::new();
    write_version(&sandbox, "1.0.0", &["x", "x"]);
    let outcome = sandbox.run("plugin check m.json");
    assert!(outcome.stdout.contains(r#""notes":{"indexes":["x"],"uniqueIndexes":[]}"#));
    assert_eq!(outcome.stderr, "warning: notes: the index \"x\" is listed twice\n");
    assert_eq!(sandbox.files(), ["m.json", "shop.jsonc"]);
}

#[test]
fn a_manifest_error_points_at_its_line_however_the_file_was_saved() {
    let sandbox = Sandbox::new();
    let line = r#"  "storage": { "notes": { "indexs": [] } }"#;
    let clean = format!("{{\n  \"slug\": \"a\", // é\n{line}\n}}\n");
    for text in [format!("\u{feff}{}", clean.replace('\n', "\r\n")), clean] {
        sandbox.write("m.json", text);
        for arguments in ["plugin check m.json", "plugin install m.json", "bridge m.json"] {
            let pointed = format!("3 | {line}\n   : {}^\n", " ".repeat(26));
            sandbox.run(arguments).fails(&["m.json:3:27", "unknown key \"indexs\"", &pointed]);
        }
    }
    assert_eq!(sandbox.files(), ["m.json", "shop.jsonc"]);
}

#[test]
fn an_error_far_into_a_long_line_gives_its_column_without_the_line() {
    let sandbox = Sandbox::new();
    sandbox.write("m.json", format!(r#"{{"about":"{}","slug":"A"}}"#, "x".repeat(100_000)));
    let message = sandbox.run("plugin check m.json").fails(&["m.json:1:100020"]);
    assert!(message.len() < 500, "{message}");
}
