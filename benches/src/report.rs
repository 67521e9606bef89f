//! Prints figures as Markdown tables.

use crate::{Pair, Result};

/// Whether to run a section: `cargo bench -- NAME...` runs only those named.
pub fn selected(section: &str) -> bool {
    let mut named =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).peekable();
    named.peek().is_none() || named.any(|name| name == section)
}

/// Starts a table.
pub fn heading(title: &str, subject: &str, reference: &str) {
    println!("\n| {title} | {subject} | {reference} | Ratio |\n|---|--:|--:|--:|");
}

/// Prints one row. The ratio is how many times as long the subject takes.
pub fn report(name: &str, pair: Pair) {
    let (Pair { subject, reference }, ratio) = (pair, pair.ratio());
    let digits = if ratio < 0.1 { 3 } else { 2 };
    println!("| {name} | {subject:.1?} | {reference:.1?} | {ratio:.digits$} |");
}

/// The most memory that this process has held, in MB. It bounds the heap, SQLite's included. Linux only.
pub fn peak_memory() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .ok_or("no VmHWM in the status")?;
    Ok(line.trim().trim_end_matches(" kB").parse::<f64>()? * 1024.0 / 1e6)
}
