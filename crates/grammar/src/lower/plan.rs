//! One compilation of a program: its entries, the functions of its rules, and its buffers.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use seaway_ir::{Callee, FunctionId, Linkage, OptLevel};

use super::code::{Code, Unit, Value};
use super::rule::{Lowering, Signature};
use super::runtime::buffers::{self, Need};
use super::runtime::{characters, clusters};
use super::{Detail, Legend, Mode, Settings};
use crate::analysis::{self, Facts, Keep};
use crate::class::Class;
use crate::program::{Expr, Goal, Program, RuleId, Term};
use crate::state::{self, Buffer};

/// A rule that is called from more places stays a function.
const MAX_INLINED_CALLS: u32 = 3;

/// The functions that [a host calls](super).
#[derive(Clone, Copy)]
pub struct Entries {
    pub begin: FunctionId,
    pub run: FunctionId,
    pub release: FunctionId,
}

/// With more classes beyond ASCII, as long lists of words under `:i` have, compiling each in place
/// would take seconds.
const MAX_CLASSES_IN_PLACE: usize = 2048;

/// What the functions of one compilation share.
pub struct Plan<'a> {
    pub program: Program,
    pub facts: Facts,
    pub mode: Mode,
    pub settings: Settings,
    pub can_repeat_work: bool,
    /// Whether characters of two bytes, and of three, are read inline.
    pub common_widths: [bool; 2],
    /// Whether a class beyond ASCII is read by a function, and those that there are.
    pub shares_classes: bool,
    pub class_readers: RefCell<FxHashMap<Class, FunctionId>>,
    legend: &'a RefCell<Legend>,
    functions: RefCell<FxHashMap<RuleId, FunctionId>>,
    /// From how many places each rule is called.
    calls: RefCell<SecondaryMap<RuleId, u32>>,
    /// The rules that are called and have no body yet.
    waiting: RefCell<Vec<RuleId>>,
    /// The rules whose ends are [listed](super::tabling), each with its point.
    pub tabled: FxHashMap<RuleId, i64>,
    /// The first number that no point of remembering has.
    pub next_point: Cell<i64>,
    pub buffers: RefCell<Vec<Need>>,
}

impl<'a> Plan<'a> {
    pub fn new(
        program: &Program,
        mode: Mode,
        settings: Settings,
        legend: &'a RefCell<Legend>,
    ) -> Self {
        let keep = match (mode.explains, settings.keeps_captures) {
            (Some(_), _) => Keep::Names,
            (None, true) => Keep::Captures,
            (None, false) => Keep::Nothing,
        };
        let (program, facts) = analysis::prepare(program, keep, settings.level);
        let tabled = if mode.is_careful {
            analysis::recursive_regexes(&program, &facts)
        } else {
            Vec::new()
        };
        let parts = program.parts();
        let wide = parts.filter(|part| matches!(part, Expr::Class(class) if !class.is_ascii()));
        Self {
            shares_classes: wide.count() > MAX_CLASSES_IN_PLACE,
            class_readers: RefCell::default(),
            next_point: Cell::new(1 + tabled.len() as i64),
            tabled: tabled.into_iter().zip(1..).collect(),
            can_repeat_work: analysis::can_repeat_work(&program, &facts),
            common_widths: settings.frequencies.common_widths(),
            program,
            facts,
            mode,
            settings,
            legend,
            functions: RefCell::default(),
            calls: RefCell::default(),
            waiting: RefCell::default(),

            buffers: RefCell::default(),
        }
    }

