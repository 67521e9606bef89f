//! The key of the `secrets/` folder in the system's keychain, filed under its own fingerprint, so
//! that a home can be moved and no home overwrites another's key.

use cubbydb::{EncryptionKeys, Error, ErrorKind, Result};

use super::folder::KEY_VARIABLE;

pub(super) fn load(id: &str) -> Result<EncryptionKeys> {
    EncryptionKeys::new(&system::get(id.to_owned())?)
}

pub(super) fn create() -> Result<EncryptionKeys> {
    let text = EncryptionKeys::generate()?;
    let key = EncryptionKeys::new(&text)?;
    system::set(key.id().to_owned(), text).map(|()| key)
}

fn unusable(kind: ErrorKind, problem: &str, remedy: &str) -> Error {
    let error =
        Error::new(kind, format!("the secrets' key is kept in the keychain, and {problem}"));
    error.with_suggestion(format!("{remedy}, or give a key in {KEY_VARIABLE}"))
}

#[cfg(feature = "keychain")]
mod system {
    use std::sync::mpsc;
    use std::time::Duration;

    #[cfg(target_os = "macos")]
    use apple_native_keyring_store::keychain::Store;
    use cubbydb::{ErrorKind, Result};
    use keyring_core::Entry;
    use keyring_core::api::CredentialStoreApi;
    #[cfg(windows)]
    use windows_native_keyring_store::Store;
    #[cfg(all(unix, not(target_os = "macos")))]
    use zbus_secret_service_keyring_store::Store;

    use super::unusable;

    /// A locked keychain may show a prompt that nobody is there to answer.
    const PATIENCE: Duration = Duration::from_secs(60);

    pub(super) fn get(id: String) -> Result<String> {
        ask(id, Entry::get_password)
    }

    pub(super) fn set(id: String, key: String) -> Result<()> {
        ask(id, move |entry| entry.set_password(&key))
    }

    fn ask<T: Send + 'static>(
        id: String,
        call: impl FnOnce(&Entry) -> keyring_core::Result<T> + Send + 'static,
    ) -> Result<T> {
        let locked = || unusable(ErrorKind::Unavailable, "that is locked", "unlock it");
        let (sender, answer) = mpsc::channel();
        std::thread::spawn(move || {
            let entry = Store::new().and_then(|store| store.build("cubbydb", &id, None));
            let _ = sender.send(entry.and_then(|entry| call(&entry)));
        });
        answer.recv_timeout(PATIENCE).map_err(|_| locked())?.map_err(|cause| match cause {
            keyring_core::Error::NoStorageAccess(_) => locked(),
            keyring_core::Error::NoEntry => {
                let remedy = "log in as the user who stored the secrets";
                unusable(ErrorKind::InvalidConfig, "this one does not have it", remedy)
            }
            cause => unusable(
                ErrorKind::Unavailable,
                &format!("none can be used ({cause})"),
                "start or unlock one",
            ),
        })
    }
}

#[cfg(not(feature = "keychain"))]
mod system {
    use cubbydb::{ErrorKind, Result};

    pub(super) fn get(_: String) -> Result<String> {
        let remedy = "turn on the feature \"keychain\"";
        Err(super::unusable(ErrorKind::Unsupported, "this build cannot use one", remedy))
    }

    pub(super) fn set(id: String, _: String) -> Result<()> {
        get(id).map(drop)
    }
}
