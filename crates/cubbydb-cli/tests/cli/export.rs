//! `export`.

use serde_json::json;

use crate::sandbox::{MIB, Sandbox, items};

#[test]
fn any_document_survives_export_and_import() {
    let sandbox = Sandbox::shop();
    let documents = [
        "null".to_owned(),
        "-0.10E+400".to_owned(),
        r#"{"z":1.0,"id":2,"data":{"a":1,"a":18446744073709551617},"":"\u0000\ud83d\ude00\/"}"#
            .into(),
        "\"\u{feff}\u{2028}\u{7f}\u{9b}é\"".to_owned(),
        format!("{}{}", "[".repeat(100), "]".repeat(100)),
        format!("\"{}\"", "x".repeat(16 * MIB - 2)),
    ];
    let mut expected = String::new();
    for (n, document) in documents.iter().enumerate() {
        let id = format!("{n}\n\"\\é");
        sandbox.feed(&format!("put shop/items {id}"), document).ok();
        expected += &format!("{{\"id\":{},\"data\":{document}}}\n", json!(id));
    }
    assert_eq!(sandbox.run("export shop/items out.jsonl").json(), json!({ "exported": 6 }));
    sandbox.run("import shop/copies out.jsonl").ok();
    assert!(sandbox.run("export shop/copies -").ok() == expected);
}

#[test]
fn a_failed_export_keeps_the_old_file_and_leaves_no_other() {
    let sandbox = Sandbox::stocked(3000);
    sandbox.run("export shop/items out.jsonl").ok();
    sandbox.run("export shop/absent out.jsonl").fails(&["not declared"]);
    sandbox.damage("\"sku-2500\"");
    sandbox.run("export shop/items out.jsonl").fails(&["STORAGE_CORRUPT"]);
    assert!(sandbox.read("out.jsonl") == items(3000));
    assert_eq!(sandbox.files(), ["out.jsonl", "shop.jsonc", "test.db"]);
}

#[test]
fn an_export_never_replaces_a_database() {
    let sandbox = Sandbox::stocked(2);
    sandbox.run("export shop/items test.db").fails(&["it is a SQLite database"]);
    assert_eq!(sandbox.run("count shop/items").ok(), "2\n");
}

#[test]
#[cfg(unix)]
fn an_export_goes_through_links_and_pipes_and_keeps_permissions() {
    use std::fs::{Permissions, set_permissions};
    use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

    let sandbox = Sandbox::stocked(2);
    sandbox.write("real", "old");
    set_permissions(sandbox.path("real"), Permissions::from_mode(0o640)).unwrap();
    symlink("real", sandbox.path("link")).unwrap();
    sandbox.run("export shop/items link").ok();
    assert_eq!(sandbox.read("real"), items(2));
    assert_eq!(sandbox.path("real").metadata().unwrap().mode() & 0o777, 0o640);
    assert_eq!(sandbox.run("export shop/items /dev/stderr").stderr, items(2));
}
