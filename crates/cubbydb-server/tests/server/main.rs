//! The server over real connections on loopback. The calls themselves are held by the JavaScript suite.

#![cfg(test)]

mod client;
mod limits;
mod long_polls;
mod shares;
mod tokens;

use std::net::SocketAddr;
use std::time::Duration;

use client::{Client, Reply, call};
use cubbydb::{Manifest, Store};
use cubbydb_server::{Options, Scope, Server, Tokens};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

const KEY: &str = r#"{"key":"k"}"#;

struct Running {
    store: Store,
    address: SocketAddr,
    stop: oneshot::Sender<()>,
    stopped: JoinHandle<()>,
}

impl Running {
    async fn start(options: Options) -> Self {
        Self::on("memory:", options).await
    }

    async fn on(url: &str, options: Options) -> Self {
        let store = Store::open(url).await.unwrap();
        let server = Server::bind(&store, "127.0.0.1:0", options).await.unwrap();
        let (address, (stop, signal)) = (server.address(), oneshot::channel());
        let stopped = tokio::spawn(server.run(async { _ = signal.await }));
        Self { store, address, stop, stopped }
    }

    async fn tokens(&self) -> Tokens {
        Tokens::open(&self.store).await.unwrap()
    }

    /// Installs a plugin, and gives a token for it.
    async fn token(&self, id: &str) -> String {
        self.store.load(Manifest::builder(id).build().unwrap()).await.unwrap();
        self.tokens().await.create(Scope::Plugin(id.into())).await.unwrap().1
    }

    async fn send(&self, text: &str) -> Client {
        let mut client = Client::connect(self.address).await.unwrap();
        client.send(text).await.unwrap();
        client
    }

    async fn ask(&self, request: &str) -> Reply {
        self.send(request).await.reply().await.unwrap()
    }

    async fn read_key(&self, token: &str) -> Reply {
        self.ask(&call(token, "kv.get", KEY)).await
    }

    /// Asks until the reply holds `text`.
    async fn until(&self, request: &str, text: &str) -> Reply {
        for _ in 0..200 {
            let reply = self.ask(request).await;
            if reply.body.contains(text) {
                return reply;
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        panic!("no reply held {text}");
    }
}

impl Reply {
    #[track_caller]
    fn is(&self, status: &str, text: &str) {
        let holds = self.head.contains(text) || self.body.contains(text);
        assert!(self.status() == status && holds, "wanted {status} with {text}: {self:?}");
    }
}
