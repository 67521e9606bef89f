//! From a `postgres://` URL to a pool of connections.

use std::time::Duration;

use deadpool_postgres::{Hook, HookError, Manager, Pool, Runtime};

use super::tls::Tls;
use crate::backend::{Tuning, url};
use crate::error::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct Settings {
    connection: tokio_postgres::Config,
    tls: Tls,
    pub(super) timeout: Duration,
    pub(super) retries: u32,
    pub(super) pool_size: usize,
    sync: bool,
    /// Whether consecutive transactions may reach different server processes.
    pub(super) behind_pooler: bool,
}

fn unescaped() -> Error {
    Error::config("the URL cannot be used")
        .with_suggestion("write @, ? and / in a password as %40, %3F and %2F")
}

impl Settings {
    /// `parameters` are those of the URL that mean nothing to other backends.
    pub(crate) fn new(
        base: &str,
        parameters: Vec<(String, String)>,
        tuning: Tuning,
    ) -> Result<Self> {
        let (mut tls, mut pool_size, mut behind_pooler) = (Tls::default(), 10, false);
        let mut for_driver = Vec::new();
        for (name, value) in parameters {
            match name.as_str() {
                "sslmode" => tls.mode = value.parse()?,
                "sslrootcert" => {
                    tls.roots = Some(value).filter(|path| path != "system").map(Into::into)
                }
                "pooler" if value == "transaction" => behind_pooler = true,
                "pooler" => return Err(Error::config("pooler must be \"transaction\"")),
                "pool_size" => {
                    let size = value.parse().ok().filter(|size| (2..=1000).contains(size));
                    pool_size =
                        size.ok_or_else(|| Error::config("pool_size must be from 2 to 1000"))?;
                }
                // Here the `?` was part of a password, and the driver would quote the rest of it.
                _ if name.contains('@') => return Err(unescaped()),
                _ => for_driver.push(format!("{}={}", url::encode(&name), url::encode(&value))),
            }
        }
        if base.matches('@').count() > 1 {
            return Err(unescaped());
        }
        let url = if for_driver.is_empty() {
            base.to_owned()
        } else {
            format!("{base}?{}", for_driver.join("&"))
        };
        // The driver's words name the option at fault, never its value.
        let mut connection: tokio_postgres::Config = url.parse().map_err(|cause| {
            Error::config(format!("the URL cannot be used: {}", crate::backend::root_cause(&cause)))
        })?;
        if connection.get_hosts().is_empty() && connection.get_hostaddrs().is_empty() {
            return Err(Error::config("the URL names no host"));
        }
        if connection.get_password().is_none()
            && let Some(password) = tuning.password.or_else(|| std::env::var("PGPASSWORD").ok())
        {
            connection.password(password);
        }
        if connection.get_application_name().is_none() {
            connection.application_name("cubbydb");
        }
        if connection.get_connect_timeout().is_none() {
            connection.connect_timeout(CONNECT_TIMEOUT);
        }
        connection.ssl_mode(tls.mode.negotiation());
        let Tuning { timeout, retries, sync, .. } = tuning;
        Ok(Self { connection, tls, timeout, retries, pool_size, sync, behind_pooler })
    }

    /// Sets what every statement runs under, for the session or, behind a pooler, for the transaction.
    pub(super) fn preamble(&self) -> String {
        // A cached plan must be right for a table of any size, with or without statistics.
        let fixed = [
            ("enable_seqscan", "'off'"),
            ("enable_sort", "'off'"),
            ("jit", "'off'"),
            ("plan_cache_mode", "'force_generic_plan'"),
            // A store in a schema further down the path is someone else's.
            ("search_path", "coalesce(quote_ident(current_schema()), '')"),
        ];
        // A server that waits for standbys goes on waiting for them.
        let sync = if self.sync {
            "replace(current_setting('synchronous_commit'), 'off', 'on')"
        } else {
            "'off'"
        };
        let timeout = format!("'{}'", self.timeout.as_millis().max(1));
        let settings = fixed
            .into_iter()
            .chain([("synchronous_commit", sync), ("statement_timeout", &timeout)]);
        let calls: Vec<_> = settings
            .map(|(name, value)| format!("set_config('{name}', {value}, {})", self.behind_pooler))
            .collect();
        format!("SELECT {}", calls.join(", "))
    }

    pub(super) fn pool(&self) -> Result<Pool> {
        let hosts = self.connection.get_hosts().len().max(1) as u32;
        // The driver's own timeout covers the socket alone, not the handshake.
        let connect =
            self.connection.get_connect_timeout().map(|timeout| timeout.saturating_mul(hosts));
        let mut pool = Pool::builder(Manager::new(self.connection.clone(), self.tls.connector()?))
            .max_size(self.pool_size)
            .runtime(Runtime::Tokio1)
            .create_timeout(connect)
            .wait_timeout(Some(self.timeout));
        if !self.behind_pooler {
            let preamble = self.preamble();
            pool = pool.post_create(Hook::async_fn(move |client, _| {
                let preamble = preamble.clone();
                Box::pin(async move {
                    let done =
                        tokio::time::timeout(CONNECT_TIMEOUT, client.batch_execute(&preamble))
                            .await;
                    done.map_err(|_| HookError::message("no answer"))?.map_err(HookError::Backend)
                })
            }));
        }
        pool.build().map_err(|cause| Error::config(cause.to_string()))
    }
}
