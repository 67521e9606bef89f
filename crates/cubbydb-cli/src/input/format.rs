//! The kinds of file that documents come from and go to.

use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    #[value(name = "jsonl", aliases = ["json", "ndjson"])]
    Json,
    Csv,
    Tsv,
}

impl Format {
    /// What a file's name promises.
    pub(crate) fn of(path: &Path) -> Self {
        match path.extension() {
            Some(ending) if ending.eq_ignore_ascii_case("csv") => Self::Csv,
            Some(ending) if ending.eq_ignore_ascii_case("tsv") => Self::Tsv,
            _ => Self::Json,
        }
    }
}
