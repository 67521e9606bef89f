//! `aggregate`.

use cubbydb::{Aggregate, Group};
use serde_json::Value;

use super::query::Matches;
use crate::context::Context;
use crate::failure::Result;

#[derive(clap::Args)]
pub(crate) struct Summary {
    #[command(flatten)]
    pub(super) matches: Matches,
    /// An indexed field to group by. Like the measures, it can be repeated
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    group_by: Vec<String>,
    /// A field whose numbers to add up
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    sum: Vec<String>,
    /// A field whose numbers to take the mean of
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    avg: Vec<String>,
    /// A field whose least number to find
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    min: Vec<String>,
    /// A field whose greatest number to find
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    max: Vec<String>,
}

impl Summary {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        let aggregate = Aggregate::new().filter(self.matches.filter()?);
        let aggregate = self.group_by.iter().fold(aggregate, Aggregate::group_by);
        let aggregate = self.sum.iter().fold(aggregate, Aggregate::sum);
        let aggregate = self.avg.iter().fold(aggregate, Aggregate::avg);
        let aggregate = self.min.iter().fold(aggregate, Aggregate::min);
        let aggregate = self.max.iter().fold(aggregate, Aggregate::max);
        let documents = self.matches.open(context).await?;
        let groups =
            crate::output::progress::during("Adding up", documents.aggregate(aggregate)).await?;
        let out = &mut context.out;
        match groups.first() {
            _ if out.wants_json() => out.json(&groups),
            None => out.line("No documents match"),
            Some(first) => {
                let values = |group| cells(group).into_iter().map(|(_, value)| value.to_string());
                let header = cells(first).into_iter().map(|(heading, _)| heading);
                out.table(header, groups.iter().map(values))
            }
        }
    }
}

/// A group's values, each with the heading of its column.
fn cells(group: &Group) -> Vec<(String, Value)> {
    let mut cells: Vec<_> = group.key.clone().into_iter().collect();
    cells.push(("count".to_owned(), group.count.into()));
    cells.extend(group.sum.iter().map(|(field, sum)| (format!("sum {field}"), sum.clone().into())));
    for (measure, numbers) in [("avg", &group.avg), ("min", &group.min), ("max", &group.max)] {
        cells.extend(
            numbers.iter().map(|(field, n)| (format!("{measure} {field}"), n.clone().into())),
        );
    }
    cells
}
