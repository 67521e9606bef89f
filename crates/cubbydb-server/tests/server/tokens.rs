use cubbydb::{ErrorKind, Manifest};
use cubbydb_server::{Options, Scope};

use crate::client::{call, post};
use crate::{KEY, Running};

const DENIED: &str = "STORAGE_ACCESS_DENIED";

#[tokio::test]
async fn a_token_reaches_its_own_scope_and_no_other() {
    let server = Running::start(Options::new()).await;
    let (forms, shop) = (server.token("forms").await, server.token("shop").await);
    let (_, host) = server.tokens().await.create(Scope::Host).await.unwrap();
    server.ask(&call(&forms, "kv.set", r#"{"key":"k","value":1}"#)).await.is("200", "result");
    server
        .ask(&call(&host, "provider.set", r#"{"key":"k","value":"2"}"#))
        .await
        .is("200", "result");

    server.read_key(&forms).await.is("200", r#""result":1"#);
    server.read_key(&shop).await.is("200", r#""result":null"#);
    server.read_key(&host).await.is("200", DENIED);
    server.ask(&call(&host, "provider.get", KEY)).await.is("200", r#""result":"2""#);
    server.ask(&call(&forms, "provider.get", KEY)).await.is("200", DENIED);
}

#[tokio::test]
async fn a_missing_or_wrong_token_gets_401() {
    let server = Running::start(Options::new()).await;
    let token = server.token("forms").await;
    let without = "POST /rpc HTTP/1.1\r\nHost: test\r\n\r\n";
    server.ask(without).await.is("401", "www-authenticate: Bearer");
    let (id_alone, cut) = (&token[..23], &token[..token.len() - 1]);
    for wrong in ["", "é", "cubby__", id_alone, cut, &format!("{token}x"), &"x".repeat(9000)] {
        server.read_key(wrong).await.is("401", DENIED);
    }
    server.ask(&post(&token, "{").replace("Bearer", "Basic")).await.is("401", DENIED);
    server.ask(&post(&token, "{").replace("Bearer", "bearer")).await.is("200", "-32700");
}

#[tokio::test]
async fn every_server_on_a_database_refuses_a_revoked_token_and_none_has_stored_it() {
    let folder = tempfile::tempdir().unwrap();
    let url = folder.path().join("test.db").display().to_string();
    let servers =
        [Running::on(&url, Options::new()).await, Running::on(&url, Options::new()).await];
    let kept = servers[0].token("forms").await;
    let tokens = servers[0].tokens().await;
    let (info, revoked) = tokens.create(Scope::Plugin("forms".into())).await.unwrap();
    for server in &servers {
        server.read_key(&revoked).await.is("200", "result");
    }
    assert!(tokens.list().await.unwrap().contains(&info));
    assert!(tokens.revoke(&info.id).await.unwrap());
    assert!(!tokens.revoke(&info.id).await.unwrap() && !tokens.revoke("").await.unwrap());
    assert_eq!(tokens.list().await.unwrap().len(), 1);
    for server in &servers {
        server.until(&call(&revoked, "kv.get", KEY), "revoked").await.is("401", DENIED);
        server.read_key(&kept).await.is("200", "result");
    }

    let files = std::fs::read_dir(&folder).unwrap().map(|file| file.unwrap().path());
    // Closing `-shm` or the database here would drop this process's locks on it.
    let log = files.filter(|file| file.to_string_lossy().ends_with("-wal"));
    let stored: Vec<u8> = log.flat_map(|file| std::fs::read(file).unwrap()).collect();
    let stored = String::from_utf8_lossy(&stored);
    assert!(stored.contains(&kept[6..22]) && !stored.contains(&kept[23..]));
}

#[tokio::test]
async fn tokens_are_out_of_reach_of_plugins_and_of_the_hosts_keys() {
    let server = Running::start(Options::new()).await;
    let tokens = server.tokens().await;
    let (info, host) = tokens.create(Scope::Host).await.unwrap();
    server.ask(&call(&host, "provider.list", "{}")).await.is("200", r#""result":[]"#);
    server.ask(&call(&host, "provider.clear", "{}")).await.is("200", r#""result":null"#);

    assert!(Manifest::builder("$tokens").build().is_err());
    assert!(server.store.plugins().await.unwrap().is_empty());
    assert!(!server.store.purge("$tokens").await.unwrap());
    for id in ["$tokens", "absent"] {
        let refused = tokens.create(Scope::Plugin(id.into())).await.unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::AccessDenied);
    }
    assert_eq!(tokens.list().await.unwrap(), [info]);
}

#[tokio::test]
async fn a_running_server_follows_a_plugins_upgrade_and_removal() {
    let server = Running::start(Options::new()).await;
    let count = call(&server.token("forms").await, "storage.count", r#"{"collection":"notes"}"#);
    server.ask(&count).await.is("200", DENIED);
    let upgraded = Manifest::builder("forms").collection("notes", |c| c).build().unwrap();
    server.store.load(upgraded).await.unwrap();
    server.until(&count, r#""result":0"#).await;
    server.store.remove("forms").await.unwrap();
    server.until(&count, "not installed").await.is("403", DENIED);
}

#[tokio::test]
async fn nobody_is_let_in_while_the_database_cannot_be_asked() {
    let server = Running::start(Options::new()).await;
    let token = server.token("forms").await;
    server.store.close().await.unwrap();
    server.read_key(&token).await.is("503", "StorageError");
}
