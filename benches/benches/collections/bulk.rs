//! The calls that do the work of many, and the check of a quota.

use std::collections::BTreeMap;
use std::time::Instant;

use cubbydb::{Aggregate, Collection, Options, Query, Quota, Store, field};
use cubbydb_bench::forms::{self, DOCUMENTS, Submission};
use cubbydb_bench::{Pair, Result, compare, heading, report};
use futures_util::TryStreamExt;

use crate::baseline::Baseline;

/// Each form's total score.
type Totals = BTreeMap<String, i64>;

async fn by_aggregate(submissions: &Collection<Submission>) -> Result<Totals> {
    let groups = submissions.aggregate(Aggregate::new().group_by("formId").sum("score")).await?;
    let total = |group: &cubbydb::Group| {
        Some((group.key["formId"].as_str()?.to_owned(), group.sum["score"].as_i64()?))
    };
    Ok(groups.iter().map(total).collect::<Option<_>>().ok_or("a group of the wrong type")?)
}

async fn by_draining(submissions: &Collection<Submission>) -> Result<Totals> {
    let (mut items, mut totals) = (submissions.iterate(Query::new()), Totals::new());
    while let Some(item) = items.try_next().await? {
        *totals.entry(item.data.form_id).or_default() += item.data.score;
    }
    Ok(totals)
}

async fn aggregates(submissions: &Collection<Submission>) -> Result {
    if by_aggregate(submissions).await? != by_draining(submissions).await? {
        return Err("the aggregate and the drain disagree".into());
    }
    let drain = async |_| by_draining(submissions).await;
    for (name, aggregate) in [
        ("count of each form", Aggregate::new().group_by("formId")),
        ("sum of an indexed field", Aggregate::new().sum("score")),
        ("sum of a field with no index", Aggregate::new().sum("reviewCount")),
        ("sum for each form, in no one index", Aggregate::new().group_by("formId").sum("score")),
    ] {
        let pair = compare(1, async |_| Ok(submissions.aggregate(aggregate.clone()).await?), drain);
        report(&format!("`aggregate`: {name}"), pair.await?);
    }
    Ok(())
}

/// `aggregate` beside a drain, and `deleteWhere` beside the baseline.
pub(crate) async fn beside(backend: &str, store: &Store, mut typed: impl Baseline) -> Result {
    let ours = forms::install(store, "forms").await?;
    let mut pairs = Vec::new();
    for round in 0..3 {
        forms::fill(&ours, DOCUMENTS).await?;
        typed.put_many(&forms::batch(0..DOCUMENTS)).await?;
        if round == 0 {
            heading(&format!("{backend}, 100,000 documents"), "CubbyDB", "A drain, or by hand");
            aggregates(&ours).await?;
        }
        let start = Instant::now();
        let removed = ours.delete_where(field("score").gte(0)).await?;
        let subject = start.elapsed();
        if [removed, typed.delete_scored().await?] != [DOCUMENTS as u64; 2] {
            return Err("not every document was deleted".into());
        }
        pairs.push(Pair { subject, reference: start.elapsed() - subject });
    }
    pairs.sort_by(|a, b| a.ratio().total_cmp(&b.ratio()));
    report("`deleteWhere`", pairs[1]);
    Ok(())
}

/// A `put` under a quota, with much data and with little, and beside one with no quota.
pub(crate) async fn quota(backend: &str, url: &str) -> Result {
    let cap = Quota::new().max_bytes(1 << 40).max_records(1 << 30);
    let store =
        Store::open_with(url, Options::new().quota("large", cap).quota("small", cap)).await?;
    let filled = async |id, count| -> Result<_> {
        let submissions = forms::install(&store, id).await?;
        forms::fill(&submissions, count).await.map(|()| submissions)
    };
    let (large, small) =
        (filled("large", DOCUMENTS).await?, filled("small", DOCUMENTS / 10).await?);
    let free = filled("free", DOCUMENTS).await?;
    heading(&format!("{backend}, `put` under a quota"), "100,000 documents", "The other");
    for (round, (name, other)) in
        [("10,000 documents", &small), ("no quota", &free)].iter().enumerate()
    {
        let first = (round + 1) * DOCUMENTS;
        let pair = compare(
            100,
            async |n| forms::put(&large, first + n).await,
            async |n| forms::put(other, first + n).await,
        );
        report(&format!("beside {name}"), pair.await?);
    }
    Ok(())
}
