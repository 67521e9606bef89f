//! `query`, `count` and `explain`.

use std::str::FromStr;

use cubbydb::operator::{Documents, Selection};
use cubbydb::{Explanation, Filter, Item, Query, limits};
use futures_util::TryStreamExt;

use crate::context::Context;
use crate::failure::Result;
use crate::output::{Output, documents, messages, progress};
use crate::target::{Json, Target};

#[derive(clap::Args)]
pub(crate) struct Matches {
    /// The collection, such as forms/submissions
    #[arg(value_name = "PLUGIN/COLLECTION")]
    pub(super) target: Target,
    /// A filter on indexed fields, such as '{"score": {"gte": 50}}'
    #[arg(long = "where", value_name = "JSON")]
    filter: Option<String>,
    /// Allow fields that have no index, by reading every document
    #[arg(long)]
    scan: bool,
}

#[derive(clap::Args)]
pub(super) struct Columns {
    /// Only these fields, such as status,data.email. They need no index
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    select: Vec<String>,
}

#[derive(clap::Args)]
pub(crate) struct Shown {
    #[command(flatten)]
    pub(super) pages: Pages,
    #[command(flatten)]
    columns: Columns,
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
        let count = progress::during("Counting", self.open(context).await?.count(filter)).await?;
        context.out.json(&count)
    }

    pub(super) async fn open(&self, context: &mut Context) -> Result<Documents> {
        self.target.open_with(context, self.scan).await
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

impl Columns {
    pub(super) fn selection(&self) -> Result<Selection> {
        Ok(Selection::new(&self.select)?)
    }
}

impl Shown {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        let (query, selection) = (self.pages.build()?, self.columns.selection()?);
        let (from, out) = (self.pages.matches.open(context).await?, &mut context.out);
        let select = |item: &mut Item<Json>| -> Result {
            item.data = selection.of(std::mem::take(&mut item.data))?;
            Ok(())
        };
        if !self.pages.all {
            let mut page = progress::during("Reading", from.query(query)).await?;
            page.items.iter_mut().try_for_each(select)?;
            if out.wants_json() {
                return out.json(&page);
            }
            self.table(&page.items, &selection, out)?;
            page.cursor
                .inspect(|it| messages::say(&format!("More follow: add --all, or --cursor {it}")));
            return Ok(());
        }
        // A table for each page, so that memory stays bounded.
        let size = self.pages.paging.limit().unwrap_or(usize::MAX).clamp(1, limits::PAGE_ITEMS);
        let (mut items, mut page, mut is_first) = (from.iterate(query), Vec::new(), true);
        let mut bytes = 0;
        while let Some(mut item) = items.try_next().await? {
            select(&mut item)?;
            if out.wants_json() {
                out.json(&item)?;
                continue;
            }
            bytes += item.data.get().len();
            page.push(item);
            if page.len() == size || bytes > limits::PAGE_BYTES {
                self.table(&std::mem::take(&mut page), &selection, out)?;
                (bytes, is_first) = (0, false);
            }
        }
        if out.wants_json() || page.is_empty() && !is_first {
            Ok(())
        } else {
            self.table(&page, &selection, out)
        }
    }

    fn table(&self, items: &[Item<Json>], selection: &Selection, out: &mut Output) -> Result {
        if items.is_empty() {
            return out.line("No documents match");
        }
        if selection.terms().len() > 0 {
            return documents::chosen(out, items, &Vec::from_iter(selection.terms()));
        }
        let ordered: Vec<_> =
            self.pages.order_by.iter().map(|order| order.field.as_str()).collect();
        documents::many(out, items, &ordered)
    }
}

impl Pages {
    pub(super) async fn explain(self, context: &mut Context) -> Result {
        let query = self.build()?;
        let plan = self.matches.open(context).await?.examine(query).await?;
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
