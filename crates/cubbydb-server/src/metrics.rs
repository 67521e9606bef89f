//! What `/metrics` tells. It needs no token, so it names no plugin and no token.

use std::time::Duration;

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use cubbydb::Store;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use crate::queue_totals::QueueTotals;

const SECONDS: [f64; 11] = [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0];
const FORMAT: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(crate) struct Metrics {
    registry: Registry,
    requests: Family<[(&'static str, u16); 1], Counter>,
    duration: Histogram,
    pub(crate) connections: Gauge,
    waiting: Gauge,
    queues: QueueTotals,
}

/// Counts a call as waiting until it is dropped, as it is when its client leaves.
pub(crate) struct Wait<'a>(&'a Gauge);

impl Drop for Wait<'_> {
    fn drop(&mut self) {
        self.0.dec();
    }
}

impl Metrics {
    pub(crate) fn new(store: &Store) -> Self {
        let (requests, duration, connections) =
            (Family::default(), Histogram::new(SECONDS), Gauge::default());
        let (waiting, queues) = (Gauge::default(), QueueTotals::new(store));
        let mut registry = Registry::with_prefix("cubbydb");
        registry.register("requests", "Requests to /rpc, by HTTP status", requests.clone());
        registry.register(
            "request_duration_seconds",
            "Time to answer /rpc, less waits",
            duration.clone(),
        );
        registry.register("connections", "Open connections", connections.clone());
        registry.register("waiting_calls", "Long polls that are waiting", waiting.clone());
        registry.register("queue_messages", "Messages in all queues", queues.by_state.clone());
        Self { registry, requests, duration, connections, waiting, queues }
    }

    pub(crate) fn begin_wait(&self) -> Wait<'_> {
        self.waiting.inc();
        Wait(&self.waiting)
    }

    pub(crate) fn record(&self, status: StatusCode, elapsed: Duration) {
        self.requests.get_or_create(&[("status", status.as_u16())]).inc();
        self.duration.observe(elapsed.as_secs_f64());
    }

    pub(crate) async fn render(&self) -> Response {
        self.queues.refresh().await;
        let mut text = String::new();
        match prometheus_client::encoding::text::encode(&mut text, &self.registry) {
            Ok(()) => ([(CONTENT_TYPE, FORMAT)], text).into_response(),
            Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        }
    }
}
