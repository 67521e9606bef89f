//! Writes a file so that a failure leaves the old one as it was.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

use tempfile::NamedTempFile;

use crate::backend::sqlite::is_database;

/// A file being written. It is public for the command line alone.
#[derive(Debug)]
pub struct Replacement(Destination);

#[derive(Debug)]
enum Destination {
    /// A new file beside `path`, which takes its name at the end and is deleted otherwise.
    Beside { new: NamedTempFile, path: PathBuf },
    /// A pipe or a device, which has no content to lose and must not be renamed over.
    Direct(File),
}

impl Replacement {
    /// Starts the file that is to have this path.
    pub fn start(path: &Path) -> io::Result<Self> {
        let old = match fs::metadata(path) {
            Ok(old) if old.is_file() => old,
            Ok(_) => {
                return File::options().write(true).open(path).map(Destination::Direct).map(Self);
            }
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                return Self::beside(path::absolute(path)?);
            }
            Err(cause) => return Err(cause),
        };
        // A link stays a link, and what it points to is replaced.
        let path = fs::canonicalize(path)?;
        // Naming the database in place of the file is an easy slip, and would lose everything.
        if is_database(&path) {
            return Err(io::Error::other("it is a SQLite database"));
        }
        let replacement = Self::beside(path)?;
        replacement.file().set_permissions(old.permissions())?;
        Ok(replacement)
    }

    fn beside(path: PathBuf) -> io::Result<Self> {
        // A missing folder is then reported without the name of a file that the user never gave.
        let folder = fs::canonicalize(folder(&path))?;
        let new = NamedTempFile::with_prefix_in(".cubbydb-partial-", folder)?;
        Ok(Self(Destination::Beside { new, path }))
    }

    fn file(&self) -> &File {
        match &self.0 {
            Destination::Beside { new, .. } => new.as_file(),
            Destination::Direct(file) => file,
        }
    }

    /// Puts the new file on the disk, in the place of the old one.
    pub fn finish(self) -> io::Result<()> {
        let Destination::Beside { new, path } = self.0 else { return Ok(()) };
        new.as_file().sync_all()?;
        new.persist(&path)?;
        if cfg!(unix) {
            File::open(folder(&path))?.sync_all()?;
        }
        Ok(())
    }
}

impl Write for Replacement {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file().flush()
    }
}

fn folder(absolute: &Path) -> &Path {
    absolute.parent().unwrap_or(absolute)
}
