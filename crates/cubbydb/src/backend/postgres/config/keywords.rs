//! A URL and the environment, as one set of libpq's keywords.

use std::collections::BTreeMap;
use std::path::PathBuf;

use tokio_postgres::Config;
use tokio_postgres::config::Host;

use crate::backend::{root_cause, url, variable};
use crate::error::{Error, Result};

/// Each gives the keyword that the URL leaves out.
const VARIABLES: &[(&str, &str)] = &[
    ("PGAPPNAME", "application_name"),
    ("PGCHANNELBINDING", "channel_binding"),
    ("PGCONNECT_TIMEOUT", "connect_timeout"),
    ("PGDATABASE", "dbname"),
    ("PGHOST", "host"),
    ("PGHOSTADDR", "hostaddr"),
    ("PGLOADBALANCEHOSTS", "load_balance_hosts"),
    ("PGOPTIONS", "options"),
    ("PGPASSFILE", "passfile"),
    ("PGPORT", "port"),
    ("PGSSLCERT", "sslcert"),
    ("PGSSLKEY", "sslkey"),
    ("PGSSLMINPROTOCOLVERSION", "ssl_min_protocol_version"),
    ("PGSSLMODE", "sslmode"),
    ("PGSSLNEGOTIATION", "sslnegotiation"),
    ("PGSSLROOTCERT", "sslrootcert"),
    ("PGSSLSNI", "sslsni"),
    ("PGTARGETSESSIONATTRS", "target_session_attrs"),
    ("PGUSER", "user"),
];

/// Whoever sets one of these counts on something that CubbyDB does not do. They may be meant for
/// another program, so they are no error.
const UNSUPPORTED_VARIABLES: &[&str] =
    &["PGREQUIREAUTH", "PGREQUIREPEER", "PGSERVICE", "PGSSLCRL", "PGSSLCRLDIR"];

/// Labels that hosting services add to a URL, and other clients' tuning of their own workings.
const WITHOUT_EFFECT: &[&str] = &[
    "client_encoding",
    "max_connection_lifetime",
    "max_idle_connection_lifetime",
    "socket_timeout",
    "sslcompression",
    "statement_cache_size",
    "supa",
    "uselibpqcompat",
    "workaround",
];

/// What a keyword was set to.
pub(crate) struct Value {
    pub(crate) text: String,
    /// The name that the user wrote: a setting of the URL, or a variable.
    pub(crate) source: String,
}

impl Value {
    pub(super) fn must_be(&self, expected: &str) -> Error {
        Error::config(format!("{} must be {expected}", self.source))
    }
}

/// Each part of the backend takes out the keywords that it understands. The driver gets the rest.
#[derive(Default)]
pub(crate) struct Keywords {
    values: BTreeMap<String, Value>,
    /// The URL's, which need not be text.
    pub(super) password: Option<Vec<u8>>,
}

fn unescaped() -> Error {
    Error::config("the URL cannot be used")
        .with_suggestion("write @, ? and / in a password as %40, %3F and %2F")
}

/// The driver's words name the option at fault, never its value.
fn parse(url: &str, source: &str) -> Result<Config> {
    url.parse()
        .map_err(|cause| Error::config(format!("{source} cannot be used: {}", root_cause(&cause))))
}

impl Keywords {
    /// As in libpq, the query wins over the rest of the URL, and the URL over the environment.
    pub(super) fn new(base: &str, parameters: Vec<(String, String)>) -> Result<Self> {
        // Where a `?` was part of a password, the driver would quote the rest of it.
        if base.matches('@').count() > 1 || parameters.iter().any(|(name, _)| name.contains('@')) {
            return Err(unescaped());
        }
        let mut keywords = Self::default();
        for (name, text) in parameters {
            if !WITHOUT_EFFECT.contains(&name.as_str()) {
                keywords.add_from_query(name, text);
            }
        }
        keywords.add_from_base(base)?;
        keywords.translate()?;
        keywords.add_from_environment();
        Ok(keywords)
    }

    fn add_from_query(&mut self, name: String, text: String) {
        match (name.as_str(), self.values.get_mut(&name)) {
            ("password", _) => self.password = Some(text.into_bytes()),
            // The driver reads a repeated one as a list.
            ("host" | "hostaddr" | "port", Some(list)) => list.text += &format!(",{text}"),
            _ => drop(self.values.insert(name.clone(), Value { text, source: name })),
        }
    }

