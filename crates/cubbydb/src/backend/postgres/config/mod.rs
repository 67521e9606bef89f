//! What a `postgres://` URL asks for.

mod hosts;
mod keywords;
mod passfile;

use std::path::PathBuf;
use std::time::Duration;

pub(super) use keywords::{Keywords, Value, default_file};
use tokio_postgres::Config;
use tokio_postgres::config::{LoadBalanceHosts, SslMode, SslNegotiation};

use super::tls::Tls;
use crate::backend::{Tuning, variable};
use crate::error::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// PostgreSQL cuts a longer name short, which would then be another schema's.
const NAME_BYTES: usize = 63;

/// For the keywords that nothing sets. The keepalives find a server that has vanished in two minutes,
/// also during a statement that has no timeout.
const DEFAULTS: &[(&str, &str)] = &[
    ("application_name", "cubbydb"),
    ("keepalives_idle", "30"),
    ("keepalives_interval", "10"),
    ("keepalives_retries", "9"),
];

pub(crate) struct Settings {
    /// One for each host, in the URL's order.
    pub(super) hosts: Vec<Config>,
    pub(super) shuffles_hosts: bool,
    /// Whether to pass over a read-only host while another may take writes.
    pub(super) prefers_writable: bool,
    pub(super) tls: Tls,
    /// For each host.
    pub(super) connect_timeout: Duration,
    pub(super) timeout: Duration,
    pub(super) retries: u32,
    pub(super) pool_size: usize,
    /// How long a call may wait for a free connection.
    pub(super) pool_timeout: Duration,
    pub(super) sync: bool,
    /// The store's schema, if not the first of the search path.
    pub(super) schema: Option<String>,
    /// Whether a server process also serves other clients between transactions, if the URL says.
    pub(super) shares_sessions: Option<bool>,
}

impl Settings {
    /// `parameters` are those of the URL that mean nothing to other backends.
    pub(crate) fn new(
        base: &str,
        parameters: Vec<(String, String)>,
        tuning: Tuning,
    ) -> Result<Self> {
        let Tuning { timeout, retries, sync, password, .. } = tuning;
        let mut keywords = Keywords::new(base, parameters)?;
        let tls = Tls::new(&mut keywords)?;
        let (pool_size, schema) = (pool_size(&mut keywords)?, schema(&mut keywords)?);
        let pool_timeout = keywords.number("pool_timeout")?.filter(|seconds| *seconds > 0);
        let shares_sessions =
            keywords.choice("pooler", &[("transaction", true), ("session", false)])?;
        let prefers_writable = !keywords.has("target_session_attrs");
        let (common, hosts) = for_driver(keywords, password, &tls)?;
        Ok(Self {
            hosts,
            shuffles_hosts: common.get_load_balance_hosts() == LoadBalanceHosts::Random,
            prefers_writable,
            tls,
            connect_timeout: *common.get_connect_timeout().unwrap_or(&CONNECT_TIMEOUT),
            timeout,
            retries,
            pool_size,
            pool_timeout: pool_timeout.map_or(timeout, |secs| Duration::from_secs(secs.into())),
            sync,
            schema,
            shares_sessions,
        })
    }

    /// The server gets a little longer than its own statement timeout to answer.
    pub(super) fn answer_timeout(&self) -> Duration {
        self.timeout.saturating_add(Duration::from_secs(2))
    }
}

fn pool_size(keywords: &mut Keywords) -> Result<usize> {
    // Prisma's. It is often 1, but a load needs one connection for its lock and one for its work.
    let limit = keywords.number("connection_limit")?.map(|limit| limit.clamp(2, 1000) as usize);
    let Some(size) = keywords.take("pool_size") else { return Ok(limit.unwrap_or(10)) };
    let number = size.text.parse().ok().filter(|size| (2..=1000).contains(size));
    number.ok_or_else(|| size.must_be("from 2 to 1000"))
}

fn schema(keywords: &mut Keywords) -> Result<Option<String>> {
    match keywords.take("schema") {
        Some(name) if name.text.len() > NAME_BYTES || name.text.contains('\0') => {
            Err(Error::config(format!("schema must be a name of at most {NAME_BYTES} bytes")))
        }
        name => Ok(name.map(|name| name.text)),
    }
}

/// What all hosts have in common, and each host's own settings.
fn for_driver(
    mut keywords: Keywords,
    password: Option<String>,
    tls: &Tls,
) -> Result<(Config, Vec<Config>)> {
    let addresses = hosts::take(&mut keywords)?;
    let password = password.or_else(|| variable("PGPASSWORD")).map(String::into_bytes);
    let password = keywords.password.take().or(password);
    let passfile = keywords.take("passfile").map(|path| PathBuf::from(path.text));
    let passfile = passfile.or_else(|| default_file(".pgpass", "pgpass.conf"));
    let passfile = passfile.filter(|_| password.is_none()).and_then(|path| passfile::read(&path));
    if let Some(name) = keywords.take("fallback_application_name") {
        keywords.or("application_name", &name.text, &name.source);
    }
    for (name, text) in DEFAULTS {
        keywords.or(name, text, name);
    }
    let common = keywords.into_driver_config()?;

    let login = variable(if cfg!(windows) { "USERNAME" } else { "USER" });
    let user = common.get_user().or(login.as_deref()).unwrap_or_default();
    let configure = |address: &hosts::Address| {
        let mut config = common.clone();
        address.add_to(&mut config);
        // libpq uses no TLS on a Unix socket, whatever the mode.
        if address.is_socket() {
            config.ssl_mode(SslMode::Disable).ssl_negotiation(SslNegotiation::Postgres);
        } else {
            config.ssl_mode(tls.mode).ssl_negotiation(tls.negotiation);
        }
        let from_file = |file: &String| {
            let (port, database) = (address.port.to_string(), common.get_dbname().unwrap_or(user));
            let find = |host| passfile::find(file, [host, &port, database, user]);
            find(&address.host).or_else(|| address.is_socket().then(|| find("localhost"))?)
        };
        let from_file = passfile.as_ref().and_then(from_file).map(String::into_bytes);
        if let Some(password) = password.clone().or(from_file) {
            config.password(password);
        }
        config
    };
    let hosts = addresses.iter().map(configure).collect();
    Ok((common, hosts))
}
