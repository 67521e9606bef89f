//! Each call beside the baseline. Reads come first, straight after the bulk load.

use cubbydb::{Store, Update, field};
use cubbydb_bench::forms::{self, DOCUMENTS, STATUSES};
use cubbydb_bench::{Result, compare, heading, report};

use crate::baseline::Baseline;
use crate::shapes;

pub(crate) async fn beside(title: &str, store: &Store, mut typed: impl Baseline) -> Result {
    let ours = forms::install(store, "forms").await?;
    forms::fill(&ours, DOCUMENTS).await?;
    typed.put_many(&forms::batch(0..DOCUMENTS)).await?;
    typed.settle().await?;
    let stored = |call| forms::id(forms::scatter(call) % DOCUMENTS);
    heading(title, "CubbyDB", "By hand");

    let pair = compare(
        1000,
        async |n| Ok(ours.get(&stored(n)).await?),
        async |n| typed.get(&stored(n)).await,
    );
    report("`get`", pair.await?);

    for shape in shapes::all(&ours, DOCUMENTS).await? {
        let page = ours
            .query(shape.query.clone())
            .await?
            .items
            .into_iter()
            .map(|item| (item.id, item.data));
        if page.len() != 50 || !page.eq(typed.page(&shape.sql).await?.into_iter().take(50)) {
            return Err(format!("the two sides give different pages for {}", shape.name).into());
        }
        let pair = compare(
            50,
            async |_| Ok(ours.query(shape.query.clone()).await?),
            async |_| typed.page(&shape.sql).await,
        );
        report(&format!("page: {}", shape.name), pair.await?);
    }

    let pair = compare(
        10,
        async |_| Ok(ours.count(field("status").eq("new")).await?),
        async |_| typed.count("new").await,
    );
    report("`count` by status", pair.await?);

    let review = async |n| {
        let update = Update::new().set("status", STATUSES[n % 4]).inc("reviewCount", 1);
        Ok(ours.update_if(&stored(n), field("score").gte(0), update).await?.ok_or("not applied")?)
    };
    let pair = compare(200, review, async |n| {
        Ok(typed.review(&stored(n), STATUSES[n % 4]).await?.ok_or("not applied")?)
    });
    report("`updateIf`", pair.await?);

    let one = |n| (forms::id(DOCUMENTS + n), forms::submission(DOCUMENTS + n));
    let put = async |n| {
        let (id, submission) = one(n);
        Ok(ours.put(&id, &submission).await?)
    };
    report("`put`", compare(200, put, async |n| typed.put_many(&[one(n)]).await).await?);

    let thousand = |n| forms::batch(2 * DOCUMENTS + n * 1000..2 * DOCUMENTS + (n + 1) * 1000);
    let pair = compare(
        1,
        async |n| Ok(ours.put_many(thousand(n)).await?),
        async |n| typed.put_many(&thousand(n)).await,
    );
    report("`putMany` of 1,000", pair.await?);
    Ok(())
}
