//! Searches one input, and prints what is to be said of it, with ripgrep's searcher and printers.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, IsTerminal, Write};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Mutex;

use grep_matcher::{Match, Matcher};
use grep_printer::{ColorSpecs, JSONBuilder, StandardBuilder, Stats};
use grep_searcher::{BinaryDetection, MmapChoice, Searcher, SearcherBuilder, Sink, SinkMatch};
use termcolor::WriteColor;

use super::matcher::{Adapter, Pattern};
use super::options::{Grep, Report};
use super::output::{Output, Spool, Streamed};
use crate::files::cannot_print;
use crate::report::{Failure, wants_colour};

/// A file that has no newline in this many bytes is mapped, since a buffer would grow to three
/// times its line.
const LONG_LINE: usize = 1 << 12;
const MIN_MAPPED_BYTES: u64 = 1 << 20;

/// How the inputs of one run are searched.
pub struct Plan<'a> {
    options: &'a Grep,
    pattern: Pattern,
    pub output: Output,
    shows_names: bool,
    pub searcher: SearcherBuilder,
    lines: StandardBuilder,
    colours: ColorSpecs,
    /// The totals that end the JSON.
    pub stats: Mutex<Stats>,
}

pub struct Input<'a> {
    pub file: File,
    pub name: &'a Path,
    /// Whether the command line names it, and not just a folder above it.
    pub is_named: bool,
}

impl<'a> Plan<'a> {
    pub fn new(options: &'a Grep, pattern: Pattern, has_many_inputs: bool) -> Self {
        let is_for_people = io::stdout().is_terminal() && !options.vimgrep;
        let is_only_piped = options.paths.iter().all(|path| crate::files::is_standard_stream(path));
        let has_columns = options.column || options.vimgrep;
        let has_numbers = options.line_number || has_columns || is_for_people && !is_only_piped;
        let has_headings =
            (options.heading || is_for_people) && !options.no_heading && !options.vimgrep;
        let shows_names =
            (has_many_inputs || options.with_filename || options.vimgrep) && !options.no_filename;
        let [before, after] = options.context_lines();
        let gap = match options.report() {
            Report::Lines if has_headings => "\n",
            Report::Lines if before.max(after) > 0 => "--\n",
            _ => "",
        };
        let has_colour = match options.color {
            clap::ColorChoice::Auto => wants_colour(io::stdout()) && !options.vimgrep,
            choice => choice == clap::ColorChoice::Always,
        };

        let mut searcher = SearcherBuilder::new();
        searcher
            .line_number(match options.report() {
                Report::Lines => has_numbers && !options.no_line_number,
                report => report == Report::Json && !options.no_line_number,
            })
            .invert_match(options.invert_match)
            .multi_line(options.multiline)
            .max_matches(options.max_count)
            .before_context(before)
            .after_context(after);
        let (colours, mut lines) = (ColorSpecs::default_with_color(), StandardBuilder::new());
        lines
            .color_specs(colours.clone())
            .heading(has_headings)
            .path(shows_names)
            .path_terminator(options.null.then_some(0))
            .only_matching(options.only_matching)
            .per_match(options.vimgrep)
            .per_match_one_line(true)
            .replacement(options.replace.as_ref().map(|text| text.as_bytes().to_vec()))
            .max_columns(options.max_columns.filter(|&most| most > 0))
            .column(has_columns)
            .byte_offset(options.byte_offset);
        let output = Output::new(has_colour, gap);
        Self {
            options,
            pattern,
            output,
            shows_names,
            searcher,
            lines,
            colours,
            stats: Mutex::default(),
        }
    }

    /// Says whether any line was selected.
    pub fn search(&self, searcher: &mut Searcher, input: &Input) -> Result<bool, Failure> {
        let options = self.options;
        let only_counts = options.report() == Report::CountOfMatches
            && !options.multiline
            && options.max_count.is_none();
        let (adapter, spool) = (Adapter::new(&self.pattern, only_counts), self.output.spool());
        let mut run = Run { plan: self, searcher, adapter: &adapter, input, spool: &spool };
        let result = run.report();
        spool.drain().map_err(cannot_print)?;
        result.map_err(|error| match (adapter.stop.take(), error.downcast::<io::Error>()) {
            (Some(stop), _) => Failure::Trap(stop.in_file(&input.name.to_string_lossy())),
            (None, Ok(unwritten)) => cannot_print(unwritten),
            (None, Err(unread)) => Failure::io(&format!("read {}", input.name.display()), &unread),
        })
    }

    /// Prints a file's name on a line of its own.
    pub fn print_name(&self, name: &Path) -> Result<(), Failure> {
        let spool = self.output.spool();
        let written = self.write_name(name, b'\n', &mut spool.writer());
        written.and_then(|()| spool.drain()).map_err(cannot_print)
    }

    fn write_name(&self, name: &Path, end: u8, out: &mut dyn WriteColor) -> io::Result<()> {
        out.set_color(self.colours.path())?;
        out.write_all(name.as_os_str().as_bytes())?;
        out.reset()?;
        out.write_all(&[if self.options.null { 0 } else { end }])
    }
}

