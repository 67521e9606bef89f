//! The backends that the suite runs on. No other file of the suite names one.
//!
//! `scripts/test` starts the servers and says where they are. Other test programs share this file.

#![allow(dead_code)]

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cubbydb::limits;
use cubbydb::provider::Address;
use rusqlite::OptionalExtension;
use tempfile::TempDir;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Backend {
    Memory,
    Sqlite,
    Postgres,
    /// PostgreSQL through PgBouncer in transaction mode, which the URL does not mention.
    Pooled,
    /// Through CubbyDB's Worker.
    D1,
    /// Through an endpoint with the shape of Cloudflare's REST API.
    D1Rest,
}

impl Backend {
    pub(crate) const ALL: &[Self] =
        &[Self::Memory, Self::Sqlite, Self::Postgres, Self::D1, Self::D1Rest];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Memory => "memory",
            Self::Sqlite => "sqlite",
            Self::Postgres => "postgres",
            Self::Pooled => "pooled",
            Self::D1 => "d1",
            Self::D1Rest => "d1_rest",
        }
    }

    /// Where its server is, if it has one and this build can reach it.
    pub(crate) fn server(self) -> Option<String> {
        match self {
            Self::Postgres if cfg!(feature = "postgres") => {
                std::env::var("CUBBYDB_TEST_POSTGRES").ok()
            }
            Self::Pooled if cfg!(feature = "postgres") => std::env::var("CUBBYDB_TEST_POOLER").ok(),
            Self::D1 | Self::D1Rest if cfg!(feature = "d1") => {
                std::env::var("CUBBYDB_TEST_D1").ok()
            }
            _ => None,
        }
    }

    /// Whether its server is at hand. If not, its tests are reported as ignored.
    pub(crate) fn is_available(self) -> bool {
        matches!(self, Self::Memory | Self::Sqlite) || self.server().is_some()
    }

    /// Whether a second store, another process or an operator can reach the same database.
    pub(crate) fn opens_twice(self) -> bool {
        self != Self::Memory
    }

    /// For a slow case, to which SQLite in memory would add nothing.
    pub(crate) fn is_stored(self) -> bool {
        self != Self::Memory
    }

    pub(crate) fn is_postgres(self) -> bool {
        matches!(self, Self::Postgres | Self::Pooled)
    }

    pub(crate) fn has_transactions(self) -> bool {
        !matches!(self, Self::D1 | Self::D1Rest)
    }

    /// Whether it takes a write of several statements, as a large one is.
    pub(crate) fn takes_large_writes(self) -> bool {
        self != Self::D1Rest
    }

    /// The quickest SQL that empties a table, up to the table's name.
    pub(crate) fn empties_a_table(self) -> &'static str {
        if self.is_postgres() { "TRUNCATE" } else { "DELETE FROM" }
    }

    /// SQL that stores a row of `id` and `data` in the place of any with that id.
    pub(crate) fn replaces_a_row(self, table: &str, row: &str) -> String {
        let rest = format!("INTO {table} (id, data) VALUES {row}");
        match self {
            Self::Postgres | Self::Pooled => format!(
                "DELETE FROM {table} WHERE id = (SELECT column1 FROM (VALUES {row}) AS new); INSERT {rest}"
            ),
            _ => format!("REPLACE {rest}"),
        }
    }

    /// A query with the `name` of every table.
    pub(crate) fn lists_tables(self) -> &'static str {
        match self {
            Self::Postgres | Self::Pooled => {
                "SELECT tablename AS name FROM pg_tables WHERE schemaname = current_schema()"
            }
            _ => "SELECT name FROM sqlite_master WHERE type = 'table'",
        }
    }

    /// The most fields that a collection's indexes may have together.
    pub(crate) fn index_fields(self) -> usize {
        match self {
            Self::D1 | Self::D1Rest => limits::D1_INDEX_FIELDS,
            _ => limits::INDEXES * limits::INDEX_FIELDS,
        }
    }

    /// The magnitudes at which it reads a double's digits to the last bit.
    pub(crate) fn exact_doubles(self) -> std::ops::RangeInclusive<f64> {
        match self {
            Self::D1 | Self::D1Rest => 1e-80..=1e100,
            _ => 0.0..=f64::MAX,
        }
    }

    /// The bytes of JSON in the largest document that it stores under a short id.
    pub(crate) fn document_bytes(self) -> usize {
        match self {
            Self::D1 | Self::D1Rest => limits::D1_ROW_BYTES - 100,
            _ => limits::DOCUMENT_BYTES,
        }
    }

    /// An empty database for one case.
    pub(crate) async fn create(self) -> Database {
        let server = self.server().unwrap_or_default();
        match self {
            Self::Memory => Database::Memory,
            Self::Sqlite => Database::Sqlite(TempDir::new().unwrap()),
            Self::Postgres | Self::Pooled => {
                static SCHEMAS: AtomicUsize = AtomicUsize::new(0);
                let schema =
                    format!("test_{}_{}", std::process::id(), SCHEMAS.fetch_add(1, Relaxed));
                let direct = Self::Postgres.server().unwrap();
                let direct = format!("{direct}?options=-csearch_path%3D{schema}");
                let database = match self {
                    Self::Pooled => {
                        Database::Pooled { url: format!("{server}?schema={schema}"), direct }
                    }
                    _ => Database::Postgres(direct),
                };
                database.sql(&format!("CREATE SCHEMA {schema}")).await;
                database
            }
            Self::D1 | Self::D1Rest => {
                let name = http(&format!("{server}/new"), String::new()).await;
                Database::D1(match self {
                    Self::D1 => format!("{server}/worker/{name}"),
                    _ => format!("{server}/cdn-cgi/explorer/api/d1/database/{name}/raw"),
                })
            }
        }
    }
}

