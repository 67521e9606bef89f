//! What a route is told of the request that it answers.

use std::collections::BTreeMap;

use serde::Serialize;

/// The `request` that a route gets beside its `input`.
#[derive(Debug, Clone, Serialize)]
#[must_use]
pub struct Request {
    url: String,
    method: String,
    headers: BTreeMap<String, String>,
}

impl Request {
    /// A request without headers. Plugins expect `url` to be absolute.
    pub fn new(method: &str, url: &str) -> Self {
        Self { url: url.to_owned(), method: method.to_owned(), headers: BTreeMap::new() }
    }

    /// Sets a header. The plugin sees its name in lower case.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.insert(name.to_ascii_lowercase(), value.to_owned());
        self
    }
}
