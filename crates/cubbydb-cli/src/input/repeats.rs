//! Counts the records whose id an earlier one had, in bounded memory.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use tempfile::SpooledTempFile;

/// About how many hashes are in memory at once.
const HELD: u64 = 1_500_000;

/// A 64-bit hash of each id. They move to a temporary file once they are many.
pub(crate) struct Repeats {
    hasher: RandomState,
    /// An import goes on without them.
    hashes: io::Result<BufWriter<SpooledTempFile>>,
    records: u64,
    held: u64,
}

impl Repeats {
    pub(crate) fn new() -> Self {
        Self::holding(HELD)
    }

    fn holding(held: u64) -> Self {
        let file = SpooledTempFile::new(held as usize * size_of::<u64>());
        Self { hasher: RandomState::new(), hashes: Ok(BufWriter::new(file)), records: 0, held }
    }

    pub(crate) fn add(&mut self, id: &str) {
        self.records += 1;
        if let Ok(hashes) = &mut self.hashes
            && let Err(cause) = hashes.write_all(&self.hasher.hash_one(id).to_le_bytes())
        {
            self.hashes = Err(cause);
        }
    }

    /// Each pass over the hashes looks at another share of them.
    pub(crate) fn count(self) -> io::Result<u64> {
        let mut hashes = BufReader::new(self.hashes?.into_inner()?);
        let (passes, mut repeats) = (self.records.div_ceil(self.held), 0);
        for pass in 0..passes {
            hashes.rewind()?;
            let (mut seen, mut bytes) = (HashSet::new(), [0; size_of::<u64>()]);
            for _ in 0..self.records {
                hashes.read_exact(&mut bytes)?;
                let hash = u64::from_le_bytes(bytes);
                repeats += u64::from(hash % passes == pass && !seen.insert(hash));
            }
        }
        Ok(repeats)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn repeats_are_counted_across_passes() {
        let mut repeats = super::Repeats::holding(100);
        (0..5000).for_each(|n| repeats.add(&(n % 3000).to_string()));
        assert_eq!(repeats.count().ok(), Some(2000));
    }
}
