//! Lowers a program to a module of graphs: a function for each rule that is not inlined, the
//! routines that they need, and three entries.
//!
//! - `begin(text, end, full)` readies the context for a text. `full` is zero, or the limit of the
//!   buffer that filled in the last run.
//! - `run(from)` matches, and gives the position at which it stopped, or zero.
//! - `release()` frees the buffers.
//!
//! docs/internals/grammar.md describes the code that each [`Mode`] makes.

mod bytes;
mod captures;
mod choice;
mod code;
mod explain;
mod library;
mod marks;
mod ranking;
mod records;
mod remember;
mod repeat;
mod rule;
mod runs;
mod runtime;
mod search;
mod text;
mod values;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use seaway_ir::{FunctionId, Linkage, Module, OptLevel, Width};

pub use library::{header, library};

use crate::analysis::{self, Facts};
use crate::program::{Expr, Goal, Program, RuleId};
use crate::state::{self, Buffer};
use code::{Code, Unit};
use rule::Lowering;
use runtime::buffers::{self, Need};

/// A rule that is called from more places stays a function.
const MAX_INLINED_CALLS: u32 = 3;

/// What a compilation of a program is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode {
    /// Code that says why a text does not match builds no tree.
    pub explains: Option<Detail>,
    /// Whether it remembers results. Other code gives up if backtracking wastes too much.
    pub is_careful: bool,
}

impl Mode {
    pub const FAST: Self = Self { explains: None, is_careful: false };
    pub const CAREFUL: Self = Self { explains: None, is_careful: true };
}

/// What an explanation holds besides the furthest failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Nothing.
    None,
    /// Each rule that is tried.
    Steps,
    /// How much work each rule does.
    Counts,
}

/// What the code may count on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// How hard the compiler works.
    pub level: OptLevel,
    /// The widest vectors that a search may use.
    pub vectors: Option<Width>,
}

/// The texts that generated code knows by number: expectations, names of rules, and messages.
#[derive(Default)]
pub struct Legend {
    pub texts: Vec<String>,
    numbers: FxHashMap<String, usize>,
}

impl Legend {
    fn number(&mut self, text: &str) -> i64 {
        *self.numbers.entry(text.to_owned()).or_insert_with(|| {
            self.texts.push(text.to_owned());
            self.texts.len() - 1
        }) as i64
    }
}

pub fn lower(program: &Program, mode: Mode, settings: Settings) -> (Module, Legend) {
    let (unit, legend) = (Unit::new(program.source_name(), settings.level), RefCell::default());
    Plan::new(program, mode, settings, &legend).define_entries(&unit);
    (unit.finish(), legend.into_inner())
}

/// What the functions of one compilation share.
struct Plan<'a> {
    program: Program,
    facts: Facts,
    mode: Mode,
    settings: Settings,
    can_repeat_work: bool,
    legend: &'a RefCell<Legend>,
    functions: RefCell<FxHashMap<RuleId, FunctionId>>,
    /// From how many places each rule is called.
    calls: RefCell<SecondaryMap<RuleId, u32>>,
    /// The rules that are called and have no body yet.
    waiting: RefCell<Vec<RuleId>>,
    /// The first number that no point of remembering has.
    next_point: Cell<i64>,
    buffers: RefCell<Vec<Need>>,
}

impl<'a> Plan<'a> {
    fn new(program: &Program, mode: Mode, settings: Settings, legend: &'a RefCell<Legend>) -> Self {
        let (program, facts) = analysis::prepare(program, mode.explains.is_some(), settings.level);
        Self {
            can_repeat_work: analysis::can_repeat_work(&program, &facts),
            program,
            facts,
            mode,
            settings,
            legend,
            functions: RefCell::default(),
            calls: RefCell::default(),
            waiting: RefCell::default(),
            next_point: Cell::new(1),
            buffers: RefCell::default(),
        }
    }

    /// Gives `begin`, `run` and `release`.
    fn define_entries(&self, unit: &Rc<Unit>) -> [FunctionId; 3] {
        self.needs(&[state::RECORDS]);
        if self.remembers() {
            self.needs(&[state::RESULTS, state::PENDING, state::EVENTS, state::MARKS]);
        }
        let attempt = unit.declare("match", Linkage::Local);
        unit.define(attempt, 1, |code| Lowering::new(self, code, Program::ROOT).root());
        while let Some(rule) = { self.waiting.borrow_mut().pop() } {
            let function = self.functions.borrow()[&rule];
            let parameters = rule::Signature::of(self, rule).count();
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
        let run = unit.function("run", Linkage::Entry, |code, [from]| {
            buffers::rewind(code, used);
            code.ret(&code.call::<1>(seaway_ir::Callee::Function(attempt), &[from]));
        });
        let release =
            unit.function("release", Linkage::Entry, |code, []| buffers::release(code, used));
        [begin, run, release]
    }

    fn function(&self, code: &Code, rule: RuleId) -> FunctionId {
        self.calls.borrow_mut()[rule] += 1;
        *self.functions.borrow_mut().entry(rule).or_insert_with(|| {
            self.waiting.borrow_mut().push(rule);
            let name = &self.program.rules[rule].name;
            code.unit().declare(if name.is_empty() { "pattern" } else { name }, Linkage::Local)
        })
    }

    fn needs(&self, buffers: &[Buffer]) {
        buffers.iter().for_each(|&buffer| self.needs_bytes(buffer, 0));
    }

    fn needs_bytes(&self, buffer: Buffer, least: i64) {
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

    fn number(&self, text: &str) -> i64 {
        self.legend.borrow_mut().number(text)
    }

    fn explains(&self) -> bool {
        self.mode.explains.is_some()
    }

    /// Whether the code skips what the next bytes show to be in vain.
    fn looks_ahead(&self) -> bool {
        !self.explains() && self.settings.level != OptLevel::None
    }

    fn remembers(&self) -> bool {
        self.mode.is_careful
    }

    fn counts_waste(&self) -> bool {
        !self.mode.is_careful && self.can_repeat_work
    }

    fn is_by_lines(&self) -> bool {
        self.program.goal == Goal::SearchLines
    }

    fn records(&self, expr: &Expr) -> bool {
        !self.explains() && self.facts.records(expr)
    }
}
