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
//!     "entry @square_of_three {
//!          %0 = start
//!          %1 = call @square %0 3
//!          %2 = result 0 %1 : int
//!          %3 = return %1 %2
//!      }
//!      function @square int {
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
mod duplicate;
mod flatten;
mod groups;
mod inline;
mod loops;
mod lower;
mod machine;
mod memory;
mod parallel;
mod pipeline;
mod prune;
mod ranges;
mod schedule;
mod ssa;
mod tail_calls;
mod values;

pub use calls::reachable_functions;
pub use cfg::{Block, BlockInfo, Cfg, Loop, LoopInfo};
pub use flatten::flatten;
pub use groups::Groups;
pub use lower::{expand, lower};
pub use machine::Machine;
pub use parallel::map_in_parallel;
pub use pipeline::optimize;
pub use schedule::{Schedule, is_literal};

use prune::prune;
use values::Values;