/// The search of one input.
struct Run<'a> {
    plan: &'a Plan<'a>,
    searcher: &'a mut Searcher,
    adapter: &'a Adapter<'a>,
    input: &'a Input<'a>,
    spool: &'a Spool<'a>,
}

impl Run<'_> {
    fn report(&mut self) -> io::Result<bool> {
        let (plan, name, out) = (self.plan, self.input.name, self.spool.writer());
        let options = plan.options;
        match options.report() {
            Report::Lines => {
                let mut printer = plan.lines.build(out);
                let mut sink = printer.sink_with_path(self.adapter, name);
                self.feed(&mut sink).map(|()| sink.has_match())
            }
            Report::Json => {
                let replacement = options.replace.as_ref().map(|text| text.as_bytes().to_vec());
                let mut printer = JSONBuilder::new().replacement(replacement).build(out);
                let mut sink = printer.sink_with_path(self.adapter, name);
                self.feed(&mut sink)?;
                *plan.stats.lock().expect("no thread panics") += sink.stats();
                Ok(sink.has_match())
            }
            report => self.summarize(report, out),
        }
    }

    /// Prints a count or a name. Ripgrep's printer would resolve each path, for links.
    fn summarize(&mut self, report: Report, mut out: Box<dyn WriteColor + '_>) -> io::Result<bool> {
        let (plan, Input { name, is_named, .. }) = (self.plan, self.input);
        let mut counter = Counter { adapter: self.adapter, report, count: 0, is_binary: false };
        self.feed(&mut counter)?;
        if counter.is_binary && self.searcher.binary_detection().quit_byte().is_some() {
            return Ok(false);
        }
        let count = self.adapter.tally.as_ref().map_or(counter.count, Cell::get);
        match report {
            Report::NameIfSelected if count > 0 => plan.write_name(name, b'\n', &mut out)?,
            Report::NameUnlessSelected if count == 0 => plan.write_name(name, b'\n', &mut out)?,
            Report::CountOfLines | Report::CountOfMatches if count > 0 || *is_named => {
                if plan.shows_names {
                    plan.write_name(name, b':', &mut out)?;
                }
                writeln!(out, "{count}")?;
            }
            _ => {}
        }
        Ok(count > 0)
    }

    fn feed(&mut self, sink: impl Sink<Error = io::Error>) -> io::Result<()> {
        let (options, Input { file, is_named, .. }) = (self.plan.options, self.input);
        let is_printed = matches!(options.report(), Report::Lines | Report::Json);
        let binary = match *is_named || options.unrestricted > 2 {
            _ if options.text => BinaryDetection::none(),
            true if is_printed => BinaryDetection::convert(0),
            true => BinaryDetection::none(),
            false => BinaryDetection::quit(0),
        };
        self.searcher.set_binary_detection(binary.clone());
        if !is_named {
            // The searcher's look for a byte-order mark would be a system call of its own.
            self.searcher.search_reader(self.adapter, BufReader::new(file), sink)
        } else if starts_with_long_line(file) {
            #[allow(unsafe_code, reason = "the file is mapped")]
            // SAFETY: the file is only read, and matching is sound whatever its bytes turn into.
            let mapping = unsafe { MmapChoice::auto() };
            let mut builder = self.plan.searcher.clone();
            builder.memory_map(mapping).binary_detection(binary).build().search_file(
                self.adapter,
                file,
                sink,
            )
        } else {
            self.searcher.search_reader(self.adapter, Streamed(file, self.spool), sink)
        }
    }
}

fn starts_with_long_line(mut file: &File) -> bool {
    let sizes = MIN_MAPPED_BYTES..seaway_source::MAX_SOURCE_BYTES as u64;
    let mut start = [0; LONG_LINE];
    file.metadata().is_ok_and(|metadata| metadata.is_file() && sizes.contains(&metadata.len()))
        && io::Seek::stream_position(&mut file).is_ok_and(|position| position == 0)
        && file.read_exact_at(&mut start, 0).is_ok()
        && !start.contains(&b'\n')
}

/// Counts what a report needs of the selected lines.
struct Counter<'a> {
    adapter: &'a Adapter<'a>,
    report: Report,
    count: u64,
    is_binary: bool,
}

impl Sink for Counter<'_> {
    type Error = io::Error;

    fn matched(&mut self, searcher: &Searcher, lines: &SinkMatch) -> io::Result<bool> {
        let needs_count = matches!(self.report, Report::CountOfLines | Report::CountOfMatches);
        let spans_lines = searcher.multi_line() && !searcher.invert_match();
        if !needs_count || self.report == Report::CountOfLines && !spans_lines {
            self.count += 1;
            return Ok(needs_count);
        }
        let Range { start, end } = lines.bytes_range_in_buffer();
        let line = &lines.buffer()[..end];
        let text =
            if spans_lines { lines.buffer() } else { line.strip_suffix(b"\n").unwrap_or(line) };
        let count = |found: Match| {
            self.count += u64::from(found.start() < end);
            found.end() < end
        };
        self.adapter.find_iter_at(text, start, count).map_err(io::Error::other)?;
        Ok(true)
    }

    fn binary_data(&mut self, _: &Searcher, _: u64) -> io::Result<bool> {
        self.is_binary = true;
        Ok(true)
    }
}
