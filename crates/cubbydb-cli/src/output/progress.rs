//! Progress on standard error. It is drawn on a terminal only, and is gone when the work ends.

use cubbydb::archive::Transfer;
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

/// For work that cannot tell how far it is.
pub(crate) fn spinner(activity: &'static str) -> ProgressBar {
    let bar = styled(ProgressBar::no_length(), "{spinner} {msg}, {elapsed}").with_message(activity);
    bar.enable_steady_tick(std::time::Duration::from_millis(100));
    bar
}

/// Does some work, with a spinner once that takes a while.
pub(crate) async fn during<T>(activity: &'static str, work: impl Future<Output = T>) -> T {
    let mut work = std::pin::pin!(work);
    if let Ok(done) = tokio::time::timeout(std::time::Duration::from_millis(500), &mut work).await {
        return done;
    }
    let _shown = spinner(activity);
    work.await
}

/// Records so far, after some words.
pub(crate) fn records(activity: &'static str) -> ProgressBar {
    styled(spinner(activity), "{spinner} {msg} {human_pos} records")
}

/// Settings whose progress shows as a bar, until they are dropped.
pub(crate) fn transfer() -> Transfer {
    let bar = styled(ProgressBar::no_length(), "{msg} {wide_bar} {human_pos}/{human_len} records");
    Transfer::new().on_progress(move |progress| {
        bar.set_length(progress.total);
        bar.set_position(progress.done);
        bar.set_message(format!("{:?}", progress.stage));
    })
}

fn styled(bar: ProgressBar, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| bar.style());
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
