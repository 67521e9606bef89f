//! The encrypting wrapper.

use cubbydb::retention::Preset;
use cubbydb::{ClearValues, Encrypted, EncryptionKeys, ErrorKind, StorageProvider};

use crate::place::{DAY, Host, KEY, Place};

pub(crate) const NEW_KEY: &str = "another key, which takes over from the first";

crate::cases! {
    |place| !matches!(place, Place::Encrypted) => [
        a_wrong_key_is_an_error_and_rotation_moves_values_to_the_new_one,
    ],
    |place| place.is_database() || place.is_map() => [rotation_keeps_ages_and_loses_no_concurrent_write],
    Place::is_map => [
        any_changed_byte_or_another_name_is_an_error,
        clear_values_are_refused_until_they_are_taken_in,
        a_sweep_keeps_what_it_cannot_decrypt,
        a_short_key_is_refused_and_no_key_is_shown,
    ],
}

pub(crate) fn keys(key: &str) -> EncryptionKeys {
    EncryptionKeys::new(key).unwrap()
}

pub(crate) fn rotated() -> EncryptionKeys {
    keys(NEW_KEY).with_previous(KEY).unwrap()
}

fn under(host: &Host, keys: EncryptionKeys) -> Encrypted {
    Encrypted::new(host.provider.clone(), keys)
}

async fn a_wrong_key_is_an_error_and_rotation_moves_values_to_the_new_one(host: Host) {
    let (old, both, new) =
        (under(&host, keys(KEY)), under(&host, rotated()), under(&host, keys(NEW_KEY)));
    old.set("a", "hunter2").await.unwrap();
    both.set("b", "").await.unwrap();
    assert!(!host.provider.get("a").await.unwrap().unwrap().contains("hunter2"));
    let error = new.get("a").await.unwrap_err();
    assert!(error.message().contains("wrong encryption key"), "{error}");
    assert_eq!(both.get("a").await.unwrap().unwrap(), "hunter2");

    assert_eq!(both.reencrypt(ClearValues::Refuse).await.unwrap(), 1);
    assert_eq!(both.reencrypt(ClearValues::Refuse).await.unwrap(), 0);
    assert_eq!(new.get("a").await.unwrap().unwrap(), "hunter2");
    assert_eq!(old.get("a").await.unwrap_err().kind(), ErrorKind::InvalidConfig);
}

async fn rotation_keeps_ages_and_loses_no_concurrent_write(host: Host) {
    let (old, both) = (under(&host, keys(KEY)), under(&host, rotated()));
    let names: Vec<_> = (0..40).map(|n| format!("exec:{n:02}")).collect();
    for name in &names {
        old.set(name, "old").await.unwrap();
    }
    host.clock.advance(DAY * 29);
    let writes = async {
        for name in names[20..].iter().rev() {
            both.set(name, "new").await.unwrap();
        }
    };
    tokio::join!(both.reencrypt(ClearValues::Refuse), writes).0.unwrap();
    assert_eq!(host.swept_after(1).await, names[..20]);
    for name in &names[20..] {
        assert_eq!(under(&host, keys(NEW_KEY)).get(name).await.unwrap().unwrap(), "new");
    }
}

async fn any_changed_byte_or_another_name_is_an_error(host: Host) {
    let encrypted = under(&host, keys(KEY));
    encrypted.set("taint:a", "low").await.unwrap();
    let stored = host.provider.get("taint:a").await.unwrap().unwrap();
    encrypted.set("taint:b", "low").await.unwrap();
    assert_ne!(host.provider.get("taint:b").await.unwrap().unwrap(), stored);
    host.set("taint:b", &stored).await;
    assert_eq!(encrypted.get("taint:b").await.unwrap_err().kind(), ErrorKind::Corrupt);
    for at in 0..stored.len() {
        let mut bytes = stored.clone().into_bytes();
        bytes[at] ^= 1;
        for changed in [str::from_utf8(&bytes).unwrap(), &stored[..at]] {
            host.set("taint:a", changed).await;
            assert!(encrypted.get("taint:a").await.is_err(), "{changed}");
        }
    }
}

async fn clear_values_are_refused_until_they_are_taken_in(host: Host) {
    let encrypted = under(&host, rotated());
    host.set("a", "clear").await;
    under(&host, keys(KEY)).set("b", "old").await.unwrap();
    assert!(encrypted.get("a").await.unwrap_err().to_string().contains("--include-clear"));
    let error = encrypted.reencrypt(ClearValues::Refuse).await.unwrap_err();
    assert!(error.message().starts_with("1 values were rewritten and 1 were not"), "{error}");
    assert_eq!(encrypted.reencrypt(ClearValues::Encrypt).await.unwrap(), 1);
    assert_eq!(encrypted.get("a").await.unwrap().unwrap(), "clear");
}

async fn a_sweep_keeps_what_it_cannot_decrypt(host: Host) {
    let right = host.reopened(|options| options.encryption(keys(KEY))).await;
    right.set("lineage:a", "{}").await;
    right.set("lineage-hash:h", "a").await;
    for (host, notes) in
        [(host.reopened(|options| options.encryption(keys(NEW_KEY))).await, 2), (host, 0)]
    {
        host.store.record_preset(Preset::Triggerfish).await.unwrap();
        assert!(host.swept_after(400).await.is_empty());
        let report = host.store.sweep().await.unwrap();
        assert_eq!((report.undated, report.notes.len()), (2, notes));
    }
}

async fn a_short_key_is_refused_and_no_key_is_shown(host: Host) {
    let error = EncryptionKeys::new("hunter2").unwrap_err();
    assert!(error.message().contains("32 characters") && !error.to_string().contains("hunter2"));
    assert!(!format!("{:?}", host.options.encryption(keys(KEY))).contains(KEY));
    assert_eq!(keys(&format!("{KEY}\r\n")).id(), keys(KEY).id());
}
