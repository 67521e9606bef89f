//! Turns a manifest's text into a [`Manifest`], with errors that point into the text.

use std::path::Path;

use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};
use semver::Version;

use super::names::Naming;
use super::{
    Additions, Declaration, Index, Language, Manifest, Retries, Term, TextIndex, parse_version,
};
use crate::error::{Error, ErrorKind, Location, Quoted, Result};
use crate::limits;

/// JSON with comments and trailing commas, and none of the parser's other liberties.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(super) fn check_size(bytes: usize) -> Result<()> {
    limits::check(bytes, limits::MANIFEST_BYTES, "bytes in a manifest")
        .map_err(|error| error.with_kind(ErrorKind::InvalidManifest))
}

pub(super) fn manifest(text: &str, path: Option<&Path>) -> Result<Manifest> {
    check_size(text.len())?;
    let source = Source::new(text, path);
    let root = source.root()?;
    let (name, naming) = match (source.member(&root, "slug")?, source.member(&root, "id")?) {
        (Some(slug), _) => (slug, Naming::Slug),
        (None, Some(id)) => (id, Naming::Id),
        (None, None) => {
            return Err(source.refuse(&root, "a manifest needs a \"slug\" or an \"id\""));
        }
    };
    let id = source.string(name, "the plugin's name")?;
    let mut manifest = source.at(name, Manifest::new(id, naming))?;
    manifest.version = source.version(&root)?;
    if let Some(storage) = source.member(&root, "storage")? {
        for entry in &source.object(storage, "\"storage\"")?.properties {
            let (name, body) = (entry.name.as_str(), source.object(&entry.value, "a collection")?);
            if let Some(queue) = source.member(body, "queue")? {
                source.only(body, "a queue, which is no collection", &["queue"])?;
                source.at(entry, manifest.add_queue(name, source.retries(queue)?, naming))?;
                continue;
            }
            let collection = source.collection(name, body, &mut manifest.warnings)?;
            source.at(entry, manifest.add_collection(collection, naming))?;
        }
    }
    manifest.secret_settings.extend(secret_settings(&root));
    Ok(manifest)
}

pub(super) fn additions(text: &str) -> Result<Additions> {
    check_size(text.len())?;
    let source = Source::new(text, None);
    let root = source.root()?;
    source.at(&root, Additions::of(source.collection("", &root, &mut Vec::new())?))
}

pub(super) fn package_version(text: &str, path: &Path) -> Result<Option<Version>> {
    let source = Source::new(text, Some(path));
    source.version(&source.root()?)
}

/// EmDash's manifests have the schema under `admin`, and its descriptors at the top level.
fn secret_settings<'a>(root: &'a Object<'_>) -> impl Iterator<Item = String> + 'a {
    let holders = root.get_object("admin").into_iter().chain([root]);
    let schemas = holders.filter_map(|holder| holder.get_object("settingsSchema"));
    let is_secret = |setting: &&ObjectProp<'_>| {
        let kind = setting.value.as_object().and_then(|setting| setting.get_string("type"));
        kind.is_some_and(|kind| kind.value == "secret")
    };
    let settings = schemas.flat_map(|schema| &schema.properties);
    settings.filter(is_secret).map(|setting| setting.name.as_str().to_owned())
}

struct Source<'a> {
    text: &'a str,
    path: Option<&'a Path>,
}

impl<'a> Source<'a> {
    fn new(text: &'a str, path: Option<&'a Path>) -> Self {
        Self { text: text.trim_start_matches('\u{feff}'), path }
    }

