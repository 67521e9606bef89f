//! Passwords, tokens and keys, by name.

mod folder;
mod keychain;
#[cfg(feature = "vault")]
mod vault;

use std::fmt;
use std::sync::Arc;

use cubbydb::{Error, ErrorKind, Result};
use folder::Files;

use crate::{Folder, Home, blocking, config};

/// A home's secrets: encrypted files in its `secrets/` folder, or a Vault server's.
///
/// A name is 1 to 128 of the characters `A-Z a-z 0-9 _ - .` and starts with a letter or a digit.
#[derive(Clone)]
pub struct Secrets(Place);

#[derive(Clone)]
enum Place {
    Folder(Arc<Files>),
    #[cfg(feature = "vault")]
    Vault(Arc<vault::Vault>),
}

impl Secrets {
    /// The most UTF-8 bytes in a secret.
    pub const VALUE_BYTES: usize = 256 * 1024;

    /// Reaches for no keychain and no server until a secret is needed.
    pub(crate) fn new(home: &Home, vault: Option<config::Vault>) -> Result<Self> {
        Ok(Self(match vault {
            None => Place::Folder(
                Files::new(home.path(Folder::Secrets), home.secrets_key.clone()).into(),
            ),
            #[cfg(feature = "vault")]
            Some(settings) => Place::Vault(vault::Vault::new(home, settings)?.into()),
            #[cfg(not(feature = "vault"))]
            Some(_) => {
                let error = Error::new(ErrorKind::Unsupported, "this build cannot use Vault");
                return Err(error.with_suggestion("turn on the feature \"vault\""));
            }
        }))
    }

    /// The value of a secret. One that exists and cannot be read is an error.
    pub async fn get(&self, name: &str) -> Result<Option<String>> {
        let name = check_name(name)?;
        match self.0.clone() {
            Place::Folder(files) => blocking(move || files.get(&name)).await,
            #[cfg(feature = "vault")]
            Place::Vault(vault) => vault.get(&name).await,
        }
    }

    /// Creates or replaces a secret.
    pub async fn set(&self, name: &str, value: &str) -> Result<()> {
        let name = check_name(name)?;
        if !(1..=Self::VALUE_BYTES).contains(&value.len()) {
            let message = format!("a secret must have 1 to {} bytes", Self::VALUE_BYTES);
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        let value = value.to_owned();
        match self.0.clone() {
            Place::Folder(files) => blocking(move || files.set(&name, &value)).await,
            #[cfg(feature = "vault")]
            Place::Vault(vault) => vault.set(&name, &value).await,
        }
    }

    /// Removes a secret, and gives whether it existed.
    pub async fn delete(&self, name: &str) -> Result<bool> {
        let name = check_name(name)?;
        match self.0.clone() {
            Place::Folder(files) => blocking(move || files.delete(&name)).await,
            #[cfg(feature = "vault")]
            Place::Vault(vault) => vault.delete(&name).await,
        }
    }

    /// The names of all secrets, in order.
    pub async fn list(&self) -> Result<Vec<String>> {
        let mut names = match self.0.clone() {
            Place::Folder(files) => blocking(move || files.list()).await?,
            #[cfg(feature = "vault")]
            Place::Vault(vault) => vault.list().await?,
        };
        names.retain(|name| check_name(name).is_ok());
        names.sort_unstable();
        Ok(names)
    }
}

/// The error leaves the text out, since it may be a secret in the wrong place.
pub(crate) fn check_name(name: &str) -> Result<String> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphanumeric());
    if starts_well && name.len() <= 128 && name.bytes().all(is_allowed) {
        return Ok(name.to_owned());
    }
    let message =
        "a secret's name must match [A-Za-z0-9][A-Za-z0-9_.-]*, in at most 128 characters";
    Err(Error::new(ErrorKind::InvalidArgument, message))
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}
