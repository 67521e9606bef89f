//! `tail`: a collection's change feed, live.

use std::pin::pin;

use cubbydb::{Change, Changes, Since};
use futures_util::{StreamExt, TryStreamExt, future};
use serde::Serialize;

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::output::{Output, messages};
use crate::signal::{reader_gone, stop_signal};
use crate::target::{Json, Target};

#[derive(clap::Args)]
pub(crate) struct Tail {
    /// The collection, such as forms/submissions
    #[arg(value_name = "PLUGIN/COLLECTION")]
    pub(super) target: Target,
    /// Go on from this cursor, or from "now" [default: begin with every document that is there]
    #[arg(long, value_name = "C", allow_hyphen_values = true)]
    after: Option<String>,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    change: &'a Change<Json>,
    /// On the last change of a page.
    #[serde(skip_serializing_if = "Option::is_none")]
    cursor: Option<&'a str>,
}

impl Tail {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        let collection = self.target.open(context).await?;
        let (stop, gone) = (pin!(stop_signal()?), pin!(reader_gone()));
        let pages = collection.watch(Since::cursor(self.after.unwrap_or_default())).await?;
        let (mut pages, mut cursor) = (pages.take_until(future::select(stop, gone)), None);
        while let Some(page) = pages.try_next().await? {
            print(&mut context.out, &page)?;
            cursor = Some(page.cursor);
        }
        if let Some(cursor) = cursor.filter(|_| !context.out.wants_json()) {
            messages::say(&format!("To go on from here, add --after {cursor}"));
        }
        Ok(())
    }
}

fn print(out: &mut Output, Changes { changes, cursor, .. }: &Changes<Json>) -> Result {
    for (number, change) in (1..).zip(changes) {
        let cursor = (number == changes.len() && out.wants_json()).then_some(cursor.as_str());
        let line = serde_json::to_string(&Line { change, cursor });
        out.message(&line.map_err(|cause| Failure::io("write a change", &cause.into()))?)?;
    }
    out.flush()
}
