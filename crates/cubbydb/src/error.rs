//! The one error type.

use std::fmt;
use std::path::PathBuf;

/// The result of a CubbyDB call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in the classes that Rust, JavaScript and the bridge share.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A malformed call, filter, update, key or revision.
    InvalidArgument,
    /// Past a stated limit of size, count or depth.
    LimitExceeded,
    /// A filter, an order or a group on a field that the manifest does not declare, or a search or a
    /// change feed that it does not.
    FieldNotIndexed,
    /// A damaged cursor, one from another collection or order, or one that a change feed can no longer serve.
    InvalidCursor,
    /// An undeclared collection or queue, or a method outside the bridge's scope.
    AccessDenied,
    /// Two documents would hold the same values in a unique index.
    UniqueViolation,
    /// The write would take a plugin past its [quota](crate::Quota).
    QuotaExceeded,
    /// The database gave up on a write that raced with another. Nothing was applied.
    SerializationFailure,
    /// The database cannot be reached or is busy. Nothing was applied.
    Unavailable,
    /// A write was sent and its reply was lost, so it may or may not have been applied.
    OutcomeUnknown,
    /// A manifest that cannot be read or breaks a rule.
    InvalidManifest,
    /// A database URL or setting that cannot be used.
    InvalidConfig,
    /// Something that this backend or this release cannot do.
    Unsupported,
    /// The database is damaged.
    Corrupt,
    /// Any other failure of the database, such as a full disk.
    Failure,
}

impl ErrorKind {
    /// The stable code, such as `STORAGE_UNIQUE_VIOLATION`.
    pub fn code(self) -> &'static str {
        match self {
            Self::InvalidArgument => "STORAGE_INVALID_ARGUMENT",
            Self::LimitExceeded => "STORAGE_LIMIT_EXCEEDED",
            Self::FieldNotIndexed => "STORAGE_FIELD_NOT_INDEXED",
            Self::InvalidCursor => "STORAGE_INVALID_CURSOR",
            Self::AccessDenied => "STORAGE_ACCESS_DENIED",
            Self::UniqueViolation => "STORAGE_UNIQUE_VIOLATION",
            Self::QuotaExceeded => "STORAGE_QUOTA_EXCEEDED",
            Self::SerializationFailure => "STORAGE_SERIALIZATION_FAILURE",
            Self::Unavailable => "STORAGE_UNAVAILABLE",
            Self::OutcomeUnknown => "STORAGE_OUTCOME_UNKNOWN",
            Self::InvalidManifest => "STORAGE_INVALID_MANIFEST",
            Self::InvalidConfig => "STORAGE_INVALID_CONFIG",
            Self::Unsupported => "STORAGE_UNSUPPORTED",
            Self::Corrupt => "STORAGE_CORRUPT",
            Self::Failure => "STORAGE_FAILURE",
        }
    }

    /// The `name` that the error has in JavaScript, such as `StorageUniqueError`.
    pub fn name(self) -> &'static str {
        match self {
            Self::InvalidArgument | Self::LimitExceeded => "TypeError",
            Self::FieldNotIndexed => "StorageQueryError",
            Self::InvalidCursor => "InvalidCursorError",
            Self::AccessDenied => "StorageAccessError",
            Self::UniqueViolation => "StorageUniqueError",
            Self::QuotaExceeded => "StorageQuotaError",
            Self::SerializationFailure => "StorageSerializationError",
            _ => "StorageError",
        }
    }
}

/// A place in a manifest or a configuration file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file, unless the manifest was parsed from a string.
    pub path: Option<PathBuf>,
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
}

impl Location {
    /// A place in a file.
    pub fn new(path: impl Into<PathBuf>, line: usize, column: usize) -> Self {
        Self { path: Some(path.into()), line, column }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => write!(f, "{}:{}:{}", path.display(), self.line, self.column),
            None => write!(f, "line {}, column {}", self.line, self.column),
        }
    }
}

/// A failed call. Match on [`Error::kind`]; the message is for people.
///
/// An error from a plugin's handle never holds SQL, a table name, a path or a connection string,
/// so it is safe to hand to the plugin. The database's own words go to the `tracing` log.
#[derive(Debug, Clone)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    field: Option<String>,
    suggestion: Option<String>,
    location: Option<Location>,
    item: Option<u64>,
    sql_state: Option<String>,
}

impl Error {
    /// An error of this kind, such as a backend of your own gives.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            field: None,
            suggestion: None,
            location: None,
            item: None,
            sql_state: None,
        }))
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    pub(crate) fn config(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidConfig, message)
    }

    pub(crate) fn corrupt(what: impl fmt::Display) -> Self {
        let message = format!("the database is damaged: {what}");
        Self::new(ErrorKind::Corrupt, message).with_suggestion("restore it from a backup")
    }

    /// `what` tells of something stored that only a later release understands.
    pub(crate) fn too_new(what: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, what).with_suggestion("use a newer CubbyDB")
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    pub(crate) fn with_field(mut self, field: impl Into<String>) -> Self {
        let mut field = field.into();
        // It may be a caller's mistake of any length, and it has to fit in a reply.
        field.truncate(field.floor_char_boundary(1024));
        self.0.field = Some(field);
        self
    }

    /// Adds what to do next.
    pub fn with_suggestion(mut self, suggestion: impl Into<String>) -> Self {
        self.0.suggestion = Some(suggestion.into());
        self
    }

    /// Adds the place in a file that is at fault.
    pub fn with_location(mut self, location: Location) -> Self {
        self.0.location = Some(location);
        self
    }

    #[cfg(feature = "postgres")]
    pub(crate) fn with_sql_state(mut self, state: &str) -> Self {
        self.0.sql_state = Some(state.to_owned());
        self
    }

    pub(crate) fn with_item(mut self, item: u64) -> Self {
        self.0.item = Some(item);
        self
    }

    /// Says what was being done, in front of the message.
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Whether nothing was applied and the same call may succeed later.
    pub fn is_retryable(&self) -> bool {
        matches!(self.0.kind, ErrorKind::SerializationFailure | ErrorKind::Unavailable)
    }

    /// What was wrong, without the location and the suggestion that `Display` adds.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The document field at fault. For a unique index, its fields joined by commas.
    pub fn field(&self) -> Option<&str> {
        self.0.field.as_deref()
    }

    /// What to do next.
    pub fn suggestion(&self) -> Option<&str> {
        self.0.suggestion.as_deref()
    }

    /// Where a manifest or a configuration file is wrong.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// PostgreSQL's code for the failure, such as `40001`.
    pub fn sql_state(&self) -> Option<&str> {
        self.0.sql_state.as_deref()
    }

    /// The tag of the record that an [`Import`](crate::Import) refused.
    pub fn item(&self) -> Option<u64> {
        self.0.item
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = self.location() {
            write!(f, "{location}: ")?;
        }
        f.write_str(self.message())?;
        if let Some(suggestion) = self.suggestion() {
            write!(f, "; {suggestion}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

/// Shows someone's text in a message: in quotes, with control characters escaped, and cut short.
pub(crate) struct Quoted<'a>(pub(crate) &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST: usize = 130;
        let shown = &self.0[..self.0.floor_char_boundary(LONGEST)];
        let more = if shown.len() < self.0.len() { "…" } else { "" };
        write!(f, "{shown:?}{more}")
    }
}
