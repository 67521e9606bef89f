//! On a port of its own, and inside a host's router.

use std::net::SocketAddr;
use std::time::Duration;

use cubbydb_console::Options;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tower_service::Service;

use crate::rig::{Site, request, stalling, whole};

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) struct Serving {
    address: SocketAddr,
    login: String,
    stop: oneshot::Sender<()>,
    served: JoinHandle<()>,
}

impl Serving {
    pub(crate) async fn start(site: &Site) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, (stop, stopped)) = (listener.local_addr().unwrap(), oneshot::channel());
        let served = site.console.clone().serve(listener, async { _ = stopped.await });
        Self { address, login: site.login.clone(), stop, served: tokio::spawn(served) }
    }

    pub(crate) async fn send(&self, line: &str, body: &str) -> TcpStream {
        let (Self { address, login, .. }, length) = (self, body.len());
        // The server is to close the connection after a download, and to go on watching it during a call.
        let after = if body.is_empty() { "close" } else { "keep-alive" };
        let text = format!(
            "{line} HTTP/1.1\r\nhost: {address}\r\ncubbydb-login: {login}\r\nconnection: {after}\r\n\
             content-length: {length}\r\n\r\n{body}"
        );
        let mut connection = TcpStream::connect(address).await.unwrap();
        connection.write_all(text.as_bytes()).await.unwrap();
        connection
    }
}

#[tokio::test]
async fn long_work_ends_when_the_browser_stops_waiting() {
    let (options, mut events) = stalling();
    let serving = Serving::start(&Site::open(options, Options::new()).await).await;
    // Before the answer, in the middle of one, and while a download is made ready.
    for name in ["stats", "find", "export-found"] {
        let connection = serving.send(&format!("POST /api/{name}"), r#"{"text": "nobody"}"#).await;
        assert_eq!(timeout(PATIENCE, events.recv()).await.unwrap(), Some("begun"), "{name}");
        drop(connection);
        assert_eq!(timeout(PATIENCE, events.recv()).await.unwrap(), Some("dropped"), "{name}");
    }
}

#[tokio::test]
async fn it_stops_in_the_middle_of_long_work_and_leaves_the_store_open() {
    let (options, mut events) = stalling();
    let site = Site::open(options, Options::new()).await;
    let serving = Serving::start(&site).await;
    let _connection = serving.send("POST /api/stats", "{}").await;
    assert_eq!(timeout(PATIENCE, events.recv()).await.unwrap(), Some("begun"));
    serving.stop.send(()).unwrap();
    timeout(PATIENCE, serving.served).await.unwrap().unwrap();
    assert_eq!(events.try_recv(), Ok("dropped"));
    assert_eq!(site.store.plugins().await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_host_mounts_it_under_a_path_of_its_own() {
    let site = Site::new(Options::new().host("example.com")).await;
    let link = site.console.link("https://example.com/admin/data");
    assert_eq!(link, format!("https://example.com/admin/data/#login={}", site.login));
    let mut router = axum::Router::<()>::new().nest_service("/admin/data", site.console.clone());
    let headers = [("host", "example.com"), ("cubbydb-login", &site.login)];
    let mut fetch = async |method: &str, relative: &str, body: &str| {
        let request = request(&format!("{method} /admin/data/{relative}"), &headers, body);
        let response = whole(router.call(request).await.unwrap()).await;
        assert_eq!(response.status(), 200, "{relative}");
        response.into_body()
    };

    let page = fetch("GET", "", "").await;
    let links = page.split("href=\"").skip(1).chain(page.split("src=\"").skip(1));
    let links = Vec::from_iter(links.map(|rest| rest.split('"').next().unwrap()));
    assert!(links.contains(&"assets/main.js"));
    for link in links {
        fetch("GET", link, "").await;
    }
    let offer = fetch("POST", "api/export-found", r#"{"text": "first"}"#).await;
    let offer: serde_json::Value = serde_json::from_str(&offer).unwrap();
    assert!(fetch("GET", offer["url"].as_str().unwrap(), "").await.contains("first note"));
}
