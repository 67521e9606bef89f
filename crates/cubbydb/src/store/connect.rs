//! From a URL to an open database in the current format.

use std::path::PathBuf;
use std::sync::Arc;

use super::Options;
use crate::backend::sqlite::{Settings, Sqlite};
use crate::backend::{Backend, url};
use crate::catalog::succession::Succession;
use crate::catalog::{migrations, settings, unfinished};
use crate::database::Database;
use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::locator::Locator;
use crate::sql::{self, Dialect};
use crate::table::expirer;
use crate::upkeep;

/// Only a file's path is ever shown in an error. Any other URL may hold a password.
pub(super) async fn open(url: &str, options: Options) -> Result<Arc<Database>> {
    match Locator::parse(url)? {
        Locator::Memory { settings } => sqlite(None, sqlite_options(settings, options)?).await,
        Locator::File { path, settings } => {
            let opened = sqlite(Some(path.clone()), sqlite_options(settings, options)?).await;
            opened.map_err(|error| error.context(format_args!("cannot open {path:?}")))
        }
        #[cfg(feature = "postgres")]
        Locator::Service { scheme: "postgres" | "postgresql" } => {
            let (backend, options) = postgres(url, options).await?;
            migrated(backend, &sql::PostgresDialect, options).await
        }
        #[cfg(feature = "d1")]
        Locator::Service { scheme: "d1" } => {
            use crate::backend::d1::{D1, Settings};
            let (base, query) = url.split_once('?').unwrap_or((url, ""));
            let (options, rest) = options.with_parameters(url::parameters(query)?)?;
            migrated(
                D1::open(Settings::new(base, rest, options.tuning.clone())?)?,
                &sql::D1,
                options,
            )
            .await
        }
        #[allow(unreachable_patterns)]
        Locator::Service { scheme: scheme @ ("postgres" | "postgresql" | "d1") } => {
            let feature = scheme.trim_end_matches("ql");
            let message =
                format!("this program was built without the \"{feature}\" feature of cubbydb");
            Err(Error::new(ErrorKind::Unsupported, message))
        }
        Locator::Service { scheme } => {
            let scheme = format!("{scheme}:");
            Err(Error::config(format!(
                "cannot open a database URL that starts with {}",
                Quoted(&scheme)
            ))
            .with_suggestion(
                "use a file's path, sqlite:PATH, postgres://, d1://, or memory: alone",
            ))
        }
    }
}

/// The server alone, whether or not it holds a store.
#[cfg(feature = "postgres")]
pub(crate) async fn postgres(
    url: &str,
    options: Options,
) -> Result<(impl Backend + 'static, Options)> {
    use crate::backend::postgres::{Postgres, Settings};
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    let (options, rest) = options.with_parameters(url::parameters(query)?)?;
    let sharing = options.shares_connections.then(|| {
        let is_libpqs = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b"PG");
        let variables: Vec<_> = std::env::vars_os().filter(|(name, _)| is_libpqs(name)).collect();
        format!("{:?}", (url, &options.tuning, &options.tuning.password, variables))
    });
    let settings = Settings::new(base, rest, options.tuning.clone())?;
    Ok((Postgres::open(settings, sharing).await?, options))
}

fn sqlite_options(settings: &str, options: Options) -> Result<Options> {
    let (options, rest) = options.with_parameters(url::parameters(settings)?)?;
    rest.first().map_or(Ok(options), |(name, _)| Err(url::unknown(name)))
}

async fn sqlite(path: Option<PathBuf>, mut options: Options) -> Result<Arc<Database>> {
    options.create |= path.is_none();
    let (create, sync, timeout) = (options.create, options.tuning.sync, options.tuning.timeout);
    let settings = Settings { path, create, sync, timeout, patience: options.tuning.patience() };
    migrated(Sqlite::open(settings).await?, &sql::SQLITE, options).await
}

async fn migrated(
    backend: impl Backend + 'static,
    dialect: &'static dyn Dialect,
    options: Options,
) -> Result<Arc<Database>> {
    let database =
        Arc::new(Database::new(Arc::new(backend), dialect, options.tuning, options.host));
    let opened = async {
        if !options.upgrades {
            migrations::refuse_older(&database).await?;
        }
        migrations::to_current(&database, options.create, options.receiving).await?;
        if !options.receiving {
            unfinished::check(&database).await?;
            warn_of_idle_settings(&database).await?;
            warn_of_unmoved_keys(&database).await;
        }
        settings::reconcile(&database).await
    };
    match opened.await {
        Ok(()) => {
            if !(options.expire_every.is_zero() || options.receiving) {
                expirer::start(&database, options.expire_every);
            }
            Ok(database)
        }
        Err(error) => {
            // The first error is the one worth reporting.
            let _ = database.backend.close().await;
            Err(error)
        }
    }
}

/// The store would pass for empty. Another program's table that cannot be read is no obstacle.
async fn warn_of_unmoved_keys(database: &Database) {
    if let Ok(Some(succession)) = Succession::beside_table(database).await
        && succession != Succession::Complete
    {
        tracing::warn!("{}", succession.note());
    }
}

async fn warn_of_idle_settings(database: &Database) -> Result<()> {
    let host = &database.host;
    if !(host.quotas.is_empty() && host.retention.collections.is_empty()) {
        for warning in upkeep::without_effect(host, &database.catalog(None).await?) {
            tracing::warn!("{warning}");
        }
    }
    Ok(())
}
