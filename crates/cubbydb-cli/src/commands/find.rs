//! `find` and `erase`.

use std::future::ready;

use cubbydb::operator::{Findings, Found, Operator};

use crate::context::Context;
use crate::failure::Result;
use crate::output::{Output, messages, progress};

#[derive(clap::Args)]
pub(crate) struct Find {
    /// The text, such as an e-mail address. Case makes no difference
    #[arg(allow_negative_numbers = true)]
    text: String,
}

#[derive(clap::Args)]
pub(crate) struct Erase {
    #[command(flatten)]
    find: Find,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Find {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        let operator = Operator::new(&context.store().await?);
        if self.show(&operator, &mut context.out).await? == 0 && !context.out.wants_json() {
            context.out.line("No records hold that text")?;
        }
        Ok(())
    }

    /// Prints the records that hold the text, and counts them.
    async fn show(&self, operator: &Operator, out: &mut Output) -> Result<u64> {
        let (bar, mut count, mut unread) = (progress::records("Looked at"), 0, 0);
        let show = |Findings { found, examined, unreadable }| {
            bar.inc(examined);
            (count, unread) = (count + found.len() as u64, unread + unreadable);
            ready(if found.is_empty() { Ok(()) } else { bar.suspend(|| print(out, &found)) })
        };
        operator.find(&self.text, show).await?;
        bar.finish_and_clear();
        if unread > 0 {
            let values = messages::some(unread, "value");
            messages::say(&format!("warning: {values} could not be decrypted or searched"));
        }
        Ok(count)
    }
}

fn print(out: &mut Output, found: &[Found]) -> Result {
    for hit @ Found { plugin, collection, id, excerpt, .. } in found {
        out.json_or(hit, &format!("{plugin}/{collection}  {id}  {excerpt}"))?;
    }
    out.flush()
}

impl Erase {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        let operator = Operator::new(&context.store().await?);
        let count =
            self.find.show(&operator, &mut context.out).await.map_err(|it| it.unless_done())?;
        if !self.yes {
            let deletion = format!("delete {} for good", messages::some(count, "record"));
            messages::confirm(if count > 0 {
                &deletion
            } else {
                "clear out what is left of records that held the text earlier"
            })?;
        }
        let bar = progress::records("Erasing, after");
        let erasure = operator.erase(&self.find.text, |read| bar.inc(read)).await?;
        bar.finish_and_clear();
        messages::say(&format!("Erased {}", messages::some(erasure.erased, "record")));
        erasure.notes.iter().for_each(|note| messages::say(&format!("note: {note}")));
        Ok(())
    }
}
