//! A console on a small store, and requests to it.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use cubbydb::{Manifest, Result, StorageProvider, Store};
use cubbydb_console::{Console, Options};
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tower_service::Service;

pub(crate) type Headers<'a> = &'a [(&'a str, &'a str)];

pub(crate) struct Site {
    pub(crate) store: Store,
    pub(crate) console: Console,
    pub(crate) login: String,
}

pub(crate) fn manifest() -> Manifest {
    let storage =
        r#"{"notes": {"search": {"fields": ["text"]}, "changes": true}, "jobs": {"queue": {}}}"#;
    Manifest::parse(&format!(r#"{{"id": "@acme/pad", "storage": {storage}}}"#)).unwrap()
}

/// A call's input about the collection, with some more members.
pub(crate) fn notes(mut more: Value) -> Value {
    (more["plugin"], more["collection"]) = ("@acme/pad".into(), "notes".into());
    more
}

impl Site {
    pub(crate) async fn new(options: Options) -> Self {
        Self::open(cubbydb::Options::new(), options).await
    }

    pub(crate) async fn open(of_store: cubbydb::Options, options: Options) -> Self {
        let store = Store::open_with("memory:", of_store).await.unwrap();
        let notes = store.load(manifest()).await.unwrap().collection::<Value>("notes").unwrap();
        notes.put("n1", &json!({ "text": "first note" })).await.unwrap();
        Self::on(&store, options)
    }

    pub(crate) fn on(store: &Store, options: Options) -> Self {
        let console = Console::new(store, options).unwrap();
        let login = console.link("").strip_prefix("/#login=").unwrap().to_owned();
        Self { store: store.clone(), console, login }
    }

    pub(crate) async fn send(
        &self,
        line: &str,
        headers: Headers<'_>,
        body: &str,
    ) -> Response<String> {
        whole(self.console.clone().call(request(line, headers, body)).await.unwrap()).await
    }

    pub(crate) async fn call(&self, name: &str, input: Value) -> (u16, Value) {
        let (line, headers) = (format!("POST /api/{name}"), [("cubbydb-login", &*self.login)]);
        let response = self.send(&line, &headers, &input.to_string()).await;
        let first_line = response.body().lines().next().unwrap();
        (response.status().as_u16(), serde_json::from_str(first_line).unwrap())
    }
}

/// Its `Host` is `localhost:7421` unless another is given.
pub(crate) fn request(line: &str, headers: Headers<'_>, body: &str) -> Request<Full<Bytes>> {
    let (method, path) = line.split_once(' ').unwrap();
    let mut request = Request::builder().method(method).uri(path);
    if headers.iter().all(|(name, _)| *name != "host") {
        request = request.header("host", "localhost:7421");
    }
    let request = headers.iter().fold(request, |it, (name, value)| it.header(*name, *value));
    request.body(Full::from(body.to_owned())).unwrap()
}

pub(crate) async fn whole<B>(response: Response<B>) -> Response<String>
where
    B: http_body::Body<Error: std::fmt::Debug>,
{
    let (parts, body) = response.into_parts();
    let bytes = body.collect().await.unwrap().to_bytes();
    Response::from_parts(parts, String::from_utf8_lossy(&bytes).into_owned())
}

/// A backend for the host's keys whose listing never ends. It tells when one begins, and when it is dropped.
pub(crate) struct Stalling(mpsc::UnboundedSender<&'static str>);

pub(crate) fn stalling() -> (cubbydb::Options, mpsc::UnboundedReceiver<&'static str>) {
    let (sender, events) = mpsc::unbounded_channel();
    (cubbydb::Options::new().provider(Arc::new(Stalling(sender))), events)
}

struct Listing<'a>(&'a Stalling);

impl Drop for Listing<'_> {
    fn drop(&mut self) {
        let _ = self.0.0.send("dropped");
    }
}

#[async_trait]
impl StorageProvider for Stalling {
    async fn get(&self, _: &str) -> Result<Option<String>> {
        Ok(None)
    }

    async fn set(&self, _: &str, _: &str) -> Result<()> {
        Ok(())
    }

    async fn delete(&self, _: &str) -> Result<()> {
        Ok(())
    }

    async fn list(&self, _: &str) -> Result<Vec<String>> {
        let _listing = Listing(self);
        self.0.send("begun").unwrap();
        std::future::pending().await
    }

    async fn clear(&self) -> Result<()> {
        Ok(())
    }
}
