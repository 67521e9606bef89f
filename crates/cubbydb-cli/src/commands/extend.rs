//! `extend`, and the advice to use it.

use std::collections::BTreeSet;

use cubbydb::{Additions, ErrorKind, Index, Store};
use serde_json::json;

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::output::indexes;
use crate::target::Target;

#[derive(clap::Args)]
pub(crate) struct Extend {
    /// The collection, such as forms/submissions
    #[arg(value_name = "PLUGIN/COLLECTION")]
    target: Target,
    /// All additions, in place of the earlier ones, such as
    /// '{"indexes": ["lower(data.email)"], "search": {"fields": ["data"]}, "changes": true}'.
    /// '{}' clears them. Without it, the present ones are shown
    #[arg(value_name = "JSON")]
    additions: Option<String>,
}

impl Extend {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        let additions = self.additions.as_deref().map(Additions::parse).transpose()?;
        // An unknown plugin or collection is refused in the words of the other commands.
        self.target.open(context).await?;
        let (store, target) = (context.store().await?, &self.target);
        let out = &mut context.out;
        let Some(additions) = additions else {
            let present = present(&store, target).await?;
            if present.is_empty() {
                return out.json_or(&present, &format!("Nothing is added to {target}"));
            }
            // On a terminal too, since this is the text to edit and pass back.
            return out.json(&present);
        };
        let (about, feed) = match additions.has_changes() {
            true => (json!({ "changes": true }), ", with a change feed"),
            false => (json!({}), ""),
        };
        let report = store.extend(&target.to_string(), additions).await?;
        let unchanged = format!("Recorded the additions to {target}{feed}; no index changed");
        let changed = format!("Recorded the additions to {target}{feed}");
        indexes::report(out, about, &report, [&unchanged, &changed])
    }
}

async fn present(store: &Store, target: &Target) -> Result<Additions> {
    let plugins = store.plugins().await?;
    let plugin = plugins.into_iter().find(|plugin| plugin.manifest.id() == target.plugin);
    Ok(plugin.and_then(|mut it| it.additions.remove(&target.collection)).unwrap_or_default())
}

/// What a command needs of a collection.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    Indexes,
    Feed,
}

/// The library tells a plugin's author to change the manifest. Whoever is at the command line is the
/// host, and is given the command that adds what the call lacked.
pub(super) async fn advise(
    failure: Failure,
    target: &Target,
    need: Need,
    context: &mut Context,
) -> Failure {
    let Failure::Problem(problem) = &failure else { return failure };
    if problem.code != Some(ErrorKind::FieldNotIndexed.code()) {
        return failure;
    }
    match advice(problem.field.as_deref(), target, need, context).await {
        Ok(advice) => failure.with_help(advice),
        // No index can have a malformed term, and the library's help has its right spelling.
        Err(_) => failure,
    }
}

/// With no `term`, it is a feed or a search that the collection lacks. Valid additions hold no single quote.
async fn advice(
    term: Option<&str>,
    target: &Target,
    need: Need,
    context: &mut Context,
) -> Result<String> {
    let store = context.store().await?;
    let mut additions = json!(present(&store, target).await?);
    if need == Need::Feed {
        additions["changes"] = true.into();
        return Ok(format!("add one: cubbydb extend {target} '{additions}'"));
    }
    let Some(term) = term else {
        additions["search"] = json!({ "fields": ["…"] });
        return Ok(format!("name the fields to search: cubbydb extend {target} '{additions}'"));
    };
    if let Some(indexes) = additions["indexes"].as_array_mut() {
        indexes.push(term.into());
    }
    Additions::parse(&additions.to_string())?;

    let plugin = target.plugin(&store).await?;
    let declared =
        plugin.manifest().collections().iter().filter(|it| it.name() == target.collection);
    let indexed: BTreeSet<_> =
        declared.flat_map(|it| it.indexes()).flat_map(Index::fields).collect();
    let choice = match Vec::from_iter(indexed).join(", ") {
        list if list.is_empty() => "pass --scan, or ".to_owned(),
        list => format!("use one that is ({list}), pass --scan, or "),
    };
    Ok(format!("{choice}index it: cubbydb extend {target} '{additions}'"))
}
