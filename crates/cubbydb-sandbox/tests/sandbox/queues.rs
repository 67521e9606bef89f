//! A plugin's waits, and a host that delivers messages to a hook.

use std::future::pending;
use std::time::Duration;

use cubbydb::{Consume, Manifest, Message, Plugin, Queue, Receive, Store};
use cubbydb_sandbox::{ErrorKind, Options, Sandbox};
use serde_json::{Value, json};

use crate::script;

async fn started(body: &str, options: Options) -> (Plugin, Queue, Sandbox) {
    let storage = json!({ "seen": { "changes": true }, "jobs": { "queue": { "maxAttempts": 2, "backoffMs": 1 } } });
    let manifest = Manifest::parse(&json!({ "id": "worker", "storage": storage }).to_string());
    let plugin = Store::open("memory:").await.unwrap().load(manifest.unwrap()).await.unwrap();
    let sandbox = Sandbox::start_with(&plugin, script(body), options).await.unwrap();
    (plugin.clone(), plugin.queue("jobs").unwrap(), sandbox)
}

#[tokio::test]
async fn a_wait_ends_at_the_deadline_and_takes_no_later_message() {
    let bodies = [
        "await ctx.queues.jobs.receive({ waitMs: 30000 })",
        "await ctx.queues.jobs.consume(() => {})",
        "for await (const _ of ctx.storage.seen.watch());",
    ];
    for body in bodies {
        // A loop that spun would pass one of the other two limits first.
        let options = Options::new().calls(3).cpu_time(Duration::from_millis(400));
        let (_, jobs, sandbox) = started(body, options.wall_time(Duration::from_millis(800))).await;
        let error = sandbox.hook::<Value>("run", ()).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::WallTime, "{body}");
        jobs.send(Message::new(json!(1))).await.unwrap();
        assert_eq!(sandbox.hook::<u32>("count", ()).await.unwrap(), 1);
        assert_eq!(jobs.receive(Receive::new()).await.unwrap().len(), 1, "{body}");
    }
}

#[tokio::test]
async fn a_stopped_plugins_wait_takes_no_later_message() {
    // A large heap takes a while to free, and the wait must end before that.
    let body = "globalThis.heap = Array.from({ length: 200000 }, () => ({}));
        ctx.queues.jobs.receive({ waitMs: 30000 });
        for (;;) await ctx.kv.get('a');";
    let (_, jobs, sandbox) = started(body, Options::new().calls(5)).await;
    assert_eq!(sandbox.hook::<Value>("run", ()).await.unwrap_err().kind(), ErrorKind::Calls);
    jobs.send(Message::new(json!(1))).await.unwrap();
    assert_eq!(sandbox.hook::<u32>("count", ()).await.unwrap(), 1);
    assert_eq!(jobs.receive(Receive::new()).await.unwrap().len(), 1);
}

#[tokio::test]
async fn waits_that_are_left_behind_end_with_their_invocation() {
    let body = "ctx.queues.jobs.receive({ waitMs: 30000 });
        ctx.queues.jobs.consume(() => {});
        const pages = ctx.storage.seen.watch({ after: 'now' });
        await ctx.storage.seen.put('a', event);
        const { value } = await pages.next();
        pages.next();
        return value.changes[0].data;";
    let (_, _, sandbox) = started(body, Options::new().wall_time(Duration::from_secs(15))).await;
    for round in 0..2 {
        assert_eq!(sandbox.hook::<u32>("run", round).await.unwrap(), round);
    }
}

#[tokio::test]
async fn a_hook_that_returns_acknowledges_and_one_that_fails_retries() {
    let body = "if (event.body === 'throw') throw new RangeError(`attempt ${event.attempt}`);
        while (event.body === 'greedy') await ctx.kv.get('a');
        await ctx.storage.seen.put(event.id, event.body);";
    let (plugin, jobs, sandbox) = started(body, Options::new().calls(5)).await;
    let messages = ["throw", "greedy", "fine"].map(|text| Message::new(json!(text)).id(text));
    jobs.send_many(messages).await.unwrap();
    let drained = async {
        while jobs.stats().await.unwrap().dead < 2 {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    sandbox.consume("jobs", "run", Consume::new(), drained).await.unwrap();

    let seen = plugin.collection::<String>("seen").unwrap();
    assert_eq!(seen.get("fine").await.unwrap().as_deref(), Some("fine"));
    let stats = jobs.stats().await.unwrap();
    assert_eq!((stats.ready, stats.delayed, stats.leased), (0, 0, 0));
    let dead = jobs.dead(10, None).await.unwrap().items;
    let error = |id| dead.iter().find(|it| it.id == id).and_then(|it| it.error.clone()).unwrap();
    assert_eq!(error("throw"), "RangeError: attempt 2");
    assert!(error("greedy").contains("limit of 5 calls"));
}

#[tokio::test]
async fn consume_refuses_an_unknown_hook_or_queue() {
    let (_, _, sandbox) = started("", Options::new()).await;
    let error = sandbox.consume("jobs", "other", Consume::new(), pending()).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NoHandler);
    let error = sandbox.consume("seen", "run", Consume::new(), pending()).await.unwrap_err();
    assert_eq!((error.kind(), error.code()), (ErrorKind::Storage, "STORAGE_ACCESS_DENIED"));
}

#[tokio::test]
async fn a_host_keeps_a_member_of_its_own_named_queues() {
    let options = Options::new().value("queues.names", json!(["own"]));
    let (_, _, sandbox) = started("return ctx.queues", options).await;
    assert_eq!(sandbox.hook::<Value>("run", ()).await.unwrap(), json!({ "names": ["own"] }));
}
