//! `delete --where` and `update`.

use cubbydb::Update;
use cubbydb::operator::Documents;
use indexmap::IndexMap;
use serde_json::json;
use serde_json::value::RawValue;

use super::query::Matches;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::output::{messages, progress};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true).args(["id", "filter"]))]
pub(crate) struct Delete {
    #[command(flatten)]
    pub(super) matches: Matches,
    /// The document's id
    #[arg(allow_negative_numbers = true)]
    id: Option<String>,
    /// Do not ask before deleting the matches of --where
    #[arg(long, short)]
    yes: bool,
}

#[derive(clap::Args)]
#[command(mut_arg("filter", |filter| filter.required(true)))]
#[command(group = clap::ArgGroup::new("change").required(true).multiple(true).args(["set", "unset"]))]
pub(crate) struct Change {
    #[command(flatten)]
    pub(super) matches: Matches,
    /// Top-level fields and their new values, such as '{"status": "spam"}'
    #[arg(long, value_name = "JSON")]
    set: Option<String>,
    /// Top-level fields to remove
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    unset: Vec<String>,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Delete {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        let Self { matches, id, yes } = self;
        if let Some(id) = id {
            return super::documents::delete(&matches.target, &id, context).await;
        }
        let documents = agreed(&matches, "delete", yes, context).await?;
        let deleted =
            progress::during("Deleting", documents.delete_where(matches.filter()?)).await?;
        let sentence = format!("Deleted {deleted} from {}", matches.target);
        context.out.json_or(&json!({ "deleted": deleted }), &sentence)
    }
}

impl Change {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        let (update, matches) = (self.update()?, &self.matches);
        let documents = agreed(matches, "change", self.yes, context).await?;
        let work = documents.update_where(matches.filter()?, update);
        let updated = progress::during("Updating", work).await?;
        let sentence = format!("Updated {updated} in {}", matches.target);
        context.out.json_or(&json!({ "updated": updated }), &sentence)
    }

    fn update(&self) -> Result<Update> {
        let set: IndexMap<String, &RawValue> =
            serde_json::from_str(self.set.as_deref().unwrap_or("{}"))
                .map_err(|cause| Failure::new(format!("--set is not a JSON object: {cause}")))?;
        let update =
            set.iter().fold(Update::new(), |update, (name, value)| update.set(name, value));
        Ok(self.unset.iter().fold(update, |update, name| update.unset(name)))
    }
}

/// The collection, once the person has agreed to `verb` as many documents as match now.
async fn agreed(
    matches: &Matches,
    verb: &str,
    yes: bool,
    context: &mut Context,
) -> Result<Documents> {
    let documents = matches.open(context).await?;
    if !yes {
        let count = progress::during("Counting", documents.count(matches.filter()?)).await?;
        messages::confirm(&format!(
            "{verb} {} of {}",
            messages::some(count, "document"),
            matches.target
        ))?;
    }
    Ok(documents)
}
