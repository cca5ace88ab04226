//! What a target must say about its machine. All else in the code generator is shared.
//!
//! A [`Backend`] is its convention ([`Abi`] and [`Frames`]), its [`Selection`], and its
//! [`Encoding`] with its [`Jumps`]. A [`Plain`](crate::plain::Plain) machine is given its selection
//! and its encoding.

use regalloc2::{PReg, PRegSet, VReg};
use seaway_ir::{Graph, Kind, Module, Node, OptLevel, Section};
use seaway_object::dwarf::FrameConventions;
use seaway_object::{Format, Object};
use seaway_opt::{Machine, Schedule, is_literal};

use crate::Error;
use crate::abi::Abi;
use crate::buffer::{Buffer, Label, Reference, Routine, Text};
use crate::code::{CallDetails, CallTarget};
use crate::emit::{Emitter, Frame};
use crate::select::Selector;

/// One architecture, with the features of one CPU.
pub(crate) trait Backend: Abi + Frames + Selection + Encoding + Jumps + Sync {
    /// The base-2 logarithms of the alignments of functions and of inner loops.
    const ALIGNMENTS: (u8, u8);
    /// Whether a program's functions with loops are kept [within a page](crate::pages).
    const MINDS_PAGES: bool = true;

    /// What the optimizer may count on.
    fn machine(&self) -> Machine;
    /// The flavour of ELF.
    fn format(&self) -> Format;
    /// The registers, by what they are for.
    fn registers(&self) -> &Registers;
    /// The same for a function with vectors, which may have fewer registers to allocate.
    fn registers_with_vectors(&self) -> &Registers {
        self.registers()
    }

    /// Changes a front end's module to suit the machine, or refuses it.
    fn prepare(&self, _module: &mut Module) -> Result<(), Error> {
        Ok(())
    }

    /// Leaves a function with only what the machine has, and schedules it.
    fn lower(
        &self,
        _module: &Module,
        graph: &mut Graph,
        name: &str,
        level: OptLevel,
    ) -> Result<Schedule, Error> {
        Ok(seaway_opt::lower(graph, name, level, &self.machine()))
    }

    /// Whether a block may be written twice, which can leave one of the two never reached.
    fn may_copy_blocks(&self) -> bool {
        true
    }

    /// Whether a loop may be entered by a jump into its middle.
    fn may_rotate_loops(&self) -> bool {
        true
    }

    /// Whether routines must know their lines even without a line table.
    fn needs_lines(&self) -> bool {
        false
    }

    /// Whether an object has the sections that linkers expect, even those that are empty.
    fn has_standard_sections(&self) -> bool {
        true
    }

    /// More sections, which describe the finished routines. Or it refuses those.
    fn describe(
        &self,
        _: &Module,
        _routines: &[(Reference, Routine)],
    ) -> Result<Vec<(Section, Vec<u8>)>, Error> {
        Ok(Vec::new())
    }

    /// The directives that a listing starts with.
    fn preamble(&self) -> String {
        String::new()
    }

    /// Has the last word on the object.
    fn finish(&self, _object: &mut Object) {}

    /// Appends instructions that do nothing.
    fn pad(&self, bytes: &mut Vec<u8>, count: usize);
}

/// What selection hands to encoding, and encoding to the buffer.
pub(crate) trait Instructions: Sized {
    /// An instruction, or a short fixed sequence, whose registers are the allocator's operands.
    type Op;
    /// What a two-way branch tests.
    type Test;
    /// An instruction that names a label, and whose size may depend on the distance to it.
    type Jump: Copy;
}

