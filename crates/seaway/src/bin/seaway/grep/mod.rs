//! `seaway grep`: its options, and the walk over files and folders.

mod lines;
mod reader;

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, Ordering::Relaxed};

use clap::{Args, ColorChoice};
use ignore::overrides::OverrideBuilder;
use ignore::{DirEntry, WalkBuilder, WalkState};
use indicatif::ProgressBar;
use seaway::grammar::{LineRegex, Options};

use crate::files::{self, cannot_print};
use crate::options::Engine;
use crate::progress;
use crate::report::{Failure, Outcome, Reporter, wants_colour};
use lines::Lines;

#[derive(Args)]
#[command(after_help = "Example:\n  seaway grep -n \"<< TODO >> ':'?\" src")]
pub struct Grep {
    /// What stands between the slashes of Raku's /.../
    pattern: String,
    /// Files and folders; by default standard input, or on a terminal the current folder
    paths: Vec<PathBuf>,
    /// Match as if the pattern began with :i
    #[arg(short, long)]
    ignore_case: bool,
    /// Select the lines that do not match
    #[arg(short = 'v', long)]
    invert_match: bool,
    /// Stop after this many selected lines of a file
    #[arg(short, long, value_name = "N")]
    max_count: Option<u64>,

    /// Print the number of selected lines
    #[arg(short, long)]
    count: bool,
    /// Print the number of matches
    #[arg(long)]
    count_matches: bool,
    /// Print only the names of files with a selected line
    #[arg(short = 'l', long)]
    files_with_matches: bool,
    /// Print only the names of files without one
    #[arg(short = 'L', long, conflicts_with = "files_with_matches")]
    files_without_match: bool,
    /// Print nothing, and stop at the first selected line
    #[arg(short, long)]
    quiet: bool,
    /// Print each match on a line of its own
    #[arg(short, long)]
    only_matching: bool,
    /// Print line numbers
    #[arg(short = 'n', long)]
    line_number: bool,
    /// Print the file's name even if there is only one
    #[arg(short = 'H', long)]
    with_filename: bool,
    /// Never print file names before lines
    #[arg(long, overrides_with = "with_filename")]
    no_filename: bool,
    /// Also print this many lines after each selected line
    #[arg(short = 'A', long, value_name = "N")]
    after_context: Option<usize>,
    /// Also print this many lines before each selected line
    #[arg(short = 'B', long, value_name = "N")]
    before_context: Option<usize>,
    /// Also print this many lines on both sides
    #[arg(short = 'C', long, value_name = "N", default_value_t)]
    context: usize,
    /// When to colour the output
    #[arg(long, alias = "colour", value_name = "WHEN", default_value_t)]
    color: ColorChoice,

    /// In folders, search only files that match this glob, or with ! before it, that do not
    #[arg(short, long)]
    glob: Vec<String>,
    /// Search hidden files and folders too
    #[arg(long)]
    hidden: bool,
    /// Pay no heed to .gitignore and .ignore
    #[arg(long)]
    no_ignore: bool,
    /// Search binary files as if they were text
    #[arg(short = 'a', long)]
    text: bool,
    /// Search a folder's files one by one, in order of name
    #[arg(long)]
    sort: bool,
    /// Accepted for grep's sake: folders are always searched
    #[arg(short, long, hide = true)]
    recursive: bool,
    /// What runs the code
    #[arg(long, value_enum, default_value_t)]
    engine: Engine,
}

/// One run of the command, which all threads share.
struct Job<'a> {
    options: &'a Grep,
    regex: LineRegex,
    reporter: &'a Reporter,
    bar: ProgressBar,
    shows_names: bool,
    has_colour: bool,
    has_selected: AtomicBool,
    /// The exit status of the worst error so far, and how many there were.
    error: AtomicU8,
    errors: AtomicUsize,
    is_output_closed: AtomicBool,
    /// Whether lines have been printed. It is held while a file's lines are.
    has_printed: Mutex<bool>,
}

impl Grep {
    pub fn execute(mut self, reporter: &Reporter) -> Outcome {
        let options = Options::default()
            .ignore_case(self.ignore_case)
            .interpret(self.engine == Engine::Interp);
        let regex = LineRegex::with_options(&self.pattern, &options)?;
        reporter.report(&regex.warnings());
        if self.paths.is_empty() {
            self.paths.push(if io::stdin().is_terminal() { "." } else { "-" }.into());
        }
        let is_many = self.paths.len() > 1 || self.paths[0].is_dir();
        let job = Job {
            options: &self,
            regex,
            reporter,
            bar: self.progress_bar(),
            shows_names: (is_many || self.with_filename) && !self.no_filename,
            has_colour: match self.color {
                ColorChoice::Auto => wants_colour(io::stdout()),
                choice => choice == ColorChoice::Always,
            },
            has_selected: false.into(),
            error: 0.into(),
            errors: 0.into(),
            is_output_closed: false.into(),
            has_printed: false.into(),
        };
        let mut buffer = Vec::new();
        for path in self.paths.iter().take_while(|_| !job.is_over()) {
            job.note(if path.is_dir() {
                job.walk(path)
            } else {
                job.search_named(path, &mut buffer)
            });
        }
        reporter.count_omitted(job.errors.load(Relaxed));
        let has_selected = job.has_selected.load(Relaxed);
        Ok(match job.error.load(Relaxed) {
            error if error == 0 || has_selected && self.quiet => {
                ExitCode::from(u8::from(!has_selected))
            }
            error => error.into(),
        })
    }

