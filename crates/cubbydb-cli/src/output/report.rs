//! Failures on standard error, with the line at fault when it is in a manifest.

use std::fs;
use std::process::ExitCode;

use cubbydb::{ErrorKind, Location};
use miette::{
    GraphicalReportHandler, LabeledSpan, MietteDiagnostic, NamedSource, Report, SourceOffset,
};

use super::messages;
use super::text::{is_control, printable, shortened};
use crate::failure::Problem;

/// Characters of a message. It may quote input of any length.
const MESSAGE: usize = 4000;
/// Characters of a source line. A built manifest can be one line of megabytes.
const SOURCE_LINE: usize = 200;

/// Shows help, the version or a mistake in the arguments, and gives the exit code.
pub(crate) fn usage(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() {
        // A reader that leaves early is no failure.
        let _ = error.print();
        return ExitCode::SUCCESS;
    }
    // The message quotes the arguments.
    error.to_string().lines().for_each(messages::say);
    ExitCode::from(2)
}

pub(crate) fn problem(problem: &Problem) {
    let shown = |text: &str| printable(&shortened(text, MESSAGE)).into_owned();
    // A configuration's lines are never shown, since one of them may hold a password.
    let in_manifest = problem.code == Some(ErrorKind::InvalidManifest.code());
    let source = problem.location.as_ref().filter(|_| in_manifest).and_then(source);
    let mut diagnostic = MietteDiagnostic::new(match (&problem.location, &source) {
        (Some(location), None) => shown(&format!("{location}: {}", problem.message)),
        _ => shown(&problem.message),
    });
    diagnostic.code = problem.code.map(str::to_owned);
    diagnostic.help = problem.help.as_deref().map(shown);
    let report = match source {
        Some((source, label)) => Report::new(diagnostic.with_label(label)).with_source_code(source),
        None => Report::new(diagnostic),
    };
    let mut text = String::new();
    let handler = GraphicalReportHandler::new().with_wrap_lines(false).with_links(false);
    if handler.render_report(&mut text, report.as_ref()).is_err() {
        text = shown(&problem.message);
    }
    messages::write(&format!("{}\n", text.trim_matches('\n')));
}

/// The manifest's text, made safe to show with no character moved, and the place in it.
fn source(location: &Location) -> Option<(NamedSource<String>, LabeledSpan)> {
    // A pipe cannot be read a second time.
    let path = location.path.as_ref().filter(|path| path.is_file())?;
    if location.column >= SOURCE_LINE {
        return None;
    }
    let file = fs::read_to_string(path).ok()?;
    let lines = file.trim_start_matches('\u{feff}').lines().take(location.line + 1);
    let text: String = lines
        .map(|line| {
            shortened(line, SOURCE_LINE).replace(|c| c != '\t' && is_control(c), "\u{fffd}")
        })
        .map(|line| line + "\n")
        .collect();
    let offset = SourceOffset::from_location(&text, location.line, location.column).offset();
    let name = printable(&path.to_string_lossy()).into_owned();
    Some((NamedSource::new(name, text), LabeledSpan::at_offset(offset, "here")))
}
