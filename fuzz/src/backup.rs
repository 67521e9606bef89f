//! The target for backup files.

use std::io::Write;

use cubbydb::archive::{self, Backup, Transfer};
use cubbydb::{Options, Store};
use flate2::Compression;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};

use crate::fixture::block_on;

/// The input is a backup's lines, with tabs between them. It gets the right last line and is zipped,
/// so that it reaches the parser. A refusal leaves no plugin, and what is restored passes `check`,
/// but for records that were no JSON in the backup either.
pub(crate) fn backup(input: &[u8]) {
    let lines = || input.trim_ascii_end().split(|byte| *byte == b'\t');
    let mut text: Vec<u8> = lines().flat_map(|line| [line, b"\n"].concat()).collect();
    let records = lines().filter(|line| line.starts_with(b"[")).count();
    let hash: String = Sha256::digest(&text).iter().map(|byte| format!("{byte:02x}")).collect();
    writeln!(text, r#"{{"end":{{"records":{records},"sha256":"{hash}"}}}}"#).unwrap();
    let mut file = GzEncoder::new(tempfile::NamedTempFile::new().unwrap(), Compression::none());
    file.write_all(&text).unwrap();
    let file = file.finish().unwrap();

    block_on(async {
        let Ok(backup) = Backup::open(file.path()).await else { return };
        let store = Store::open_with("memory:", Options::new().receiving(true)).await.unwrap();
        match archive::restore(&backup, &store, &Transfer::new()).await {
            Ok(report) => {
                assert_eq!(report.records, records as u64);
                for problem in store.check().await.unwrap().problems {
                    assert!(problem.message.contains("records cannot be read"), "{problem:?}");
                }
            }
            Err(_) => assert!(store.plugins().await.unwrap().is_empty()),
        }
    });
}