/// Nodes to instructions over virtual registers.
pub(crate) trait Selection: Instructions {
    /// Whether the register of a 32-bit value holds its extension to 64 bits too.
    fn is_extended(graph: &Graph, value: Node, is_signed: bool) -> bool;
    /// Selects the instructions of a value, a store or a check.
    fn select(selector: &mut Selector<'_, Self>, node: Node);
    /// Puts a literal in a register.
    fn select_literal(selector: &mut Selector<'_, Self>, node: Node, to: VReg);
    /// Clears a vector register that the backend has [asked for](Selector::hoisted_zeros).
    fn select_zeros(_selector: &mut Selector<'_, Self>, _to: VReg) {}
    /// Whether a literal is worth a register of its own throughout a loop.
    fn is_costly(graph: &Graph, literal: Node) -> bool;
    /// Selects a block's last instruction, a branch on whether `condition` is not zero.
    fn select_branch(selector: &mut Selector<'_, Self>, condition: Node);
}

/// Instructions with their registers to bytes and text.
pub(crate) trait Encoding: Instructions {
    /// Emits an instruction whose operands got these registers.
    fn emit(emitter: &mut Emitter<'_, Self>, op: &Self::Op, registers: &[PReg]);
    /// Emits the out-of-line code that an instruction [asked for](Emitter::stub).
    fn emit_stub(emitter: &mut Emitter<'_, Self>, op: &Self::Op, registers: &[PReg]);
    /// Jumps to the label if the test's outcome is `when`.
    fn branch(
        emitter: &mut Emitter<'_, Self>,
        test: &Self::Test,
        registers: &[PReg],
        when: bool,
        to: Label,
    );
    /// Copies a value of a kind. At least one of the places is a register.
    fn copy(emitter: &mut Emitter<'_, Self>, to: Location, from: Location, kind: Kind);
    /// Puts the address of a place on the stack in a register.
    fn stack_address(emitter: &mut Emitter<'_, Self>, to: PReg, of: Location);
}

/// Jumps within a function, in their near and far forms.
pub(crate) trait Jumps: Instructions {
    /// Jumps.
    fn jump(emitter: &mut Emitter<'_, Self>, to: Label);
    /// Jumps by a table of 32-bit distances from `table`, given an index and two spare registers.
    fn jump_through(emitter: &mut Emitter<'_, Self>, table: Label, registers: &[PReg]);
    /// The size of a jump that must reach this far from its own start.
    fn jump_size(jump: Self::Jump, distance: i64) -> u8;
    /// Writes a jump of a size that [`jump_size`](Self::jump_size) gave.
    fn write_jump(&self, text: &mut Text, jump: Self::Jump, size: u8, distance: i64, label: &str);
    /// If no jump reaches everywhere: the one without a condition, and how far it does reach.
    fn hop(&self) -> Option<(Self::Jump, u32)> {
        None
    }
}

/// The half of the convention that is code: how functions are entered and left.
pub(crate) trait Frames: Instructions {
    /// How the unwind table describes a function's entry.
    const FRAMES: FrameConventions;
    /// What the stack pointer is sure to be a multiple of. A slot that needs more has room to move.
    const STACK_ALIGN: u32 = 16;
    /// Whether parameters can be used, and a result returned, without the prologue.
    const MAY_DELAY_FRAME: bool = true;

    /// Refuses a frame that the machine cannot have.
    fn accept_frame(&self, _frame: &Frame) -> Result<(), String> {
        Ok(())
    }
    /// Makes the frame. If there is a label, goes there when the stack has run out.
    fn prologue(emitter: &mut Emitter<'_, Self>, overflow: Option<Label>);
    /// Gives up the frame. Then it returns, or else jumps to a function that will. That one's
    /// arguments are where this one's were.
    fn epilogue(emitter: &mut Emitter<'_, Self>, successor: Option<CallTarget>);
    /// Makes room on the stack, touching each page. Its size is in the register, and is a multiple
    /// of 16; its address is left there.
    fn alloca(emitter: &mut Emitter<'_, Self>, register: PReg);
    /// Calls. The arguments are in their places.
    fn call(emitter: &mut Emitter<'_, Self>, target: CallTarget, details: CallDetails);
    /// Ends the run. The code is a trap's kind, with its line from bit 4 on.
    fn trap(emitter: &mut Emitter<'_, Self>, code: u32);
    /// Stops a program that has no context, by an illegal instruction.
    fn halt(emitter: &mut Emitter<'_, Self>);
    /// Writes the routine that starts a run, and binds `trap` where a trap ends it.
    fn entry_routine(&self, buffer: &mut Buffer<'_, Self>, trap: Label);
}

/// Refuses the operation on the first line that there is a reason against.
pub(crate) fn refuse(
    graph: &Graph,
    reason: fn(&Graph, Node) -> Option<&'static str>,
) -> Result<(), Error> {
    // A literal belongs to no line, but what uses it does.
    let line_of = |node| match is_literal(graph, node) {
        true => graph.users(node).map(|user| graph.line(user)).max(),
        false => Some(graph.line(node)),
    };
    let refused = graph
        .nodes()
        .filter_map(|node| reason(graph, node).and_then(|why| Some((line_of(node)?, why))));
    match refused.min_by_key(|&(line, _)| unknown_last(line)) {
        Some((line, why)) => Err(Error::Unsupported { line, message: why.into() }),
        None => Ok(()),
    }
}

/// A key that puts lines in order, and zero, which stands for none, after them all.
pub(crate) fn unknown_last(line: u32) -> u32 {
    line.wrapping_sub(1)
}

/// Where a value is.
#[derive(Clone, Copy)]
pub(crate) enum Location {
    Register(PReg),
    /// At this offset in the frame, whose first bytes are the arguments of calls.
    Frame(u32),
    /// At this offset among the arguments of calls, which move with the stack pointer.
    Outgoing(u32),
    /// At this offset among the arguments that the caller put on the stack.
    Incoming(u32),
}

impl Location {
    pub fn register(self) -> Option<PReg> {
        if let Self::Register(register) = self { Some(register) } else { None }
    }
}

/// The registers of a machine, by what they are for.
#[derive(Clone, Copy)]
pub(crate) struct Registers {
    /// Those that the allocator may use.
    pub allocatable: PRegSet,
    /// Those that a call may change.
    pub caller_saved: PRegSet,
    /// Holds the target of an indirect call.
    pub call_target: PReg,
    /// Holds the context, and is one more to allocate in a function without one.
    pub context: Option<PReg>,
    /// One of those to allocate, which points at a frame whose size varies.
    pub frame_pointer: Option<PReg>,
}