    pub fn define_entries(&self, unit: &Rc<Unit>) -> Entries {
        self.needs(&[state::RECORDS]);
        if self.remembers() {
            self.needs(&[state::RESULTS, state::PENDING, state::EVENTS, state::MARKS]);
        }
        let attempt = unit.declare("match", Linkage::Local);
        let is_plain = self.is_plain();
        unit.plainly(is_plain, || {
            unit.define(attempt, 1, |code| Lowering::new(self, code, Program::ROOT).root());
        });
        while let Some(rule) = { self.waiting.borrow_mut().pop() } {
            let function = self.functions.borrow()[&rule];
            let parameters = Signature::of(self, rule).count();
            unit.define(function, parameters, |code| Lowering::new(self, code, rule).rule(rule));
        }
        if self.explains() {
            self.needs(&[state::INSIDE, state::TRACE]);
            let names = self.legend.borrow().texts.len() as i64;
            self.needs_bytes(state::EXPECTED, 8 * names);
            if self.mode.explains == Some(Detail::Counts) {
                self.needs_bytes(state::COUNTS, 8 * state::count::WORDS * names);
            }
        }
        // Nearly all of a grammar is in some loop, where the optimizer would inline every call.
        for (rule, &function) in self.functions.borrow().iter() {
            if self.calls.borrow()[*rule] > MAX_INLINED_CALLS {
                unit.keep_apart(function);
            }
        }
        let used = &self.buffers.borrow()[..];

        let begin = unit.function("begin", Linkage::Entry, |code, [text, end, full]| {
            buffers::begin(code, used, [text, end, full]);
        });
        let run = unit.plainly(is_plain, || {
            unit.function(
                if is_plain { "plain_run" } else { "run" },
                Linkage::Entry,
                |code, [from]| {
                    buffers::rewind(code, used);
                    code.ret(&code.call::<1>(Callee::Function(attempt), &[from]));
                },
            )
        });
        let release =
            unit.function("release", Linkage::Entry, |code, []| buffers::release(code, used));
        Entries { begin, run, release }
    }

    /// Whether it is a search that cannot recurse, and calls no routine that can stop a run.
    fn is_plain(&self) -> bool {
        let is_simple = |part: &Expr| match part {
            Expr::Interpolate(term, _) => matches!(term, Term::Capture(_)),
            Expr::Repeat(repeat) => repeat.computed.is_none(),
            Expr::Call(..)
            | Expr::Ranked(..)
            | Expr::Assert(_)
            | Expr::Assign(..)
            | Expr::Die(_) => false,
            _ => true,
        };
        self.mode == Mode::FAST
            && self.program.goal != Goal::Parse
            && self.program.rules[Program::ROOT].body.descendants().all(is_simple)
    }

    pub fn function(&self, code: &Code, rule: RuleId) -> FunctionId {
        self.calls.borrow_mut()[rule] += 1;
        *self.functions.borrow_mut().entry(rule).or_insert_with(|| {
            self.waiting.borrow_mut().push(rule);
            let name = &self.program.rules[rule].name;
            code.unit().declare(if name.is_empty() { "pattern" } else { name }, Linkage::Local)
        })
    }

    pub fn needs(&self, buffers: &[Buffer]) {
        buffers.iter().for_each(|&buffer| self.needs_bytes(buffer, 0));
    }

    pub fn needs_bytes(&self, buffer: Buffer, least: i64) {
        let mut buffers = self.buffers.borrow_mut();
        let bytes_a_byte = match (buffer, self.mode) {
            (state::RECORDS, Mode::FAST | Mode::CAREFUL) if self.program.goal == Goal::Parse => 6,
            (state::RESULTS, _) => 4,
            (state::MARKS | state::PENDING | state::EVENTS, Mode::CAREFUL) => 64,
            _ => 0,
        };
        match buffers.iter_mut().find(|need| need.buffer == buffer) {
            Some(need) => need.least = need.least.max(least as u64),
            None => buffers.push(Need { buffer, least: least as u64, bytes_a_byte }),
        }
    }

    pub fn number(&self, text: &str) -> i64 {
        self.legend.borrow_mut().number(text)
    }

    pub fn explains(&self) -> bool {
        self.mode.explains.is_some()
    }

    /// Whether the code skips what the next bytes show to be in vain.
    pub fn looks_ahead(&self) -> bool {
        !self.explains() && self.settings.level != OptLevel::None
    }

    pub fn remembers(&self) -> bool {
        self.mode.is_careful
    }

    pub fn counts_waste(&self) -> bool {
        !self.mode.is_careful && self.can_repeat_work
    }

    /// The character at an address before the end as classes and automata know it, and the address
    /// after it. CR and LF are two.
    pub fn read<'c>(&self, at: Value<'c>) -> [Value<'c>; 2] {
        match &self.program.clusters {
            Some(named) => clusters::read(at, named),
            None => characters::decode(at),
        }
    }

    /// Where the character starts that holds the byte at an address. CR LF counts as one.
    pub fn start_of<'c>(&self, at: Value<'c>) -> Value<'c> {
        if self.reads_clusters() { clusters::start_of(at) } else { characters::start_of(at) }
    }

    pub fn reads_clusters(&self) -> bool {
        self.program.clusters.is_some()
    }

    pub fn is_by_lines(&self) -> bool {
        self.program.goal == Goal::SearchLines
    }

    pub fn records(&self, expr: &Expr) -> bool {
        !self.explains() && self.facts.records(expr)
    }
}
