//! Why a command stopped.

use std::fmt::Display;
use std::io;

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

pub(crate) enum Failure {
    /// The reader of standard output has all it wants, as in `cubbydb export … | head`.
    ClosedPipe,
    /// Wrong usage that the parser of arguments would report by quoting them.
    Usage(&'static str),
    Problem(Box<Problem>),
}

#[derive(Default)]
pub(crate) struct Problem {
    pub(crate) message: String,
    pub(crate) help: Option<String>,
    pub(crate) code: Option<&'static str>,
    pub(crate) field: Option<String>,
    pub(crate) location: Option<cubbydb::Location>,
}

impl Failure {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self::Problem(Box::new(Problem { message: message.into(), ..Problem::default() }))
    }

    /// `action` completes "cannot …".
    pub(crate) fn io(action: impl Display, cause: &io::Error) -> Self {
        Self::new(format!("cannot {action}: {cause}"))
    }

    /// Says what to do next.
    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        self.edit(|problem| problem.help = Some(help.into()))
    }

    /// Says where it happened, in front of the message.
    pub(crate) fn context(self, context: impl Display) -> Self {
        self.edit(|problem| problem.message = format!("{context}: {}", problem.message))
    }

    /// For a command whose work comes after its output, so that a closed pipe means that it was not done.
    pub(crate) fn unless_done(self) -> Self {
        match self {
            Self::ClosedPipe => Self::new("the output was closed early, so nothing was changed"),
            failure => failure,
        }
    }

    fn edit(mut self, edit: impl FnOnce(&mut Problem)) -> Self {
        if let Self::Problem(problem) = &mut self {
            edit(problem);
        }
        self
    }
}

impl From<cubbydb::Error> for Failure {
    fn from(error: cubbydb::Error) -> Self {
        Self::Problem(Box::new(Problem {
            message: error.message().to_owned(),
            help: error.suggestion().map(str::to_owned),
            code: Some(error.kind().code()),
            field: error.field().map(str::to_owned),
            location: error.location().cloned(),
        }))
    }
}
