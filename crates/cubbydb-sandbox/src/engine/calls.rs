//! A plugin's calls to its bridge and to the host's functions, which run on Tokio.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use serde_json::json;

use super::Setup;
use super::meter::Meter;
use crate::options::HostFunction;

struct Reply {
    id: f64,
    text: String,
    /// The size of the call's message, which counts as the plugin's memory until now.
    held: usize,
}

pub(super) struct Calls {
    setup: Arc<Setup>,
    meter: Rc<Meter>,
    in_flight: Cell<usize>,
    sender: mpsc::Sender<Reply>,
    replies: mpsc::Receiver<Reply>,
}

impl Calls {
    pub(super) fn new(setup: Arc<Setup>, meter: Rc<Meter>) -> Self {
        let (sender, replies) = mpsc::channel();
        Self { setup, meter, in_flight: Cell::new(0), sender, replies }
    }

    /// A call past a limit is dropped, since the plugin is about to be stopped.
    pub(super) fn start(&self, id: f64, message: String, function: Option<usize>) {
        let held = message.len();
        if !(self.meter.allows_call() && self.meter.allows_bytes(held)) {
            return;
        }
        self.meter.hold(held);
        self.in_flight.set(self.in_flight.get() + 1);
        let (setup, sender) = (Arc::clone(&self.setup), self.sender.clone());
        let time_left = self.meter.time_left();
        self.setup.tokio.spawn(async move {
            let text = match function.and_then(|number| setup.options.functions.get(number)) {
                Some(function) => {
                    tokio::time::timeout(time_left, call_host(function, &message)).await.ok()?
                }
                None => setup.plugin.bridge().handle(message).await.unwrap_or_default(),
            };
            sender.send(Reply { id, text, held }).ok()
        });
    }

    pub(super) fn any_in_flight(&self) -> bool {
        self.in_flight.get() > 0
    }

    /// The id and the text of the next reply, if one comes in time.
    pub(super) fn next_reply(&self, wait: Duration) -> Option<(f64, String)> {
        let Reply { id, text, held } = self.replies.recv_timeout(wait).ok()?;
        self.in_flight.set(self.in_flight.get() - 1);
        self.meter.release(held);
        Some((id, text))
    }
}

async fn call_host(function: &HostFunction, arguments: &str) -> String {
    let result = match serde_json::from_str(arguments) {
        Ok(arguments) => function(arguments).await,
        Err(cause) => Err(format!("the host cannot take these arguments: {cause}")),
    };
    json!(result).to_string()
}
