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
    /// A document has too much for an index on elements.
    ElementBytes,
    /// Someone else has brought a word index up to date meanwhile.
    Overtaken,
}

impl Obstacle {
    /// The mark as an SQL string.
    pub(crate) fn literal(self) -> &'static str {
        match self {
            Self::Expired => "'cubby:expired'",
            Self::Unmetered => "'cubby:unmetered'",
            Self::ByteCap => "'cubby:byte-cap'",
            Self::RecordCap => "'cubby:record-cap'",
            Self::ElementBytes => "'cubby:element-bytes'",
            Self::Overtaken => "'cubby:overtaken'",
        }
    }

    pub(super) fn quoted_in(message: &str) -> Option<Self> {
        let all = [
            Self::Expired,
            Self::Unmetered,
            Self::ByteCap,
            Self::RecordCap,
            Self::ElementBytes,
            Self::Overtaken,
        ];
        all.into_iter().find(|obstacle| message.contains(obstacle.literal().trim_matches('\'')))
    }
}
