//! `aggregate` and `deleteWhere`: one call over every match.

use cubbydb::ErrorKind::{FieldNotIndexed, InvalidArgument, LimitExceeded};
use cubbydb::limits;
use serde_json::{Value, json};

use crate::bench::{Bench, app};
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(groups_come_in_key_order_with_only_the_measures_asked_for),
    case!(without_groups_there_is_always_one_row),
    case!(a_sum_is_the_exact_sum_rounded_once_whatever_the_order),
    case!(a_result_that_no_double_holds_is_an_error),
    case!(the_widest_aggregate_works_and_a_wider_one_is_refused),
    case!(groups_are_limited).rust(),
    case!(delete_where_removes_every_match_and_counts_them),
    case!(filters_and_groups_need_indexed_fields),
    case!(a_handle_outlives_the_indexes_that_it_knew),
    case!(malformed_arguments_are_invalid).bridge(),
];

async fn groups_come_in_key_order_with_only_the_measures_asked_for(t: Bench) {
    let docs = t.indexed(json!(["k"])).await;
    docs.fill([
        r#"{"k":"a\u0000","n":9007199254740993}"#,
        r#"{"k":1.0,"n":2}"#,
        r#"{"k":1,"n":0.5}"#,
        r#"{"k":1,"n":"7"}"#,
        r#"{"k":true,"n":true}"#,
        r#"{"k":[1],"n":-1}"#,
        r#"{"n":4}"#,
        "5",
    ])
    .await;
    let all = json!({ "groupBy": ["k"], "avg": ["n"], "min": ["n"], "max": ["n"] });
    let group = |k: Value, count: u64, [avg, min, max]: [Value; 3]| json!({ "key": { "k": k }, "count": count, "avg": { "n": avg }, "min": { "n": min }, "max": { "n": max } });
    let odd = (1_i64 << 53) + 1;
    let expected = json!([
        group(json!(1), 3, [json!(1.25), json!(0.5), json!(2)]),
        group(json!("a\0"), 1, [odd - 1, odd, odd].map(Value::from)),
        group(json!(true), 1, Default::default()),
        group(Value::Null, 3, [json!(1.5), json!(-1), json!(4)]),
    ]);
    assert_eq!(docs.call("aggregate", all).await, expected);
}

async fn without_groups_there_is_always_one_row(t: Bench) {
    let docs = t.indexed(json!(["v"])).await;
    docs.fill_values(0..150).await;
    assert_eq!(docs.call("aggregate", "{}").await, json!([{ "key": {}, "count": 150 }]));
    for filter in [json!({ "v": -1 }), json!({ "v": { "in": [] } })] {
        let none = json!([{ "key": {}, "count": 0, "sum": { "v": 0 }, "avg": { "v": null } }]);
        let params = json!({ "where": filter, "sum": ["v"], "avg": ["v"] });
        assert_eq!(docs.call("aggregate", params).await, none);
        assert_eq!(
            docs.call("aggregate", json!({ "where": filter, "groupBy": ["v"] })).await,
            json!([])
        );
    }
}

async fn a_sum_is_the_exact_sum_rounded_once_whatever_the_order(t: Bench) {
    let docs = t.indexed(json!(["v"])).await;
    let cents: Vec<_> = (1..=2000).map(|n| json!(f64::from(n * 7919 % 100_000) / 100.0)).collect();
    for (numbers, sum) in [
        (json!([0.1, 0.2]), json!(0.300_000_000_000_000_04)),
        (json!(vec![0.1; 10]), json!(1)),
        (json!([1e16, 1, -1e16]), json!(1)),
        (json!([1e-30, 2.5e-30, -0.0]), json!(1e-30 + 2.5e-30)),
        (json!([9_007_199_254_740_993_i64, -9_007_199_254_740_992_i64]), json!(1)),
        (json!([i64::MAX, i64::MAX, 2]), json!(2_f64.powi(64))),
        (json!([i64::MAX, 5, -i64::MAX, 0.5]), json!(5.5)),
        (json!(cents), json!(998190)),
    ] {
        docs.call("deleteWhere", json!({ "where": {} })).await;
        docs.fill(numbers.as_array().unwrap().iter().map(|n| json!({ "v": n, "w": n }))).await;
        // One field is read in the order of its index, and the other in creation order.
        for field in ["v", "w"] {
            let found = docs.call("aggregate", json!({ "sum": [field] })).await;
            assert_eq!(found[0]["sum"][field], sum, "{field} of {:.100}", numbers.to_string());
        }
    }
}

