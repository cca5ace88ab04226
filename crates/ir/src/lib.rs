//! The sea-of-nodes graph that every front end builds and every back end reads.
//!
//! A [`Module`] holds functions, imports and data. A function is one [`Graph`]:
//!
//! - **Control nodes** form the flow of control. Stores, calls and checks are links in it.
//! - **Pinned values** (parameters, results, phis, loads) name the control node that they follow.
//! - **Floating values** are pure, and have no place until they are scheduled.
//!
//! Memory is split into [`AliasClass`]es: a load depends only on stores of its own class.
//! Front ends use a [`Builder`], which threads control, builds SSA form over variables, and
//! simplifies nodes as they are made.
//!
//! This crate is internal to Seaway and may change in any release; use the crate `seaway`.
//!
//! ```
//! use seaway_ir::{Builder, Function, Module, OptLevel, Type};
//!
//! let mut build = Builder::new(&[Type::INT], OptLevel::Full);
//! let (x, four) = (build.param(0), build.int(4));
//! let product = build.mul(four, x);
//! build.ret(&[product]);
//!
//! let mut module = Module::default();
//! module.functions.push(Function::new("times_four", build.finish()));
//! assert!(module.to_string().contains("shl %1 2"));
//! ```

mod atomic;
mod build;
pub mod context;
mod data;
mod described;
mod dot;
mod eval;
mod graph;
mod journal;
mod lanes;
mod memory;
mod module;
mod numbering;
mod op;
mod order;
mod range;
mod rewrite;
mod rules;
mod signature;
mod tables;
mod text;
mod tree;
mod types;
mod typing;
mod verify;

pub use atomic::{Atomic, AtomicOp};
pub use build::{
    BasicBlock, BlockGraph, BuildOptions, Builder, Label, ReachingDefinition, Variable,
    returns_twice, reverse_postorder,
};
pub use context::{Trap, TrapCode};
pub use data::{Data, Item, Section, Storage};
pub use described::{Contents, Described, Member};
pub use dot::dot;
pub use eval::evaluate;
pub use graph::{Graph, Node, Position, Use};
pub use journal::{Pass, Rewrite, Term};
pub use lanes::{LaneOp, Lanes, VectorBits, Width};
pub use memory::{Access, AliasClass, Facts, Scalar};
pub use module::{DataId, Function, FunctionId, ImportId, Linkage, Module, Symbol};
pub use op::{Callee, Hint, Input, Layout, Op};
pub use order::Runs;
pub use range::Range;
pub use rewrite::Rewriter;
pub use signature::{
    AbiType, Aggregate, AggregateId, Arity, Convention, Field, Place, Signature, SignatureId,
};
pub use tables::{ByteSet, ByteSetId, Case, CasesId, SlotId};
pub use text::{Names, ParseError, parse};
pub use tree::Tree;
pub use types::{Kind, Type};
pub use typing::result_type;
pub use verify::{VerifyError, verify, verify_graph};

/// How hard the compiler works on a program. It never changes what the program does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OptLevel {
    /// No rule and no optional pass runs.
    None,
    /// All of them run.
    #[default]
    Full,
}
