//! What is worked out about a program before it is lowered.
//!
//! [`check`] runs once: it turns left recursion into loops and ranks the alternations. [`prepare`] runs
//! for each compilation: it inlines, simplifies, and takes out choice points that cannot matter.

mod apart;
mod commit;
mod extent;
mod factor;
mod facts;
mod frequency;
mod growth;
mod literals;
mod next;
mod prefilter;
mod rank;
mod recursion;
mod rework;
mod simplify;
mod words;

pub use extent::{Lead, is_anchored, max_length, min_length};
pub use facts::Facts;
pub use frequency::Frequencies;
pub use literals::Literals;
pub use next::{First, Next};
pub use prefilter::{Prefilter, Probe};
pub use rank::Ranker;
pub use recursion::recursive_regexes;
pub use rework::can_repeat_work;
pub use simplify::{Keep, simplify, weight};

use seaway_ir::OptLevel;
use seaway_source::Diagnostic;

use crate::program::{Expr, Goal, Program};

pub fn check(mut resolved: Program) -> Result<Program, Diagnostic> {
    // The root only calls the first rule.
    if !resolved.rules.values().skip(1).flat_map(|rule| rule.body.descendants()).any(needs_checking)
    {
        return Ok(resolved);
    }
    let mut facts = Facts::of(&resolved);
    if resolved.goal == Goal::Parse && growth::grow_left_recursion(&mut resolved, &facts) {
        facts = Facts::of(&resolved);
    }
    recursion::refuse_left_recursion(&resolved, &facts)?;
    rank::rank(&resolved, &facts)
}

fn needs_checking(expr: &Expr) -> bool {
    matches!(expr, Expr::Call(..) | Expr::Longest(_))
}

/// The program as it is to be lowered.
pub fn prepare(program: &Program, keep: Keep, level: OptLevel) -> (Program, Facts) {
    let mut program = simplify(program, keep);
    if level != OptLevel::None {
        let facts = Facts::of(&program);
        commit::commit(&mut program, &facts);
    }
    let facts = Facts::of(&program);
    (program, facts)
}
