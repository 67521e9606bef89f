//! `query`, `count` and `explain`.

use std::str::FromStr;

use cubbydb::{Collection, Explanation, Filter, Query, limits};
use futures_util::TryStreamExt;

use crate::context::Context;
use crate::failure::Result;
use crate::output::{Output, documents, messages};
use crate::target::{Json, Target};

#[derive(clap::Args)]
pub(crate) struct Matches {
    /// The collection, such as forms/submissions
    #[arg(value_name = "PLUGIN/COLLECTION")]
    pub(super) target: Target,
    /// A filter on indexed fields, such as '{"score": {"gte": 50}}'
    #[arg(long = "where", value_name = "JSON")]
    filter: Option<String>,
}

#[derive(clap::Args)]
pub(super) struct Paging {
    /// Documents in a page, from 1 to 100 [default: 50]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    limit: Option<i64>,
    /// Continue after the page that gave this cursor
    #[arg(long, value_name = "C", allow_hyphen_values = true)]
    cursor: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct Pages {
    #[command(flatten)]
    pub(super) matches: Matches,
    /// An indexed field to order by, such as data.city or lower(name); repeat it to break ties
    #[arg(long, value_name = "FIELD[:desc]")]
    order_by: Vec<Order>,
    #[command(flatten)]
    paging: Paging,
    /// Go on through every page, with a line of {id, data} for each document
    #[arg(long)]
    all: bool,
}

#[derive(Clone)]
struct Order {
    field: String,
    descending: bool,
}

impl FromStr for Order {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        match text.split_once(':').unwrap_or((text, "asc")) {
            (field, "asc") => Ok(Self { field: field.to_owned(), descending: false }),
            (field, "desc") => Ok(Self { field: field.to_owned(), descending: true }),
            _ => Err("the direction must be asc or desc"),
        }
    }
}

impl Matches {
    pub(super) async fn count(self, context: &mut Context) -> Result {
        let filter = self.filter()?;
        let count = self.target.open(context).await?.count(filter).await?;
        context.out.json(&count)
    }

    pub(super) fn filter(&self) -> Result<Filter> {
        Ok(self.filter.as_deref().map_or(Ok(Filter::all()), Filter::from_json)?)
    }
}

impl Paging {
    /// A negative one counts as 0, which the library raises.
    pub(super) fn limit(&self) -> Option<usize> {
        self.limit.map(|limit| limit.max(0).try_into().unwrap_or(usize::MAX))
    }

    /// Empty for the first page.
    pub(super) fn cursor(&self) -> &str {
        self.cursor.as_deref().unwrap_or_default()
    }
}

impl Pages {
    pub(super) async fn query(self, context: &mut Context) -> Result {
        let query = self.build()?;
        let collection = self.matches.target.open(context).await?;
        let out = &mut context.out;
        match (out.wants_json(), self.all) {
            (true, false) => out.json(&collection.query(query).await?),
            (true, true) => {
                let mut items = collection.iterate(query);
                while let Some(item) = items.try_next().await? {
                    out.json(&item)?;
                }
                Ok(())
            }
            (false, _) => self.tables(&collection, query, out).await,
        }
    }

    /// A table for each page, so that memory stays bounded.
    async fn tables(&self, from: &Collection<Json>, mut query: Query, out: &mut Output) -> Result {
        if self.all && self.paging.limit.is_none() {
            query = query.limit(limits::PAGE_ITEMS);
        }
        let ordered: Vec<_> = self.order_by.iter().map(|order| order.field.as_str()).collect();
        loop {
            let page = from.query(query.clone()).await?;
            if page.items.is_empty() {
                return out.line("No documents match");
            }
            documents::many(out, &page.items, &ordered)?;
            let Some(cursor) = page.cursor else { return Ok(()) };
            if !self.all {
                messages::say(&format!("More follow: add --all, or --cursor {cursor}"));
                return Ok(());
            }
            query = query.cursor(cursor);
        }
    }

    pub(super) async fn explain(self, context: &mut Context) -> Result {
        let query = self.build()?;
        let plan = self.matches.target.open(context).await?.examine(query).await?;
        if context.out.wants_json() {
            return context.out.json(&plan);
        }
        let fields =
            |index: &Option<Vec<_>>| index.as_ref().map_or("none".into(), |f| f.join(", "));
        let answer = |yes| if yes { "yes" } else { "no" }.to_owned();
        let row = |Explanation { index, scans, sorts, suggestion, .. }: &Explanation| {
            [fields(index), answer(*scans), answer(*sorts), fields(suggestion)]
        };
        let (first, parts) = match plan.branches.as_slice() {
            [] => ("index", std::slice::from_ref(&plan)),
            branches => ("index of each branch", branches),
        };
        context.out.table([first, "scans", "sorts", "suggested index"], parts.iter().map(row))?;
        plan.notes.iter().try_for_each(|note| context.out.line(&format!("note: {note}")))
    }

    fn build(&self) -> Result<Query> {
        let mut query = Query::new().filter(self.matches.filter()?);
        for Order { field, descending } in &self.order_by {
            query = if *descending { query.desc(field) } else { query.asc(field) };
        }
        if let Some(limit) = self.paging.limit() {
            query = query.limit(limit);
        }
        Ok(query.cursor(self.paging.cursor()))
    }
}
