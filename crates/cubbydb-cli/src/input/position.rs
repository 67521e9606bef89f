//! Where in an import's input something is.

use std::fmt;

/// Where a record starts. An array may be all on one line, so its records are numbered too.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub(super) line: u64,
    /// From 1, and 0 outside an array.
    pub(super) element: u64,
}

impl Position {
    pub(super) fn line(line: u64) -> Self {
        Self { line, element: 0 }
    }

    /// Both numbers in the one that an import keeps for each record.
    pub(crate) fn tag(self) -> u64 {
        let [line, element] = [self.line, self.element].map(|n| n.min(u32::MAX.into()));
        element << 32 | line
    }

    pub(crate) fn from_tag(tag: u64) -> Self {
        Self { line: tag & u64::from(u32::MAX), element: tag >> 32 }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.element {
            0 => write!(f, "line {}", self.line),
            element => write!(f, "line {}, record {element}", self.line),
        }
    }
}
