//! The five methods.

use futures_util::future::try_join_all;

use super::{Case, Provider, expect, fill};
use crate::error::Result;

pub(super) const CASES: &[Case] = super::list![
    a_value_is_stored_replaced_and_deleted,
    any_text_comes_back_as_it_was_stored,
    keys_that_look_like_paths_or_patterns_stay_apart,
    long_keys_work_beside_their_own_prefixes,
    a_prefix_matches_literally_and_in_the_same_case,
    keys_are_listed_in_code_point_order,
    clear_removes_every_key_and_leaves_the_provider_usable,
    of_concurrent_writes_one_wins_whole,
];

async fn a_value_is_stored_replaced_and_deleted(provider: Provider<'_>) -> Result<()> {
    expect("get of an absent key", provider.get("a").await?, None)?;
    provider.delete("a").await?;
    for value in ["a longer value", "short"] {
        provider.set("a", value).await?;
        expect("get", provider.get("a").await?.as_deref(), Some(value))?;
    }
    expect("list", provider.list("").await?, ["a"])?;
    provider.delete("a").await?;
    expect("get of a deleted key", provider.get("a").await?, None)?;
    expect("list after a delete", provider.list("").await?, [""; 0])
}

async fn any_text_comes_back_as_it_was_stored(provider: Provider<'_>) -> Result<()> {
    let large = "\"é\\\n".repeat(50_000);
    let values = ["", "null", " {\"b\": 1.0,\r\n\"a\": 2} ", "{not json", "a\0b", "\\u0000", "007"];
    for value in values.into_iter().chain(["\u{feff}😀\u{ffff}", "'); --", &large]) {
        provider.set("a", value).await?;
        expect("get", provider.get("a").await?.as_deref(), Some(value))?;
    }
    Ok(())
}

/// Each key holds its own value, and the list has them all in order.
async fn stay_apart(provider: Provider<'_>, mut keys: Vec<String>) -> Result<()> {
    fill(provider, &keys).await?;
    for key in &keys {
        expect("get", provider.get(key).await?.as_ref(), Some(key))?;
    }
    keys.sort();
    expect("list", provider.list("").await?, keys)
}

async fn keys_that_look_like_paths_or_patterns_stay_apart(provider: Provider<'_>) -> Result<()> {
    let paths =
        ["a", "A", "a/", "/a", "a/b", "a//b", "a%2Fb", "a\\b", ".", "..", "../a", "a ", " "];
    let others =
        ["ñ x", "n\u{303} x", "a+b", "a b", "?q=1&r#s", "*", "'\"", "a\r\nb", "\u{1}", "<a>"];
    stay_apart(provider, paths.iter().chain(&others).map(|key| (*key).to_owned()).collect()).await
}

async fn long_keys_work_beside_their_own_prefixes(provider: Provider<'_>) -> Result<()> {
    let lengths = [199, 200, 201, 255, 256, 400, 401, 700];
    let keys = lengths.map(|length| "k".repeat(length)).into_iter().chain(["漢".repeat(90)]);
    stay_apart(provider, keys.collect()).await?;
    for (shorter, length) in lengths.into_iter().enumerate() {
        let listed = provider.list(&"k".repeat(length)).await?;
        expect("the length of a list", listed.len(), lengths.len() - shorter)?;
    }
    Ok(())
}

async fn a_prefix_matches_literally_and_in_the_same_case(provider: Provider<'_>) -> Result<()> {
    let highest = "m\u{10ffff}";
    fill(provider, &["m:a_b:1", "m:aXb:1", "M:A_B:2", "50%", "50x", "m", highest, "n"]).await?;
    expect("list of m:a_b:", provider.list("m:a_b:").await?, ["m:a_b:1"])?;
    expect("list of m:a", provider.list("m:a").await?, ["m:aXb:1", "m:a_b:1"])?;
    expect("list of 50%", provider.list("50%").await?, ["50%"])?;
    expect("list of m", provider.list("m").await?, ["m", "m:aXb:1", "m:a_b:1", highest])?;
    expect("list of the highest character", provider.list(highest).await?, [highest])?;
    expect("list of m*", provider.list("m*").await?, [""; 0])
}

async fn keys_are_listed_in_code_point_order(provider: Provider<'_>) -> Result<()> {
    // The last two are the other way round in UTF-16.
    let others = ["é", "\u{ff5e}", "😀"].map(String::from);
    let ascii = (1..=127).map(|byte| format!("k{}", char::from(byte)));
    stay_apart(provider, ascii.chain(others).rev().collect()).await
}

async fn clear_removes_every_key_and_leaves_the_provider_usable(
    provider: Provider<'_>,
) -> Result<()> {
    fill(provider, &["a:1", "b/2", "c"]).await?;
    provider.clear().await?;
    expect("list after clear", provider.list("").await?, [""; 0])?;
    expect("get after clear", provider.get("c").await?, None)?;
    stay_apart(provider, vec!["d".to_owned()]).await
}

async fn of_concurrent_writes_one_wins_whole(provider: Provider<'_>) -> Result<()> {
    let values: Vec<_> = (1..=8).map(|n| n.to_string().repeat(n * 1000)).collect();
    try_join_all(values.iter().map(|value| provider.set("a", value))).await?;
    let value = provider.get("a").await?.unwrap_or_default();
    expect("whether the value is one of those written", values.contains(&value), true)
}
