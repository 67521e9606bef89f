//! `find` and `erase`.

use serde_json::json;

use crate::sandbox::{Outcome, Sandbox};

#[test]
fn erase_shows_what_find_does_and_then_deletes_it() {
    let sandbox = Sandbox::desk();
    sandbox.run("kv set desk last \"CAFÉ\"").ok();
    sandbox.run("keys set notes:1 café").ok();
    let hits = [
        json!({ "plugin": "desk", "collection": "$kv", "id": "last" }),
        json!({ "plugin": "desk", "collection": "tickets", "id": "t3" }),
        json!({ "plugin": "$host", "collection": "$kv", "id": "notes:1" }),
    ];
    let refused = sandbox.run("erase Café");
    assert!(refused.code == Some(1) && refused.stderr.contains("delete 3 records"), "{refused:?}");
    assert_eq!(sandbox.run("find Café").lines(), hits);
    sandbox.run("erase nobody").fails(&["pass --yes"]);
    let erased = sandbox.run("erase Café --yes");
    assert_eq!((erased.code, &*erased.stderr), (Some(0), "Erased 3 records\n"));
    assert_eq!(erased.stdout, refused.stdout);
    assert_eq!(erased.stdout, hits.map(|hit| format!("{hit}\n")).concat());
    assert_eq!(sandbox.run("find Café").ok(), "");
    assert_eq!(sandbox.run("query desk/tickets").ids(), ["t1", "t2"]);
    let file =
        String::from_utf8_lossy(&std::fs::read(sandbox.path("test.db")).unwrap()).to_lowercase();
    assert!(file.contains("parcel") && !file.contains("café") && !file.contains("cafe"));
}

#[test]
fn an_erasure_whose_list_is_cut_short_fails_and_deletes_nothing() {
    let sandbox = Sandbox::stocked(5000);
    let mut child = sandbox.command("erase sku --yes").spawn().unwrap();
    drop(child.stdout.take());
    let outcome = Outcome::wait(child);
    assert!(
        outcome.code == Some(1) && outcome.stderr.contains("nothing was changed"),
        "{outcome:?}"
    );
    assert_eq!(sandbox.run("count shop/items").json(), 5000);
}
