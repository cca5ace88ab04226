//! Selects the lines of one input, and prints or counts them.

use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use memchr::{memchr, memchr_iter, memrchr};

use super::Job;
use crate::files::cannot_print;
use crate::report::Failure;

/// What stands between groups of lines that do not adjoin.
pub const GAP: &str = "--\n";

/// A terminal's codes for the parts of the output.
const NAME_COLOUR: &str = "35";
const NUMBER_COLOUR: &str = "32";
const MATCH_COLOUR: &str = "1;31";

pub struct Lines<'a> {
    job: &'a Job<'a>,
    name: &'a Path,
    /// Whether the command line names the file, and not just a folder above it.
    is_named: bool,
    out: &'a mut dyn Write,
    is_binary: bool,
    /// How many lines have been selected, and how many may be.
    selected: u64,
    most: u64,
    matches: u64,

    /// The offset in the block up to which lines are printed or passed, and the line's number.
    passed: usize,
    number: u64,
    /// How many more lines follow the last selected one as context.
    trailing: usize,
    has_printed: bool,
    has_skipped: bool,
}

impl<'a> Lines<'a> {
    pub(super) fn new(
        job: &'a Job<'a>,
        name: &'a Path,
        is_named: bool,
        has_printed: bool,
        out: &'a mut dyn Write,
    ) -> Self {
        let most = job.options.max_count.unwrap_or(u64::MAX);
        Self {
            job,
            name,
            is_named,
            out,
            is_binary: false,
            selected: 0,
            most: if job.options.needs_one_line() { most.min(1) } else { most },
            matches: 0,
            passed: 0,
            number: 1,
            trailing: 0,
            has_printed,
            has_skipped: true,
        }
    }