    fn progress_bar(&self) -> ProgressBar {
        if !io::stderr().is_terminal() || !self.quiet && progress::would_garble_results() {
            ProgressBar::hidden()
        } else if self.paths.iter().any(|path| path.is_dir()) {
            progress::counter()
        } else {
            progress::bar(self.paths.len())
        }
    }

    /// How many lines are printed before and after a selected one.
    fn context_lines(&self) -> [usize; 2] {
        let is_wanted = self.prints_lines() && !self.only_matching;
        [self.before_context, self.after_context]
            .map(|lines| lines.unwrap_or(self.context) * usize::from(is_wanted))
    }

    fn prints_lines(&self) -> bool {
        !(self.count || self.count_matches || self.needs_one_line())
    }

    fn needs_one_line(&self) -> bool {
        self.files_with_matches || self.files_without_match || self.quiet
    }
}

impl Job<'_> {
    /// Searches a file that the command line names, printing as it goes.
    fn search_named(&self, path: &Path, buffer: &mut Vec<u8>) -> Result<(), Failure> {
        self.bar.inc(1);
        let (name, input) = match files::is_standard_stream(path) {
            true => (Path::new("<stdin>"), duplicate(io::stdin())?),
            false => (path, open(path)?),
        };
        if self.options.prints_lines() && is_output(&input) {
            return Err(Failure::usage(format!("{} is also the output", name.display())));
        }
        let mut has_printed = self.has_printed.lock().expect("no thread panics");
        let mut out = files::buffered_output();
        let mut lines = Lines::new(self, name, true, *has_printed, &mut out);
        let result = reader::read(input, buffer, &mut lines);
        *has_printed |= lines.has_printed();
        result
    }

    fn walk(&self, folder: &Path) -> Result<(), Failure> {
        let refused = |error: ignore::Error| Failure::usage(error.to_string());
        let mut globs = OverrideBuilder::new(std::env::current_dir().unwrap_or_default());
        for glob in &self.options.glob {
            globs.add(glob).map_err(refused)?;
        }
        let mut walk = WalkBuilder::new(folder);
        walk.standard_filters(!self.options.no_ignore)
            .hidden(!self.options.hidden)
            .require_git(is_in_repository(folder));
        walk.overrides(globs.build().map_err(refused)?).skip_stdout(true);
        let visitor = || {
            let mut buffer = Vec::new();
            move |entry: Result<DirEntry, ignore::Error>| {
                self.note(
                    entry.map_err(refused).and_then(|entry| self.search_found(&entry, &mut buffer)),
                );
                if self.is_over() { WalkState::Quit } else { WalkState::Continue }
            }
        };
        if self.options.sort {
            walk.sort_by_file_name(Ord::cmp)
                .build()
                .map(visitor())
                .find(|state| *state == WalkState::Quit);
        } else {
            walk.build_parallel().run(|| Box::new(visitor()));
        }
        Ok(())
    }

    /// Searches a file of a folder, and prints its lines all together.
    fn search_found(&self, entry: &DirEntry, buffer: &mut Vec<u8>) -> Result<(), Failure> {
        if !entry.file_type().is_some_and(|kind| kind.is_file()) {
            return Ok(());
        }
        self.bar.inc(1);
        let name = entry.path().strip_prefix(".").unwrap_or(entry.path());
        let mut out = Vec::new();
        let result = reader::read(
            open(entry.path())?,
            buffer,
            &mut Lines::new(self, name, false, false, &mut out),
        );
        if !out.is_empty() {
            let mut has_printed = self.has_printed.lock().expect("no thread panics");
            let is_apart = std::mem::replace(&mut *has_printed, true)
                && self.options.context_lines() != [0, 0];
            let gap = if is_apart { lines::GAP } else { "" };
            io::stdout().write_all(gap.as_bytes()).map_err(cannot_print)?;
            files::print(&out)?;
        }
        result
    }

    /// Reports an error, after which the other files are still searched.
    fn note(&self, result: Result<(), Failure>) {
        let Err(failure) = result else { return };
        let Some((error, status)) = failure.into_report() else {
            return self.is_output_closed.store(true, Relaxed);
        };
        if self.errors.fetch_add(1, Relaxed) < self.reporter.error_limit() {
            self.bar.suspend(|| self.reporter.report(error.diagnostics()));
        }
        self.error.fetch_max(status, Relaxed);
    }

    fn is_over(&self) -> bool {
        self.is_output_closed.load(Relaxed) || self.options.quiet && self.has_selected.load(Relaxed)
    }
}

fn open(path: &Path) -> Result<File, Failure> {
    File::open(path).map_err(|error| Failure::io(&format!("read {}", path.display()), &error))
}

fn duplicate(stream: impl AsFd) -> Result<File, Failure> {
    let file = stream.as_fd().try_clone_to_owned().map(File::from);
    file.map_err(|error| Failure::io("read <stdin>", &error))
}

/// Whether an input is the plain file that standard output goes to, and would grow as it is read.
fn is_output(input: &File) -> bool {
    let identity = |file: &File| {
        let metadata = file.metadata().ok().filter(|metadata| metadata.is_file())?;
        Some((metadata.dev(), metadata.ino()))
    };
    let output = duplicate(io::stdout()).ok().as_ref().and_then(identity);
    output.is_some() && output == identity(input)
}

/// Inside a repository, git's ignore files count only from its root down.
fn is_in_repository(folder: &Path) -> bool {
    let folder = folder.canonicalize().unwrap_or_default();
    folder.ancestors().any(|above| above.join(".git").exists())
}
