//! Lowers a program to a module of graphs: a function for each rule that is not inlined, the
//! routines that they need, and three entries.
//!
//! - `begin(text, end, full)` readies the context for a text. `full` is zero, or the limit of the
//!   buffer that filled in the last run.
//! - `run(from)` matches, and gives the position at which it stopped, or zero. A search may
//!   also [pause](crate::state::PAUSED).
//!   Where it can, it is `plain_run(context, from)`, which needs no stack of its own.
//! - `release()` frees the buffers.
//!
//! docs/internals/grammar.md describes the code that each [`Mode`] makes.

mod bytes;
mod c_library;
mod captures;
mod choice;
mod code;
mod dfa;
mod dropped;
mod explain;
mod marks;
mod plan;
mod probes;
mod ranking;
mod records;
mod remember;
mod repeat;
mod rule;
mod runs;
mod runtime;
mod search;
mod strings;
mod tabling;
mod text;
mod values;

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use seaway_ir::{Module, OptLevel, Width};

pub use c_library::{header, library, library_for_rust};
pub use dfa::{DEAD, lower_dfa};

use crate::analysis::Frequencies;
use crate::program::Program;
use code::Unit;
use plan::Plan;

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
#[derive(Clone, Debug)]
pub struct Settings {
    /// How hard the compiler works.
    pub level: OptLevel,
    /// The widest vectors that a search may use.
    pub vectors: Option<Width>,
    /// Whether a match needs its tree, and not only its ends.
    pub keeps_captures: bool,
    /// What the texts are likely to hold.
    pub frequencies: Frequencies,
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
