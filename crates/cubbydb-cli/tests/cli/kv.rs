//! `kv`.

use serde_json::json;

use crate::sandbox::{SECRETS_KEY, Sandbox};

#[test]
fn pairs_are_read_and_written_without_a_manifest() {
    let sandbox = Sandbox::shop();
    sandbox.run("kv set shop state:n 1.50").ok();
    sandbox.feed("kv set shop settings:theme", "\u{feff}\"dark\"\r\n").ok();
    sandbox.run("kv set shop k dark").fails(&["not valid JSON"]);
    // They outlast the plugin's removal.
    sandbox.run("plugin remove shop").ok();
    assert_eq!(sandbox.run("kv get shop state:n").ok(), "1.50\n");
    let listed = sandbox.run("kv list shop settings:").lines();
    assert_eq!(listed, [json!({ "key": "settings:theme", "value": "dark" })]);
    assert_eq!([(); 2].map(|()| sandbox.run("kv delete shop state:n").json()), [true, false]);
    sandbox.run("kv get shop state:n").fails(&["has no key"]);
    sandbox.run("kv list other").fails(&["no plugin \"other\""]);
    for owner in ["$host", "$tokens"] {
        sandbox.run(&format!("kv list {owner}")).fails(&["plugin"]);
    }
}

#[test]
fn a_long_list_has_each_key_once() {
    let sandbox = Sandbox::shop();
    let set = |n| json!({ "jsonrpc": "2.0", "method": "kv.set", "params": { "key": format!("{n:03}"), "value": n } });
    sandbox.feed("bridge shop.jsonc", json!(Vec::from_iter((0..250).map(set))).to_string()).ok();
    let values = sandbox.run("kv list shop").lines().into_iter().map(|pair| pair["value"].clone());
    assert!(values.eq(0..250));
}

#[test]
fn a_secret_is_masked_and_its_mask_is_not_stored() {
    let sandbox = Sandbox::new();
    let schema = json!({ "settingsSchema": { "token": { "type": "secret", "label": "Token" } } });
    sandbox.write("mail.json", json!({ "slug": "mail", "admin": schema }).to_string());
    sandbox.configure("storage:\n  encryption:\n    key: secret:storage\n");
    let run = |arguments: &str| sandbox.at_home(&[SECRETS_KEY], arguments, "");
    run("secret set storage --generate").ok();
    run("plugin install mail.json").ok();
    run("kv set mail settings:token \"hunter2\"").ok();
    assert_eq!(run("kv get mail settings:token").json(), "********");
    let masked = json!({ "key": "settings:token", "value": "********", "secret": true });
    assert_eq!(run("kv list mail").lines(), [masked]);
    run("kv set mail settings:token \"********\"").fails(&["only its mask"]);
    let get = r#"{"jsonrpc":"2.0","id":1,"method":"kv.get","params":{"key":"settings:token"}}"#;
    assert_eq!(
        sandbox.at_home(&[SECRETS_KEY], "bridge mail.json", get).json()["result"],
        "hunter2"
    );
}
