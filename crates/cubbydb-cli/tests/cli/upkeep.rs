//! `stats`, `check` and `compact`.

use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn none_of_them_creates_a_database() {
    let sandbox = Sandbox::new();
    for command in ["stats", "check", "compact"] {
        sandbox.run(command).fails(&["no such database"]);
    }
    assert_eq!(sandbox.files(), ["shop.jsonc"]);
}

#[test]
fn compacting_after_a_purge_shrinks_the_file() {
    let sandbox = Sandbox::stocked(3000);
    let length = || sandbox.path("test.db").metadata().unwrap().len();
    let (stats, full) = (sandbox.run("stats").json(), length());
    assert_eq!(stats["plugins"]["shop"]["collections"]["items"]["records"], 3000);
    assert_eq!(stats["disk"]["bytes"], full);

    sandbox.run("plugin remove shop --purge --yes").ok();
    assert_eq!(sandbox.run("compact").json()["after"]["bytes"], length());
    assert!(length() < full / 10);
}

#[test]
fn a_check_of_a_damaged_file_fails_and_changes_nothing() {
    let sandbox = Sandbox::stocked(3000);
    assert_eq!(sandbox.run("check").json(), json!({ "problems": [], "notes": [] }));
    sandbox.damage("sku-1500");
    let before = std::fs::read(sandbox.path("test.db")).unwrap();
    let outcome = sandbox.run("check");
    assert!(outcome.code == Some(1) && outcome.stderr.contains("the check found"), "{outcome:?}");
    assert!(outcome.stdout.starts_with(r#"{"problems":[{"kind":"damaged""#), "{outcome:?}");
    sandbox.run("compact").fails(&["STORAGE_CORRUPT"]);
    assert!(std::fs::read(sandbox.path("test.db")).unwrap() == before);
}
