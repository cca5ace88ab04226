//! Programs that Linux loads, once its verifier has followed every path through them.
//!
//! The optimizer is not held back for that. It works as for any machine, on a function of an array
//! and its length. Only then is each access given a [guard](guards) in a form that the verifier
//! follows, and each loop a counter that it can [count down](budget).

mod budget;
mod describe;
mod exits;
mod guards;
mod helpers;
mod memory;
mod packet;
mod state;
mod words;

use seaway_ir::{
    Callee, Convention, Described, FunctionId, Graph, Linkage, Module, Node, Op, OptLevel,
    Rewriter, Section,
};
use seaway_opt::{Machine, Schedule, end_pass, prune};

use budget::Paths;
pub(super) use helpers::Helper;

use super::flatten::inline_all;
use crate::Error;
use crate::backend::refuse;

/// A larger graph could not become few enough instructions.
const MAX_NODES: usize = 2 * describe::MAX_INSTRUCTIONS;

/// The entry's parameters, until the kernel's context takes their place.
const PACKET: Op = Op::Param(0);
const PACKET_LENGTH: Op = Op::Param(1);

/// Where the kernel runs a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    /// In a network driver.
    Xdp,
    /// In traffic control.
    Tc,
    /// Before a socket.
    Socket,
}

impl Hook {
    /// The section by which loaders know it. Not all know `tc`.
    fn section(self) -> &'static str {
        match self {
            Self::Xdp => "xdp",
            Self::Tc => "classifier",
            Self::Socket => "socket",
        }
    }
}

/// What a program for the kernel needs beside its module, whose one exported function takes a
/// packet's address and its length.
#[derive(Clone, Debug)]
pub struct KernelProgram {
    /// Where it runs.
    pub hook: Hook,
    /// What it returns if it traps.
    pub trap_verdict: i32,
    /// Its licence, which decides what it may call.
    pub license: String,
    /// Its state.
    pub variables: Vec<Described>,
    /// The text of each of the module's files.
    pub sources: Vec<String>,
}

impl KernelProgram {
    /// Leaves one function, and refuses what no optimization has taken out of it and cannot stay.
    pub(super) fn prepare(&self, module: &mut Module, machine: &Machine) -> Result<(), Error> {
        let entry = entry(module);
        // The first round may find out what a function value calls, or what a local struct holds.
        for _ in 0..2 {
            inline_all(module)?;
            let mut graph = std::mem::take(&mut module.functions[entry].graph);
            state::give_lengths(&mut graph, module, &self.variables);
            prune(&mut graph, OptLevel::Full);
            state::make_sums_atomic(&mut graph, module);
            module.functions[entry].graph = graph;
            seaway_opt::optimize(module, OptLevel::Full, machine);
        }
        let graph = &module.functions[entry].graph;
        refuse(graph, |graph, node| match graph.op(node) {
            Op::Call(Callee::Import(_), _) => None,
            _ => super::refusal(graph, node),
        })?;
        helpers::refuse_other_calls(graph, module, &self.license)?;
        helpers::declare(module);
        describe::place_maps(module, &self.variables);
        module.functions[entry].section = Some(section(self.hook.section(), "ax"));
        Ok(())
    }

    pub(super) fn lower(
        &self,
        module: &Module,
        graph: &mut Graph,
        name: &str,
        machine: &Machine,
    ) -> Result<Schedule, Error> {
        if Schedule::new(graph).node_count() > MAX_NODES {
            return Err(describe::too_long(graph.line(Graph::START)));
        }
        memory::refuse_stray_addresses(graph, module, self)?;
        let mut rewriter = Rewriter::new(graph);
        words::merge_checks(&mut rewriter);
        words::combine_loads(&mut rewriter, machine.is_big_endian, self.hook);
        seaway_opt::cheapen(graph, machine);
        exits::share_exits(graph);
        prune(graph, OptLevel::None);
        end_pass(graph, name, "join-bytes");

        // No rule runs from here on, since none knows what the verifier does not.
        let bounds = budget::Bounds::of(graph)?;
        helpers::pass_in_memory(graph, module);
        let guard = |graph: &mut Graph, paths| {
            let addresses = guards::guard_accesses(graph, module, self.hook, paths);
            prune(graph, OptLevel::None);
            (seaway_opt::lower(graph, name, OptLevel::None, machine), addresses)
        };
        let mut trial = graph.clone();
        let (schedule, _) = guard(&mut trial, Paths::Few);
        let paths = bounds.paths(&trial, &schedule);
        let (schedule, addresses) = guard(graph, paths);
        bounds.enforce(graph, &schedule, paths, &addresses)?;
        let schedule = seaway_opt::lower(graph, name, OptLevel::None, machine);
        graph.signature.convention = Convention::C;
        Ok(schedule)
    }
}

fn entry(module: &Module) -> FunctionId {
    let exported = module.functions.iter().find(|(_, it)| it.linkage == Linkage::Export);
    exported.unwrap_or_else(|| unreachable!("a program has an entry")).0
}

fn section(name: &str, flags: &str) -> Section {
    Section { name: name.to_owned(), flags: Some(flags.to_owned()) }
}

fn refusal(graph: &Graph, node: Node, message: impl Into<String>) -> Error {
    let line = Some(graph.line(node)).filter(|&line| line != 0);
    Error::Unsupported { line: line.unwrap_or(graph.line(Graph::START)), message: message.into() }
}

/// Puts a new control node just after another, which does not branch.
fn insert_after(graph: &mut Graph, control: Node, op: Op, operands: &[Node]) -> Node {
    let next = graph.successor(control);
    let node = graph.add_control(op, &[&[control], operands].concat());
    if let Some(next) = next {
        graph.set_input(next.user, next.index, node);
    }
    node
}

/// The same value, of which the verifier knows nothing.
fn opaque(graph: &mut Graph, value: Node) -> Node {
    graph.add_typed(Op::Opaque, &[value], seaway_ir::Type::any(graph.kind(value)))
}
