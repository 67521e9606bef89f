//! Notes, warnings and questions on standard error.

use std::fmt;
use std::io::{self, IsTerminal, Write};

use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, SubscriberExt};

use super::text::printable;
use crate::failure::{Failure, Result};

/// One line, with its control characters escaped.
pub(crate) fn say(message: &str) {
    write(&format!("{}\n", printable(message)));
}

pub(super) fn write(text: &str) {
    // With standard error gone there is nowhere left to complain.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// A number with a noun that takes an s, such as "1 record".
pub(crate) fn some(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}

pub(crate) fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Fails unless the person at the terminal agrees. `action` reads like "delete every key".
pub(crate) fn confirm(action: &str) -> Result {
    if !can_ask() {
        let failure =
            Failure::new(format!("this would {action}, and there is no terminal to ask on"));
        return Err(failure.with_help("pass --yes to go ahead"));
    }
    write(&format!("This will {}. Go ahead? [y/N] ", printable(action)));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).map_err(|cause| Failure::io("read the answer", &cause))?;
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Failure::new("stopped, with nothing changed")),
    }
}

/// A line that the person at the terminal types unseen.
pub(crate) fn ask_secret(prompt: &str) -> Result<String> {
    write(&format!("{}: ", printable(prompt)));
    console::Term::stderr()
        .read_secure_line()
        .map_err(|cause| Failure::io("read the answer", &cause))
}

/// Shows what CubbyDB logs as a warning or worse, from now on.
pub(crate) fn show_warnings() {
    let ours = Targets::new().with_target("cubbydb", Level::WARN);
    let subscriber = tracing_subscriber::registry().with(Warnings).with(ours);
    // This fails only when it is called twice.
    let _ = tracing::subscriber::set_global_default(subscriber);
}

struct Warnings;

impl<S: Subscriber> Layer<S> for Warnings {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let (mut message, mut details) = (String::new(), Vec::new());
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| match field.name() {
            "message" => message = format!("{value:?}"),
            name => details.push(format!("{name} {value:?}")),
        });
        if !details.is_empty() {
            message = format!("{message} ({})", details.join(", "));
        }
        say(&format!("warning: {message}"));
    }
}
