//! Settings that are stored encrypted. They are told by their key, whichever call reaches them.

use std::borrow::Cow;

use serde::Serialize;

use crate::encryption::{EncryptionKeys, is_sealed};
use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::json::{self, Document};
use crate::manifest::Manifest;

pub(crate) const SETTINGS: &str = "settings:";

impl Manifest {
    /// The same manifest with one more secret setting, as `admin.settingsSchema` would declare it.
    #[must_use]
    pub fn with_secret_setting(mut self, name: &str) -> Self {
        self.secret_settings.insert(name.to_owned());
        self
    }
}

/// Goes between one plugin's values and their stored JSON. A secret's is a string of ciphertext.
pub(crate) struct Secrets<'a> {
    pub(crate) manifest: &'a Manifest,
    pub(crate) keys: Option<&'a EncryptionKeys>,
}

impl Secrets<'_> {
    /// What to store for a value under a whole key.
    pub(crate) fn stored<T: Serialize + ?Sized>(&self, key: &str, value: &T) -> Result<Document> {
        let document = Document::new(value)?;
        if self.is_secret(key) { self.encrypt(key, document.as_str()) } else { Ok(document) }
    }

    /// The value's JSON. A setting that was stored before it became a secret is still in clear,
    /// and one that has stopped being a secret is still encrypted.
    pub(super) fn revealed<'t>(&self, key: &str, stored: &'t str) -> Result<Cow<'t, str>> {
        let Some(sealed) = sealed(key, stored) else { return Ok(stored.into()) };
        let decrypted = self.keys(key).and_then(|keys| {
            let refuse =
                |e: Error| e.context(format_args!("the secret {} cannot be read", Quoted(key)));
            keys.decrypt(&self.name(key), &sealed).map_err(refuse)
        });
        match decrypted {
            // Any other setting is free to hold text that only looks encrypted.
            Err(_) if !self.is_secret(key) => Ok(stored.into()),
            decrypted => decrypted.map(Cow::Owned),
        }
    }

    /// The stored JSON under the current key, if it is not so already and ought to be.
    #[cfg(feature = "encryption")]
    pub(crate) fn reencrypted(&self, key: &str, stored: &str) -> Result<Option<String>> {
        let keys = self.keys(key)?;
        if sealed(key, stored).is_some_and(|sealed| keys.is_current(&sealed)) {
            return Ok(None);
        }
        match self.revealed(key, stored)? {
            Cow::Borrowed(_) if !self.is_secret(key) => Ok(None),
            value => Ok(Some(self.encrypt(key, &value)?.as_str().to_owned())),
        }
    }

    /// Whether no operator is shown this value: it is a secret, or was stored as one.
    #[cfg(feature = "operator")]
    pub(crate) fn hides(&self, key: &str, stored: &str) -> bool {
        self.is_secret(key) || sealed(key, stored).is_some()
    }

    fn is_secret(&self, key: &str) -> bool {
        key.strip_prefix(SETTINGS).is_some_and(|name| self.manifest.secret_settings.contains(name))
    }

    fn encrypt(&self, key: &str, json: &str) -> Result<Document> {
        Document::new(&self.keys(key)?.encrypt(&self.name(key), json)?)
    }

    /// Binds a secret to its plugin and its key, so that it cannot be read under another.
    fn name(&self, key: &str) -> String {
        json::array([self.manifest.id(), key].map(json::quote))
    }

    fn keys(&self, key: &str) -> Result<&EncryptionKeys> {
        self.keys.ok_or_else(|| {
            let message =
                format!("{} is a secret, and the store has no encryption key", Quoted(key));
            Error::new(ErrorKind::InvalidConfig, message).with_suggestion(
                "set storage.encryption.key in the host's configuration, or Options::encryption",
            )
        })
    }

    /// Whether a key is a setting, and its stored JSON starts as a string of ciphertext does.
    pub(crate) fn looks_sealed(key: &str, stored: &str) -> bool {
        key.starts_with(SETTINGS) && stored.strip_prefix('"').is_some_and(is_sealed)
    }
}

/// The ciphertext in a setting's stored JSON, if it holds that.
fn sealed(key: &str, stored: &str) -> Option<String> {
    Secrets::looks_sealed(key, stored).then(|| serde_json::from_str(stored).ok())?
}
