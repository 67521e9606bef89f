//! D1: what a call costs, its limits, and an endpoint that misbehaves.

use cubbydb::ErrorKind::{InvalidConfig, LimitExceeded, OutcomeUnknown, Unavailable, Unsupported};
use cubbydb::{Filter, Options, Store, Update, limits};
use libtest_mimic::Trial;
use serde_json::json;

use crate::backends::{Backend, Database, http};
use crate::proxy::{Proxy, silent_port};
use crate::{app, open, shapes};

pub(crate) fn trials() -> Vec<Trial> {
    crate::trials!("CUBBYDB_TEST_D1":
        a_call_is_one_request,
        a_page_is_one_request_that_reads_about_its_own_rows,
        too_many_requests_are_sent_again_a_bounded_number_of_times,
        a_lost_reply_is_an_unknown_outcome_and_is_not_retried,
        a_wrong_url_or_token_is_named_and_shows_no_secret,
        the_rest_api_refuses_a_write_that_it_could_tear,
        what_d1_cannot_hold_is_refused_by_name,
        the_worker_refuses_a_malformed_batch,
    )
}

pub(crate) fn requests(proxy: &Proxy) -> usize {
    proxy.take().sent.matches("POST /").count()
}

async fn a_call_is_one_request() {
    for backend in [Backend::D1, Backend::D1Rest] {
        let proxy = Proxy::before(&backend.create().await.url()).await;
        let (_, docs) = open(&proxy.url).await;
        proxy.take();
        docs.put("a", &json!({})).await.unwrap();
        assert_eq!(requests(&proxy), 1);
        docs.update_if("a", Filter::all(), Update::new().inc("n", 1)).await.unwrap();
        assert_eq!(requests(&proxy), 1);
        assert_eq!(docs.get("a").await.unwrap(), Some(json!({ "n": 1 })));
        assert_eq!(requests(&proxy), 1);
    }
}

async fn a_page_is_one_request_that_reads_about_its_own_rows() {
    let proxy = Proxy::before(&Backend::D1.create().await.url()).await;
    let plugin = shapes::load(&Store::open(&proxy.url).await.unwrap()).await;
    for shape in shapes::fill(&plugin).await {
        proxy.take();
        shapes::query(&plugin, &shape.params).await;
        let traffic = proxy.take();
        let number = |rest: &str| rest.split([',', '}']).next().unwrap().parse::<usize>().unwrap();
        let rows: usize = traffic.received.split("\"rows_read\":").skip(1).map(number).sum();
        let requests = if shape.probed() > 0 { 2 } else { 1 };
        assert_eq!(traffic.sent.matches("POST /").count(), requests, "{}", shape.name);
        // A merge also counts its keys as they leave the sorter, and then the documents.
        let most = 55 * (shape.walks + if shape.gathers() { 3 } else { 0 }) + shape.probed();
        assert!((51..=most).contains(&rows), "{}: {rows} rows", shape.name);
    }
}

async fn too_many_requests_are_sent_again_a_bounded_number_of_times() {
    let proxy = Proxy::before(&Backend::D1.create().await.url_with("retries=2")).await;
    let (_, docs) = open(&proxy.url).await;
    let put = async |refusals: Vec<&'static str>| {
        proxy.take();
        proxy.traffic.lock().replies = refusals;
        let result =
            docs.put("a", &json!(1)).await.map_err(|error| (error.kind(), error.is_retryable()));
        (result, requests(&proxy))
    };
    let refused = Err((Unavailable, true));
    assert_eq!(put(vec!["429 Too Many"; 3]).await, (refused, 3));
    assert_eq!(put(vec!["429 Too Many\r\nretry-after: 300"]).await, (refused, 1));
    assert!(!docs.exists("a").await.unwrap());
    assert_eq!(put(vec!["429 Too Many\r\nretry-after: 0"; 2]).await, (Ok(()), 3));
    assert!(docs.exists("a").await.unwrap());
}

