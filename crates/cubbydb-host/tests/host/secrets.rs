//! The encrypted folder.

use std::fs;

use cubbydb::ErrorKind;
use cubbydb_host::Secrets;

use crate::{KEY, all_bytes, configured, holds};

#[tokio::test]
async fn secrets_are_stored_encrypted_for_the_owner_only() {
    // The mistake that `secret set` is the remedy for must not be in its way.
    let (home, _folder) = configured("storage: { database: { url: x, password: clear } }");
    let secrets = home.secrets().unwrap();
    for (name, value) in [("db", "first"), ("db", " hunter2\n\0é "), ("API.key", "x")] {
        secrets.set(name, value).await.unwrap();
        assert_eq!(home.secrets().unwrap().get(name).await.unwrap().unwrap(), value);
    }
    assert_eq!(secrets.list().await.unwrap(), ["API.key", "db"]);
    assert!(!holds(&all_bytes(home.root()), "hunter2"));
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(home.root().join("secrets/db.secret").metadata().unwrap().mode() & 0o777, 0o600);
    }
    assert!(secrets.delete("db").await.unwrap() && !secrets.delete("db").await.unwrap());
    assert_eq!(secrets.get("db").await.unwrap(), None);
}

#[tokio::test]
async fn bad_names_and_values_are_refused() {
    let (home, _folder) = configured("");
    let (secrets, large) = (home.secrets().unwrap(), "v".repeat(Secrets::VALUE_BYTES + 1));
    for (name, value) in
        [("../x", "v"), ("", "v"), (".x", "v"), ("a b", "v"), ("a", ""), ("a", &large)]
    {
        assert_eq!(secrets.set(name, value).await.unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
    assert!(!home.root().join("secrets").exists());
}

#[tokio::test]
async fn a_wrong_key_neither_reads_nor_writes_until_the_folder_is_emptied() {
    let (home, _folder) = configured("");
    home.secrets().unwrap().set("db", "hunter2").await.unwrap();
    let wrong = home.clone().with_secrets_key(&KEY.repeat(2)).unwrap().secrets().unwrap();
    for error in [wrong.get("db").await.unwrap_err(), wrong.set("other", "x").await.unwrap_err()] {
        assert!(error.message().contains("wrong key"), "{error}");
    }
    assert_eq!(home.secrets().unwrap().get("db").await.unwrap().unwrap(), "hunter2");
    wrong.delete("db").await.unwrap();
    wrong.set("db", "new").await.unwrap();
    assert_eq!(wrong.get("db").await.unwrap().unwrap(), "new");
}

#[tokio::test]
async fn a_file_that_is_damaged_or_renamed_is_an_error() {
    let (home, _folder) = configured("");
    let (secrets, file) = (home.secrets().unwrap(), |name| home.root().join("secrets").join(name));
    secrets.set("a", "hunter2").await.unwrap();
    let stored = fs::read_to_string(file("a.secret")).unwrap();
    for (name, text) in
        [("a.secret", &stored[..stored.len() - 6]), ("a.secret", ""), ("b.secret", &stored)]
    {
        fs::write(file(name), text).unwrap();
        assert_eq!(secrets.get(&name[..1]).await.unwrap_err().kind(), ErrorKind::Corrupt);
    }
    fs::write(file("a.secret"), stored.replace('\n', "\r\n")).unwrap();
    assert_eq!(secrets.get("a").await.unwrap().unwrap(), "hunter2");
}
