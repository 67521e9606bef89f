//! Counts what a plugin uses, and remembers the first limit that it passes.

use std::cell::Cell;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

use crate::error::{ErrorKind, Result};
use crate::options::Limits;

/// What the engine needs to make the error that stops a plugin. Without it, it throws a `null`,
/// which the plugin could catch.
const ROOM_TO_STOP: usize = 64 * 1024;
/// The engine asks for interrupts by steps and not by time, and a step that takes this much is slow.
const LARGE: usize = 256 * 1024;

pub(super) struct Meter {
    limits: Limits,
    bytes: Cell<usize>,
    /// The most bytes allowed. There is no limit while the engine itself is set up.
    ceiling: Cell<usize>,
    calls: Cell<usize>,
    /// When the invocation began, on the clock and in this thread's CPU time.
    began: Cell<Option<(Instant, Duration)>>,
    passed: Cell<Option<ErrorKind>>,
}

fn cpu_time() -> Duration {
    ThreadTime::try_now().map(|now| now.as_duration()).unwrap_or_default()
}

impl Meter {
    pub(super) fn new(limits: Limits) -> Self {
        Self {
            limits,
            bytes: Cell::new(0),
            ceiling: Cell::new(usize::MAX),
            calls: Cell::new(0),
            began: Cell::new(None),
            passed: Cell::new(None),
        }
    }

    /// Starts an invocation.
    pub(super) fn begin(&self) {
        self.ceiling.set(self.limits.memory);
        self.calls.set(0);
        self.began.set(Some((Instant::now(), cpu_time())));
    }

    pub(super) fn time_left(&self) -> Duration {
        let spent = self.began.get().map_or(Duration::ZERO, |(clock, _)| clock.elapsed());
        self.limits.wall_time.saturating_sub(spent)
    }

    /// Fails from the moment that any limit is passed.
    pub(super) fn check(&self) -> Result<()> {
        if let Some((_, cpu)) = self.began.get() {
            self.require(cpu_time().saturating_sub(cpu) < self.limits.cpu_time, ErrorKind::CpuTime);
            self.require(!self.time_left().is_zero(), ErrorKind::WallTime);
        }
        self.passed.get().map_or(Ok(()), |limit| Err(self.limits.exceeded(limit)))
    }

    /// Whether the engine is to interrupt the plugin now.
    pub(super) fn interrupts(&self) -> bool {
        let stops = self.check().is_err();
        if stops {
            self.ceiling.set(self.bytes.get().saturating_add(ROOM_TO_STOP));
        }
        stops
    }

    /// Counts a call, and gives whether it may be made.
    pub(super) fn allows_call(&self) -> bool {
        self.calls.set(self.calls.get() + 1);
        self.require(self.calls.get() <= self.limits.calls, ErrorKind::Calls);
        self.check().is_ok()
    }

    /// Whether the plugin may hold `bytes` more.
    pub(super) fn allows_bytes(&self, bytes: usize) -> bool {
        let fits = self.bytes.get().saturating_add(bytes) <= self.ceiling.get();
        self.require(fits, ErrorKind::Memory);
        fits && (bytes < LARGE || self.check().is_ok())
    }

    pub(super) fn hold(&self, bytes: usize) {
        self.bytes.set(self.bytes.get() + bytes);
    }

    pub(super) fn release(&self, bytes: usize) {
        self.bytes.set(self.bytes.get().saturating_sub(bytes));
    }

    fn require(&self, within: bool, limit: ErrorKind) {
        if !within && self.passed.get().is_none() {
            self.passed.set(Some(limit));
        }
    }
}
