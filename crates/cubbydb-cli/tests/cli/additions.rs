//! `extend`, and whom its additions serve.

use serde_json::json;

use crate::sandbox::{Outcome, Sandbox};

const EXTEND: &str = r#"extend shop/items {"indexes":["lower(sku)"],"search":{"fields":["kind"]}}"#;
const BY_SKU: &str = r#"count shop/items --where {"lower(sku)":"SKU-1"}"#;

#[test]
fn additions_are_shown_replaced_and_cleared() {
    let sandbox = Sandbox::stocked(4);
    let index = json!([{ "collection": "items", "fields": ["lower(sku)"], "unique": false }]);
    assert_eq!(
        sandbox.run(EXTEND).json(),
        json!({ "built": index, "dropped": [], "builtSearch": ["items"] })
    );
    assert_eq!(sandbox.run(BY_SKU).json(), 1);
    assert_eq!(sandbox.run("search shop/items odd").ids(), ["i3", "i1"]);

    let shown = sandbox.run("extend shop/items").json();
    assert_eq!(sandbox.run("plugin list").json()["additions"], json!({ "items": shown }));
    let again = sandbox.run(&format!("extend shop/items {shown}")).json();
    assert_eq!(again, json!({ "built": [], "dropped": [] }));

    assert_eq!(
        sandbox.run("extend shop/items {}").json(),
        json!({ "built": [], "dropped": index, "droppedSearch": ["items"] })
    );
    assert_eq!(sandbox.run("extend shop/items").json(), json!({ "indexes": [] }));
    sandbox.run(BY_SKU).fails(&["STORAGE_FIELD_NOT_INDEXED"]);
}

#[test]
fn additions_outlast_a_removal_and_travel_in_a_backup() {
    let sandbox = Sandbox::stocked(4);
    for command in [
        EXTEND,
        "plugin remove shop",
        "plugin install shop.jsonc",
        "backup all.cubby",
        "restore all.cubby --db other.db",
    ] {
        sandbox.run(command).ok();
    }
    assert_eq!(sandbox.run(&format!("{BY_SKU} --db other.db")).json(), 1);
    assert_eq!(sandbox.run("search shop/items odd --db other.db").ids(), ["i3", "i1"]);
}

#[test]
fn the_plugin_gets_only_what_it_declared() {
    let sandbox = Sandbox::stocked(4);
    sandbox.run(EXTEND).ok();
    for (method, params) in [
        ("storage.count", json!({ "collection": "items", "where": { "lower(sku)": "sku-1" } })),
        ("storage.search", json!({ "collection": "items", "text": "odd" })),
    ] {
        let call = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let reply = sandbox.feed("bridge shop.jsonc", call.to_string()).json();
        assert_eq!(reply["error"]["data"]["code"], "STORAGE_FIELD_NOT_INDEXED");
    }
}

#[cfg(unix)]
#[test]
fn the_suggested_command_makes_the_call_work_and_keeps_earlier_additions() {
    let sandbox = Sandbox::stocked(4);
    sandbox.run(EXTEND).ok();
    for call in [
        r#"query shop/items --where {"a.b":1}"#,
        "explain shop/items --order-by lower(c)",
        r#"count shop/items --where {"$or":[{"n":1},{"d[]":1}]}"#,
        "aggregate shop/items --group-by e",
        r#"search shop/items odd --where {"f":1}"#,
    ] {
        let help = sandbox.run(call).fails(&["STORAGE_FIELD_NOT_INDEXED", "kind, "]);
        let script = format!("\"$0\" {}", help.split_once(": cubbydb ").unwrap().1);
        Outcome::of(sandbox.program("sh").args(["-c", &script, crate::sandbox::BINARY]), "").ok();
        sandbox.run(call).ok();
    }
    let indexes = ["lower(sku)", "a.b", "lower(c)", "d[]", "e", "f"];
    assert_eq!(
        sandbox.run("extend shop/items").json(),
        json!({ "indexes": indexes, "search": { "fields": ["kind"] } })
    );
}

#[test]
fn a_missing_search_gets_a_command_and_a_malformed_term_its_spelling() {
    let sandbox = Sandbox::shop();
    sandbox.run(r#"extend shop/items {"indexes":["a"]}"#).ok();
    let command = r#"cubbydb extend shop/items '{"indexes":["a"],"search":{"fields":["…"]}}'"#;
    sandbox.run("search shop/items odd").fails(&[command]);
    let help = sandbox.run("query shop/items --order-by LOWER(sku)").fails(&["\"lower(sku)\""]);
    assert!(!help.contains("cubbydb extend"), "{help}");
}

#[test]
fn refused_additions_change_nothing() {
    let sandbox = Sandbox::stocked(2);
    sandbox.run(EXTEND).ok();
    for (arguments, reason) in [
        (r#"shop/items {"uniqueIndexes":["a"]}"#, "cannot add a unique index"),
        (r#"shop/items {"indexes":["tags[*]"]}"#, "write \"tags[]\""),
        (r#"shop/items {"indexs":[]}"#, "unknown key"),
        ("shop/items {", "STORAGE_INVALID_MANIFEST"),
        ("shop/other {}", "STORAGE_ACCESS_DENIED"),
        ("shop/other", "STORAGE_ACCESS_DENIED"),
        ("shap/items {}", "not installed"),
    ] {
        sandbox.run(&format!("extend {arguments}")).fails(&[reason]);
    }
    assert_eq!(sandbox.run(BY_SKU).json(), 1);
}
