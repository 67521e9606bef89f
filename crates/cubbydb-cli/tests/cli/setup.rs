//! A command that reaches a host's database without the host's configuration.

use serde_json::json;

use crate::sandbox::{SECRETS_KEY, Sandbox};

const FILE: &str = "--db .cubbydb/data/cubbydb.db";

#[test]
fn an_encrypted_store_takes_no_value_in_clear_until_that_is_forgotten() {
    let sandbox = Sandbox::new();
    let at_home = |arguments| sandbox.at_home(&[SECRETS_KEY], arguments, "");
    at_home("secret set key --generate").ok();
    sandbox.configure("storage: { encryption: { key: secret:key } }");
    at_home("keys set a secret").ok();

    sandbox.run(&format!("keys set a clear {FILE}")).fails(&["is encrypted", "forget encryption"]);
    assert_eq!(at_home("keys get a").json(), "secret");

    for command in ["find secret", "erase secret --yes"] {
        sandbox.run(&format!("{command} {FILE}")).fails(&["is encrypted"]);
    }

    // A copy is as encrypted as its source.
    sandbox.run(&format!("backup all.cubby {FILE}")).ok();
    sandbox.run("restore all.cubby").ok();
    sandbox.run("keys set a clear").fails(&["is encrypted"]);
    for forgotten in [true, false] {
        assert_eq!(sandbox.run("forget encryption").json(), json!({ "forgotten": forgotten }));
    }
    let unread = sandbox.run("find cubbydb");
    assert!(unread.stdout.is_empty() && unread.stderr.contains("1 value could not"), "{unread:?}");
    sandbox.run("keys set a clear").ok();
}

#[test]
fn a_backup_never_leaves_out_keys_that_are_in_another_provider() {
    let sandbox = Sandbox::new();
    sandbox.configure("storage: { provider: keys.db }");
    sandbox.at_home(&[], "keys set a 1", "").ok();
    sandbox.at_home(&[], "plugin install shop.jsonc", "").ok();
    for home in ["", " --home .cubbydb"] {
        sandbox.run(&format!("backup all.cubby {FILE}{home}")).fails(&["another backend"]);
    }
    assert!(!sandbox.path("all.cubby").exists());
    sandbox.run(&format!("erase 1 --yes {FILE}")).fails(&["another backend"]);
}

#[test]
fn a_store_with_rules_is_not_swept_without_them_wherever_its_home_is() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("site")).unwrap();
    let rules = "retention: { namespaces: { notifications: forever } }";
    sandbox.write("site/cubbydb.yaml", format!("storage: {{ database: ../test.db, {rules} }}"));
    let old = r#"{"deliveredAt":"2020-01-01T00:00:00Z"}"#;
    sandbox.at_home(&[], "keys set notifications:a --home site", old).ok();
    for home in ["", " --home misspelt"] {
        sandbox.run(&format!("retention sweep{home}")).fails(&["rules of its own"]);
    }
    assert_eq!(sandbox.run("keys list").lines(), ["notifications:a"]);
}

#[test]
fn a_quota_for_no_plugin_is_warned_of_at_open() {
    let sandbox = Sandbox::shop();
    sandbox.configure("storage: { quotas: { shpo: { maxRecords: 5 } } }");
    let opened = sandbox.run("plugin list --home .cubbydb");
    assert!(opened.code == Some(0) && opened.stderr.contains("quota for \"shpo\""), "{opened:?}");
}

#[test]
fn a_manifest_without_a_version_undeclares_nothing() {
    let sandbox = Sandbox::stocked(4);
    let before = sandbox.run("plugin list").ok();
    sandbox.write("bare.json", r#"{"id":"shop"}"#);
    assert_eq!(sandbox.run("bridge bare.json").code, Some(0));
    assert_eq!(sandbox.run("plugin list").ok(), before);
    assert_eq!(sandbox.run(r#"count shop/items --where {"kind":"odd"}"#).json(), 2);
}

#[test]
fn a_read_only_console_upgrades_no_store() {
    let sandbox = Sandbox::new();
    let released = std::fs::read(format!(
        "{}/crates/cubbydb/tests/fixtures/v1.db",
        crate::sandbox::REPOSITORY
    ))
    .unwrap();
    sandbox.write("test.db", released);
    for _ in 0..2 {
        sandbox.run("console --read-only").fails(&["has format 1"]);
    }
}
