//! What a plugin declares, from a file or from code.

mod additions;
mod builder;
mod compare;
mod declaration;
mod file;
mod names;
mod parse;
mod queue;
mod search;
mod serialize;
mod term;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use semver::Version;

pub use additions::Additions;
pub use builder::{Indexes, ManifestBuilder};
pub use compare::StorageChange;
pub(crate) use compare::check_bump;
pub use declaration::{Declaration, Index};
pub(crate) use names::FieldName;
use names::Naming;
pub use queue::Retries;
pub(crate) use search::Language;
pub use search::TextIndex;
pub(crate) use term::Term;

use crate::error::{Error, Quoted, Result};
use crate::limits;

/// A plugin's id, version and collections. A value of this type is always valid.
///
/// ```
/// # fn main() -> cubbydb::Result<()> {
/// let manifest = cubbydb::Manifest::builder("forms")
///     .version("1.0.0")
///     .collection("submissions", |c| c.index(["status"]).index(["formId", "createdAt"]))
///     .collection("forms", |c| c.unique(["slug"]))
///     .build()?;
/// assert_eq!(manifest.collections().len(), 2);
/// # Ok(()) }
/// ```
#[derive(Debug, Clone)]
pub struct Manifest {
    pub(crate) id: String,
    pub(crate) version: Option<Version>,
    pub(crate) collections: Vec<Declaration>,
    pub(crate) queues: BTreeMap<String, Retries>,
    pub(crate) secret_settings: BTreeSet<String>,
    pub(crate) warnings: Vec<String>,
}

impl Manifest {
    /// Reads a manifest file, or the first of `emdash-plugin.jsonc`, `manifest.json` and
    /// `dist/manifest.json` in a folder. Without a `version`, a `package.json` beside it gives one.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        file::read(path.as_ref())
    }

    /// Parses a manifest's text: JSON, with comments and trailing commas allowed.
    pub fn parse(text: &str) -> Result<Self> {
        parse::manifest(text, None)
    }

    /// Starts a manifest in code, for a native plugin.
    pub fn builder(id: &str) -> ManifestBuilder {
        ManifestBuilder(Self::new(id, Naming::Id))
    }

    /// The same manifest under an id that the host chooses.
    ///
    /// The id is the plugin's namespace, so a package that claims another plugin's id gets that
    /// plugin's data. Load packages that you do not trust under ids of your own.
    pub fn with_id(mut self, id: &str) -> Result<Self> {
        Naming::Id.check_plugin(id)?;
        id.clone_into(&mut self.id);
        Ok(self)
    }

    /// The plugin's `slug` or `id`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The plugin's version, if it has one.
    pub fn version(&self) -> Option<String> {
        self.version.as_ref().map(Version::to_string)
    }

    /// The collections, in the order declared.
    pub fn collections(&self) -> &[Declaration] {
        &self.collections
    }

    /// The queues, in order of name.
    pub fn queues(&self) -> impl ExactSizeIterator<Item = (&str, Retries)> {
        self.queues.iter().map(|(name, retries)| (name.as_str(), *retries))
    }

    /// What is allowed but probably not meant, such as an index that is listed twice.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// How the collections and indexes differ from those of `previous`.
    pub fn changes_from(&self, previous: &Manifest) -> Vec<StorageChange> {
        compare::changes(previous, self)
    }

    /// Fails unless this manifest's version is far enough above that of `previous`.
    ///
    /// Any change to the collections or indexes needs a higher version. One that can break a query
    /// or a uniqueness assumption needs a higher major version.
    pub fn check_bump_from(&self, previous: &Manifest) -> Result<()> {
        check_bump(previous, self)
    }

    fn new(id: &str, naming: Naming) -> Result<Self> {
        naming.check_plugin(id)?;
        Ok(Self::named(id))
    }

    /// A manifest that declares nothing, for an id that is known to be valid.
    pub(crate) fn named(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            version: None,
            collections: Vec::new(),
            queues: BTreeMap::new(),
            secret_settings: BTreeSet::new(),
            warnings: Vec::new(),
        }
    }

    pub(crate) fn is_id(text: &str) -> bool {
        Naming::Id.check_plugin(text).is_ok()
    }

    pub(crate) fn collection(&self, name: &str) -> Option<&Declaration> {
        self.collections.iter().find(|collection| collection.name == name)
    }

    /// Refuses a name that no manifest could give a collection.
    pub(crate) fn check_collection_name(name: &str) -> Result<()> {
        Naming::Id.check_collection(name)
    }

    fn add_collection(&mut self, collection: Declaration, naming: Naming) -> Result<()> {
        self.make_room(&collection.name, naming)?;
        self.collections.push(collection);
        Ok(())
    }

    fn add_queue(&mut self, name: &str, retries: Retries, naming: Naming) -> Result<()> {
        self.make_room(name, naming)?;
        self.queues.insert(name.to_owned(), retries.checked()?);
        Ok(())
    }

    fn make_room(&self, name: &str, naming: Naming) -> Result<()> {
        naming.check_collection(name)?;
        if self.collection(name).is_some() || self.queues.contains_key(name) {
            return Err(Error::invalid(format!("the collection \"{name}\" is repeated")));
        }
        let count = self.collections.len() + self.queues.len() + 1;
        limits::check(count, limits::COLLECTIONS, "collections in a plugin")
    }
}

/// EmDash takes calendar versions such as `2026.01.15`, whose zeros a semantic version may not have.
fn without_leading_zeros(version: &str) -> String {
    let (numbers, suffix) = version.split_at(version.find(['-', '+']).unwrap_or(version.len()));
    let plain = |part: &str| part.parse::<u64>().map_or(part.to_owned(), |n| n.to_string());
    numbers.split('.').map(plain).collect::<Vec<_>>().join(".") + suffix
}

fn parse_version(text: &str) -> Result<Version> {
    Version::parse(&without_leading_zeros(text)).map_err(|_| {
        Error::invalid(format!(
            "the version {} is not a semantic version such as 1.0.0",
            Quoted(text)
        ))
    })
}
