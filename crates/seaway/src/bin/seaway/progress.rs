//! The bar that a terminal shows during work over several files.
//!
//! It is on standard error, is hidden unless that is a terminal, and goes when dropped. Whatever
//! else is printed meanwhile belongs inside its `suspend`.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar for so many files. One file needs none.
pub fn bar(files: usize) -> ProgressBar {
    if files < 2 {
        return ProgressBar::hidden();
    }
    styled(ProgressBar::new(files as u64), "{wide_bar} {pos}/{len} files, {eta} left")
}

/// A count of files, for a walk whose end is not known.
pub fn counter() -> ProgressBar {
    styled(ProgressBar::no_length(), "{spinner} {human_pos} files")
}

/// Whether results that are printed as they come could land on the bar. Those that go into a
/// pipe often do, by way of a pager or a filter.
pub fn would_garble_results() -> bool {
    let output = io::stdout().as_fd().try_clone_to_owned().map(File::from);
    let kind = output.and_then(|file| file.metadata()).map(|metadata| metadata.file_type());
    io::stdout().is_terminal() || !kind.is_ok_and(|kind| kind.is_file() || kind.is_char_device())
}

fn styled(bar: ProgressBar, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is well formed");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
