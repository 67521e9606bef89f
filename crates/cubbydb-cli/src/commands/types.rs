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

/// The type of exactly these strings.
fn union<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let quoted: Vec<_> = names.into_iter().map(|name| format!("\"{name}\"")).collect();
    if quoted.is_empty() { "never".to_owned() } else { quoted.join(" | ") }
}

/// A manifest's ids, names and fields hold nothing that needs escaping in a string or a comment.
fn module(manifest: &Manifest) -> String {
    let each = |line: fn(&Declaration) -> String| -> String {
        manifest.collections().iter().map(line).collect()
    };
    let id = manifest.id();
    let documents = each(|collection| format!("  \"{}\"?: unknown;\n", collection.name()));
    let collections = each(|collection| {
        let fields = union(collection.queryable_fields());
        format!(
            "  \"{0}\": cubbydb.CollectionDeclaration<D[\"{0}\"], {fields}>;\n",
            collection.name()
        )
    });
    let searched = manifest.collections().iter().filter(|it| it.search().is_some());
    let searched = union(searched.map(Declaration::name));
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

/** The collections that declare a `search`. */
export type Searched = {searched};

type Searchable<Collections> = {{
  readonly [Name in keyof Collections]: Name extends Searched ? Collections[Name] : Omit<Collections[Name], \"search\">;
}};

/** A `Context` with `search`, `$or`, `ne` and all else that the package gives a plugin. */
export interface FullContext<D extends Documents = Documents> extends Omit<cubbydb.FullPluginContext<Storage<D>>, \"storage\"> {{
  readonly storage: Searchable<cubbydb.FullPluginStorage<Storage<D>>>;
}}

export type FullPlugin<D extends Documents = Documents> = cubbydb.SandboxedPlugin<Storage<D>, FullContext<D>>;
"
    )
}
