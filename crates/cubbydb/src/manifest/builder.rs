//! A manifest declared in code.

use super::names::Naming;
use super::{Declaration, Index, Language, Manifest, Retries, Term, TextIndex, parse_version};
use crate::error::{Error, ErrorKind, Result};

/// A manifest being declared in code. The first mistake is reported by [`build`](Self::build).
#[derive(Debug, Clone)]
#[must_use]
pub struct ManifestBuilder(pub(super) Result<Manifest>);

impl ManifestBuilder {
    /// Sets the version, such as `1.0.0`.
    pub fn version(self, version: &str) -> Self {
        Self(self.0.and_then(|m| Ok(Manifest { version: Some(parse_version(version)?), ..m })))
    }

    /// Declares a collection. For one without indexes, pass `|c| c`.
    pub fn collection(self, name: &str, declare: impl FnOnce(Indexes) -> Indexes) -> Self {
        Self(self.0.and_then(|mut manifest| {
            let collection = Indexes::declaration(name, declare, &mut manifest.warnings)?;
            manifest.add_collection(collection, Naming::Id)?;
            Ok(manifest)
        }))
    }

    /// Declares a queue.
    pub fn queue(self, name: &str, retries: Retries) -> Self {
        Self(self.0.and_then(|mut manifest| {
            manifest.add_queue(name, retries, Naming::Id).map(|()| manifest)
        }))
    }

    /// The finished manifest.
    pub fn build(self) -> Result<Manifest> {
        self.0.map_err(|error| error.with_kind(ErrorKind::InvalidManifest))
    }
}

/// The indexes of a collection being declared with [`ManifestBuilder::collection`].
#[derive(Debug, Clone)]
#[must_use]
pub struct Indexes {
    indexes: Vec<Result<Index>>,
    searched: Option<Result<Vec<Term>>>,
    language: Option<Result<Language>>,
    changes: bool,
}

impl Indexes {
    /// Adds an index over these terms, such as `status`, `data.email`, `tags[]` or `lower(name)`.
    pub fn index(self, fields: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.add(fields, false)
    }

    /// Adds a unique index over these fields. It serves queries too.
    pub fn unique(self, fields: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.add(fields, true)
    }

    /// Lets [`Collection::search`](crate::Collection::search) find every string at or below these paths.
    pub fn search(self, fields: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let fields = fields.into_iter().map(|field| TextIndex::field(field.as_ref()));
        Self { searched: Some(fields.collect()), ..self }
    }

    /// Makes the search compare the stems of words in a language, such as `english`.
    pub fn language(self, language: &str) -> Self {
        Self { language: Some(Language::named(language)), ..self }
    }

    /// Gives the collection a [change feed](crate::Collection::changes).
    pub fn changes(self) -> Self {
        Self { changes: true, ..self }
    }

    pub(super) fn declaration(
        name: &str,
        declare: impl FnOnce(Self) -> Self,
        warnings: &mut Vec<String>,
    ) -> Result<Declaration> {
        let declared =
            declare(Self { indexes: Vec::new(), searched: None, language: None, changes: false });
        let mut collection = Declaration { changes: declared.changes, ..Declaration::new(name) };
        for index in declared.indexes {
            warnings.extend(collection.add(index?)?);
        }
        collection.search = match (declared.searched, declared.language.transpose()?) {
            (Some(fields), language) => Some(TextIndex::new(fields?, language)?),
            (None, Some(_)) => return Err(Error::invalid("a language needs a search")),
            (None, None) => None,
        };
        Ok(collection)
    }

    fn add(mut self, fields: impl IntoIterator<Item: AsRef<str>>, unique: bool) -> Self {
        let fields: Result<_> = fields.into_iter().map(|f| Term::parse(f.as_ref())).collect();
        self.indexes.push(fields.and_then(|fields| Index::new(fields, unique)));
        self
    }
}
