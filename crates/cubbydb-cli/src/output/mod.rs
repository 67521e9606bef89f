//! Results on standard output: tables for people, JSON for programs.

pub(crate) mod documents;
pub(crate) mod indexes;
pub(crate) mod messages;
pub(crate) mod progress;
pub(crate) mod report;
mod text;

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use comfy_table::{ContentArrangement, Table};
use serde::Serialize;

use self::text::printable;
use crate::failure::{Failure, Result};

pub(crate) struct Output {
    stdout: BufWriter<Stdout>,
    terminal: bool,
    json: bool,
}

impl Output {
    pub(crate) fn new(json: bool) -> Self {
        let stdout = io::stdout();
        let terminal = stdout.is_terminal();
        let stdout = BufWriter::with_capacity(64 * 1024, stdout);
        Self { stdout, terminal, json: json || !terminal }
    }

    /// Whether results are wanted as JSON, and not as tables.
    pub(crate) fn wants_json(&self) -> bool {
        self.json
    }

    pub(crate) fn is_terminal(&self) -> bool {
        self.terminal
    }

    /// One line. On a terminal its control characters are escaped, in a way that keeps JSON valid.
    pub(crate) fn line(&mut self, line: &str) -> Result {
        let line = if self.terminal { printable(line) } else { line.into() };
        writeln!(self.stdout, "{line}").map_err(refusal)
    }

    /// One line of JSON.
    pub(crate) fn json(&mut self, value: &impl Serialize) -> Result {
        self.line(&serde_json::to_string(value).map_err(|cause| refusal(cause.into()))?)
    }

    /// One line of JSON for a program that follows the output. Unicode's two separators are escaped,
    /// since Node's `readline` ends a line at them. Elsewhere a document keeps its text.
    pub(crate) fn message(&mut self, json: &str) -> Result {
        if json.contains('\u{2028}') || json.contains('\u{2029}') {
            return self.line(&json.replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029"));
        }
        self.line(json)
    }

    /// `value` for a program, and `sentence` for a person.
    pub(crate) fn json_or(&mut self, value: &impl Serialize, sentence: &str) -> Result {
        if self.json { self.json(value) } else { self.line(sentence) }
    }

    /// Stored text: as a JSON string for a program, or with `raw` exactly as it is.
    pub(crate) fn text(&mut self, text: &str, raw: bool) -> Result {
        if raw && !self.terminal {
            return self.stdout.write_all(text.as_bytes()).map_err(refusal);
        }
        if self.json && !raw {
            self.json(&text)
        } else {
            text.lines().try_for_each(|line| self.line(line))
        }
    }

    /// A table as wide as the terminal at most. Long cells wrap.
    pub(crate) fn table(
        &mut self,
        header: impl IntoIterator<Item: AsRef<str>>,
        rows: impl IntoIterator<Item: IntoIterator<Item: AsRef<str>>>,
    ) -> Result {
        let mut table = Table::new();
        table.load_style(comfy_table::presets::UTF8_FULL_CONDENSED);
        table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width());
        table.set_header(cells(header)).add_rows(rows.into_iter().map(cells));
        table.lines().try_for_each(|line| self.line(&line))?;
        // A message on standard error may follow, and belongs below the table.
        self.flush()
    }

    pub(crate) fn flush(&mut self) -> Result {
        self.stdout.flush().map_err(refusal)
    }
}

fn cells(row: impl IntoIterator<Item: AsRef<str>>) -> Vec<String> {
    row.into_iter().map(|cell| printable(cell.as_ref()).into_owned()).collect()
}

/// The terminal's columns.
fn width() -> u16 {
    terminal_size::terminal_size().map_or(100, |(width, _)| width.0)
}

fn refusal(cause: io::Error) -> Failure {
    match cause.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::io("write to standard output", &cause),
    }
}
