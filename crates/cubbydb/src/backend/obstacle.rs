//! The failures that a statement brings about on purpose, to undo itself.

/// Why a statement gave up. The database's error quotes the obstacle's mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// An expired row has the id that is being written.
    Expired,
    /// A table of a plugin with a quota has no meter.
    Unmetered,
    ByteCap,
    RecordCap,
}

impl Obstacle {
    /// The mark as an SQL string.
    pub(crate) fn literal(self) -> &'static str {
        match self {
            Self::Expired => "'cubby:expired'",
            Self::Unmetered => "'cubby:unmetered'",
            Self::ByteCap => "'cubby:byte-cap'",
            Self::RecordCap => "'cubby:record-cap'",
        }
    }

    pub(super) fn quoted_in(message: &str) -> Option<Self> {
        let all = [Self::Expired, Self::Unmetered, Self::ByteCap, Self::RecordCap];
        all.into_iter().find(|obstacle| message.contains(obstacle.literal().trim_matches('\'')))
    }
}