async fn a_lost_reply_is_an_unknown_outcome_and_is_not_retried() {
    let proxy = Proxy::before(&Backend::D1.create().await.url()).await;
    let (_, docs) = open(&proxy.url).await;
    docs.put("a", &json!({})).await.unwrap();
    let count = || docs.update_if("a", Filter::all(), Update::new().inc("n", 1));
    proxy.traffic.lock().cut_after = Some("UPDATE");
    assert_eq!(count().await.unwrap_err().kind(), OutcomeUnknown);
    proxy.traffic.lock().replies = vec!["502 Bad Gateway"];
    assert_eq!(count().await.unwrap_err().kind(), OutcomeUnknown);
    proxy.traffic.lock().cut_after = Some("SELECT");
    assert_eq!(docs.get("a").await.unwrap_err().kind(), Unavailable);
    assert_eq!(docs.get("a").await.unwrap(), Some(json!({ "n": 1 })));
}

async fn a_wrong_url_or_token_is_named_and_shows_no_secret() {
    let url = Backend::D1.create().await.url();
    let (_listener, silent) = silent_port().await;
    let (_, closed) = silent_port().await;
    let at = |port| format!("d1://a/b?timeout_ms=500&endpoint=http://127.0.0.1:{port}/hunter2");
    for (url, kind, cause) in [
        (url.clone(), InvalidConfig, "refused the token"),
        (
            url.replace("/worker/", "/other/"),
            InvalidConfig,
            "no such account, database or endpoint",
        ),
        (url.replace("account/database", "hunter2"), InvalidConfig, "d1://ACCOUNT/DATABASE"),
        (url.replace("http:", "ftp:"), InvalidConfig, "must use https"),
        (format!("{url}&token=hunter2"), InvalidConfig, "unknown setting \"token\""),
        (at(closed), Unavailable, "refused"),
        (at(silent), Unavailable, "did not answer"),
    ] {
        let options = Options::new().password("hunter2");
        assert!(!format!("{options:?}").contains("hunter2"));
        let error = Store::open_with(&url, options).await.unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(cause), "{url}: {error:?}");
        assert!(!format!("{error:?}").contains("hunter2"), "{error:?}");
    }
}

async fn the_rest_api_refuses_a_write_that_it_could_tear() {
    let (_, docs) = open(&Backend::D1Rest.create().await.url()).await;
    let half = json!("x".repeat(limits::D1_ROW_BYTES / 2));
    let error = docs.put_many([("a", &half), ("b", &half)]).await.unwrap_err();
    assert!(error.kind() == Unsupported && error.to_string().contains("Worker"), "{error}");
    assert_eq!(docs.count(Filter::all()).await.unwrap(), 0);
}

async fn what_d1_cannot_hold_is_refused_by_name() {
    let store = Store::open(&Backend::D1.create().await.url()).await.unwrap();
    let fields: Vec<_> = (0..64).map(|n| format!("f{n}")).collect();
    let wide = json!({ "indexes": fields.windows(8).take(33).collect::<Vec<_>>() });
    let error = store.load(app("1.0.0", &wide.to_string())).await.unwrap_err();
    assert!(error.kind() == LimitExceeded && error.message().contains("D1"), "{error}");

    let docs = store.load(app("1.0.0", "{}")).await.unwrap().collection("docs").unwrap();
    let error = docs.put("a", &json!("x".repeat(2_000_000))).await.unwrap_err();
    assert!(error.kind() == LimitExceeded && error.message().contains("2 MB"), "{error}");
    let update =
        (0..256).fold(Update::new(), |update, n| update.inc(&format!("{}{n}", "f".repeat(50)), 1));
    let error = docs.update_if("a", Filter::all(), update).await.unwrap_err();
    assert!(error.kind() == LimitExceeded && error.message().contains("bytes of SQL"), "{error}");
}

async fn the_worker_refuses_a_malformed_batch() {
    let Database::D1(endpoint) = Backend::D1.create().await else { panic!("not D1") };
    for body in [
        "",
        "null",
        r#"{"batch":[]}"#,
        r#"{"batch":[null]}"#,
        r#"{"batch":[{"sql":"SELECT ?","params":[1]}]}"#,
    ] {
        assert!(http(&endpoint, body.to_owned()).await.contains("the body must be"), "{body}");
    }
}
