//! The methods that have defaults, whether or not the backend overrides them.

use futures_util::TryStreamExt;

use super::{Case, Provider, expect, fill};
use crate::error::{Error, ErrorKind, Result};
use crate::provider::{Record, Removal};

pub(super) const CASES: &[Case] = super::list![
    a_page_starts_after_any_key,
    more_than_a_thousand_keys_are_listed_scanned_and_cleared,
    a_record_has_its_value_and_is_the_same_in_a_scan,
    a_removal_spares_what_was_rewritten_or_is_guarded,
    a_replacement_spares_what_was_rewritten,
];

async fn scan(provider: Provider<'_>, prefix: &str, values: bool) -> Result<Vec<Record>> {
    provider.scan(prefix, values).try_concat().await
}

async fn record(provider: Provider<'_>, key: &str) -> Result<Record> {
    let missing = || Error::new(ErrorKind::Failure, "record gave nothing for a key that exists");
    provider.record(key).await?.ok_or_else(missing)
}

async fn a_page_starts_after_any_key(provider: Provider<'_>) -> Result<()> {
    fill(provider, &["a", "b:", "b:1", "b:2", "b:3", "c"]).await?;
    for (after, limit, keys) in [
        (None, 2, &["b:", "b:1"][..]),
        (Some("b:"), 1, &["b:1"]),
        (Some("b:15"), 9, &["b:2", "b:3"]),
        (Some("b:3"), 9, &[]),
        (Some("0"), 1, &["b:"]),
        (Some("z"), 9, &[]),
    ] {
        let page = provider.list_page("b:", after, limit).await?;
        expect(&format!("list_page after {after:?}"), page, keys)?;
    }
    Ok(())
}

async fn more_than_a_thousand_keys_are_listed_scanned_and_cleared(
    provider: Provider<'_>,
) -> Result<()> {
    let keys: Vec<_> = (0..1100).map(|n| format!("k:{n:04}")).collect();
    fill(provider, &keys).await?;
    expect("list", &provider.list("k:").await?, &keys)?;
    expect("list_page", provider.list_page("", Some("k:0009"), 1050).await?, &keys[10..1060])?;
    let scanned: Vec<_> = scan(provider, "k:", false).await?.into_iter().map(|r| r.key).collect();
    expect("scan", scanned, keys)?;
    provider.clear().await?;
    expect("list after clear", provider.list("").await?, [""; 0])
}

async fn a_record_has_its_value_and_is_the_same_in_a_scan(provider: Provider<'_>) -> Result<()> {
    fill(provider, &["a:1", "a:2", "b:1"]).await?;
    expect("whether an absent key has a record", provider.record("a").await?.is_some(), false)?;
    let scanned = scan(provider, "a:", true).await?;
    let values: Vec<_> = scanned.iter().filter_map(Record::text).collect();
    expect("the values of a scan", values, ["a:1", "a:2"])?;
    for found in scanned {
        let alone = record(provider, &found.key).await?;
        expect("the value of a record", alone.text(), found.text())?;
        expect("the version of a record", alone.version, found.version)?;
    }
    let mut existing = provider.existing(&["b:1", "b:2", "a:1"].map(String::from)).await?;
    existing.sort();
    expect("existing", existing, ["a:1", "b:1"])
}

async fn a_removal_spares_what_was_rewritten_or_is_guarded(provider: Provider<'_>) -> Result<()> {
    fill(provider, &["a:deleted", "a:free", "a:guarded", "a:plain", "a:rewritten", "guard"])
        .await?;
    let guards = [None, Some("absent"), Some("guard"), None, None];
    let records = scan(provider, "a:", false).await?.into_iter().zip(guards);
    let removals: Vec<_> = records.map(|(r, key)| Removal::new(r, key.map(String::from))).collect();
    provider.delete("a:deleted").await?;
    provider.set("a:rewritten", "new").await?;
    let mut removed = provider.delete_unchanged(&removals).await?;
    removed.sort();
    expect("delete_unchanged", removed, ["a:free", "a:plain"])?;
    expect("list", provider.list("").await?, ["a:guarded", "a:rewritten", "guard"])
}

async fn a_replacement_spares_what_was_rewritten(provider: Provider<'_>) -> Result<()> {
    fill(provider, &["a"]).await?;
    let first = record(provider, "a").await?;
    expect("replace_unchanged", provider.replace_unchanged(&first, "b").await?, true)?;
    expect("a second replace_unchanged", provider.replace_unchanged(&first, "c").await?, false)?;
    expect("get", provider.get("a").await?.as_deref(), Some("b"))?;
    let second = record(provider, "a").await?;
    provider.delete("a").await?;
    expect(
        "replace_unchanged after a delete",
        provider.replace_unchanged(&second, "d").await?,
        false,
    )?;
    expect("get", provider.get("a").await?, None)
}
