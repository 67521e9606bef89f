//! Pages by nested, folded and array terms and by `$or`, beside a top-level field's and at a larger size.

use std::time::Instant;

use cubbydb::{Collection, Filter, Indexes, Manifest, Query, Store, field};
use cubbydb_bench::forms::{self, scatter};
use cubbydb_bench::{Result, compare, heading, report};
use serde::{Deserialize, Serialize};

/// Has its city three times, so that each term gives the very page that the top-level field does.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Order {
    city: String,
    address: Address,
    tags: [String; 2],
    owner: String,
    created_at: usize,
    note: String,
}

#[derive(Serialize, Deserialize)]
struct Address {
    city: String,
}

const CITY: &str = "City-07";

fn order(number: usize) -> Order {
    let random = scatter(number);
    let city = format!("City-{:02}", random % 20);
    Order {
        address: Address { city: city.clone() },
        tags: [city.clone(), format!("label-{}", random / 400 % 100)],
        owner: format!("owner-{:02}", random / 20 % 20),
        created_at: number,
        note: "Please leave the parcel with a neighbour. ".repeat(4),
        city,
    }
}

/// The terms of each collection's indexes. There are two collections, so that two cores can fill them.
const PLAIN: &[&[&str]] = &[&["city"], &["address.city"], &["lower(city)"], &["owner"]];
const DATED: &[&[&str]] =
    &[&["city", "createdAt"], &["tags[]", "createdAt"], &["owner", "createdAt"]];

/// One set of indexes over some documents, and over ten times as many.
struct Sizes {
    small: Collection<Order>,
    large: Collection<Order>,
}

impl Sizes {
    async fn install(store: &Store, id: &str, indexes: &[&[&str]]) -> Result<Self> {
        let declare = |none| {
            indexes.iter().fold(none, |all: Indexes, terms| all.index(terms.iter().copied()))
        };
        let manifest =
            Manifest::builder(id).collection("small", declare).collection("large", declare);
        let plugin = store.load(manifest.build()?).await?;
        Ok(Self { small: plugin.collection("small")?, large: plugin.collection("large")? })
    }

    async fn fill(&self, count: usize) -> Result {
        forms::import(&self.small, count, order).await?;
        forms::import(&self.large, 10 * count, order).await
    }
}

/// A name, where to ask, a query, its like on a top-level field, and whether the two give the same page.
fn shapes<'a>(
    plain: &'a Sizes,
    dated: &'a Sizes,
) -> [(&'static str, &'a Sizes, Query, Query, bool); 7] {
    let filter = |term: &str| Query::new().filter(field(term).eq(CITY));
    let order = |term: &str| Query::new().asc(term);
    let newest = |query: Query| query.desc("createdAt");
    let either = Query::new()
        .filter(Filter::any_of([field("city").eq(CITY), field("owner").eq("owner-11")]));
    [
        ("filter on a nested term", plain, filter("address.city"), filter("city"), true),
        ("filter on a folded term", plain, filter("lower(city)"), filter("city"), true),
        ("order by a nested term", plain, order("address.city"), order("city"), true),
        ("order by a folded term", plain, order("lower(city)"), order("city"), true),
        ("a tag, newest first", dated, newest(filter("tags[]")), newest(filter("city")), true),
        ("`$or` of two branches", plain, either.clone(), filter("city"), false),
        (
            "`$or` of two branches, newest first",
            dated,
            newest(either),
            newest(filter("city")),
            false,
        ),
    ]
}

async fn ids(orders: &Collection<Order>, query: &Query) -> Result<Vec<String>> {
    let page = orders.query(query.clone()).await?;
    if !page.has_more {
        return Err("too few documents for a full page".into());
    }
    Ok(page.items.into_iter().map(|item| item.id).collect())
}

pub(crate) async fn pages(backend: &str, store: &Store, count: usize) -> Result {
    let (plain, dated) = (
        Sizes::install(store, "plain", PLAIN).await?,
        Sizes::install(store, "dated", DATED).await?,
    );
    let start = Instant::now();
    // SQLite has one writer, and a second import would time out behind the first.
    if backend == "SQLite" {
        plain.fill(count).await?;
        dated.fill(count).await?;
    } else {
        tokio::try_join!(plain.fill(count), dated.fill(count))?;
    }
    println!("\n{backend}: {} documents stored in {:.1?}.", 22 * count, start.elapsed());

    heading(&format!("{backend}, page of 50 in {count} documents"), "This", "A top-level field");
    for (name, Sizes { small, .. }, query, top_level, is_same) in shapes(&plain, &dated) {
        if is_same != (ids(small, &query).await? == ids(small, &top_level).await?) {
            return Err(format!("a wrong page for {name}").into());
        }
        let pair =
            compare(50, async |_| ids(small, &query).await, async |_| ids(small, &top_level).await);
        report(name, pair.await?);
    }
    let [many, few] = [10 * count, count].map(|count| format!("{count} documents"));
    heading(&format!("{backend}, page of 50"), &many, &few);
    for (name, Sizes { small, large }, query, ..) in shapes(&plain, &dated) {
        let pair =
            compare(50, async |_| ids(large, &query).await, async |_| ids(small, &query).await);
        report(name, pair.await?);
    }
    Ok(())
}