async fn a_result_that_no_double_holds_is_an_error(t: Bench) {
    let docs = t.indexed(json!(["v"])).await;
    docs.fill([r#"{"v":1e999,"w":1.5e308}"#, r#"{"v":1,"w":1.5e308}"#]).await;
    for params in
        [r#"{"sum":["w"]}"#, r#"{"avg":["v"]}"#, r#"{"max":["v"]}"#, r#"{"groupBy":["v"]}"#]
    {
        docs.refused(LimitExceeded, "aggregate", params).await.says("range of a double");
    }
    assert_eq!(docs.call("aggregate", json!({ "min": ["v"] })).await[0]["min"]["v"], 1);
}

async fn the_widest_aggregate_works_and_a_wider_one_is_refused(t: Bench) {
    let fields =
        |prefix: &str, count| (0..count).map(|n| format!("{prefix}{n}")).collect::<Vec<_>>();
    let docs = t.indexed(json!(fields("groupBy", 9))).await;
    docs.put("a", json!({ "groupBy7": 1, "max15": 2 })).await;
    let lists = [("groupBy", 8), ("sum", 16), ("avg", 16), ("min", 16), ("max", 16)];
    let widest: Value = lists.iter().map(|(list, most)| (*list, fields(list, *most))).collect();
    let found = docs.call("aggregate", widest).await;
    assert_eq!((&found[0]["key"]["groupBy7"], &found[0]["max"]["max15"]), (&json!(1), &json!(2)));
    for (list, most) in lists {
        docs.refused(LimitExceeded, "aggregate", json!({ list: fields(list, most + 1) })).await;
    }
}

async fn groups_are_limited(t: Bench) {
    let docs = t.indexed(json!(["v"])).await;
    docs.fill_values(1..limits::GROUPS).await;
    docs.put("null", "{}").await;
    docs.put("array", json!({ "v": [] })).await;
    let by_value = json!({ "groupBy": ["v"] });
    assert_eq!(docs.call("aggregate", &by_value).await.as_array().unwrap().len(), limits::GROUPS);
    docs.put("one more", json!({ "v": 0 })).await;
    docs.refused(LimitExceeded, "aggregate", by_value).await.says("10000 groups");
}

async fn delete_where_removes_every_match_and_counts_them(t: Bench) {
    let [kv, docs] = t.keyed().await;
    kv.put("kept", 1).await;
    docs.fill_values(0..300).await;
    let remove = async |filter| docs.call("deleteWhere", json!({ "where": filter })).await;
    assert_eq!(remove(json!({ "v": { "gte": 4 } })).await, 296);
    assert_eq!(remove(json!({ "v": { "in": [] } })).await, 0);
    assert_eq!(remove(json!({ "v": { "in": [1, "2", 7] } })).await, 1);
    assert_eq!(docs.ids().await, "0 2 3");
    assert_eq!(remove(json!({})).await, 3);
    assert_eq!((docs.ids().await, kv.get("kept").await), (String::new(), json!(1)));
}

async fn filters_and_groups_need_indexed_fields(t: Bench) {
    let docs = t.indexed(json!(["v"])).await;
    docs.put("a", json!({ "w": 1 })).await;
    for (method, params) in [
        ("deleteWhere", json!({ "where": { "w": 1 } })),
        ("aggregate", json!({ "where": { "w": 1 } })),
        ("aggregate", json!({ "groupBy": ["w"] })),
    ] {
        assert_eq!(docs.refused(FieldNotIndexed, method, params).await.field.unwrap(), "w");
    }
    docs.refused(InvalidArgument, "aggregate", json!({ "sum": ["w') --"] })).await;
    assert_eq!(docs.ids().await, "a");
}

async fn a_handle_outlives_the_indexes_that_it_knew(t: Bench) {
    let (reader, writer) = (t.indexed(json!(["v"])).await, t.indexed(json!(["v"])).await);
    reader.fill_values([1, 1, 2]).await;
    t.load(app("2.0.0", json!({}))).await;
    assert_eq!(reader.call("aggregate", json!({ "groupBy": ["v"] })).await[0]["count"], 2);
    assert_eq!(writer.call("deleteWhere", json!({ "where": { "v": 1 } })).await, 2);
}

async fn malformed_arguments_are_invalid(t: Bench) {
    let docs = t.indexed(json!(["v"])).await;
    docs.put("a", 1).await;
    for (method, params, cause) in [
        ("deleteWhere", json!({}), "where"),
        ("deleteWhere", json!({ "where": null }), "where"),
        ("deleteWhere", json!({ "where": {}, "limit": 1 }), "limit"),
        ("aggregate", json!({ "groupBy": "v" }), "groupBy"),
        ("aggregate", json!({ "sum": [1] }), "sum"),
        ("aggregate", json!({ "median": ["v"] }), "median"),
    ] {
        docs.refused(InvalidArgument, method, params).await.says(cause);
    }
    assert_eq!(docs.ids().await, "a");
}
