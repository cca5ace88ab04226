//! Passes over whole graphs, and the scheduler that turns a graph back into blocks.
//!
//! [`optimize`] is the pipeline, [`lower`] readies its result for a code generator, and a
//! [`Schedule`] gives each node its place. No pass names a source language or an architecture:
//! what matters about the latter is in a [`Machine`].
//!
//! This crate is internal to Seaway and may change in any release; use the crate `seaway`.
//!
//! ```
//! use seaway_ir::OptLevel;
//!
//! let mut module = seaway_ir::parse(
//!     "entry @square_of_three ()->(i64) {
//!          %0 = start
//!          %1 = call @square (i64)->(i64) %0 3
//!          %2 = result 0 %1 : i64
//!          %3 = return %1 %2
//!      }
//!      function @square (i64)->(i64) {
//!          %0 = start
//!          %1 = param 0 %0
//!          %2 = mul %1 %1
//!          %3 = return %0 %2
//!      }",
//! )?;
//! seaway_opt::optimize(&mut module, OptLevel::Full, &seaway_opt::Machine::PLAIN);
//! assert!(module.to_string().contains("return %0 9"));
//! # Ok::<(), seaway_ir::ParseError>(())
//! ```

mod branches;
mod calls;
mod cfg;
mod check;
mod duplicate;
mod groups;
mod inline;
mod library;
mod loops;
mod lower;
mod machine;
mod memory;
mod parallel;
mod passes;
mod pipeline;
mod prune;
mod ranges;
mod roots;
mod schedule;
mod singles;
mod splice;
mod ssa;
mod tail_calls;
mod values;

pub use branches::fork;
pub use calls::reachable_functions;
use cfg::Frequencies;
pub use cfg::{Block, BlockInfo, Cfg, Loop, LoopInfo};
pub use check::{check_module, end_pass};
pub use groups::Groups;

pub use lower::{JoinedBytes, cheapen, expand, lower};
pub use machine::Machine;
pub use parallel::map_in_parallel;
pub use passes::Pass;
pub use pipeline::{optimize, run_passes};
pub use prune::prune;
pub use ranges::{LoopBound, loop_bounds};
pub use roots::record_roots;
pub use schedule::{Schedule, is_literal};

pub use splice::{splice, substitute};
use values::Values;
