//! `plugin types`.

use std::path::PathBuf;

use cubbydb::{Declaration, Manifest};

use crate::context::Context;
use crate::failure::Result;

#[derive(clap::Args)]
pub(crate) struct Types {
    /// A manifest, or the folder that holds it
    path: PathBuf,
}

impl Types {
    pub(super) fn run(self, context: &mut Context) -> Result {
        module(&Manifest::read(self.path)?).lines().try_for_each(|line| context.out.line(line))
    }
}

/// A manifest's ids, names and fields hold nothing that needs escaping in a string or a comment.
fn module(manifest: &Manifest) -> String {
    let each = |line: fn(&Declaration) -> String| -> String {
        manifest.collections().iter().map(line).collect()
    };
    let id = manifest.id();
    let documents = each(|collection| format!("  \"{}\"?: unknown;\n", collection.name()));
    let collections = each(|collection| {
        let fields: Vec<_> =
            collection.queryable_fields().iter().map(|f| format!("\"{f}\"")).collect();
        let fields = if fields.is_empty() { "never".to_owned() } else { fields.join(" | ") };
        format!(
            "  \"{0}\": cubbydb.CollectionDeclaration<D[\"{0}\"], {fields}>;\n",
            collection.name()
        )
    });
    format!(
        "\
// The storage of the plugin {id}. Made by `cubbydb plugin types`; edit the manifest instead.

import type * as cubbydb from \"cubbydb\";

/** The type of each collection's documents. Pass your own as `D`. */
export interface Documents {{
{documents}}}

/** The collections, each with the fields that a query may filter and order by. */
export type Storage<D extends Documents = Documents> = {{
{collections}}};

export type Context<D extends Documents = Documents> = cubbydb.PluginContext<Storage<D>>;

export type Plugin<D extends Documents = Documents> = cubbydb.SandboxedPlugin<Storage<D>>;
"
    )
}
