//! A place for a benchmark's databases.

use crate::Result;

/// A folder that goes when this is dropped.
#[derive(Debug)]
pub struct Folder(tempfile::TempDir);

impl Folder {
    /// Pass `CARGO_TARGET_TMPDIR`, which is on a real disk. The system's temporary folder may not be.
    pub fn new(parent: &str) -> Result<Self> {
        Ok(Self(tempfile::tempdir_in(parent)?))
    }

    /// The path of a file in it.
    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }
}