    pub fn name(&self) -> &'a Path {
        self.name
    }

    pub fn has_printed(&self) -> bool {
        self.has_printed
    }

    pub fn wants_more(&self) -> bool {
        self.selected < self.most || self.trailing > 0
    }

    /// Takes a first look at the input, whose lines start at an offset.
    pub fn begin(&mut self, block: &[u8], start: usize) {
        self.passed = start;
        self.is_binary = !self.job.options.text && memchr(0, block).is_some();
        if self.is_binary && (self.job.options.prints_lines() || !self.is_named) {
            self.most = self.most.min(self.is_named.into());
        }
    }

    /// Searches the lines of a block from an offset on. Gives how many bytes are done with.
    pub fn search(&mut self, block: &[u8], from: usize) -> Result<usize, Failure> {
        let (options, name) = (self.job.options, self.name);
        let stopped = |error: seaway::grammar::MatchError| {
            Failure::Trap(error.in_file(&name.to_string_lossy()))
        };
        let mut found = self.job.regex.find_iter(&block[from..]);
        if options.count_matches && !options.invert_match && self.most == u64::MAX {
            self.matches +=
                found.try_fold(0, |count, one| one.map(|_| count + 1)).map_err(stopped)?;
            self.selected = self.matches;
            return Ok(block.len());
        }

        let needs_each = options.only_matching || options.count_matches || self.job.has_colour;
        let (mut start, mut ahead, mut in_line) = (from, None, Vec::new());
        while self.selected < self.most {
            let first: Option<Range<usize>> =
                ahead.take().or_else(|| found.next()).transpose().map_err(stopped)?;
            let line = first.as_ref().map_or(block.len()..block.len(), |first| {
                line_around(block, start, from + first.start)
            });
            while options.invert_match && start < line.start && self.selected < self.most {
                let other = line_around(block, start, start);
                start = other.end;
                self.select(block, other, &[]).map_err(cannot_print)?;
            }
            let Some(first) = first else { break };
            in_line.clear();
            in_line.push(first);
            let limit = if line.end == block.len() { usize::MAX } else { line.end - from };
            if !needs_each {
                found.skip_to(limit);
            }
            for next in found.by_ref() {
                match next {
                    Ok(next) if next.start < limit => in_line.push(next),
                    beyond => {
                        ahead = Some(beyond);
                        break;
                    }
                }
            }
            start = line.end;
            if !options.invert_match {
                in_line.iter_mut().for_each(|one| *one = from + one.start..from + one.end);
                self.select(block, line, &in_line).map_err(cannot_print)?;
            }
        }
        if !options.prints_lines() {
            return Ok(block.len());
        }
        self.pass_until(block, block.len())
            .and_then(|()| self.out.flush())
            .map_err(cannot_print)?;
        Ok(std::mem::take(&mut self.passed))
    }

    /// Prints what is said of the input as a whole.
    pub fn finish(&mut self) -> Result<(), Failure> {
        self.job.has_selected.fetch_or(self.selected > 0, Relaxed);
        self.summarize().and_then(|()| self.out.flush()).map_err(cannot_print)
    }

    fn summarize(&mut self) -> io::Result<()> {
        let options = self.job.options;
        if options.quiet || self.is_binary && !self.is_named {
            return Ok(());
        } else if options.needs_one_line() {
            if (self.selected > 0) == options.files_with_matches {
                self.paint(NAME_COLOUR, self.name.as_os_str().as_bytes())?;
                writeln!(self.out)?;
            }
        } else if !options.prints_lines() && (self.selected > 0 || self.is_named) {
            self.print_name(":")?;
            let counts_matches = options.count_matches && !options.invert_match;
            writeln!(self.out, "{}", if counts_matches { self.matches } else { self.selected })?;
        } else if self.is_binary && self.selected > 0 {
            self.out.write_all(self.name.as_os_str().as_bytes())?;
            writeln!(self.out, ": binary file matches")?;
        }
        Ok(())
    }

    fn select(
        &mut self,
        block: &[u8],
        line: Range<usize>,
        matches: &[Range<usize>],
    ) -> io::Result<()> {
        self.selected += 1;
        self.matches += matches.len() as u64;
        if !self.job.options.prints_lines() || self.is_binary {
            return Ok(());
        }
        self.job.has_selected.store(true, Relaxed);
        self.pass_until(block, line.start)?;
        while self.passed < line.start {
            self.print_line(block, "-", &[])?;
        }
        self.trailing = self.job.options.context_lines()[1];
        if !self.job.options.only_matching {
            return self.print_line(block, ":", matches);
        }
        for one in matches.iter().filter(|one| !one.is_empty()) {
            self.print_place(":")?;
            self.paint(MATCH_COLOUR, &block[one.clone()])?;
            writeln!(self.out)?;
        }
        Ok(())
    }

    /// Prints the context that is due, and skips the lines that cannot be context of one at `end`.
    fn pass_until(&mut self, block: &[u8], end: usize) -> io::Result<()> {
        while self.trailing > 0 && self.passed < end {
            self.trailing -= 1;
            self.print_line(block, "-", &[])?;
        }
        let mut kept = end;
        for _ in 0..self.job.options.context_lines()[0] {
            if kept == self.passed {
                break;
            }
            kept = line_around(block, self.passed, kept - 1).start;
        }
        if self.job.options.line_number {
            self.number += memchr_iter(b'\n', &block[self.passed..kept]).count() as u64;
        }
        self.has_skipped |= kept > self.passed;
        self.passed = kept;
        Ok(())
    }

    /// Prints the first line that has not been passed.
    fn print_line(
        &mut self,
        block: &[u8],
        separator: &str,
        matches: &[Range<usize>],
    ) -> io::Result<()> {
        if self.has_skipped && self.has_printed && self.job.options.context_lines() != [0, 0] {
            self.out.write_all(GAP.as_bytes())?;
        }
        self.print_place(separator)?;
        let mut rest = line_around(block, self.passed, self.passed);
        (self.passed, self.has_skipped, self.has_printed) = (rest.end, false, true);
        self.number += 1;
        for one in matches.iter().filter(|one| self.job.has_colour && !one.is_empty()) {
            let start = one.start.max(rest.start);
            self.out.write_all(&block[rest.start..start])?;
            rest.start = one.end.max(start);
            self.paint(MATCH_COLOUR, &block[start..rest.start])?;
        }
        self.out.write_all(&block[rest.clone()])?;
        if block[rest].ends_with(b"\n") { Ok(()) } else { writeln!(self.out) }
    }

    fn print_place(&mut self, separator: &str) -> io::Result<()> {
        self.print_name(separator)?;
        if self.job.options.line_number {
            self.paint(NUMBER_COLOUR, self.number.to_string().as_bytes())?;
            self.out.write_all(separator.as_bytes())?;
        }
        Ok(())
    }

    fn print_name(&mut self, separator: &str) -> io::Result<()> {
        if self.job.shows_names {
            self.paint(NAME_COLOUR, self.name.as_os_str().as_bytes())?;
            self.out.write_all(separator.as_bytes())?;
        }
        Ok(())
    }

    fn paint(&mut self, colour: &str, text: &[u8]) -> io::Result<()> {
        if !self.job.has_colour {
            return self.out.write_all(text);
        }
        write!(self.out, "\x1b[{colour}m")?;
        self.out.write_all(text)?;
        self.out.write_all(b"\x1b[0m")
    }
}

/// The line that holds an offset, with its newline. It starts no earlier than `floor`.
fn line_around(block: &[u8], floor: usize, offset: usize) -> Range<usize> {
    let start = memrchr(b'\n', &block[floor..offset]).map_or(floor, |newline| floor + newline + 1);
    start..memchr(b'\n', &block[offset..]).map_or(block.len(), |newline| offset + newline + 1)
}
