//! The bar that a terminal shows during work over several files.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar on standard error, which is hidden unless that is a terminal, and goes when dropped.
/// Whatever else is printed meanwhile belongs inside its `suspend`.
pub fn bar(files: usize) -> ProgressBar {
    if files < 2 {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {eta} left");
    ProgressBar::new(files as u64)
        .with_style(style.expect("the template is well formed"))
        .with_finish(ProgressFinish::AndClear)
}
