//! Workers and watchers outlast a database that goes away, and a connection that is cut.

use cubbydb::{Consume, Delivery, Message, Since};
use futures_util::TryStreamExt;
use libtest_mimic::Trial;
use serde_json::json;
use tokio::sync::{mpsc, oneshot};

use crate::backends::Backend;
use crate::proxy::Proxy;
use crate::victim::open;

pub(crate) fn trials() -> Vec<Trial> {
    let backends = [Backend::Postgres, Backend::Pooled, Backend::D1];
    crate::on_each(&backends, "a_worker_and_a_watcher_outlast_an_outage", outlast)
}

async fn outlast(backend: Backend) {
    let database = backend.create().await;
    let proxy = Proxy::before(&database.url()).await;
    let ((_, direct), (_, proxied)) = (open(&database.url()).await, open(&proxy.url).await);
    let write = async |n: u8| {
        let send = direct.queue::<u8>("jobs").unwrap().step().send(Message::new(n));
        let put = direct.collection::<u8>("docs").unwrap().step().put("a", &n);
        assert!(direct.atomic([send, put]).await.unwrap().is_applied());
    };
    let ((handled, mut bodies), (stop, stopped)) = (mpsc::unbounded_channel(), oneshot::channel());
    let jobs = proxied.queue::<u8>("jobs").unwrap();
    let worker = tokio::spawn(async move {
        let handler = |delivery: Delivery<u8>| std::future::ready(handled.send(delivery.body));
        // A lease whose reply is cut off has to run out.
        let briefly = Consume::new().lease(std::time::Duration::from_secs(1));
        jobs.consume(briefly, async { stopped.await.unwrap() }, handler).await
    });
    let mut pages = proxied.collection::<u8>("docs").unwrap().watch(Since::start()).await.unwrap();
    for n in 0..3 {
        let fault = async {
            match n {
                0 => write(n).await,
                1 => proxy.while_down(write(n)).await,
                _ => {
                    proxy.cut_all();
                    write(n).await;
                }
            }
        };
        let (page, ()) = tokio::join!(pages.try_next(), fault);
        assert_eq!(json!(page.unwrap().unwrap().changes), json!([{ "id": "a", "data": n }]));
        // One whose acknowledgement was cut off comes again.
        while bodies.recv().await.expect("the worker has ended") != n {}
    }
    stop.send(()).unwrap();
    worker.await.unwrap().unwrap();
}
