//! PostgreSQL: TLS, wrong settings, schemas and a pooler.

use cubbydb::ErrorKind::{InvalidConfig, Unavailable, UniqueViolation};
use cubbydb::{Error, Filter, Options, Query, Store, Update, field};
use libtest_mimic::Trial;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::backends::{Backend, Database};
use crate::proxy::{Proxy, silent_port};
use crate::{app, open};

pub(crate) fn trials() -> Vec<Trial> {
    let mut trials = crate::trials!("CUBBYDB_TEST_POSTGRES":
        each_sslmode_checks_what_it_promises,
        a_wrong_url_or_password_is_named_and_shows_no_secret,
        a_store_further_down_the_search_path_is_left_alone,
    );
    trials.extend(
        crate::trials!("CUBBYDB_TEST_POOLER": everything_works_through_a_transaction_pooler),
    );
    trials
}

async fn each_sslmode_checks_what_it_promises() {
    let proxy = Proxy::before(&Backend::Postgres.create().await.url()).await;
    let folder = std::env::var("CUBBYDB_TEST_POSTGRES_DIR").unwrap();
    // The certificate is for localhost. The result is whether the traffic is encrypted, or the cause.
    for (host, mode, roots, expected) in [
        ("127.0.0.1", "disable", "", Ok(false)),
        ("127.0.0.1", "prefer", "", Ok(true)),
        ("127.0.0.1", "require", "", Ok(true)),
        ("127.0.0.1", "require", "other-ca", Err("UnknownIssuer")),
        ("127.0.0.1", "verify-ca", "ca", Ok(true)),
        ("127.0.0.1", "verify-ca", "other-ca", Err("UnknownIssuer")),
        ("127.0.0.1", "verify-ca", "", Err("needs a file in sslrootcert")),
        ("localhost", "verify-full", "ca", Ok(true)),
        ("127.0.0.1", "verify-full", "ca", Err("not valid for name")),
        ("localhost", "verify-full", "", Err("certificate")),
        ("localhost", "verify-full", "missing", Err("cannot be read")),
        ("localhost", "always", "", Err("sslmode must be")),
    ] {
        let roots = if roots.is_empty() {
            String::new()
        } else {
            format!("&sslrootcert={folder}/{roots}.pem")
        };
        let url = format!("{}&sslmode={mode}{roots}", proxy.url.replace("127.0.0.1", host));
        proxy.take();
        match (Store::open(&url).await, expected) {
            (Ok(_), Ok(encrypted)) => {
                assert_eq!(!proxy.take().sent.contains("cubby_store"), encrypted, "{url}")
            }
            (Err(error), Err(cause)) => assert!(
                error.kind() == InvalidConfig && error.message().contains(cause),
                "{url}: {error:?}"
            ),
            (result, _) => panic!("{url}: {result:?}"),
        }
    }
}

async fn a_wrong_url_or_password_is_named_and_shows_no_secret() {
    let right = Backend::Postgres.create().await.url();
    let with = |password: &str| right.replace("test-password", password);
    let (_listener, silent) = silent_port().await;
    let (_, closed) = silent_port().await;
    for (url, kind, cause) in [
        (with("hunter2"), InvalidConfig, "password authentication failed"),
        (with("1?hunter2"), InvalidConfig, "%3F"),
        (with("a@hunter2"), InvalidConfig, "%40"),
        (right.replace("/cubby?", "/absent?"), InvalidConfig, "does not exist"),
        (right.replace("%3Dtest", "%3Dabsent"), InvalidConfig, "no schema"),
        (format!("{right}&colour=hunter2"), InvalidConfig, "unknown option `colour`"),
        (with("hunter2").replace("postgres:", "postgress:"), InvalidConfig, "postgress:"),
        (with("hunter2").replace("postgres:", "postgres"), InvalidConfig, "no scheme"),
        ("postgres://cubby:hunter2@127.0.0.1:port/cubby".to_owned(), InvalidConfig, "port"),
        (format!("postgres://cubby:hunter2@127.0.0.1:{closed}/cubby"), Unavailable, "refused"),
        (
            format!("postgres://cubby:hunter2@127.0.0.1:{silent}/cubby?connect_timeout=1"),
            Unavailable,
            "in time",
        ),
    ] {
        let error = Store::open(&url).await.unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(cause), "{url}: {error:?}");
        assert!(
            ["hunter2", "test-password"]
                .iter()
                .all(|secret| !format!("{error:?}").contains(secret)),
            "{error:?}"
        );
    }
    let apart = Options::new().password("test-password");
    Store::open_with(&right.replace(":test-password", ""), apart).await.unwrap();
}

async fn a_store_further_down_the_search_path_is_left_alone() {
    let (first, second) =
        (Backend::Postgres.create().await.url(), Backend::Postgres.create().await.url());
    let (_, theirs) = open(&second).await;
    theirs.put("a", &json!(1)).await.unwrap();
    let (_, ours) = open(&format!("{first},{}", second.rsplit("%3D").next().unwrap())).await;
    assert_eq!(ours.get("a").await.unwrap(), None);
    ours.put("a", &json!(2)).await.unwrap();
    assert_eq!(theirs.get("a").await.unwrap(), Some(json!(1)));
}

async fn everything_works_through_a_transaction_pooler() {
    // A pooler passes on no search path, so this store is in the default schema.
    let operator = Database::Postgres(Backend::Postgres.server().unwrap());
    operator.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public").await;
    let pooler = std::env::var("CUBBYDB_TEST_POOLER").unwrap();
    let url = format!("{pooler}?pooler=transaction&retries=100&transaction_timeout_ms=60000");
    let mut tasks = JoinSet::new();
    for worker in 0..6 {
        let url = url.clone();
        tasks.spawn(async move {
            let (plugin, docs) = open(&url).await;
            docs.compare_and_set("total", None, &json!({})).await.unwrap();
            docs.put_many((0..10).map(|n| (format!("{worker}-{n}"), json!({ "v": worker }))))
                .await
                .unwrap();
            for _ in 0..10 {
                docs.update_if("total", Filter::all(), Update::new().inc("n", 1)).await.unwrap();
            }
            let count = |inside: cubbydb::Plugin| async move {
                let seen: i64 = inside.kv().get("workers").await?.unwrap_or(0);
                inside.kv().set("workers", &(seen + 1)).await?;
                Ok::<_, Error>(())
            };
            plugin.transaction(count).await.unwrap();
        });
    }
    tasks.join_all().await;

    let store = Store::open(&url).await.unwrap();
    assert_eq!(
        store.load(app("2.0.0", r#"{"uniqueIndexes":["v"]}"#)).await.unwrap_err().kind(),
        UniqueViolation
    );
    let plugin = store.load(app("1.1.0", r#"{"indexes":["v"]}"#)).await.unwrap();
    let docs = plugin.collection::<Value>("docs").unwrap();
    assert_eq!(docs.get("total").await.unwrap(), Some(json!({ "n": 60 })));
    assert_eq!(plugin.kv().get("workers").await.unwrap(), Some(6));
    assert_eq!(docs.query(Query::new().filter(field("v").gte(4))).await.unwrap().items.len(), 20);

    // No setting is left on the pooler's connections for its other clients.
    let other = Database::Postgres(pooler);
    for _ in 0..4 {
        assert_eq!(other.sql("SELECT current_setting('enable_seqscan')::bool::int").await, Some(1));
    }
}