pub(crate) enum Database {
    Memory,
    Sqlite(TempDir),
    /// Its URL.
    Postgres(String),
    Pooled {
        url: String,
        direct: String,
    },
    /// Its endpoint.
    D1(String),
}

impl Database {
    pub(crate) fn url(&self) -> String {
        match self {
            Self::Memory => "memory:".to_owned(),
            Self::Sqlite(folder) => folder.path().join("test.db").to_str().unwrap().to_owned(),
            Self::Postgres(url) | Self::Pooled { url, .. } => url.clone(),
            Self::D1(endpoint) => format!("d1://account/database?endpoint={endpoint}"),
        }
    }

    /// Its URL with more settings.
    pub(crate) fn url_with(&self, settings: &str) -> String {
        let url = self.url().replace("memory:", "sqlite::memory:");
        format!("{url}{}{settings}", if url.contains('?') { '&' } else { '?' })
    }

    /// An operator's own connection to its PostgreSQL server, past any pooler.
    pub(crate) async fn operator(&self) -> tokio_postgres::Client {
        match self {
            Self::Postgres(url) | Self::Pooled { direct: url, .. } => connect(url).await,
            _ => panic!("it is not on PostgreSQL"),
        }
    }

    /// Runs one statement as an operator would. Gives the integer that it selects, if any.
    pub(crate) async fn sql(&self, statement: &str) -> Option<i64> {
        match self {
            Self::Memory => panic!("a case that runs SQL must be registered as shared"),
            Self::Sqlite(_) => {
                let connection = rusqlite::Connection::open(self.url()).unwrap();
                connection.query_row(statement, [], |row| row.get(0)).optional().unwrap()
            }
            Self::Postgres(url) | Self::Pooled { direct: url, .. } => {
                let messages = connect(url).await.simple_query(statement).await.unwrap();
                messages.iter().find_map(|message| match message {
                    tokio_postgres::SimpleQueryMessage::Row(row) => row.get(0)?.parse().ok(),
                    _ => None,
                })
            }
            Self::D1(endpoint) => {
                let batch = serde_json::json!({ "batch": [{ "sql": statement, "params": [] }] });
                let reply: serde_json::Value =
                    serde_json::from_str(&http(endpoint, batch.to_string()).await).unwrap();
                assert_eq!(reply["success"], true, "{reply}");
                reply["result"][0]["results"]["rows"][0][0].as_i64()
            }
        }
    }
}

/// Where the S3 server is, if this build can reach it.
pub(crate) fn s3_server() -> Option<String> {
    std::env::var("CUBBYDB_TEST_S3").ok().filter(|_| cfg!(feature = "s3"))
}

/// With the endpoint and the credentials spelt out, so that the client looks nowhere else.
pub(crate) fn s3_address(prefix: &str) -> Address {
    Address::new(format!("s3://cubbydb/{prefix}"))
        .with("endpoint", s3_server().unwrap())
        .with("region", "us-east-1")
        .with("accessKeyId", "cubbydb")
        .with("secretAccessKey", std::env::var("CUBBYDB_TEST_S3_SECRET").unwrap())
}

/// An operator's own connection to PostgreSQL.
pub(crate) async fn connect(url: &str) -> tokio_postgres::Client {
    let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls).await.unwrap();
    tokio::spawn(connection);
    client
}

/// Posts to the D1 test server, and gives the body of its answer.
#[cfg(feature = "d1")]
pub(crate) async fn http(url: &str, body: String) -> String {
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let request = client.post(url).bearer_auth(std::env::var("CUBBYDB_D1_TOKEN").unwrap());
    let response = request.header("content-type", "application/json").body(body).send().await;
    response.unwrap().text().await.unwrap()
}

#[cfg(not(feature = "d1"))]
pub(crate) async fn http(_url: &str, _body: String) -> String {
    panic!("D1 is not available without its feature")
}
