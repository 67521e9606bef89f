//! Writes a file so that a failure leaves the old one as it was.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{self, Path, PathBuf};

use tempfile::NamedTempFile;

pub(crate) enum Replacement {
    /// A new file beside `path`, which takes its name at the end and is deleted otherwise.
    Beside { new: NamedTempFile, path: PathBuf },
    /// A pipe or a device, which has no content to lose and must not be renamed over.
    Direct(File),
}

impl Replacement {
    /// Call this before the store is opened: it may read the database's file, and closing that
    /// would drop SQLite's locks on it.
    pub(crate) fn start(path: &Path) -> io::Result<Self> {
        let old = match fs::metadata(path) {
            Ok(old) if old.is_file() => old,
            Ok(_) => return File::options().write(true).open(path).map(Self::Direct),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                return Self::beside(path::absolute(path)?);
            }
            Err(cause) => return Err(cause),
        };
        refuse_database(path)?;
        // A link stays a link, and what it points to is replaced.
        let replacement = Self::beside(fs::canonicalize(path)?)?;
        replacement.file().set_permissions(old.permissions())?;
        Ok(replacement)
    }

    fn beside(path: PathBuf) -> io::Result<Self> {
        // A missing folder is then reported without the name of a file that the user never gave.
        let folder = fs::canonicalize(folder(&path))?;
        Ok(Self::Beside { new: NamedTempFile::with_prefix_in(".cubbydb-partial-", folder)?, path })
    }

    pub(crate) fn file(&self) -> &File {
        match self {
            Self::Beside { new, .. } => new.as_file(),
            Self::Direct(file) => file,
        }
    }

    pub(crate) fn finish(self) -> io::Result<()> {
        let Self::Beside { new, path } = self else { return Ok(()) };
        new.as_file().sync_all()?;
        new.persist(&path)?;
        if cfg!(unix) {
            File::open(folder(&path))?.sync_all()?;
        }
        Ok(())
    }
}

fn folder(absolute: &Path) -> &Path {
    absolute.parent().unwrap_or(absolute)
}

/// Naming the database as `FILE` in place of `--db` is an easy slip, and would lose everything.
fn refuse_database(path: &Path) -> io::Result<()> {
    const HEADER: &[u8] = b"SQLite format 3\0";
    let mut start = Vec::new();
    File::open(path)?.take(HEADER.len() as u64).read_to_end(&mut start)?;
    if start == HEADER { Err(io::Error::other("it is a SQLite database")) } else { Ok(()) }
}
