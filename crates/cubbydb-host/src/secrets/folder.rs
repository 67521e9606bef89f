//! Secrets as encrypted files, one each, beside a file that says which key they are under.

use std::fs;
use std::io::{self, ErrorKind::NotFound, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use cubbydb::{EncryptionKeys, Result};

use super::keychain;
use crate::home::make_private;
use crate::{cannot, refuse};

pub(super) const KEY_VARIABLE: &str = "CUBBYDB_SECRETS_KEY";
const EXTENSION: &str = ".secret";

pub(super) struct Files {
    folder: PathBuf,
    /// The key that the host gave, if it did.
    given: Option<EncryptionKeys>,
    /// The key once it is known to be right, so that the keychain is asked once.
    key: OnceLock<EncryptionKeys>,
}

impl Files {
    pub(super) fn new(folder: PathBuf, given: Option<EncryptionKeys>) -> Self {
        Self { folder, given, key: OnceLock::new() }
    }

    pub(super) fn get(&self, name: &str) -> Result<Option<String>> {
        let Some(stored) = read(&self.file(name))? else { return Ok(None) };
        let value = self.key()?.decrypt(name, &stored);
        value.map(Some).map_err(|e| e.context(format_args!("the secret {name:?} cannot be read")))
    }

    pub(super) fn set(&self, name: &str, value: &str) -> Result<()> {
        let _lock = self.lock()?;
        let key = if self.list()?.is_empty() { self.first_key()? } else { self.key()? };
        self.write(&self.file(name), &key.encrypt(name, value)?)
    }

    pub(super) fn delete(&self, name: &str) -> Result<bool> {
        let file = self.file(name);
        Ok(if_present(fs::remove_file(&file))
            .map_err(|cause| cannot("delete", &file, cause))?
            .is_some())
    }

    pub(super) fn list(&self) -> Result<Vec<String>> {
        let files = fs::read_dir(&self.folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let files = if_present(files).map_err(|cause| cannot("list", &self.folder, cause))?;
        let name = |file: fs::DirEntry| {
            Some(file.file_name().to_str()?.strip_suffix(EXTENSION)?.to_owned())
        };
        Ok(files.into_iter().flatten().filter_map(name).collect())
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.join([name, EXTENSION].concat())
    }

    fn id_file(&self) -> PathBuf {
        self.folder.join("key-id")
    }

    /// Keeps two processes from each choosing a first key.
    fn lock(&self) -> Result<fs::File> {
        let path = make_private(self.folder.clone())?.join("lock");
        let locked = fs::File::create(&path).and_then(|file| file.lock().map(|()| file));
        locked.map_err(|cause| cannot("lock", &path, cause))
    }

    fn given_key(&self) -> Result<Option<EncryptionKeys>> {
        match (&self.given, std::env::var_os(KEY_VARIABLE).filter(|text| !text.is_empty())) {
            (None, Some(text)) => EncryptionKeys::new(&text.to_string_lossy())
                .map(Some)
                .map_err(|e| e.context(KEY_VARIABLE)),
            (given, _) => Ok(given.clone()),
        }
    }

    /// The key that the secrets are under. It is never replaced while there is one.
    fn key(&self) -> Result<EncryptionKeys> {
        let id = read(&self.id_file())?;
        if let Some(key) = self.key.get().filter(|key| Some(key.id()) == id.as_deref()) {
            return Ok(key.clone());
        }
        let id = id.ok_or_else(|| cannot("read", &self.id_file(), "it is missing"))?;
        let key = match self.given_key()? {
            Some(key) => key,
            None => keychain::load(&id)?,
        };
        if key.id() != id {
            let message = format!(
                "wrong key for the secrets in {:?}: they need {id:?}, not {:?}",
                self.folder,
                key.id()
            );
            let suggestion =
                format!("set {KEY_VARIABLE} to the right key, or unset it to use the keychain");
            return Err(refuse(message).with_suggestion(suggestion));
        }
        let _ = self.key.set(key.clone());
        Ok(key)
    }

    /// The key for a folder without secrets: the one that it had if that is at hand, or else a new one.
    fn first_key(&self) -> Result<EncryptionKeys> {
        self.key().or_else(|_| {
            let key = self.given_key()?.map_or_else(keychain::create, Ok)?;
            self.write(&self.id_file(), key.id()).map(|()| key)
        })
    }

    /// Replaces a file whole or not at all, with one that only its owner can read.
    fn write(&self, file: &Path, text: &str) -> Result<()> {
        let write = || -> io::Result<()> {
            let mut new = tempfile::NamedTempFile::new_in(&self.folder)?;
            writeln!(new, "{text}")?;
            new.as_file().sync_all()?;
            new.persist(file)?;
            #[cfg(unix)]
            fs::File::open(&self.folder)?.sync_all()?;
            Ok(())
        };
        write().map_err(|cause| cannot("write", file, cause))
    }
}

fn read(file: &Path) -> Result<Option<String>> {
    let text = if_present(fs::read_to_string(file)).map_err(|cause| cannot("read", file, cause))?;
    Ok(text.map(|text| text.trim().to_owned()))
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause) if cause.kind() == NotFound => Ok(None),
        other => other.map(Some),
    }
}
