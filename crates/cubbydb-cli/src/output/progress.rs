//! Progress on standard error. It is drawn on a terminal only, and is gone when the work ends.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Bytes read, out of `total` if that is known.
pub(crate) fn bytes(total: Option<u64>) -> ProgressBar {
    match total {
        Some(total) => {
            styled(ProgressBar::new(total), "{wide_bar} {bytes}/{total_bytes}, {eta} left")
        }
        None => styled(ProgressBar::no_length(), "{spinner} {bytes}"),
    }
}

/// Documents so far.
pub(crate) fn documents() -> ProgressBar {
    styled(ProgressBar::no_length(), "{spinner} {human_pos} documents")
}

fn styled(bar: ProgressBar, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| bar.style());
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
