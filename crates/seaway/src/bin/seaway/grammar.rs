//! `seaway match` and `seaway parse`.

use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use encoding_rs_io::DecodeReaderBytesBuilder;
use seaway::grammar::{Grammar, MatchError, Options, Regex, Trace, Tree};
use serde_json::json;

use crate::files::{self, cannot_print};
use crate::options::{Engine, Imports};
use crate::progress;
use crate::report::{Failure, Outcome, Reporter};

#[derive(Args)]
#[command(
    after_help = "Example:\n  seaway match --all '$<key>=\\w+ \"=\" (\\d+)' --text 'a=1 b=2'"
)]
pub struct Match {
    /// What stands between the slashes of Raku's /.../, or with -P a pattern of Perl's
    pattern: String,
    /// The text to search; by default, standard input
    file: Option<PathBuf>,
    /// Search this text in place of a file
    #[arg(long, conflicts_with = "file", allow_hyphen_values = true)]
    text: Option<String>,
    /// Print every match that does not overlap an earlier one
    #[arg(long)]
    all: bool,
    /// Read the pattern in Perl's notation
    #[arg(short = 'P', long, aliases = ["pcre2", "perl-regexp"])]
    perl: bool,
    /// Match as if the pattern began with :i
    #[arg(short, long)]
    ignore_case: bool,
    /// How to print a match
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    running: Running,
}

#[derive(Args)]
#[command(after_help = "Examples:
  seaway parse json.raku settings.json --format json
  seaway parse json.raku settings.json --format html > settings.html")]
pub struct Parse {
    /// The file that declares the grammar
    #[arg(value_name = "GRAMMAR.raku")]
    source: PathBuf,
    /// The texts to parse; by default, standard input
    files: Vec<PathBuf>,
    /// Parse this text in place of files
    #[arg(long, conflicts_with = "files", allow_hyphen_values = true)]
    text: Option<String>,
    #[command(flatten)]
    start: Start,
    #[command(flatten)]
    imports: Imports,
    /// How to print a tree
    #[arg(long, value_enum, default_value_t)]
    format: ParseFormat,
    #[command(flatten)]
    running: Running,
}

// The options that pick a grammar and a rule of a file.
#[derive(Args)]
pub struct Start {
    /// The grammar to use, in place of the file's last
    #[arg(long, value_name = "NAME")]
    grammar: Option<String>,
    /// The rule to start with, in place of TOP
    #[arg(long)]
    rule: Option<String>,
}

impl Start {
    pub fn options(&self, imports: &Imports) -> Options {
        let options = imports.folders.iter().fold(Options::default(), Options::include);
        self.rule.iter().fold(self.grammar.iter().fold(options, Options::grammar), Options::rule)
    }
}

#[derive(Args)]
struct Running {
    /// Show each rule that is tried, and its result, on standard error
    #[arg(long)]
    trace: bool,
    /// What runs the code
    #[arg(long, value_enum, default_value_t)]
    engine: Engine,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    /// An outline, for people
    #[default]
    Tree,
    /// One line of JSON
    Json,
    /// Nothing
    None,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum ParseFormat {
    /// An outline, for people
    #[default]
    Tree,
    /// One line of JSON
    Json,
    /// A web page with the text, its tree or its failure, and each rule's work and diagram
    Html,
    /// Nothing
    None,
}

impl Match {
    pub fn execute(self, reporter: &Reporter) -> Outcome {
        let options = Options::default()
            .perl(self.perl)
            .ignore_case(self.ignore_case)
            .interpret(self.running.engine == Engine::Interp);
        let regex = Regex::with_options(&self.pattern, &options)?;
        reporter.report(&regex.warnings());
        let (name, text) =
            read_text(self.text.as_deref(), self.file.as_deref().unwrap_or(Path::new("-")))?;
        self.running.show_trace(&name, || regex.trace(&text))?;
        let (mut out, mut status) = (files::buffered_output(), ExitCode::FAILURE);
        for found in regex.find_iter(&text).take(if self.all { usize::MAX } else { 1 }) {
            self.format
                .print(&found.map_err(|error| Failure::Trap(error.in_file(&name)))?, &mut out)?;
            status = ExitCode::SUCCESS;
        }
        out.flush().map(|()| status).map_err(cannot_print)
    }
}

impl Parse {
    pub fn execute(mut self, reporter: &Reporter) -> Outcome {
        let options =
            self.start.options(&self.imports).interpret(self.running.engine == Engine::Interp);
        let grammar = Grammar::with_options(
            files::input_name(&self.source),
            files::read(&self.source)?,
            &options,
        )?;
        reporter.report(&grammar.warnings());
        if self.files.is_empty() {
            self.files.push("-".into());
        } else if self.files.len() > 1 && self.format == ParseFormat::Html {
            return Err(Failure::usage("a page shows one text; give `--format html` one file"));
        }
        let (mut out, mut worst) = (files::buffered_output(), 0);
        let is_in_the_way = self.running.trace
            || self.format != ParseFormat::None && progress::would_garble_results();
        let bar = progress::bar(if is_in_the_way { 0 } else { self.files.len() });
        let mut errors = 0;
        for path in bar.wrap_iter(self.files.iter()) {
            let (error, status) = match self.parse(&grammar, path, &mut out) {
                Ok(None) => continue,
                Ok(Some(mismatch)) => (mismatch, 1),
                Err(failure) => failure.into_report().ok_or(Failure::ClosedPipe)?,
            };
            if self.names_files_in_json() {
                print_failure(path, &error, &mut out).map_err(cannot_print)?;
            }
            errors += 1;
            if errors <= reporter.error_limit() {
                bar.suspend(|| reporter.report(error.diagnostics()));
            }
            worst = status.max(worst);
        }
        reporter.count_omitted(errors);
        Ok(worst.into())
    }

