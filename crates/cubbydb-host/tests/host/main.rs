//! Homes in throwaway folders. The keychain and Vault are tested through the command line.

#![cfg(test)]

mod config;
mod home;
mod open;
mod secrets;

use std::fs;

use cubbydb_host::Home;
use tempfile::TempDir;

const KEY: &str = "the key that the tests encrypt with";

/// A home with this YAML file, and with a key of its own so that no keychain is asked.
fn configured(yaml: impl AsRef<[u8]>) -> (Home, TempDir) {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("cubbydb.yaml"), yaml).unwrap();
    (Home::at(folder.path()).unwrap().with_secrets_key(KEY).unwrap(), folder)
}

/// The bytes of every file under a folder.
fn all_bytes(folder: &std::path::Path) -> Vec<u8> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| if path.is_dir() { all_bytes(&path) } else { fs::read(path).unwrap() })
        .collect()
}

fn holds(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|part| part == text.as_bytes())
}
