//! Prints figures as Markdown tables.

use crate::{Pair, Result};

/// What the ratio of subject to reference should be.
#[derive(Debug, Clone, Copy)]
pub enum Target {
    /// The subject takes at most this many times as long.
    AtMost(f64),
    /// The subject is at least this many times as fast.
    Faster(f64),
    /// The figure is for information.
    None,
}

/// Whether to run a section: `cargo bench -- NAME...` runs only those named.
pub fn selected(section: &str) -> bool {
    let mut named =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).peekable();
    named.peek().is_none() || named.any(|name| name == section)
}

/// Starts a table.
pub fn heading(title: &str, subject: &str, reference: &str) {
    println!("\n| {title} | {subject} | {reference} | Ratio | Target |\n|---|--:|--:|--:|---|");
}

/// Prints one row.
pub fn report(name: &str, pair: Pair, target: Target) {
    let (Pair { subject, reference }, ratio) = (pair, pair.ratio());
    let verdict = |met| if met { "" } else { ", missed" };
    let (ratio, target) = match target {
        Target::AtMost(most) => {
            (format!("{ratio:.2}"), format!("at most {most}{}", verdict(ratio <= most)))
        }
        Target::Faster(least) => {
            let speed = ratio.recip();
            (format!("{speed:.1}× faster"), format!("at least {least}×{}", verdict(speed >= least)))
        }
        Target::None => (format!("{ratio:.2}"), String::new()),
    };
    println!("| {name} | {subject:.1?} | {reference:.1?} | {ratio} | {target} |");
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
