//! The shapes of a page of 50, each with the SQL that gives the same documents from typed columns.

use cubbydb::{Collection, Query, Store, field};
use cubbydb_bench::forms::{self, DOCUMENTS, Submission};
use cubbydb_bench::{Result, compare, heading, report};

use crate::baseline::COLUMNS;

pub(crate) struct Shape {
    pub(crate) name: &'static str,
    pub(crate) query: Query,
    pub(crate) sql: String,
}

/// For a collection that holds the first `count` submissions.
pub(crate) async fn all(submissions: &Collection<Submission>, count: usize) -> Result<Vec<Shape>> {
    let filter = |filter| Query::new().filter(filter);
    let newest = "ORDER BY created_at DESC, seq DESC";

    // A cursor may be used with another filter, which saves draining to the middle.
    let middle = forms::submission(count / 2).created_at;
    let to_middle = filter(field("createdAt").lte(&middle)).desc("createdAt").limit(1);
    let deep = submissions.query(to_middle).await?.cursor.ok_or("no cursor")?;

    let (mut tied, mut last) = (String::new(), String::new());
    for _ in 0..count / 8 / 100 {
        let mut page =
            submissions.query(Query::new().asc("status").limit(100).cursor(tied)).await?;
        (tied, last) = page.cursor.zip(page.items.pop().map(|item| item.id)).ok_or("no cursor")?;
    }
    let sequence = (0..count).position(|number| forms::id(number) == last).ok_or("unknown id")? + 1;

    // A plain `IN` would sort every match, which is too easy to beat.
    let chosen = ["form-03", "form-07", "form-11"];
    let walk = |form| {
        format!(
            "SELECT * FROM (SELECT seq, created_at FROM submissions WHERE form_id = '{form}' {newest} LIMIT 51) AS walk"
        )
    };
    let merged = format!("{} {newest} LIMIT 51", chosen.map(walk).join(" UNION ALL "));

    let shapes = [
        (
            "equality",
            filter(field("formId").eq("form-07")),
            "WHERE form_id = 'form-07' ORDER BY seq".to_owned(),
        ),
        (
            "equality, ordered",
            filter(field("formId").eq("form-07")).desc("createdAt"),
            format!("WHERE form_id = 'form-07' {newest}"),
        ),
        ("order alone", Query::new().desc("createdAt"), newest.to_owned()),
        (
            "number range",
            filter(field("score").within(400..600)).asc("score"),
            "WHERE score >= 400 AND score < 600 ORDER BY score, seq".to_owned(),
        ),
        (
            "prefix",
            filter(field("email").starts_with("4a")).asc("email"),
            "WHERE email >= '4a' AND email < '4b' ORDER BY email, seq".to_owned(),
        ),
        (
            "`in`, ordered",
            filter(field("formId").one_of(chosen)).desc("createdAt"),
            format!("WHERE seq IN (SELECT seq FROM ({merged}) AS merged) {newest}"),
        ),
        (
            "deep in a drain",
            Query::new().desc("createdAt").cursor(deep),
            format!("WHERE (created_at, seq) < ('{middle}', {}) {newest}", count / 2 + 1),
        ),
        (
            "inside a run of ties",
            Query::new().asc("status").cursor(tied),
            format!("WHERE status = 'approved' AND seq > {sequence} ORDER BY seq"),
        ),
    ];
    let shape = |(name, query, rest)| Shape {
        name,
        query,
        sql: format!("SELECT {COLUMNS} FROM submissions {rest} LIMIT 51"),
    };
    Ok(shapes.map(shape).into())
}

pub(crate) async fn at_ten_times(backend: &str, store: &Store) -> Result {
    let (small, large) =
        (forms::install(store, "small").await?, forms::install(store, "large").await?);
    forms::fill(&small, DOCUMENTS).await?;
    forms::fill(&large, 10 * DOCUMENTS).await?;
    heading(&format!("{backend}, page of 50"), "1,000,000 documents", "100,000 documents");
    for (many, few) in
        all(&large, 10 * DOCUMENTS).await?.into_iter().zip(all(&small, DOCUMENTS).await?)
    {
        let pair = compare(
            50,
            async |_| Ok(large.query(many.query.clone()).await?),
            async |_| Ok(small.query(few.query.clone()).await?),
        );
        report(many.name, pair.await?);
    }
    Ok(())
}
