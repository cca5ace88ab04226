//! `seaway grep`: the walk over files and folders.

mod matcher;
mod options;
mod output;
mod search;

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use grep_searcher::Searcher;
use ignore::overrides::OverrideBuilder;
use ignore::types::{Types, TypesBuilder};
use ignore::{DirEntry, WalkBuilder, WalkState};
use indicatif::ProgressBar;
use seaway::grammar::{LineRegex, Regex};
use serde_json::json;

pub use options::{Grep, join_optional_values};

use crate::files;
use crate::progress;
use crate::report::{Failure, Outcome, Reporter};
use matcher::Pattern;
use options::{Order, Report};
use search::{Input, Plan};

/// One run of the command, which all threads share.
struct Job<'a> {
    options: &'a Grep,
    plan: Plan<'a>,
    types: Types,
    reporter: &'a Reporter,
    bar: ProgressBar,
    has_selected: AtomicBool,
    /// The exit status of the worst error so far, and how many there were.
    error: AtomicU8,
    errors: AtomicUsize,
    is_output_closed: AtomicBool,
}

impl Grep {
    pub fn execute(mut self, reporter: &Reporter) -> Outcome {
        let (began, types) = (Instant::now(), self.file_types()?);
        if self.type_list {
            let lines = types
                .definitions()
                .iter()
                .map(|kind| format!("{}: {}\n", kind.name(), kind.globs().join(", ")));
            return files::print(String::from_iter(lines).as_bytes()).map(|()| ExitCode::SUCCESS);
        }
        let patterns = self.take_patterns()?;
        let pattern = match self.multiline {
            true => Pattern::Text(Regex::any_of(&patterns, &self.regex_options())?),
            false => Pattern::Lines(LineRegex::any_of(&patterns, &self.regex_options())?),
        };
        reporter.report(&pattern.regex().warnings());
        if self.paths.is_empty() {
            self.paths.push(
                if self.report() != Report::Name && has_piped_input() { "-" } else { "." }.into(),
            );
        }
        let job = Job {
            options: &self,
            plan: Plan::new(&self, pattern, self.paths.len() > 1 || self.paths[0].is_dir()),
            types,
            reporter,
            bar: self.progress_bar(),
            has_selected: false.into(),
            error: 0.into(),
            errors: 0.into(),
            is_output_closed: false.into(),
        };
        let mut searcher = job.plan.searcher.build();
        for path in self.paths.iter().take_while(|_| !job.is_over()) {
            job.note(if path.is_dir() {
                job.walk(path)
            } else {
                job.search_named(path, &mut searcher)
            });
        }
        if self.report() == Report::Json {
            job.note(job.print_summary(began.elapsed()));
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

    fn file_types(&self) -> Result<Types, Failure> {
        if self.types.is_empty() && self.type_not.is_empty() && !self.type_list {
            return Ok(Types::empty());
        }
        let mut types = TypesBuilder::new();
        types.add_defaults();
        self.types.iter().for_each(|name| _ = types.select(name));
        self.type_not.iter().for_each(|name| _ = types.negate(name));
        types.build().map_err(refused)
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
}

impl Job<'_> {
    /// Searches a file that the command line names, printing as it goes.
    fn search_named(&self, path: &Path, searcher: &mut Searcher) -> Result<(), Failure> {
        self.bar.inc(1);
        let (name, file) = match files::is_standard_stream(path) {
            true => (Path::new("<stdin>"), duplicate(io::stdin())?),
            false => (path, open(path)?),
        };
        match self.options.report() {
            Report::Name => self.list(name),
            Report::Lines | Report::Json if is_output(&file) => {
                Err(Failure::usage(format!("{} is also the output", name.display())))
            }
            _ => self.search(searcher, &Input { file, name, is_named: true }),
        }
    }

    fn walk(&self, folder: &Path) -> Result<(), Failure> {
        let options = self.options;
        let mut globs = OverrideBuilder::new(std::env::current_dir().unwrap_or_default());
        for glob in &options.glob {
            globs.add(glob).map_err(refused)?;
        }
        let heeds_ignores = !options.no_ignore && options.unrestricted == 0;
        let mut walk = WalkBuilder::new(folder);
        walk.standard_filters(heeds_ignores)
            .hidden(!options.hidden && options.unrestricted < 2)
            .require_git(is_in_repository(folder))
            .overrides(globs.build().map_err(refused)?)
            .types(self.types.clone())
            .follow_links(options.follow)
            .max_depth(options.max_depth)
            .threads(options.threads)
            .skip_stdout(true);
        let visitor = || {
            let mut searcher = self.plan.searcher.build();
            move |entry: Result<DirEntry, ignore::Error>| {
                self.note(
                    entry
                        .map_err(refused)
                        .and_then(|entry| self.search_found(&entry, &mut searcher)),
                );
                if self.is_over() { WalkState::Quit } else { WalkState::Continue }
            }
        };
        if options.sort == Order::Path {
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
    fn search_found(&self, entry: &DirEntry, searcher: &mut Searcher) -> Result<(), Failure> {
        if !entry.file_type().is_some_and(|kind| kind.is_file()) {
            return Ok(());
        }
        self.bar.inc(1);
        let name = entry.path().strip_prefix(".").unwrap_or(entry.path());
        match self.options.report() {
            Report::Name => self.list(name),
            _ => self.search(searcher, &Input { file: open(entry.path())?, name, is_named: false }),
        }
    }

    fn search(&self, searcher: &mut Searcher, input: &Input) -> Result<(), Failure> {
        let result = self.plan.search(searcher, input);
        // Only what has been selected can find the output closed.
        if matches!(result, Ok(true) | Err(Failure::ClosedPipe)) {
            self.has_selected.store(true, Relaxed);
        }
        result.map(drop)
    }

    fn list(&self, name: &Path) -> Result<(), Failure> {
        self.has_selected.store(true, Relaxed);
        if self.options.quiet { Ok(()) } else { self.plan.print_name(name) }
    }

    fn print_summary(&self, elapsed: Duration) -> Result<(), Failure> {
        let elapsed = json!({
            "secs": elapsed.as_secs(),
            "nanos": elapsed.subsec_nanos(),
            "human": format!("{:0.6}s", elapsed.as_secs_f64()),
        });
        let stats = self.plan.stats.lock().expect("no thread panics");
        let summary =
            json!({ "type": "summary", "data": { "elapsed_total": elapsed, "stats": *stats } });
        files::print(format!("{summary}\n").as_bytes())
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

fn refused(error: ignore::Error) -> Failure {
    Failure::usage(error.to_string())
}

/// Whether standard input is a file, a pipe or a socket, and not a terminal or another device.
fn has_piped_input() -> bool {
    let kind = duplicate(io::stdin())
        .ok()
        .and_then(|file| file.metadata().ok())
        .map(|data| data.file_type());
    kind.is_some_and(|kind| kind.is_file() || kind.is_fifo() || kind.is_socket())
}
