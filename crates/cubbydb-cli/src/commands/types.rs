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
    let id = manifest.id();
    let queues = || manifest.queues().map(|(name, _)| name);
    let names = manifest.collections().iter().map(Declaration::name).chain(queues());
    let documents: String = names.map(|name| format!("  \"{name}\"?: unknown;\n")).collect();
    let collections = manifest.collections().iter().map(|collection| {
        let fields = union(collection.queryable_fields());
        format!(
            "  \"{0}\": cubbydb.CollectionDeclaration<D[\"{0}\"], {fields}>;\n",
            collection.name()
        )
    });
    let queue = |name| format!("  \"{name}\": cubbydb.QueueDeclaration<D[\"{name}\"]>;\n");
    let storage: String = collections.chain(queues().map(queue)).collect();
    let those = |declares: fn(&Declaration) -> bool| {
        union(manifest.collections().iter().filter(|it| declares(it)).map(Declaration::name))
    };
    let (searched, watched) = (those(|it| it.search().is_some()), those(Declaration::has_changes));
    let queues = union(queues());
    format!(
        "\
// The storage of the plugin {id}. Made by `cubbydb plugin types`; edit the manifest instead.

import type * as cubbydb from \"cubbydb\";

/** The type of each collection's documents, and of each queue's bodies. Pass your own as `D`. */
export interface Documents {{
{documents}}}

/** The collections, each with the fields that a query may filter and order by, and the queues. */
export type Storage<D extends Documents = Documents> = {{
{storage}}};

export type Context<D extends Documents = Documents> = cubbydb.PluginContext<Storage<D>>;

export type Plugin<D extends Documents = Documents> = cubbydb.SandboxedPlugin<Storage<D>>;

/** The collections that declare a `search`. */
export type Searched = {searched};

/** The collections that declare `changes`. */
export type Watched = {watched};

export type Queues = {queues};

type Lacks<Name> = (Name extends Searched ? never : \"search\") | (Name extends Watched ? never : \"changes\" | \"watch\");

type Declared<Collections> = {{
  readonly [Name in Exclude<keyof Collections, Queues>]: Omit<Collections[Name], Lacks<Name>>;
}};

/** A `Context` with `queues`, `search`, `$or`, `ne` and all else that the package gives a plugin. */
export interface FullContext<D extends Documents = Documents> extends Omit<cubbydb.FullPluginContext<Storage<D>>, \"storage\"> {{
  readonly storage: Declared<cubbydb.FullPluginStorage<Storage<D>>>;
}}

export type FullPlugin<D extends Documents = Documents> = cubbydb.SandboxedPlugin<Storage<D>, FullContext<D>>;
"
    )
}
