//! What a console may do, and under which names it answers.

use cubbydb::Error;

/// Settings for [`Console::new`](crate::Console::new).
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Options {
    pub(crate) read_only: bool,
    pub(crate) hosts: Vec<String>,
    pub(crate) no_sweeps: Option<Error>,
}

impl Options {
    /// The defaults: it may write, and answers under `localhost` and the loopback addresses.
    pub fn new() -> Self {
        Self::default()
    }

    /// Refuses every change, and the download of a backup, which holds more than the screens show.
    pub fn read_only(self, read_only: bool) -> Self {
        Self { read_only, ..self }
    }

    /// Also answers under this name, such as `admin.example.com`, on any port. Call it once for each name.
    pub fn host(mut self, name: impl Into<String>) -> Self {
        self.hosts.push(name.into());
        self
    }

    /// Answers a sweep and its plan with this error. It is for the command line, which can tell that a
    /// store was opened without its rules.
    #[doc(hidden)]
    pub fn refuse_sweeps(self, reason: Error) -> Self {
        Self { no_sweeps: Some(reason), ..self }
    }
}
