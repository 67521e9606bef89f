//! A plugin's calls to its bridge and to the host's functions, which run on Tokio.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use serde_json::json;
use tokio::sync::watch;
use tokio::time::Instant;

use super::Setup;
use super::meter::Meter;
use super::turn::{Turn, Turns};
use crate::options::HostFunction;

struct Reply {
    id: f64,
    text: String,
    /// The size of the call's message, which counts as the plugin's memory until now.
    held: usize,
    _turn: Option<Arc<Turn>>,
}

pub(super) struct Calls {
    setup: Arc<Setup>,
    meter: Rc<Meter>,
    in_flight: Cell<usize>,
    turns: Turns,
    /// By the bits of a call's id. Dropping one ends that call's wait.
    waits: RefCell<HashMap<u64, watch::Sender<()>>>,
    sender: mpsc::Sender<Reply>,
    replies: mpsc::Receiver<Reply>,
}

impl Calls {
    pub(super) fn new(setup: Arc<Setup>, meter: Rc<Meter>) -> Self {
        let (sender, replies) = mpsc::channel();
        let (turns, waits) = Default::default();
        Self { setup, meter, in_flight: Cell::new(0), turns, waits, sender, replies }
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
        let (turns, deadline) = (Arc::clone(&self.turns), Instant::now() + time_left);
        let wanted = self.waits.borrow_mut().entry(id.to_bits()).or_default().subscribe();
        self.setup.tokio.spawn(async move {
            let mut turn = None;
            let text = match function.and_then(|number| setup.options.functions.get(number)) {
                Some(function) => {
                    tokio::time::timeout(time_left, call_host(function, &message)).await.ok()?
                }
                None => {
                    let turn = turn.insert(Arc::new(Turn::take(turns, wanted, deadline).await));
                    let bridge = setup.plugin.bridge().waiting(Arc::clone(turn) as _);
                    bridge.handle(message).await.unwrap_or_default()
                }
            };
            sender.send(Reply { id, text, held, _turn: turn }).ok()
        });
    }

    /// Makes a long poll answer that there is nothing, unless it already has something.
    pub(super) fn end_wait(&self, id: f64) {
        self.waits.borrow_mut().remove(&id.to_bits());
    }

    pub(super) fn end_waits(&self) {
        self.waits.borrow_mut().clear();
    }

    pub(super) fn any_in_flight(&self) -> bool {
        self.in_flight.get() > 0
    }

    /// The id and the text of the next reply, if one comes in time.
    pub(super) fn next_reply(&self, wait: Duration) -> Option<(f64, String)> {
        let Reply { id, text, held, .. } = self.replies.recv_timeout(wait).ok()?;
        self.end_wait(id);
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
