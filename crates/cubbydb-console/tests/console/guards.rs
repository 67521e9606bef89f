//! Who gets an answer, and how much may be sent either way.

use bytes::Bytes;
use cubbydb::ErrorKind;
use cubbydb_console::{Console, Options};
use cubbydb_server::{Scope, Tokens};
use futures_util::stream;
use http_body::Frame;
use http_body_util::StreamBody;
use serde_json::json;
use tower_service::Service;

use crate::rig::{Headers, Site, notes, request};

async fn status(site: &Site, more: Headers<'_>) -> u16 {
    let headers = [&[("cubbydb-login", &*site.login)], more].concat();
    site.send("POST /api/outline", &headers, "{}").await.status().as_u16()
}

#[tokio::test]
async fn only_this_consoles_login_gets_in() {
    let site = Site::new(Options::new()).await;
    let tokens = Tokens::open(&site.store).await.unwrap();
    let (_, host) = tokens.create(Scope::Host).await.unwrap();
    let (_, plugin) = tokens.create(Scope::Plugin("@acme/pad".into())).await.unwrap();
    let other = Site::on(&site.store, Options::new()).login;
    for given in ["", &host, &plugin, &other, &site.login[1..], &format!("{}A", site.login)] {
        let bearer = format!("Bearer {given}");
        for header in [("cubbydb-login", given), ("authorization", &bearer)] {
            let response = site.send("POST /api/outline", &[header], "{}").await;
            assert_eq!(response.status(), 401, "{header:?}");
        }
    }
    assert_eq!(status(&site, &[]).await, 200);
    assert!(!format!("{:?}", site.console).contains(&site.login));
}

#[tokio::test]
async fn a_foreign_host_gets_not_even_the_page() {
    let site = Site::new(Options::new().host("Admin.example.com")).await;
    for host in ["localhost", "127.0.0.1:80", "[::1]:7421", "admin.example.com:8443"] {
        assert_eq!(status(&site, &[("host", host)]).await, 200, "{host}");
    }
    for host in ["example.com", "localhost.example.com", "192.0.2.1", "x@localhost", ""] {
        assert_eq!(status(&site, &[("host", host)]).await, 403, "{host}");
        assert_eq!(site.send("GET /", &[("host", host)], "").await.status(), 403, "{host}");
    }
    for name in ["https://example.com", "example.com:443", ""] {
        let error = Console::new(&site.store, Options::new().host(name)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidConfig);
    }
}

#[tokio::test]
async fn another_site_is_refused_even_with_the_login() {
    let site = Site::new(Options::new().host("admin.example.com")).await;
    for origin in ["http://localhost:7421", "https://admin.example.com"] {
        let headers = [("origin", origin), ("sec-fetch-site", "same-origin")];
        assert_eq!(status(&site, &headers).await, 200, "{origin}");
    }
    for origin in ["https://example.com", "http://localhost:3000", "null"] {
        assert_eq!(status(&site, &[("origin", origin)]).await, 403, "{origin}");
    }
    for from in ["cross-site", "same-site"] {
        let headers = [("sec-fetch-site", from)];
        assert_eq!(status(&site, &headers).await, 403);
        assert_eq!(site.send("GET /assets/main.js", &headers, "").await.status(), 403);
        // The link may be clicked in a chat or a web terminal.
        assert_eq!(site.send("GET /", &headers, "").await.status(), 200);
    }
}

#[tokio::test]
async fn every_answer_has_the_policy_and_none_sets_a_cookie() {
    let site = Site::new(Options::new()).await;
    let answers = [
        ("GET /", 200),
        ("GET /assets/screens/find.js", 200),
        ("GET /assets/../Cargo.toml", 404),
        ("GET /api/outline", 404),
        ("OPTIONS /api/outline", 404),
        ("POST /api/outline", 401),
    ];
    for (line, status) in answers {
        let response = site.send(line, &[], "").await;
        assert_eq!(response.status(), status, "{line}");
        let headers = response.headers();
        let policy = headers["content-security-policy"].to_str().unwrap();
        assert!(policy.starts_with("default-src 'none';") && !policy.contains("unsafe"));
        assert_eq!(headers["referrer-policy"], "no-referrer");
        assert_eq!(headers["cache-control"], "no-store");
        assert!(!headers.contains_key("set-cookie"));
        assert!(!headers.contains_key("access-control-allow-origin"));
    }
}

#[tokio::test]
async fn an_endless_body_is_cut_off() {
    let site = Site::new(Options::new()).await;
    let part = Bytes::from(vec![b' '; 1 << 16]);
    for line in ["POST /api/page", "POST /api/save"] {
        let parts = std::iter::repeat(part.clone()).map(|it| Ok::<_, ()>(Frame::data(it)));
        let request = request(line, &[("cubbydb-login", &site.login)], "");
        let request = request.map(|_| StreamBody::new(stream::iter(parts)));
        assert_eq!(site.console.clone().call(request).await.unwrap().status(), 413);
    }
    assert_eq!(site.call("page", json!({ "plugin": 7 })).await.0, 400);
}

#[tokio::test]
async fn a_row_stays_small_whatever_its_document_holds() {
    let site = Site::new(Options::new()).await;
    let long = "é".repeat(100_000);
    let mut document = json!({ "a": { "b": 1 }, "a.b": 2, "list": [long], &long: long });
    (0..1000).for_each(|number| document[format!("k{number}")] = number.into());
    let save = notes(json!({ "id": "big", "text": document.to_string() }));
    assert_eq!(site.call("save", save).await, (200, json!(true)));

    let (_, page) = site.call("page", notes(json!({}))).await;
    assert!(page.to_string().len() < 8000);
    let cells = &page["rows"][0]["cells"];
    assert_eq!(cells[0], json!({ "column": "a.b", "kind": "number", "text": "1" }));
    assert_eq!(cells[1]["column"], r#""a.b""#);
}
