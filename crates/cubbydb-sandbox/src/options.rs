//! A sandbox's limits, and what the host adds to it.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::{Error, ErrorKind, Result};

type Answer = Pin<Box<dyn Future<Output = Result<Value, String>> + Send>>;
pub(crate) type HostFunction = Arc<dyn Fn(Vec<Value>) -> Answer + Send + Sync>;
type Log = Arc<dyn Fn(Level, &str) + Send + Sync>;

/// The members that `ctx` has of its own. A host may have its own `queues`, which then hides the store's.
const BUILT_IN: [&str; 6] = ["plugin", "storage", "kv", "settings", "atomic", "log"];
/// Longer times are lowered to this, so that a deadline never overflows.
const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);

/// The method of `ctx.log` or `console` that wrote a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Level {
    /// `debug`.
    Debug,
    /// `info`, and `console.log`.
    Info,
    /// `warn`.
    Warn,
    /// `error`, and errors that nothing catches.
    Error,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) memory: usize,
    pub(crate) cpu_time: Duration,
    pub(crate) wall_time: Duration,
    pub(crate) calls: usize,
    pub(crate) log_bytes: usize,
}

impl Limits {
    pub(crate) fn exceeded(&self, kind: ErrorKind) -> Error {
        let limit = match kind {
            ErrorKind::Memory => format!("{} bytes of memory", self.memory),
            ErrorKind::CpuTime => format!("{:?} of CPU time", self.cpu_time),
            ErrorKind::WallTime => format!("{:?} of wall time", self.wall_time),
            _ => format!("{} calls to storage and the host", self.calls),
        };
        Error::new(kind, format!("the plugin was stopped at its limit of {limit}"))
    }
}

/// Settings for [`Sandbox::start_with`](crate::Sandbox::start_with). Loading the module counts as an invocation.
#[derive(Clone)]
#[must_use]
pub struct Options {
    pub(crate) limits: Limits,
    members: Vec<(String, Value)>,
    pub(crate) functions: Vec<HostFunction>,
    pub(crate) log: Option<Log>,
}

impl Default for Options {
    fn default() -> Self {
        let (cpu_time, wall_time) = (Duration::from_secs(5), Duration::from_secs(30));
        let (memory, log_bytes) = (128 * 1024 * 1024, 1024 * 1024);
        let limits = Limits { memory, cpu_time, wall_time, calls: 10_000, log_bytes };
        Self { limits, members: Vec::new(), functions: Vec::new(), log: None }
    }
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The bytes that the plugin may hold at any moment. 128 MiB by default.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.limits.memory = bytes;
        self
    }

    /// The CPU time of one invocation, without that of its calls. 5 seconds by default.
    pub fn cpu_time(mut self, time: Duration) -> Self {
        self.limits.cpu_time = time;
        self
    }

    /// The time from an invocation's start to its end. 30 seconds by default.
    pub fn wall_time(mut self, time: Duration) -> Self {
        self.limits.wall_time = time.min(LONGEST);
        self
    }

    /// The calls to storage and to the host's functions in one invocation. 10,000 by default.
    pub fn calls(mut self, calls: usize) -> Self {
        self.limits.calls = calls;
        self
    }

    /// The bytes that one invocation may log. The rest is left out, and the plugin goes on. 1 MiB by default.
    pub fn log_bytes(mut self, bytes: usize) -> Self {
        self.limits.log_bytes = bytes;
        self
    }

    /// Adds a constant to `ctx`, at a path such as `site` or `site.name`.
    pub fn value(mut self, path: &str, value: Value) -> Self {
        self.members.push((path.to_owned(), json!({ "value": value })));
        self
    }

    /// Adds an async function to `ctx`, at a path such as `content.get`.
    ///
    /// It is given the call's arguments. An `Err` is thrown in the plugin, with that message.
    pub fn function<F>(
        mut self,
        path: &str,
        function: impl Fn(Vec<Value>) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Value, String>> + Send + 'static,
    {
        self.members.push((path.to_owned(), json!({ "function": self.functions.len() })));
        self.functions.push(Arc::new(move |arguments| Box::pin(function(arguments))));
        self
    }

    /// Takes the lines of `ctx.log` and `console`, which otherwise go to `tracing`.
    ///
    /// A line is the plugin's own text, control characters included.
    pub fn on_log(mut self, log: impl Fn(Level, &str) + Send + Sync + 'static) -> Self {
        self.log = Some(Arc::new(log));
        self
    }

    /// The members, as the JavaScript side takes them.
    pub(crate) fn members(&self) -> Result<Vec<Value>> {
        let mut taken: Vec<_> = BUILT_IN.map(|name| vec![name]).into();
        let mut members = Vec::new();
        for (path, member) in &self.members {
            let names: Vec<_> = path.split('.').collect();
            let overlaps = |other: &Vec<_>| other.starts_with(&names) || names.starts_with(other);
            if names.contains(&"") || taken.iter().any(overlaps) {
                let message = format!("{path:?} is not a free path in ctx");
                return Err(Error::new(ErrorKind::InvalidArgument, message));
            }
            let mut member = member.clone();
            member["path"] = json!(names);
            members.push(member);
            taken.push(names);
        }
        Ok(members)
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options").field("limits", &self.limits).finish_non_exhaustive()
    }
}
