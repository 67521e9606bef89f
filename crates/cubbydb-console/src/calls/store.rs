//! The whole store: its size, its health, its retention and its backup.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;

use bytes::Bytes;
use cubbydb::archive::{self, Transfer};
use cubbydb::{Error, Result, Store, Timestamp};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::json;
use tempfile::TempDir;

use super::Nothing;
use crate::console::Shared;
use crate::reply::{self, Reply, failure};

pub(super) async fn outline(shared: Arc<Shared>, _: Nothing) -> Reply {
    let mut outline = json!(shared.operator.outline().await?);
    outline["readOnly"] = shared.options.read_only.into();
    reply::json(&outline)
}

pub(super) async fn stats(shared: Arc<Shared>, _: Nothing) -> Reply {
    reply::json(&shared.store.stats().await?)
}

pub(super) async fn check(shared: Arc<Shared>, _: Nothing) -> Reply {
    reply::json(&shared.store.check().await?)
}

pub(super) async fn compact(shared: Arc<Shared>, _: Nothing) -> Reply {
    reply::json(&shared.store.compact().await?)
}

#[derive(Deserialize)]
pub(super) struct Plan {
    /// How far ahead to look.
    #[serde(default)]
    days: u16,
}

fn with_its_rules(shared: &Shared) -> Result<&Store> {
    shared.options.no_sweeps.clone().map_or(Ok(&shared.store), Err)
}

pub(super) async fn plan(shared: Arc<Shared>, Plan { days }: Plan) -> Reply {
    let store = with_its_rules(&shared)?;
    let as_of = Timestamp::from_millis(store.now().as_millis() + i64::from(days) * 86_400_000);
    reply::json(&store.plan_sweep(as_of).await?)
}

pub(super) async fn sweep(shared: Arc<Shared>, _: Nothing) -> Reply {
    reply::json(&with_its_rules(&shared)?.sweep().await?)
}

/// It is whole in a temporary folder before the download begins, so a slow browser holds no snapshot open.
pub(super) async fn backup(shared: Arc<Shared>, _: Nothing) -> Reply {
    let folder = private_folder().map_err(of_file)?;
    let path = folder.path().join("backup");
    let report = archive::backup(&shared.store, &path, &Transfer::new()).await?;
    let file = File::open(&path).map_err(of_file)?;
    let parts = stream::try_unfold((file, folder), |(mut file, folder)| async {
        let read = tokio::task::spawn_blocking(move || {
            let mut part = Vec::new();
            file.by_ref().take(1 << 20).read_to_end(&mut part).map_err(of_file)?;
            Ok((!part.is_empty()).then(|| (Bytes::from(part), (file, folder))))
        });
        read.await.map_err(failure)?
    });
    let taken_at = report.taken_at.to_string();
    let second = taken_at.split('.').next().unwrap_or_default();
    let mut offer =
        shared.downloads.offer(&format!("backup-{second}Z.cubby"), parts.boxed()).await?;
    offer["warnings"] = report.warnings.into();
    reply::json(&offer)
}

fn private_folder() -> io::Result<TempDir> {
    let mut folder = tempfile::Builder::new();
    #[cfg(unix)]
    folder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    folder.prefix("cubbydb-backup-").tempdir()
}

fn of_file(cause: io::Error) -> Error {
    let error = failure(cause).context("cannot keep the backup in the temporary folder");
    error.with_suggestion("set TMPDIR to a folder with room, or run `cubbydb backup`")
}
