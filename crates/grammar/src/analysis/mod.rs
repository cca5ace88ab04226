//! What is worked out about a program before it is lowered.
//!
//! [`check`] runs once: it refuses left recursion and ranks the alternations. [`prepare`] runs
//! for each compilation: it inlines, simplifies, and takes out choice points that cannot matter.

mod automaton;
mod clue;
mod commit;
mod extent;
mod facts;
mod frequency;
mod next;
mod prefix;
mod rank;
mod recursion;
mod rework;
mod sieve;
mod simplify;
mod words;

pub use automaton::Dfa;
pub use clue::{Clue, Probe};
pub use extent::max_length;
pub use facts::Facts;
pub use next::{First, Next};
pub use prefix::{Nfa, State};
pub use rank::Ranker;
pub use rework::can_repeat_work;
pub use sieve::Sieve;

use seaway_ir::OptLevel;
use seaway_source::Diagnostic;

use crate::program::Program;

pub fn check(resolved: Program) -> Result<Program, Diagnostic> {
    let facts = Facts::of(&resolved);
    recursion::refuse_left_recursion(&resolved, &facts)?;
    rank::rank(&resolved, &facts)
}

/// The program as it is to be lowered. Names matter only to code that explains failures.
pub fn prepare(program: &Program, keeps_names: bool, level: OptLevel) -> (Program, Facts) {
    let mut program = simplify::simplify(program, keeps_names);
    if level != OptLevel::None {
        let facts = Facts::of(&program);
        commit::commit(&mut program, &facts);
    }
    let facts = Facts::of(&program);
    (program, facts)
}
