//! `search`.

use serde_json::json;

use crate::sandbox::{Outcome, Sandbox};

#[test]
fn each_option_changes_what_is_found() {
    let sandbox = Sandbox::desk();
    let ids = |text: &str, options: &[&str]| {
        Outcome::of(sandbox.command("search desk/tickets").arg(text).args(options), "").ids()
    };
    assert_eq!(ids("LATE parcel", &[]), ["t1", "t2"]);
    assert_eq!(ids("late", &["--where", r#"{"tags[]":"b"}"#]), ["t2"]);
    assert_eq!(ids("again cafe", &["--any"]), ["t3", "t1"]);
    assert_eq!(ids("cafe clo", &["--prefix"]), ["t3"]);
    for text in ["again cafe", "cafe clo", "\"late\" OR cafe*", "", "-1"] {
        assert_eq!(ids(text, &[]), [""; 0], "{text}");
    }
}

#[test]
fn a_cursor_leads_to_the_lower_scores() {
    let sandbox = Sandbox::desk();
    let first = sandbox.run("search desk/tickets late --limit 1").json();
    let cursor = first["cursor"].as_str().unwrap();
    let last = sandbox.run(&format!("search desk/tickets late --cursor {cursor}")).json();
    assert_eq!((&first["hasMore"], &last["hasMore"]), (&json!(true), &json!(false)));
    let [best, next] = [&first, &last].map(|page| &page["items"][0]);
    assert_eq!((&best["id"], &next["data"]["by"]["name"]), (&json!("t1"), &json!("al")));
    assert!(best["score"].as_f64().unwrap() > next["score"].as_f64().unwrap());
    sandbox.run("search desk/tickets late --cursor -junk").fails(&["STORAGE_INVALID_CURSOR"]);
}

#[test]
fn install_and_list_tell_of_a_search() {
    let sandbox = Sandbox::desk();
    let listed = sandbox.run("plugin list").json();
    assert_eq!(listed["storage"]["tickets"]["search"]["language"], "english");
    let next = sandbox.read("desk.jsonc").replace("1.0.0", "1.1.0").replace("english", "french");
    sandbox.write("desk.jsonc", next);
    let report = sandbox.run("plugin install desk.jsonc").json();
    assert_eq!([&report["builtSearch"], &report["droppedSearch"]], [&json!(["tickets"]); 2]);
}
