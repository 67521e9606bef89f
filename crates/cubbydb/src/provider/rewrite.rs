//! Changes the stored form of many values, beside writers.

use futures_util::{StreamExt, TryStreamExt, stream};

use super::{Record, StorageProvider};
use crate::error::{Error, Result};

/// Writes in flight. On SQLite they share a commit.
const AT_ONCE: usize = 16;

/// Replaces each value under `prefix` for which `change` gives another, and gives how many it did.
/// A value that `change` refuses holds up no other, and fails the call at the end.
pub(crate) async fn rewrite(
    provider: &dyn StorageProvider,
    prefix: &str,
    change: impl Fn(&str, &str) -> Result<Option<String>> + Sync,
) -> Result<u64> {
    let (mut rewritten, mut refused, mut first_refusal) = (0, 0_u64, None::<Error>);
    let mut pages = provider.scan(prefix, true);
    while let Some(page) = pages.try_next().await? {
        let mut outcomes = stream::iter(page)
            .map(|record| one(provider, record, &change))
            .buffered(AT_ONCE)
            .boxed();
        while let Some(outcome) = outcomes.try_next().await? {
            match outcome {
                Ok(changed) => rewritten += u64::from(changed),
                Err(refusal) => {
                    refused += 1;
                    first_refusal.get_or_insert(refusal);
                }
            }
        }
    }
    first_refusal.map_or(Ok(rewritten), |refusal| {
        Err(refusal
            .context(format_args!("{rewritten} values were rewritten and {refused} were not")))
    })
}

/// The outer error is the provider's, and the inner one is about this value alone.
async fn one(
    provider: &dyn StorageProvider,
    record: Record,
    change: &(impl Fn(&str, &str) -> Result<Option<String>> + Sync),
) -> Result<Result<bool>> {
    let mut current = Some(record);
    while let Some(mut record) = current {
        let stored = record.value.take().transpose();
        match stored.and_then(|stored| stored.map_or(Ok(None), |text| change(&record.key, &text))) {
            Ok(Some(value)) if provider.replace_unchanged(&record, &value).await? => {
                return Ok(Ok(true));
            }
            // Whoever wrote it meanwhile may have used the old form.
            Ok(Some(_)) => current = provider.record(&record.key).await?,
            unchanged => return Ok(unchanged.map(|_| false)),
        }
    }
    Ok(Ok(false))
}
