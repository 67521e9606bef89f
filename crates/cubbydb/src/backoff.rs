//! The pauses between attempts at something that failed and changed nothing.

use std::time::Duration;

/// A bounded number of pauses that double, with jitter so that rivals do not meet again.
pub(crate) struct Backoff {
    left: u32,
    ceiling: Duration,
}

impl Backoff {
    const LONGEST: Duration = Duration::from_secs(30);

    pub(crate) fn new(retries: u32, first: Duration) -> Self {
        Self { left: retries, ceiling: first }
    }

    /// After a write lost a race with another.
    pub(crate) fn after_conflict(retries: u32) -> Self {
        Self::new(retries, Duration::from_millis(4))
    }

    /// Waits for at least `least` and gives true, or gives false at once when no retry is left.
    pub(crate) async fn pause(&mut self, least: Duration) -> bool {
        if self.left == 0 || least > Self::LONGEST {
            return false;
        }
        crate::timer::sleep(self.ceiling.mul_f64(0.25 + 0.75 * fastrand::f64()).max(least)).await;
        (self.left, self.ceiling) = (self.left - 1, (self.ceiling * 2).min(Self::LONGEST));
        true
    }
}
