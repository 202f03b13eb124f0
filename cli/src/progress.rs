//! The progress bar.

use indicatif::{ProgressBar, ProgressStyle};

/// A bar on stderr if that is a terminal. It goes when it is dropped.
pub fn bar(action: &'static str, bytes: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} [{wide_bar}] {percent:>3}%, {eta} left")
        .expect("the template is valid")
        .progress_chars("=> ");
    ProgressBar::new(bytes).with_style(style).with_prefix(action)
}
