//! `query`, `count`, `aggregate` and `explain`.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, items};

fn numbers(items: &[Value]) -> Vec<u64> {
    items.iter().map(|item| item["data"]["n"].as_u64().unwrap()).collect()
}

#[test]
fn cursors_walk_the_pages_in_the_order_given() {
    let sandbox = Sandbox::stocked(7);
    let query = r#"query shop/items --where {"n":{"gte":1}} --order-by kind:asc --order-by n:desc"#;
    let first = sandbox.run(&format!("{query} --limit 4")).json();
    assert_eq!(numbers(first["items"].as_array().unwrap()), [6, 4, 2, 5]);
    assert_eq!(first["hasMore"], true);

    let rest = format!("{query} --cursor {}", first["cursor"].as_str().unwrap());
    let last = sandbox.run(&rest).json();
    assert_eq!(numbers(last["items"].as_array().unwrap()), [3, 1]);
    assert_eq!((&last["hasMore"], last.get("cursor")), (&json!(false), None));
    assert_eq!(numbers(&sandbox.run(&format!("{rest} --all --limit 1")).lines()), [3, 1]);
}

#[test]
fn all_streams_every_page() {
    assert_eq!(Sandbox::stocked(250).run("query shop/items --all").ok(), items(250));
}

#[test]
fn a_limit_outside_the_range_becomes_the_nearest_inside() {
    let sandbox = Sandbox::stocked(120);
    for (option, length, warnings) in [("", 50, 0), (" --limit -3", 1, 0), (" --limit 500", 100, 1)]
    {
        let outcome = sandbox.run(&format!("query shop/items{option}"));
        let page: Value = serde_json::from_str(&outcome.stdout).unwrap();
        assert_eq!(page["items"].as_array().unwrap().len(), length);
        assert_eq!(outcome.stderr.matches("warning: ").count(), warnings);
    }
}

#[test]
fn count_and_explain_take_the_filter() {
    let sandbox = Sandbox::stocked(7);
    assert_eq!(sandbox.run(r#"count shop/items --where {"kind":"odd"}"#).ok(), "3\n");
    assert_eq!(
        sandbox.run(r#"explain shop/items --where {"kind":"odd"} --order-by n:desc"#).json(),
        json!({ "index": ["kind", "n"], "scans": false, "sorts": false, "suggestion": null })
    );
}

#[test]
fn a_bad_query_names_its_cause() {
    let sandbox = Sandbox::shop();
    for command in ["query", "count", "explain"] {
        let run = |filter| sandbox.run(&format!("{command} shop/items --where {filter}"));
        run(r#"{"price":1}"#).fails(&["STORAGE_FIELD_NOT_INDEXED", "cubbydb extend"]);
        run(r#"{"n":{"not":1}}"#).fails(&["unknown operator \"not\""]);
        run("{n:1}").fails(&["not valid JSON"]);
    }
    sandbox.run("query shop/items --cursor -junk").fails(&["STORAGE_INVALID_CURSOR"]);
}

#[test]
fn aggregate_gives_each_group_the_measures_asked_for() {
    let sandbox = Sandbox::stocked(7);
    assert_eq!(sandbox.run("aggregate shop/items").json(), json!([{ "key": {}, "count": 7 }]));
    let measures = "--group-by kind --sum n --avg n --min n,absent --max n";
    assert_eq!(
        sandbox.run(&format!(r#"aggregate shop/items --where {{"kind":"odd"}} {measures}"#)).json(),
        json!([{
            "key": { "kind": "odd" }, "count": 3, "sum": { "n": 9 }, "avg": { "n": 3 },
            "min": { "n": 1, "absent": null }, "max": { "n": 5 },
        }])
    );
    sandbox.run("aggregate shop/items --group-by price").fails(&["STORAGE_FIELD_NOT_INDEXED"]);
}

#[test]
fn filters_orders_and_aggregates_take_terms() {
    let sandbox = Sandbox::desk();
    let ids = |options| sandbox.run(&format!("query desk/tickets {options}")).ids();
    assert_eq!(ids("--order-by lower(by.name):desc"), ["t3", "t1", "t2"]);
    assert_eq!(ids(r#"--where {"tags[]":"a","lower(by.name)":{"ne":"AL"}}"#), ["t1"]);
    assert_eq!(
        sandbox.run("aggregate desk/tickets --group-by lower(by.name) --sum by.age").json()[1],
        json!({ "key": { "lower(by.name)": "bo" }, "count": 2, "sum": { "by.age": 42 } })
    );
    sandbox.run("query desk/tickets --order-by tags[]").fails(&["cannot be ordered by"]);
}

#[test]
fn explain_lists_branches_and_points_from_an_array_to_its_elements() {
    let sandbox = Sandbox::desk();
    let explain = |filter| sandbox.run(&format!("explain desk/tickets --where {filter}")).json();
    let either = explain(r#"{"$or":[{"lower(by.name)":"al"},{"tags[]":"a"}]}"#);
    let indexes = either["branches"].as_array().unwrap().iter().map(|it| &it["index"][0]);
    assert_eq!(indexes.collect::<Vec<_>>(), ["lower(by.name)", "tags[]"]);
    assert!(explain(r#"{"tags":"a"}"#)["notes"][0].as_str().unwrap().contains("\"tags[]\""));
}
