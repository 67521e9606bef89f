//! What a backup, a restore or a copy did.

use serde::Serialize;

use super::stream::Header;
use crate::clock::Timestamp;
use crate::error::Quoted;

/// The result of a backup, a restore or a copy.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Report {
    /// Documents, key-value pairs, messages, host keys and tokens.
    pub records: u64,
    /// When the source was read.
    pub taken_at: Timestamp,
    /// Whether every record is from that one moment. D1 cannot give that, nor can a provider that is
    /// outside the database.
    pub snapshot: bool,
    /// What the person who asked for it should know.
    pub warnings: Vec<String>,
}

impl Report {
    pub(super) fn new(header: &Header, records: u64) -> Self {
        let Header { taken_at, snapshot, .. } = *header;
        let warning = "the source could not give a snapshot (D1, or host keys outside the database, \
                       as on S3), so a write made while it was read may be missing or partly there";
        let mut warnings = if snapshot { Vec::new() } else { vec![warning.to_owned()] };
        let tables: Vec<_> = header.foreign_tables.iter().map(|t| Quoted(t).to_string()).collect();
        if !tables.is_empty() {
            warnings.push(format!(
                "the source's file also holds tables that are not the store's, and these are left out: {}; \
                 to keep them, stop the host and copy the file",
                tables.join(", ")
            ));
        }
        Self { records, taken_at, snapshot, warnings }
    }
}
