//! `plugin diff`.

use std::path::PathBuf;

use cubbydb::{Manifest, StorageChange};
use serde_json::json;

use super::plugin::title;
use crate::context::Context;
use crate::failure::{Failure, Result};

#[derive(clap::Args)]
pub(crate) struct Diff {
    /// The released manifest, or the folder that holds it
    old: PathBuf,
    /// The one to be released
    new: PathBuf,
}

impl Diff {
    pub(super) fn run(self, context: &mut Context) -> Result {
        let (old, new) = (Manifest::read(self.old)?, Manifest::read(self.new)?);
        if old.id() != new.id() {
            let message = format!("these are two plugins, {:?} and {:?}", old.id(), new.id());
            return Err(Failure::new(message).with_help("under another id, a plugin starts empty"));
        }
        let (changes, verdict) = (new.changes_from(&old), new.check_bump_from(&old));
        let needed = changes.iter().max_by_key(|change| change.breaking).map_or("none", bump);
        let out = &mut context.out;
        let printed = if out.wants_json() {
            let (from, to, enough) = (old.version(), new.version(), verdict.is_ok());
            out.json(&json!({
                "id": new.id(), "from": from, "to": to, "bump": needed, "enough": enough, "changes": changes,
            }))
        } else if changes.is_empty() {
            out.line(&format!("{} stores what {} does", title(&new), title(&old)))
        } else {
            let rows = changes.iter().map(|change| [&*change.description, bump(change)]);
            out.table(["change", "bump"], rows).and_then(|()| match verdict {
                Ok(()) => out.line(&format!("{} may follow {}", title(&new), title(&old))),
                Err(_) => Ok(()),
            })
        };
        verdict.map_err(Failure::from).and(printed)
    }
}

/// The smallest that will do.
fn bump(change: &StorageChange) -> &'static str {
    if change.breaking { "major" } else { "patch" }
}
