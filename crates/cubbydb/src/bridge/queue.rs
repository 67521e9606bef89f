//! The `queue.*` methods.

use std::time::Duration;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::replies::Room;
use super::{Json, strings};
use crate::error::{Error, Result};
use crate::json::{self, Members};
use crate::message::NEW_ID_BYTES;
use crate::plugin::{Message, Plugin, Receive, Retry, Step};
use crate::{limits, query};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Method {
    Send,
    SendMany,
    Receive,
    Ack,
    AckMany,
    Release,
    Retry,
    Extend,
    Dead,
    Requeue,
    Stats,
}

/// Those that can be steps.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum OfQueue {
    Send,
    Ack,
}

pub(super) fn step(plugin: &Plugin, method: OfQueue, p: &mut Members<'_>) -> Result<Step> {
    let queue = plugin.queue::<&RawValue>(&p.string("queue")?)?;
    Ok(match method {
        OfQueue::Send => queue.step().send(message(p)?),
        OfQueue::Ack => queue.step().ack(&p.string("receipt")?),
    })
}

pub(super) async fn call(
    plugin: &Plugin,
    method: Method,
    mut params: Members<'_>,
    room: Room,
) -> Result<String> {
    let queue = plugin.queue::<Json>(&params.string("queue")?)?;
    // The same queue, for bodies that are still part of the request.
    let sender = || plugin.queue::<&RawValue>(queue.name());
    let receipt = |p: &mut Members<'_>| p.string("receipt");
    match method {
        Method::Send => room.fill(sender()?.send(params.only(message)?).await?),
        Method::SendMany => {
            let listed = params.only(|p| {
                json::elements(p.required("messages")?, "messages", limits::BATCH_ITEMS)
            })?;
            let messages =
                listed.into_iter().map(|json| Members::parse(json, "a message")?.only(message));
            let messages: Vec<_> = messages.collect::<Result<_>>()?;
            check_ids_fit(&messages, room)?;
            room.fill(sender()?.send_many(messages).await?)
        }
        Method::Receive => room.fill(queue.receive(params.only(receive)?).await?),
        Method::Ack => room.fill(queue.ack(&params.only(receipt)?).await?),
        Method::AckMany => room.fill(queue.ack_many(params.only(receipts)?).await?),
        Method::Release => room.fill(queue.release(params.only(receipts)?).await?),
        Method::Retry => {
            let (receipt, retry) = params.only(|p| Ok((receipt(p)?, retry(p)?)))?;
            room.fill(queue.retry(&receipt, retry).await?)
        }
        Method::Extend => {
            let (receipt, lease) =
                params.only(|p| Ok((receipt(p)?, millis(p.required("leaseMs")?, "leaseMs")?)))?;
            room.fill(queue.extend(&receipt, lease).await?)
        }
        Method::Dead => {
            let (limit, cursor) =
                params.only(|p| Ok((query::limit(p)?, p.nullable_string("cursor")?)))?;
            room.fill(queue.dead(limit.unwrap_or(query::DEFAULT_LIMIT), cursor.as_deref()).await?)
        }
        Method::Requeue => {
            room.fill(queue.requeue(params.only(|p| strings(p, "ids", "id"))?).await?)
        }
        Method::Stats => {
            params.finish()?;
            room.fill(queue.stats().await?)
        }
    }
}

/// The reply lists them, and must not be refused once they have been sent.
fn check_ids_fit(messages: &[Message<&RawValue>], room: Room) -> Result<()> {
    let quoted = |id: Option<&str>| id.map_or(NEW_ID_BYTES + 2, |id| json::quote(id).len());
    let bytes: usize = messages.iter().map(|it| quoted(it.id.as_deref()) + 1).sum();
    limits::check(bytes + 1, room.0, "bytes in a reply")
        .map_err(|error| error.with_suggestion("send fewer messages at once"))
}

fn message<'a>(p: &mut Members<'a>) -> Result<Message<&'a RawValue>> {
    let message = Message::new(p.required("body")?).delay(time(p, "delayMs")?.unwrap_or_default());
    Ok(p.nullable_string("id")?.into_iter().fold(message, Message::id))
}

fn receive(p: &mut Members<'_>) -> Result<Receive> {
    let receive = Receive::new().wait(time(p, "waitMs")?.unwrap_or_default());
    let receive = query::limit(p)?.into_iter().fold(receive, Receive::limit);
    Ok(time(p, "leaseMs")?.into_iter().fold(receive, Receive::lease))
}

fn retry(p: &mut Members<'_>) -> Result<Retry> {
    let retry = time(p, "delayMs")?.into_iter().fold(Retry::new(), Retry::delay);
    Ok(p.nullable_string("error")?.into_iter().fold(retry, Retry::error))
}

fn receipts(p: &mut Members<'_>) -> Result<Vec<String>> {
    strings(p, "receipts", "receipt")
}

/// An optional number of milliseconds.
pub(super) fn time(p: &mut Members<'_>, name: &str) -> Result<Option<Duration>> {
    p.nullable(name).map(|json| millis(json, name)).transpose()
}

fn millis(json: &RawValue, name: &str) -> Result<Duration> {
    match query::integer(json) {
        Some(millis @ 0..) => Ok(Duration::from_millis(millis.unsigned_abs())),
        _ => Err(Error::invalid(format!(
            "\"{name}\" must be a whole number of milliseconds, and not negative"
        ))),
    }
}
