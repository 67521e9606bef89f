//! `--scan`, `--select`, `delete --where` and `update`.

use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn a_term_without_an_index_needs_scan() {
    let sandbox = Sandbox::desk();
    let filter = r#"desk/tickets --where {"by.age":{"lt":20}}"#;
    for command in
        ["query", "count", "export", "aggregate", "delete --yes", r#"update --set {"a":1} -y"#]
    {
        sandbox.run(&format!("{command} {filter}")).fails(&["not indexed", "pass --scan"]);
    }
    let scanned = |command: &str| sandbox.run(&format!("{command} {filter} --scan"));
    assert_eq!(scanned("query --order-by by.age:desc").ids(), ["t3", "t2"]);
    assert_eq!(scanned("count").json(), 2);
    assert!(scanned("export").lines().iter().map(|line| &line["id"]).eq(["t2", "t3"]));
    assert_eq!(
        scanned("aggregate --group-by by.name").json()[0]["key"],
        json!({ "by.name": "BO" })
    );
    let first = scanned("query --order-by text --limit 1").json();
    let next =
        scanned(&format!("query --order-by text --cursor {}", first["cursor"].as_str().unwrap()));
    assert_eq!([&first["items"][0]["id"], &next.json()["items"][0]["id"]], ["t3", "t2"]);
}

#[test]
fn select_chooses_columns() {
    let sandbox = Sandbox::desk();
    let select = "desk/tickets --select lower(by.name),tags[],absent --select by.age";
    let expected =
        json!({ "id": "t1", "data": { "lower(by.name)": "bo", "tags[]": ["a"], "by.age": 30 } });
    assert_eq!(sandbox.run(&format!("query {select}")).json()["items"][0], expected);
    for command in ["query --all", "export"] {
        assert_eq!(sandbox.run(&format!("{command} {select}")).lines()[0], expected);
    }
    sandbox.run("query desk/tickets --select by->name").fails(&["write \"by.name\""]);
}

#[test]
fn bulk_changes_need_a_filter_and_agreement() {
    let sandbox = Sandbox::stocked(5);
    let (odd, count) =
        (r#"shop/items --where {"kind":"odd"}"#, || sandbox.run("count shop/items").json());
    for unfiltered in ["delete shop/items --yes", r#"update shop/items --set {"a":1} --yes"#] {
        assert_eq!(sandbox.run(unfiltered).code, Some(2));
    }
    assert_eq!(sandbox.run(&format!("delete {odd} i0 --yes")).code, Some(2));
    sandbox.run(&format!("delete {odd}")).fails(&["would delete 2 documents", "--yes"]);
    sandbox.run(&format!("update {odd} --unset n")).fails(&["would change 2 documents", "--yes"]);
    sandbox.run(&format!("update {odd} --set [1] --yes")).fails(&["not a JSON object"]);
    sandbox.run(&format!(r#"update {odd} --set {{"sku":"same"}} --yes"#)).fails(&["unique"]);
    assert_eq!(count(), 5);
    let update = format!(r#"update {odd} --set {{"fee":1.50}} --unset n --yes"#);
    assert_eq!(sandbox.run(&update).json(), json!({ "updated": 2 }));
    assert_eq!(
        sandbox.run("get shop/items i1").ok(),
        "{\"kind\":\"odd\",\"sku\":\"sku-1\",\"fee\":1.50}\n"
    );
    assert_eq!(sandbox.run(&format!("delete {odd} --yes")).json(), json!({ "deleted": 2 }));
    assert_eq!(count(), 3);
}
