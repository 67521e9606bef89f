//! The keys, and the layout of an encrypted value: `MARK`, the key's id, a colon, and in base64 a
//! random nonce followed by XChaCha20-Poly1305's output.

use std::fmt;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use chacha20poly1305::aead::{Aead, Generate, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305, XNonce};
use sha2::{Digest, Sha256};

use super::MARK;
use crate::error::{Error, ErrorKind, Result};

/// A key's text is hashed and not stretched, so it has to be too long to guess.
const LEAST_CHARS: usize = 32;
const NONCE_BYTES: usize = 24;

/// The key that encrypts, and any earlier ones that still decrypt.
///
/// ```
/// use cubbydb::EncryptionKeys;
///
/// let (old, new) = (EncryptionKeys::generate()?, EncryptionKeys::generate()?);
/// let stored = EncryptionKeys::new(&old)?.encrypt("api-token", "t0ps3cret")?;
/// let rotated = EncryptionKeys::new(&new)?.with_previous(&old)?;
/// assert_eq!(rotated.decrypt("api-token", &stored)?, "t0ps3cret");
/// # Ok::<(), cubbydb::Error>(())
/// ```
#[derive(Clone)]
pub struct EncryptionKeys {
    current: Arc<Key>,
    previous: Vec<Arc<Key>>,
}

struct Key {
    id: String,
    cipher: XChaCha20Poly1305,
}

impl Key {
    fn new(text: &str) -> Result<Arc<Self>> {
        let text = text.trim();
        if text.chars().count() < LEAST_CHARS {
            let message = format!("an encryption key needs at least {LEAST_CHARS} characters");
            let error = Error::new(ErrorKind::InvalidConfig, message);
            return Err(error.with_suggestion("make a random one with `openssl rand -base64 32`"));
        }
        let derive = |purpose: &str| <[u8; 32]>::from(Sha256::digest([purpose, text].join("\0")));
        let id = hex::encode(&derive("cubbydb key id")[..8]);
        Ok(Arc::new(Self { id, cipher: XChaCha20Poly1305::new(&derive("cubbydb key").into()) }))
    }
}

fn no_randomness(cause: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Failure, format!("the system gives no random numbers: {cause}"))
}

impl EncryptionKeys {
    /// Takes a key: at least 32 characters of random text. White space around it does not count.
    pub fn new(key: &str) -> Result<Self> {
        Ok(Self { current: Key::new(key)?, previous: Vec::new() })
    }

    /// Adds an earlier key, for the values that have not been encrypted again since it was replaced.
    pub fn with_previous(mut self, key: &str) -> Result<Self> {
        self.previous.push(Key::new(key)?);
        Ok(self)
    }

    /// The text of a new random key.
    pub fn generate() -> Result<String> {
        Ok(BASE64_URL_SAFE_NO_PAD.encode(<[u8; 32]>::try_generate().map_err(no_randomness)?))
    }

    /// A fingerprint of the current key, which is safe to show.
    pub fn id(&self) -> &str {
        &self.current.id
    }

    /// Encrypts a value so that it decrypts under this `name` only.
    pub fn encrypt(&self, name: &str, value: &str) -> Result<String> {
        let nonce = XNonce::try_generate().map_err(no_randomness)?;
        let payload = Payload { msg: value.as_bytes(), aad: name.as_bytes() };
        let encrypted = (self.current.cipher.encrypt(&nonce, payload))
            .map_err(|_| Error::invalid("the value is too long to encrypt"))?;
        let body = BASE64_STANDARD.encode([&nonce[..], &encrypted].concat());
        Ok(format!("{MARK}{}:{body}", self.id()))
    }

    /// The value that [`encrypt`](Self::encrypt) was given. A wrong key, another name or a changed
    /// byte is an error.
    pub fn decrypt(&self, name: &str, stored: &str) -> Result<String> {
        let Some((id, body)) = parts(stored) else {
            return Err(Error::new(ErrorKind::Corrupt, "it is not an encrypted value"));
        };
        let Some(key) = [&self.current].into_iter().chain(&self.previous).find(|key| key.id == id)
        else {
            let message = format!("wrong encryption key: it needs {id}, and has {}", self.id());
            let error = Error::new(ErrorKind::InvalidConfig, message);
            return Err(error.with_suggestion(
                "give the key it was written with, as the current or a previous one",
            ));
        };
        let decrypted = BASE64_STANDARD.decode(body).ok().and_then(|bytes| {
            let (nonce, msg) = bytes.split_first_chunk::<NONCE_BYTES>()?;
            let payload = Payload { msg, aad: name.as_bytes() };
            String::from_utf8(key.cipher.decrypt(&(*nonce).into(), payload).ok()?).ok()
        });
        decrypted.ok_or_else(|| {
            Error::new(ErrorKind::Corrupt, "it has been altered, or was written under another name")
        })
    }

    /// Whether this is a value encrypted under the current key.
    pub(crate) fn is_current(&self, stored: &str) -> bool {
        parts(stored).is_some_and(|(id, _)| id == self.id())
    }
}

/// An encrypted value's key id and body.
fn parts(stored: &str) -> Option<(&str, &str)> {
    let is_id = |id: &str| id.len() == 16 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    stored.strip_prefix(MARK)?.split_once(':').filter(|(id, _)| is_id(id))
}

impl fmt::Debug for EncryptionKeys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EncryptionKeys").field("id", &self.id()).finish_non_exhaustive()
    }
}
