//! A queue's calls and steps through the Rust API.

use cubbydb::{Message, Plugin, Receive, Result, Retry, Step};

use super::Params;
use super::arguments::{Arguments, Json};
use super::typed::text;

pub(super) async fn call(plugin: &Plugin, method: &str, p: Arguments<'_>) -> Result<String> {
    let queue = plugin.queue::<Json>(&p.string("queue"))?;
    let (receipt, list) = (|| p.string("receipt"), |name| p.get::<Vec<String>>(name).unwrap());
    Ok(match method {
        "send" => text(queue.send(message(p)).await?),
        "sendMany" => {
            let messages: Vec<Params> = p.get("messages").unwrap();
            text(queue.send_many(messages.iter().map(|it| message(Arguments(it)))).await?)
        }
        "receive" => {
            let receive = p.get("limit").into_iter().fold(Receive::new(), Receive::limit);
            let receive = p.time("leaseMs").into_iter().fold(receive, Receive::lease);
            text(queue.receive(p.time("waitMs").into_iter().fold(receive, Receive::wait)).await?)
        }
        "ack" => text(queue.ack(&receipt()).await?),
        "ackMany" => text(queue.ack_many(list("receipts")).await?),
        "retry" => {
            let retry = p.time("delayMs").into_iter().fold(Retry::new(), Retry::delay);
            let retry = p.get::<String>("error").into_iter().fold(retry, Retry::error);
            text(queue.retry(&receipt(), retry).await?)
        }
        "extend" => text(queue.extend(&receipt(), p.time("leaseMs").unwrap()).await?),
        "dead" => {
            let cursor = p.get::<String>("cursor");
            text(queue.dead(p.get("limit").unwrap_or(50), cursor.as_deref()).await?)
        }
        "requeue" => text(queue.requeue(list("ids")).await?),
        "stats" => text(queue.stats().await?),
        _ => panic!("a queue has no call {method}"),
    })
}

pub(super) fn step(plugin: &Plugin, method: &str, p: Arguments<'_>) -> Result<Step> {
    let queue = plugin.queue::<Json>(&p.string("queue"))?;
    Ok(match method {
        "send" => queue.step().send(message(p)),
        "ack" => queue.step().ack(&p.string("receipt")),
        _ => panic!("Rust has no step queue.{method}"),
    })
}

fn message(p: Arguments<'_>) -> Message<Json> {
    let message = Message::new(p.0["body"].clone());
    let message = p.get::<String>("id").into_iter().fold(message, Message::id);
    p.time("delayMs").into_iter().fold(message, Message::delay)
}
