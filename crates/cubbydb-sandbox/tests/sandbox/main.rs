//! The sandbox as a Rust host sees it. The behaviour of `ctx` is held by the JavaScript suite.

#![cfg(test)]

mod globals;
mod handlers;
mod limits;
mod queues;

use std::sync::{Arc, Mutex};

use cubbydb::{Manifest, Plugin, Store};
use cubbydb_sandbox::{Level, Options, Result, Sandbox, Script};
use serde_json::Value;

async fn install(store: &Store, id: &str) -> Plugin {
    let manifest = Manifest::builder(id).version("1.2.3");
    let manifest = manifest.collection("notes", |c| c.unique(["slug"])).build().unwrap();
    store.load(manifest).await.unwrap()
}

async fn plugin() -> Plugin {
    install(&Store::open("memory:").await.unwrap(), "notes").await
}

/// A module whose hook `run` has this body, and whose hook `count` counts its own calls.
fn script(body: &str) -> Script {
    Script::new(format!(
        "let count = 0;
         export default {{ hooks: {{ count: () => ++count, async run(event, ctx) {{ {body} }} }} }}"
    ))
}

async fn run_with(body: &str, options: Options) -> Result<Value> {
    Sandbox::start_with(&plugin().await, script(body), options).await?.hook("run", ()).await
}

async fn run(body: &str) -> Result<Value> {
    run_with(body, Options::new()).await
}

async fn logged(body: &str) -> Vec<(Level, String)> {
    let lines = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&lines);
    let options = Options::new()
        .on_log(move |level, line| log.lock().unwrap().push((level, line.to_owned())));
    run_with(body, options).await.unwrap();
    lines.lock().unwrap().clone()
}
