//! Why a plugin did not start, or an invocation gave no result.

use std::fmt;

use serde::Deserialize;

/// The result of a sandbox's call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. After a limit or [`Stalled`](Self::Stalled), the module starts afresh.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The module cannot be read, has a syntax error or an import, throws, or exports no plugin.
    InvalidModule,
    /// The host gave a member's name, an event or a result type that cannot be used.
    InvalidArgument,
    /// The plugin has no hook or route of that name.
    NoHandler,
    /// The handler threw.
    Thrown,
    /// The plugin passed its limit of memory.
    Memory,
    /// The invocation passed its limit of CPU time.
    CpuTime,
    /// The invocation passed its limit of wall time.
    WallTime,
    /// The invocation passed its limit of calls.
    Calls,
    /// The handler waits for a promise that nothing can settle.
    Stalled,
    /// The engine could not run, such as for lack of a thread.
    Failure,
    /// The store refused a call of [`Sandbox::consume`](crate::Sandbox::consume). The error has the store's details.
    Storage,
}

impl ErrorKind {
    /// The stable code, such as `SANDBOX_CPU_TIME`.
    pub fn code(self) -> &'static str {
        match self {
            Self::InvalidModule => "SANDBOX_INVALID_MODULE",
            Self::InvalidArgument => "SANDBOX_INVALID_ARGUMENT",
            Self::NoHandler => "SANDBOX_NO_HANDLER",
            Self::Thrown => "SANDBOX_THROWN",
            Self::Memory => "SANDBOX_MEMORY",
            Self::CpuTime => "SANDBOX_CPU_TIME",
            Self::WallTime => "SANDBOX_WALL_TIME",
            Self::Calls => "SANDBOX_CALLS",
            Self::Stalled => "SANDBOX_STALLED",
            Self::Failure => "SANDBOX_FAILURE",
            Self::Storage => "SANDBOX_STORAGE",
        }
    }
}

/// A failed start or invocation. All but its [`kind`](Self::kind) may be the plugin's own words.
#[derive(Debug, Clone)]
pub struct Error {
    kind: ErrorKind,
    details: Box<Details>,
}

/// What the JavaScript side tells of a thrown value.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Details {
    message: String,
    name: Option<String>,
    code: Option<String>,
    retryable: bool,
    sql_state: Option<String>,
    stack: Option<String>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let details = Details { message: message.into(), ..Details::default() };
        Self { kind, details: Box::new(details) }
    }

    pub(crate) fn thrown(details: Details) -> Self {
        Self { kind: ErrorKind::Thrown, details: Box::new(details) }
    }

    pub(crate) fn failure(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Failure, format!("the JavaScript engine failed: {cause}"))
    }

    pub(crate) fn storage(cause: cubbydb::Error) -> Self {
        let mut error = Self::new(ErrorKind::Storage, cause.to_string());
        error.details.code = Some(cause.kind().code().to_owned());
        error.details.retryable = cause.is_retryable();
        error.details.sql_state = cause.sql_state().map(str::to_owned);
        error
    }

    /// What is thrown while the module loads makes it an invalid one.
    pub(crate) fn while_loading(mut self, module: &str) -> Self {
        if self.kind == ErrorKind::Thrown {
            self.details.message = format!("cannot load {module}: {self}");
            self.kind = ErrorKind::InvalidModule;
        }
        self
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What was wrong.
    pub fn message(&self) -> &str {
        &self.details.message
    }

    /// The `name` of the thrown error, such as `StorageUniqueError`.
    pub fn name(&self) -> Option<&str> {
        self.details.name.as_deref()
    }

    /// The `code` of the thrown error, such as `STORAGE_UNIQUE_VIOLATION`, or else that of the kind.
    pub fn code(&self) -> &str {
        self.details.code.as_deref().unwrap_or(self.kind.code())
    }

    /// Whether the thrown error is marked `retryable`. The handler's earlier calls were applied.
    pub fn is_retryable(&self) -> bool {
        self.details.retryable
    }

    /// The `sqlState` of the thrown error.
    pub fn sql_state(&self) -> Option<&str> {
        self.details.sql_state.as_deref()
    }

    /// The JavaScript stack of the thrown error.
    pub fn stack(&self) -> Option<&str> {
        self.details.stack.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let (ErrorKind::Thrown, Some(name)) = (self.kind, self.name()) {
            write!(f, "{name}: ")?;
        }
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}