    fn add_from_base(&mut self, base: &str) -> Result<()> {
        let url = parse(base, "the URL")?;
        let host = |host: &Host| match host {
            Host::Tcp(name) => name.clone(),
            #[cfg(unix)]
            Host::Unix(folder) => folder.to_string_lossy().into_owned(),
        };
        let hosts: Vec<_> = url.get_hosts().iter().map(host).collect();
        self.or("host", &hosts.join(","), "host");
        // The driver fills in 5432, which would hide PGPORT.
        let after_user = base.split_once('@').or(base.split_once("://")).unwrap_or_default().1;
        let addresses = after_user.split('/').next().unwrap_or_default();
        if addresses.split(',').any(|one| one.rsplit(']').next().unwrap_or(one).contains(':')) {
            let ports: Vec<_> = url.get_ports().iter().map(u16::to_string).collect();
            self.or("port", &ports.join(","), "port");
        }
        self.or("user", url.get_user().unwrap_or_default(), "user");
        self.or("dbname", url.get_dbname().unwrap_or_default(), "dbname");
        let password = self.password.take().or(url.get_password().map(Vec::from));
        self.password = password.filter(|password| !password.is_empty());
        Ok(())
    }

    /// Other clients' words for what a keyword says.
    fn translate(&mut self) -> Result<()> {
        let modes = [("true", "require"), ("1", "require"), ("false", "disable"), ("0", "disable")];
        if let Some(mode) = self.choice("ssl", &modes)? {
            self.or("sslmode", mode, "ssl");
        }
        if self.choice("pgbouncer", &[("true", true), ("false", false)])? == Some(true) {
            self.or("pooler", "transaction", "pgbouncer");
        }
        // Neither asks for more than TLS gives.
        self.choice("gssencmode", &[("disable", ()), ("prefer", ())]).map(drop)
    }

    fn add_from_environment(&mut self) {
        for (name, keyword) in VARIABLES {
            self.or(keyword, &variable(name).unwrap_or_default(), name);
        }
        if variable("PGREQUIRESSL").is_some_and(|text| text == "1") {
            self.or("sslmode", "require", "PGREQUIRESSL");
        }
        for name in UNSUPPORTED_VARIABLES.iter().filter(|name| variable(name).is_some()) {
            tracing::warn!("{name} is set, but has no effect on CubbyDB's connections");
        }
    }

    /// Sets a keyword unless it is set. An empty text sets nothing.
    pub(super) fn or(&mut self, name: &str, text: &str, source: &str) {
        if !text.is_empty() {
            let value = Value { text: text.to_owned(), source: source.to_owned() };
            self.values.entry(name.to_owned()).or_insert(value);
        }
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    /// An empty value counts as none.
    pub(crate) fn take(&mut self, name: &str) -> Option<Value> {
        self.values.remove(name).filter(|value| !value.text.is_empty())
    }

    pub(crate) fn choice<T: Copy>(
        &mut self,
        name: &str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>> {
        let Some(value) = self.values.remove(name) else { return Ok(None) };
        let chosen = choices.iter().find(|(word, _)| *word == value.text);
        let words = || choices.iter().map(|(word, _)| *word).collect::<Vec<_>>().join(", ");
        chosen.map(|(_, it)| Some(*it)).ok_or_else(|| value.must_be(&format!("one of {}", words())))
    }

    pub(super) fn number(&mut self, name: &str) -> Result<Option<u32>> {
        let Some(value) = self.values.remove(name) else { return Ok(None) };
        value.text.parse().map(Some).map_err(|_| value.must_be("a whole number"))
    }

    /// Hands the keywords that nobody took to the driver, which refuses those it does not know.
    pub(super) fn into_driver_config(self) -> Result<Config> {
        let mut pairs = Vec::new();
        for (name, Value { text, source }) in &self.values {
            let pair = format!("{}={}", url::encode(name), url::encode(text));
            parse(&format!("postgres://?{pair}"), if source == name { "the URL" } else { source })?;
            pairs.push(pair);
        }
        parse(&format!("postgres://?{}", pairs.join("&")), "the URL")
    }
}

/// One of the files that libpq reads when no keyword names another, if it exists.
pub(crate) fn default_file(on_unix: &str, on_windows: &str) -> Option<PathBuf> {
    let path = if cfg!(windows) {
        PathBuf::from(std::env::var_os("APPDATA")?).join("postgresql").join(on_windows)
    } else {
        std::env::home_dir()?.join(on_unix)
    };
    path.is_file().then_some(path)
}
