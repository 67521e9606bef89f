//! `storage.get` beside `/healthz` from 64 connections, in turns for a minute.
//!
//! The server has one thread and the clients another, so that neither takes the other's core.

#[path = "../tests/server/client.rs"]
mod client;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use client::Client;
use cubbydb::Store;
use cubbydb_bench::forms::{self, DOCUMENTS};
use cubbydb_bench::{Pair, Result, heading, peak_memory, report};
use cubbydb_server::{Options, Scope, Server, Tokens};
use tokio::task::JoinSet;

const CONNECTIONS: usize = 64;
const TURN: Duration = Duration::from_secs(2);
const ROUNDS: usize = 15;

/// The time between replies over one turn. Each reply must be a 200 that holds `expected`.
async fn turn(
    address: SocketAddr,
    requests: &Arc<[String]>,
    expected: &'static str,
) -> Result<Duration> {
    let (start, mut connections) = (Instant::now(), JoinSet::<Result<u32>>::new());
    for first in 0..CONNECTIONS {
        let requests = Arc::clone(requests);
        connections.spawn(async move {
            let (mut client, mut answered) = (Client::connect(address).await?, 0);
            while start.elapsed() < TURN {
                client.send(&requests[(first + answered * CONNECTIONS) % requests.len()]).await?;
                let reply = client.reply().await?;
                if reply.status() != "200" || !reply.body.contains(expected) {
                    return Err(format!("{reply:?}").into());
                }
                answered += 1;
            }
            Ok(answered.try_into()?)
        });
    }
    let answered: u32 = connections.join_all().await.into_iter().sum::<Result<_>>()?;
    Ok(start.elapsed() / answered)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result {
    if !cubbydb_bench::selected("server") {
        return Ok(());
    }
    let folder = cubbydb_bench::Folder::new(env!("CARGO_TARGET_TMPDIR"))?;
    let store = Store::open(&folder.path("server.db")).await?;
    forms::fill(&forms::install(&store, "forms").await?, DOCUMENTS).await?;
    let (_, token) = Tokens::open(&store).await?.create(Scope::Plugin("forms".into())).await?;

    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    // The limit is never reached, but each request is still counted against it.
    let options = Options::new().rate_limit(10_000_000);
    let bind = async move { Server::bind(&store, "127.0.0.1:0", options).await };
    let server = runtime.spawn(bind).await??;
    let address = server.address();
    runtime.spawn(server.run(std::future::pending()));

    let get = |n| {
        let id = forms::id(forms::scatter(n) % DOCUMENTS);
        client::call(
            &token,
            "storage.get",
            &format!(r#"{{"collection":"submissions","id":"{id}"}}"#),
        )
    };
    let (gets, healthz) = ((0..DOCUMENTS).map(get).collect(), [client::get("/healthz")].into());
    let (mut subjects, mut references, mut memory) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        subjects.push(turn(address, &gets, "formId").await?);
        references.push(turn(address, &healthz, "ok").await?);
        memory.push(resident_memory()?);
    }
    runtime.shutdown_background();

    let [subject, reference] = [subjects, references].map(|mut times| {
        times.sort_unstable();
        times[ROUNDS / 2]
    });
    heading("Server, 64 connections", "`storage.get`", "`/healthz`");
    report("time for each request", Pair { subject, reference });
    let [gets, healthz] = [subject, reference].map(|time| time.as_secs_f64().recip());
    println!("\n{gets:.0} and {healthz:.0} requests a second, with no errors.");
    println!("Resident MB after each 4 seconds: {memory:.1?}. Peak: {:.1}.", peak_memory()?);
    Ok(())
}

/// Of the server and its clients together. Linux only.
fn resident_memory() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let words = status.split_whitespace().skip_while(|word| *word != "VmRSS:").nth(1);
    Ok(words.ok_or("no VmRSS in the status")?.parse::<f64>()? * 1024.0 / 1e6)
}