    fn root(&self) -> Result<Object<'a>> {
        let parsed = jsonc_parser::parse_to_ast(self.text, &CollectOptions::default(), &JSONC)
            .map_err(|cause| {
                let error = Error::invalid(format!("invalid JSON: {}", cause.kind()));
                self.locate(cause.range().start, error)
            })?;
        match parsed.value {
            Some(Value::Object(root)) => Ok(root),
            other => {
                let start = other.map_or(0, |value| value.start());
                Err(self.locate(start, Error::invalid("the file must hold a JSON object")))
            }
        }
    }

    fn version(&self, root: &Object<'a>) -> Result<Option<Version>> {
        let version = self.member(root, "version")?;
        version.map(|v| self.at(v, parse_version(self.string(v, "\"version\"")?))).transpose()
    }

    fn collection(
        &self,
        name: &str,
        body: &Object<'a>,
        warnings: &mut Vec<String>,
    ) -> Result<Declaration> {
        let mut collection = Declaration::new(name);
        self.only(body, "a collection", &["indexes", "uniqueIndexes", "search", "changes"])?;
        for (key, unique) in [("indexes", false), ("uniqueIndexes", true)] {
            for entry in self.list(body, key)? {
                warnings.extend(self.at(entry, collection.add(self.index(entry, unique)?))?);
            }
        }
        collection.search = self.member(body, "search")?.map(|it| self.search(it)).transpose()?;
        if let Some(changes) = self.member(body, "changes")? {
            let refusal = || self.refuse(changes, "\"changes\" must be true or false");
            collection.changes = changes.as_boolean_lit().ok_or_else(refusal)?.value;
        }
        Ok(collection)
    }

    fn retries(&self, value: &Value<'a>) -> Result<Retries> {
        let body = self.object(value, "\"queue\"")?;
        self.only(body, "a queue", &["maxAttempts", "backoffMs"])?;
        let mut retries = Retries::default();
        if let Some(attempts) = self.member(body, "maxAttempts")? {
            retries.max_attempts =
                self.whole(attempts, "maxAttempts")?.try_into().unwrap_or(u32::MAX);
            retries = self.at(attempts, retries.checked())?;
        }
        if let Some(backoff) = self.member(body, "backoffMs")? {
            retries.backoff_ms = self.whole(backoff, "backoffMs")?;
        }
        Ok(retries)
    }

    fn whole(&self, value: &Value<'a>, key: &str) -> Result<u64> {
        let number = value.as_number_lit().and_then(|literal| literal.value.parse::<f64>().ok());
        let whole = number
            .filter(|number| *number >= 0.0 && number.fract() == 0.0)
            .map(|number| number as u64);
        whole.ok_or_else(|| {
            self.refuse(value, &format!("\"{key}\" must be a whole number, and not negative"))
        })
    }

    fn search(&self, value: &Value<'a>) -> Result<TextIndex> {
        let body = self.object(value, "\"search\"")?;
        self.only(body, "a search", &["fields", "language"])?;
        let field = |name| self.at(name, TextIndex::field(self.string(name, "a search's field")?));
        let fields = self.list(body, "fields")?.iter().map(field).collect::<Result<_>>()?;
        let language = |name| self.at(name, Language::named(self.string(name, "\"language\"")?));
        let language = self.member(body, "language")?.map(language).transpose()?;
        self.at(value, TextIndex::new(fields, language))
    }

    /// Refuses any key of an object but these. `what` names the object.
    fn only(&self, object: &Object<'a>, what: &str, keys: &[&str]) -> Result<()> {
        let Some(unknown) = object.properties.iter().find(|it| !keys.contains(&it.name.as_str()))
        else {
            return Ok(());
        };
        let message = format!("unknown key {} in {what}", Quoted(unknown.name.as_str()));
        let choices = match keys {
            [others @ .., last] if !others.is_empty() => {
                format!("{}\" or \"{last}", others.join("\", \""))
            }
            _ => keys.concat(),
        };
        Err(self.refuse(unknown, &message).with_suggestion(format!("use \"{choices}\"")))
    }

    /// The elements of an optional array.
    fn list<'o>(&self, object: &'o Object<'a>, key: &str) -> Result<&'o [Value<'a>]> {
        match self.member(object, key)? {
            None => Ok(&[]),
            Some(Value::Array(list)) => Ok(&list.elements),
            Some(other) => Err(self.refuse(other, &format!("\"{key}\" must be an array"))),
        }
    }

    fn index(&self, entry: &Value<'a>, unique: bool) -> Result<Index> {
        let names = entry.as_array().map_or(std::slice::from_ref(entry), |list| &list.elements);
        let field = |name| self.at(name, Term::parse(self.string(name, "an index's field")?));
        self.at(entry, Index::new(names.iter().map(field).collect::<Result<_>>()?, unique))
    }

    /// The value of `key`, which must not be repeated.
    fn member<'o>(&self, object: &'o Object<'a>, key: &str) -> Result<Option<&'o Value<'a>>> {
        let mut found = object.properties.iter().filter(|property| property.name.as_str() == key);
        match (found.next(), found.next()) {
            (_, Some(again)) => Err(self.refuse(again, &format!("the key \"{key}\" is repeated"))),
            (first, None) => Ok(first.map(|property| &property.value)),
        }
    }

    fn object<'v>(&self, value: &'v Value<'a>, what: &str) -> Result<&'v Object<'a>> {
        value.as_object().ok_or_else(|| self.refuse(value, &format!("{what} must be an object")))
    }

    fn string<'v>(&self, value: &'v Value<'a>, what: &str) -> Result<&'v str> {
        let text = value.as_string_lit().map(|literal| &*literal.value);
        text.ok_or_else(|| self.refuse(value, &format!("{what} must be a string")))
    }

    fn at<T>(&self, node: &impl Ranged, result: Result<T>) -> Result<T> {
        result.map_err(|error| self.locate(node.start(), error))
    }

    fn refuse(&self, node: &impl Ranged, message: &str) -> Error {
        self.locate(node.start(), Error::invalid(message))
    }

    fn locate(&self, offset: usize, error: Error) -> Error {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let location = Location {
            path: self.path.map(Path::to_owned),
            line: before.matches('\n').count() + 1,
            column: before.chars().rev().take_while(|&c| c != '\n').count() + 1,
        };
        error.with_kind(ErrorKind::InvalidManifest).with_location(location)
    }
}
