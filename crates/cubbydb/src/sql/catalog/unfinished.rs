//! What a transfer leaves in the catalog until it has finished: marks, which are entries without
//! collections, and the plugins that are arriving. No plugin can have any of their ids.

use crate::backend::{Effort, Read, Statement};

/// Starts the id of a plugin that is arriving.
pub(crate) const STAGING: &str = "$incoming:";

/// What a store's data is waiting for. Only the same work, or a whole restore, takes a mark off.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unfinished {
    /// The store was created for a transfer, and any will do.
    Any,
    Restore,
    EmDash,
    Triggerfish,
}

impl Unfinished {
    const ALL: [Self; 4] = [Self::Restore, Self::EmDash, Self::Triggerfish, Self::Any];

    pub(crate) fn id(self) -> &'static str {
        match self {
            Self::Any => "$unfinished",
            Self::Restore => "$unfinished:restore",
            Self::EmDash => "$unfinished:emdash",
            Self::Triggerfish => "$unfinished:triggerfish",
        }
    }

    pub(crate) fn with_id(id: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|mark| mark.id() == id)
    }

    pub(crate) fn work(self) -> &'static str {
        match self {
            Self::Any => "a restore, a copy or a migration",
            Self::Restore => "a restore or a copy",
            Self::EmDash => "a migration from EmDash",
            Self::Triggerfish => "a migration from Triggerfish",
        }
    }

    pub(crate) fn mark(self) -> Statement {
        format!(
            "INSERT INTO cubby_plugins (id, installed, secret_settings) VALUES ('{}', 0, '[]') \
             ON CONFLICT (id) DO NOTHING",
            self.id()
        )
        .into()
    }

    /// The id of the store's most telling mark, if it has any.
    pub(crate) fn read() -> Read {
        let ids = Self::ALL.map(Self::id).join("', '");
        let sql =
            format!("SELECT id FROM cubby_plugins WHERE id IN ('{ids}') ORDER BY length(id) DESC");
        Read::new(vec![sql.into()], Effort::Small)
    }
}
