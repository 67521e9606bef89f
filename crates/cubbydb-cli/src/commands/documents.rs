//! `get`, `put` and `delete`.

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::input;
use crate::output::documents;
use crate::target::{Json, Target};

#[derive(clap::Args)]
pub(crate) struct Address {
    /// The collection, such as forms/submissions
    #[arg(value_name = "PLUGIN/COLLECTION")]
    target: Target,
    /// The document's id
    #[arg(allow_negative_numbers = true)]
    id: String,
}

#[derive(clap::Args)]
pub(crate) struct Put {
    #[command(flatten)]
    address: Address,
    /// The document [default: standard input]
    #[arg(value_name = "JSON", allow_negative_numbers = true)]
    document: Option<String>,
}

impl Address {
    pub(super) async fn get(self, context: &mut Context) -> Result {
        // `null` is a document too, so an absent one is told apart by the exit code.
        match self.target.open(context).await?.get(&self.id).await? {
            None => Err(Failure::new(absent(&self.target, &self.id))),
            Some(document) if context.out.wants_json() => context.out.json(&document),
            Some(document) => documents::one(&mut context.out, &document),
        }
    }
}

pub(super) async fn delete(target: &Target, id: &str, context: &mut Context) -> Result {
    let existed = target.open(context).await?.delete(id).await?;
    let sentence = if existed { format!("Deleted {id:?}") } else { absent(target, id) };
    context.out.json_or(&existed, &sentence)
}

fn absent(target: &Target, id: &str) -> String {
    format!("{target} has no document {id:?}")
}

impl Put {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        let collection = self.address.target.open(context).await?;
        let text = input::argument(self.document)?;
        let document: Json = serde_json::from_str(&text)
            .map_err(|cause| Failure::new(format!("the document is not valid JSON: {cause}")))?;
        Ok(collection.put(&self.address.id, &document).await?)
    }
}
