//! `search`.

use super::query::{Matches, Paging};
use crate::context::Context;
use crate::failure::Result;
use crate::output::{documents, messages};

#[derive(clap::Args)]
pub(crate) struct Search {
    #[command(flatten)]
    pub(super) matches: Matches,
    /// The words to look for. Quotes, AND and * mean nothing special
    #[arg(allow_negative_numbers = true)]
    text: String,
    /// Also find the documents that have only some of the words
    #[arg(long)]
    any: bool,
    /// Let the last word be incomplete
    #[arg(long)]
    prefix: bool,
    #[command(flatten)]
    paging: Paging,
}

impl Search {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        let search = self.build()?;
        let hits = self.matches.open(context).await?.search(search).await?;
        let out = &mut context.out;
        if out.wants_json() {
            return out.json(&hits);
        }
        if hits.items.is_empty() {
            return out.line("No documents match");
        }
        documents::ranked(out, &hits.items)?;
        if let Some(cursor) = hits.cursor {
            messages::say(&format!("More follow: add --cursor {cursor}"));
        }
        Ok(())
    }

    fn build(&self) -> Result<cubbydb::Search> {
        let mut search = cubbydb::Search::new(&self.text).filter(self.matches.filter()?);
        if self.any {
            search = search.any();
        }
        if self.prefix {
            search = search.prefix();
        }
        if let Some(limit) = self.paging.limit() {
            search = search.limit(limit);
        }
        Ok(search.cursor(self.paging.cursor()))
    }
}
