//! Hears of other processes' commits.

use async_trait::async_trait;

pub(crate) enum Heard {
    Nothing,
    /// The table with this name has been written.
    #[cfg_attr(not(feature = "postgres"), expect(dead_code))]
    Table(String),
    /// Any table may have been.
    Perhaps,
}

#[async_trait]
pub(crate) trait Listener: Send {
    /// Waits for news, for a second or so at most. The first news is that anything may have happened.
    async fn next(&mut self) -> Heard;
}

/// For a database that cannot tell, and has to be asked at this interval.
#[cfg(any(feature = "postgres", feature = "d1"))]
pub(super) struct Polling(pub(super) std::time::Duration);

#[cfg(any(feature = "postgres", feature = "d1"))]
#[async_trait]
impl Listener for Polling {
    async fn next(&mut self) -> Heard {
        crate::timer::sleep(self.0).await;
        Heard::Perhaps
    }
}
