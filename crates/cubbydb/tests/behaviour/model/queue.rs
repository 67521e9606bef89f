//! What a queue should do, with no database.

use serde_json::{Value, json};

#[derive(Debug)]
pub(crate) struct Message {
    pub(crate) id: String,
    pub(crate) body: Value,
    pub(crate) attempt: u64,
    /// That of its latest delivery, until that is retried.
    pub(crate) receipt: Option<String>,
    due: i64,
    is_last: bool,
    error: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Queue {
    pub(crate) now: i64,
    pub(crate) max_attempts: u64,
    pub(crate) backoff: i64,
    /// In the order of sending.
    messages: Vec<Message>,
}

impl Queue {
    pub(crate) fn send(&mut self, id: &str, body: Value, delay: i64) {
        if self.messages.iter().all(|message| message.id != id) {
            let (id, due) = (id.to_owned(), self.now + delay);
            self.messages.push(Message {
                id,
                body,
                attempt: 0,
                receipt: None,
                due,
                is_last: false,
                error: None,
            });
        }
    }

    fn past_due(&mut self, is_last: bool) -> Vec<&mut Message> {
        let now = self.now;
        let mut found: Vec<_> =
            self.messages.iter_mut().filter(|it| it.is_last == is_last && it.due <= now).collect();
        found.sort_by_key(|message| message.due);
        found
    }

    /// The caller gives each its receipt.
    pub(crate) fn receive(&mut self, limit: usize, lease: i64) -> Vec<&mut Message> {
        let (end, max_attempts) = (self.now + lease, self.max_attempts);
        let mut leased = self.past_due(false);
        leased.truncate(limit);
        for message in &mut leased {
            message.attempt += 1;
            (message.due, message.is_last) = (end, message.attempt >= max_attempts);
        }
        leased
    }

    fn held(&self, receipt: &str) -> Option<usize> {
        self.messages.iter().position(|message| message.receipt.as_deref() == Some(receipt))
    }

    pub(crate) fn ack(&mut self, receipt: &str) -> bool {
        self.held(receipt).map(|at| self.messages.remove(at)).is_some()
    }

    pub(crate) fn extend(&mut self, receipt: &str, lease: i64) -> bool {
        self.held(receipt).map(|at| self.messages[at].due = self.now + lease).is_some()
    }

    pub(crate) fn retry(
        &mut self,
        receipt: &str,
        delay: Option<i64>,
        error: Option<String>,
    ) -> bool {
        let Some(at) = self.held(receipt) else { return false };
        let message = &mut self.messages[at];
        let delay = delay.unwrap_or(self.backoff << (message.attempt - 1));
        message.due = self.now + if message.is_last { 0 } else { delay };
        (message.receipt, message.error) = (None, error.or(message.error.take()));
        true
    }

    pub(crate) fn requeue(&mut self, ids: &[String]) -> usize {
        let (now, mut dead) = (self.now, self.past_due(true));
        dead.retain(|message| ids.contains(&message.id));
        for message in &mut dead {
            (message.attempt, message.due, message.is_last) = (0, now, false);
            (message.receipt, message.error) = (None, None);
        }
        dead.len()
    }

    pub(crate) fn dead(&mut self) -> Vec<Value> {
        let letter = |it: &mut Message| json!({ "id": it.id, "body": it.body, "attempt": it.attempt, "error": it.error });
        self.past_due(true).into_iter().map(letter).collect()
    }

    /// The numbers of ready, delayed, leased and dead messages.
    pub(crate) fn states(&self) -> [u64; 4] {
        let mut states = [0; 4];
        for message in &self.messages {
            match (message.due <= self.now, message.is_last, &message.receipt) {
                (true, false, _) => states[0] += 1,
                (false, _, None) => states[1] += 1,
                (false, _, Some(_)) => states[2] += 1,
                (true, true, _) => states[3] += 1,
            }
        }
        states
    }
}
