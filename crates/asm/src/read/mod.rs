//! Reads statements: labels, instructions, directives and macro calls.

mod commons;
mod conditions;
mod conventions;
mod data;
mod directives;
mod frames;
mod include;
mod lines;
mod macros;
mod notes;
mod sections;
mod stabs;
mod symbols;

use seaway_isa::Machine;
use seaway_isa::syntax::{Cursor, Dialect, Fault, Host, Problem, Result};
use seaway_source::{MAX_SOURCE_BYTES, SourceFile};
use std::ops::Range;

use crate::sources::Sources;
use crate::unit::{Place, Unit};
use crate::{Assembly, Options, Product, Target, WINDOW, limits};

/// What a diagnostic inside an expansion counts as, against the limit on expanded text.
const COST_OF_DIAGNOSTIC: u64 = 4096;

struct Reader<'a> {
    machine: Box<dyn Machine>,
    dialect: &'static Dialect,
    unit: Unit<'a>,
    options: &'a Options,
    progress: &'a dyn Fn(usize),
    macros: macros::Macros,
    conditions: Vec<conditions::Condition>,
    /// How many of `conditions` belong to texts further out.
    outer_conditions: usize,
    depth: usize,
    expanded_bytes: u64,
    /// The part of `expanded_bytes` that no condition had a say in.
    unconditional_bytes: u64,
    flow: Flow,
    /// Whether each instruction must be noted, for its bytes or its line.
    notes_instructions: bool,
}

/// Whether reading goes on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    On,
    /// `.exitm` was read.
    LeaveMacro,
    /// `.end` was read.
    End,
    /// A limit was met.
    Abandon,
}

pub fn read<'a>(
    source: SourceFile<'a>,
    progress: &'a dyn Fn(usize),
    target: Target,
    options: &'a Options,
) -> Assembly<'a> {
    let machine = target.assembler(options);
    let earlier =
        options.earlier_sources.iter().map(|(name, bytes)| SourceFile::decode(name, bytes));
    let files: Vec<_> = earlier.chain([source]).collect();
    let lengths: Vec<_> = files.iter().map(|file| file.text().len()).collect();
    let sources = Sources::new(files, options.error_limit);
    let mut reader = Reader {
        unit: Unit::new(sources, &*machine, target.cpu_or_default(), options),
        dialect: machine.dialect(),
        machine,
        options,
        progress,
        macros: macros::Macros::new(options),
        conditions: Vec::new(),
        outer_conditions: 0,
        depth: 0,
        expanded_bytes: 0,
        unconditional_bytes: 0,
        flow: Flow::On,
        notes_instructions: options.product == Product::Statements
            || options.debug_folder.is_some(),
    };
    reader.machine.start(&mut reader.unit);
    for (name, value) in &options.definitions {
        reader
            .unit
            .assign(name, (*value).into(), 0)
            .unwrap_or_else(|fault| reader.unit.report(fault));
    }
    for (length, source) in lengths.into_iter().zip(0..) {
        reader.unit.sources.current = source;
        if length > MAX_SOURCE_BYTES {
            reader.unit.sources.error_anywhere("the source is larger than the limit of 2 GiB");
        } else {
            reader.run(0..length);
        }
    }
    let Reader { machine, mut unit, flow, .. } = reader;
    let abandoned = flow == Flow::Abandon;
    if let Some((site, problem)) = unit.unfinished.take().filter(|_| !abandoned) {
        unit.sources.error(site, problem);
    }
    Assembly { machine, unit, abandoned }
}