    fn names_files_in_json(&self) -> bool {
        self.format == ParseFormat::Json && self.files.len() > 1
    }

    /// Prints the tree of one file, or gives the reason that it has none.
    fn parse(
        &self,
        grammar: &Grammar,
        path: &Path,
        out: &mut impl Write,
    ) -> Result<Option<seaway::Error>, Failure> {
        let (name, text) = read_text(self.text.as_deref(), path)?;
        self.running.show_trace(&name, || grammar.trace(&text))?;
        if self.format == ParseFormat::Html {
            let page = grammar.html(&name, &text);
            files::print(page.map_err(|error| stopped(&error, &name))?.as_bytes())?;
        }
        let tree = match grammar.parse(&text) {
            Ok(tree) => tree,
            Err(error @ MatchError::Failed(_)) => return Ok(Some(error.in_file(&name))),
            Err(error) => return Err(stopped(&error, &name)),
        };
        if self.files.len() > 1 && self.format == ParseFormat::Tree {
            writeln!(out, "{name}:").map_err(cannot_print)?;
        }
        match self.format {
            ParseFormat::Tree => Format::Tree.print(&tree, out)?,
            ParseFormat::Json if self.names_files_in_json() => {
                print_with_name(&name, &tree, out).map_err(cannot_print)?;
            }
            ParseFormat::Json => Format::Json.print(&tree, out)?,
            ParseFormat::Html | ParseFormat::None => {}
        }
        out.flush().map(|()| None).map_err(cannot_print)
    }
}

/// An unknown rule is a fault of the grammar's, and no limit.
fn stopped(error: &MatchError, name: &str) -> Failure {
    match error {
        MatchError::UnknownRule(_) => Failure::Input(error.in_file(name)),
        _ => Failure::Trap(error.in_file(name)),
    }
}

/// A tree's line of JSON, with its file as the first key.
fn print_with_name(name: &str, tree: &Tree, out: &mut impl Write) -> io::Result<()> {
    let mut object = Vec::new();
    tree.root().write_json(&mut object)?;
    write!(out, "{{\"file\":{},", json!(name))?;
    out.write_all(&object[1..])?;
    writeln!(out)
}

/// The line of JSON for a file that has no tree.
fn print_failure(path: &Path, error: &seaway::Error, out: &mut impl Write) -> io::Result<()> {
    let error = error.diagnostics().first().map(|error| {
        json!({ "message": error.message(), "line": error.line(), "column": error.column() })
    });
    writeln!(out, "{}", json!({ "file": files::input_name(path), "error": error }))?;
    out.flush()
}

impl Format {
    fn print(self, tree: &Tree, out: &mut impl Write) -> Result<(), Failure> {
        match self {
            Format::Tree => writeln!(out, "{}", tree.root()),
            Format::Json => tree.root().write_json(out).and_then(|()| writeln!(out)),
            Format::None => Ok(()),
        }
        .map_err(cannot_print)
    }
}

impl Running {
    fn show_trace<'t>(
        &self,
        name: &str,
        trace: impl FnOnce() -> Result<Trace<'t>, MatchError>,
    ) -> Result<(), Failure> {
        if self.trace {
            let trace = trace().map_err(|error| Failure::Trap(error.in_file(name)))?;
            // A trace that nobody reads to its end is no reason to withhold the result.
            _ = write!(BufWriter::new(io::stderr().lock()), "{trace}");
        }
        Ok(())
    }
}

/// An input, and how many bytes to expect of it.
fn open(path: &Path) -> io::Result<(Box<dyn Read>, usize)> {
    if files::is_standard_stream(path) {
        return Ok((Box::new(io::stdin()), 0));
    }
    let file = std::fs::File::open(path)?;
    let size = file.metadata()?.len().min(seaway_source::MAX_SOURCE_BYTES as u64);
    Ok((Box::new(file), size as usize))
}

/// The name and the content of a text that was given on the command line, or else of a file.
fn read_text(given: Option<&str>, path: &Path) -> Result<(String, String), Failure> {
    if let Some(text) = given {
        return Ok(("<text>".to_owned(), text.to_owned()));
    }
    let name = files::input_name(path);
    let unreadable = |error| Failure::io(&format!("read {name}"), &error);
    let (input, size) = open(path).map_err(unreadable)?;
    let mut bytes = Vec::with_capacity(size);
    let mut decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(input);
    decoder.read_to_end(&mut bytes).map_err(unreadable)?;
    match String::from_utf8(bytes) {
        Ok(text) => Ok((name, text)),
        Err(error) => {
            let offset = error.utf8_error().valid_up_to();
            let byte = error.as_bytes()[offset];
            Err(Failure::usage(format!(
                "{name} is not UTF-8: the byte 0x{byte:02X} at offset {offset} is not valid"
            )))
        }
    }
}