impl Reader<'_> {
    /// Reads part of the current text.
    fn run(&mut self, range: Range<usize>) {
        let file = self.unit.sources.file(self.unit.sources.current).clone();
        let mut text = Cursor::new(&file.text()[..range.end], range.start, self.dialect);
        let mut window_end = if self.depth == 0 { WINDOW } else { usize::MAX };
        let is_listed = self.options.lists_source && self.depth == 0;
        let outer = std::mem::replace(&mut self.outer_conditions, self.conditions.len());
        loop {
            text.next_statement();
            if text.is_exhausted() || self.flow != Flow::On {
                break;
            }
            let start = text.offset();
            if start >= window_end {
                (self.progress)(start);
                window_end = start + WINDOW;
            }
            let place = is_listed.then(|| self.unit.sections.here());
            if let Err(fault) = self.statement(&mut text) {
                self.recover(fault, start, &mut text);
            }
            if let Some(place) = place {
                let Unit { listed, sources, sections, .. } = &mut self.unit;
                listed.push((sources.site(start), [place, sections.here()]));
            }
        }
        for open in self.conditions.split_off(self.outer_conditions) {
            if self.flow == Flow::On {
                self.unit.report(Fault::new(open.at, "this condition has no `.endif`"));
            }
        }
        self.outer_conditions = outer;
    }

    /// Reports a fault, and goes to the end of its statement.
    #[cold]
    fn recover(&mut self, mut fault: Fault, start: usize, text: &mut Cursor) {
        let bytes = text.text().as_bytes();
        if let Some(rest) = bytes.get(fault.at.saturating_sub(1)..)
            && (rest.starts_with(b"/*") || rest.get(1..3) == Some(b"/*"))
        {
            fault.problem = Problem::Rule("this comment is not closed");
            self.flow = Flow::Abandon;
        }
        self.unit.report(fault);
        if self.unit.sources.is_over_limit() {
            self.flow = Flow::Abandon;
        }
        // The cursor may stand inside a string. After a directive of many lines it stays.
        if !bytes[start..text.offset().clamp(start, bytes.len())].contains(&b'\n') {
            text.rewind(start);
        }
        text.skip_statement();
    }

    /// Reads a label, or a statement up to its end.
    #[inline]
    fn statement(&mut self, text: &mut Cursor) -> Result {
        let start = text.offset();
        let word = if text.peek() == b'"' { text.name()? } else { text.word() };
        match text.peek() {
            b':' if !word.is_empty() => {
                text.advance(1);
                if text.peek() == b'.' && self.options.gnu && text.eat_word(".macro") {
                    return self.define_macro(Some(word), start, text);
                }
                return self.label(word, start, text);
            }
            b'=' if self.dialect.assignments && !word.is_empty() => {
                text.advance(1);
                return self.assign(word, start, text);
            }
            _ => {}
        }
        if !self.macros.is_empty()
            && let Some(called) = self.macros.get(word)
        {
            return self.call(&called.clone(), start, text);
        }
        let place = self.unit.sections.here();
        if word.as_bytes().first() == Some(&b'.') {
            self.directive(word, start, text)?;
            // GNU as starts a new statement right after these, and Linux relies on it.
            if !(text.at_end() || self.options.gnu && matches!(word, ".previous" | ".popsection")) {
                text.expect_end()?;
            }
            if std::mem::take(&mut self.unit.statement_is_instruction) {
                self.after_instruction(place, start);
            }
        } else {
            self.machine.instruction(word, start, text, &mut self.unit)?;
            self.after_instruction(place, start);
        }
        self.unit.settle_zeros(start)
    }

    #[inline]
    fn label(&mut self, name: &str, start: usize, text: &Cursor) -> Result {
        if !text.text().as_bytes()[start].is_ascii_digit() {
            return self.unit.label(name, start);
        }
        let number =
            name.parse().map_err(|_| Fault::new(start, "a name cannot start with a digit"))?;
        self.unit.numbered_label_here(number);
        Ok(())
    }

    #[inline]
    fn after_instruction(&mut self, place: Place, start: usize) {
        self.unit.lines.settle(place);
        if self.notes_instructions {
            self.note_instruction(place, start);
        }
    }

    fn note_instruction(&mut self, place: Place, start: usize) {
        let unit = &mut self.unit;
        if self.options.product == Product::Statements {
            unit.statements.push([place, unit.sections.here()]);
        }
        if self.options.debug_folder.is_some() && unit.lines.files.is_empty() {
            unit.lines.own.push((place, unit.sources.site(start)));
        }
    }

    /// Reads part of the current text on behalf of a macro call, a repeat or an `.include`.
    fn run_nested(&mut self, range: Range<usize>) {
        let diagnostics = self.unit.sources.count();
        self.depth += 1;
        self.run(range);
        self.depth -= 1;
        self.expanded_bytes +=
            COST_OF_DIAGNOSTIC * (self.unit.sources.count() - diagnostics) as u64;
    }

    /// Checks the limits before `bytes` of text are expanded for the statement at `at`.
    fn charge(&mut self, bytes: u64, at: usize) -> Result {
        self.check_limits(bytes, at)?;
        self.expanded_bytes += bytes;
        if self.conditions.is_empty() {
            self.unconditional_bytes += bytes;
        }
        Ok(())
    }

    /// Checks that so many more bytes of text may be expanded, one level deeper.
    fn check_limits(&mut self, bytes: u64, at: usize) -> Result {
        let message = if self.depth >= limits::NESTING {
            format!("macros, repeats and included files nest at most {} deep", limits::NESTING)
        } else if self.expanded_bytes.saturating_add(bytes) > limits::EXPANSION {
            format!(
                "macros, repeats and included files give at most {} MiB of text",
                limits::EXPANSION >> 20
            )
        } else {
            return Ok(());
        };
        self.flow = Flow::Abandon;
        Err(Fault::new(at, message))
    }
}

/// Goes to the next statement that is a directive, past any labels, and takes its name in lower
/// case. This is how the end of a block is found without assembling it.
fn next_directive(text: &mut Cursor) -> Option<(usize, String)> {
    loop {
        text.skip_statement();
        let (start, word) = loop {
            text.next_statement();
            let (start, word) = (text.offset(), text.word());
            if !text.eat(b':') {
                break (start, word);
            }
        };
        if word.starts_with('.') {
            return Some((start, word.to_ascii_lowercase()));
        }
        if text.is_exhausted() {
            return None;
        }
    }
}

/// Takes a list of items between commas, which may be empty.
#[inline]
fn each_item(text: &mut Cursor, mut item: impl FnMut(&mut Cursor) -> Result) -> Result {
    if text.at_end() {
        return Ok(());
    }
    loop {
        item(text)?;
        if !text.eat(b',') {
            return if text.at_end() {
                Ok(())
            } else {
                Err(text.expected("`,` or the end of the statement"))
            };
        }
    }
}
