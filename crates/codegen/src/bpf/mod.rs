//! BPF, from version 3 on, in both byte orders.
//!
//! There is no context, and each function has been [flattened](flatten). In a bare object it calls
//! nothing, and returns [`TRAP_RESULT`] if it traps. A program for Linux's [kernel] may call that.

mod abi;
mod flatten;
mod kernel;
mod own;
mod steps;

use regalloc2::PReg;
use seaway_ir::{
    Access, Callee, Function, Graph, Kind, Linkage, Module, Node, Op, OptLevel, Section,
};
use seaway_isa::Operand::{self, Number, Register, Target};
use seaway_isa::bpf::{self as isa, rows};
use seaway_isa::table::Row;
use seaway_object::dwarf::FrameConventions;
use seaway_object::{Endian, Format};
use seaway_opt::{Machine, Schedule};

pub use kernel::{Hook, KernelProgram};

use crate::Error;
use crate::backend::{Backend, Frames, Instructions, Jumps, Registers, refuse};
use crate::buffer::{Buffer, Label, Reference, Routine, Text};
use crate::code::{CallDetails, CallTarget};
use crate::emit::Frame;
use crate::plain::table::{Spelling, encode, operand};
use crate::plain::{Comparison, Reg, Source, Step, Test, fits, ints, set_of};

/// As in classic BPF, where it drops the packet.
const TRAP_RESULT: i64 = 0;
const MAX_FRAME_BYTES: u32 = 512;
const MAX_ARGUMENTS: usize = 5;
const FRAME: Reg = 10;

type Emitter<'a> = crate::emit::Emitter<'a, Bpf>;

/// An operation's two rows: with a register as its second operand, and with a constant.
type Forms = [&'static Row; 2];

fn form([with_register, with_constant]: Forms, source: Source) -> &'static Row {
    if let Source::Immediate(_) = source { with_constant } else { with_register }
}

pub(crate) struct Bpf {
    endian: Endian,
    has_long_jumps: bool,
    registers: Registers,
    kernel: Option<KernelProgram>,
}

impl Bpf {
    pub fn new(endian: Endian, has_long_jumps: bool) -> Self {
        let all = set_of(ints(0..FRAME), Vec::new());
        let registers = Registers {
            allocatable: all,
            // Nothing is called, so none need be saved.
            caller_saved: all,
            call_target: ints([0])[0],
            context: None,
            frame_pointer: None,
        };
        Self { endian, has_long_jumps, registers, kernel: None }
    }

    /// No jump of such a program is long, so it needs no islands either.
    pub fn in_kernel(endian: Endian, program: KernelProgram) -> Self {
        let bare = Self::new(endian, true);
        let caller_saved = set_of(ints(own::CALLER_SAVED), Vec::new());
        Self {
            registers: Registers { caller_saved, ..bare.registers },
            kernel: Some(program),
            ..bare
        }
    }

    fn write(&self, text: &mut Text, row: &Row, operands: &[Operand], spelling: Spelling<'_>) {
        let word = encode(&isa::TABLE, text, row, operands, spelling);
        isa::emit(row, word, self.endian, &mut text.bytes);
    }

    /// Jumps by a distance in bytes, if the comparison holds.
    fn write_test(
        &self,
        text: &mut Text,
        Comparison { relation, a, b, .. }: Comparison,
        distance: i64,
        label: Option<&str>,
    ) {
        const TESTS: [Forms; 10] = [
            [rows::JEQ_RS, rows::JEQ_IMM],
            [rows::JNE_RS, rows::JNE_IMM],
            [rows::JSLT_RS, rows::JSLT_IMM],
            [rows::JSGE_RS, rows::JSGE_IMM],
            [rows::JSLE_RS, rows::JSLE_IMM],
            [rows::JSGT_RS, rows::JSGT_IMM],
            [rows::JLT_RS, rows::JLT_IMM],
            [rows::JGE_RS, rows::JGE_IMM],
            [rows::JLE_RS, rows::JLE_IMM],
            [rows::JGT_RS, rows::JGT_IMM],
        ];
        self.write(
            text,
            form(TESTS[relation as usize], b),
            &[Register(a), operand(b), Target(distance)],
            label.map(|label| (2, label)),
        );
    }
}

impl Emitter<'_> {
    fn put(&mut self, row: &Row, operands: &[Operand]) {
        self.backend.write(&mut self.buffer.text, row, operands, None);
    }
}

fn refusal(graph: &Graph, node: Node) -> Option<&'static str> {
    Some(match graph.op(node) {
        op if op.is_dead() || op.is_constant() && graph.use_count(node) == 0 => return None,
        Op::Call(Callee::Allocator(_), _) => "BPF has no heap, so it cannot allocate",
        Op::Call(Callee::Indirect, _) => "BPF cannot call a function that is chosen at run time",
        Op::Call(..) | Op::Context => NO_LIBRARY,
        Op::Address(seaway_ir::Symbol::Function(_)) => "BPF cannot use a function as a value",
        Op::TailCall(..) => "BPF has no tail calls",
        Op::Atomic(_) => "atomic and volatile accesses are not supported on BPF",
        Op::Alloca => "BPF has frames of a fixed size only",
        Op::ThreadAddress(_) => "BPF has no thread-local data",
        Op::VaStart | Op::VaArg(_) => abi::NO_VARIADICS,
        _ if !graph.kind(node).is_general() => NO_FLOATS,
        _ => return None,
    })
}

const NO_LIBRARY: &str = "BPF has no C library and no runtime, which this needs";
const NO_FLOATS: &str = "BPF has no floating point";

impl Instructions for Bpf {
    type Op = Step;
    type Test = Test;
    /// Always, or if a comparison holds.
    type Jump = Option<Comparison>;
}

impl Backend for Bpf {
    const ALIGNMENTS: (u8, u8) = (3, 0);
    const MINDS_PAGES: bool = false;

    fn machine(&self) -> Machine {
        Machine {
            has: match self.kernel {
                Some(_) => {
                    |op, kind| matches!((op, kind), (Op::ByteSwap, Kind::I64) | (Op::Opaque, _))
                }
                None => |_, _| false,
            },
            is_big_endian: self.endian == Endian::Big,
            has_unaligned_access: false,
            has_jump_tables: false,
            has_select: false,
            // Copies of loops would only give a verifier more to do.
            copies_loops: false,
            can_address: |access: Access, has_index| !has_index && fits(access.offset.into(), 16),
            ..Machine::PLAIN
        }
    }

    fn format(&self) -> Format {
        isa::format(self.endian)
    }

    fn registers(&self) -> &Registers {
        &self.registers
    }

    fn prepare(&self, module: &mut Module) -> Result<(), Error> {
        if let Some(program) = &self.kernel {
            return program.prepare(module, &self.machine());
        }
        flatten::flatten(module)?;
        let exported = module.functions.values().filter(|f| f.linkage == Linkage::Export);
        for Function { graph, .. } in exported {
            let whole = |message: &str| {
                Err(Error::Unsupported { line: graph.line(Graph::START), message: message.into() })
            };
            if graph.signature.params.len() > MAX_ARGUMENTS {
                return whole("BPF passes at most five arguments, and an array counts as two");
            }
            if graph.signature.all().any(|passed| !passed.kind().is_general()) {
                return whole(NO_FLOATS);
            }
            refuse(graph, refusal)?;
        }
        Ok(())
    }

    fn lower(
        &self,
        module: &Module,
        graph: &mut Graph,
        name: &str,
        level: OptLevel,
    ) -> Result<Schedule, Error> {
        match &self.kernel {
            Some(program) => program.lower(module, graph, name, &self.machine()),
            None => Ok(seaway_opt::lower(graph, name, level, &self.machine())),
        }
    }

    /// The verifier refuses code that is never reached.
    fn may_copy_blocks(&self) -> bool {
        self.kernel.is_none()
    }

    /// It also refuses a loop that is entered so.
    fn may_rotate_loops(&self) -> bool {
        self.kernel.is_none()
    }

    /// Its log quotes the source.
    fn needs_lines(&self) -> bool {
        self.kernel.is_some()
    }

    /// A loader has no use for empty ones.
    fn has_standard_sections(&self) -> bool {
        self.kernel.is_none()
    }

    fn describe(
        &self,
        module: &Module,
        routines: &[(Reference, Routine)],
    ) -> Result<Vec<(Section, Vec<u8>)>, Error> {
        match (&self.kernel, routines) {
            (Some(program), [(_, routine)]) => program.describe(module, routine, self.endian),
            _ => Ok(Vec::new()),
        }
    }

    fn pad(&self, _: &mut Vec<u8>, _: usize) {}
}

impl Frames for Bpf {
    const FRAMES: FrameConventions =
        FrameConventions { code_align: 8, data_align: -8, return_register: 0, initial: &[] };
    const STACK_ALIGN: u32 = 8;

    fn accept_frame(&self, frame: &Frame) -> Result<(), String> {
        match frame.bytes {
            // The optimizer leaves a long copy to the library.
            _ if frame.has_calls && self.kernel.is_none() => Err(NO_LIBRARY.into()),
            ..=MAX_FRAME_BYTES => Ok(()),
            bytes => Err(format!(
                "this function needs a frame of {bytes} bytes, and BPF allows {MAX_FRAME_BYTES}; \
                 keep fewer values at once"
            )),
        }
    }

    fn prologue(_: &mut Emitter<'_>, _: Option<Label>) {}

    fn epilogue(emitter: &mut Emitter<'_>, _: Option<CallTarget>) {
        emitter.put(rows::EXIT, &[]);
    }

    fn alloca(_: &mut Emitter<'_>, _: PReg) {
        unreachable!("frames of varying size have been refused");
    }

    fn call(emitter: &mut Emitter<'_>, target: CallTarget, _: CallDetails) {
        let helper = match target {
            CallTarget::Named(name) => kernel::Helper::named(emitter.buffer.names.symbol(name)),
            CallTarget::Register(_) => None,
        };
        let Some(helper) = helper else { unreachable!("other calls have been refused") };
        emitter.put(rows::CALL_HELPER, &[Number(helper as i64)]);
    }

    fn trap(emitter: &mut Emitter<'_>, _: u32) {
        Self::halt(emitter);
    }

    fn halt(emitter: &mut Emitter<'_>) {
        let verdict = emitter.backend.kernel.as_ref().map(|program| program.trap_verdict.into());
        emitter.put(rows::MOV_IMM, &[Register(0), Number(verdict.unwrap_or(TRAP_RESULT))]);
        emitter.put(rows::EXIT, &[]);
    }

    fn entry_routine(&self, _: &mut Buffer<'_, Self>, _: Label) {}
}

/// A short jump counts instructions from its own end, in 16 bits.
fn is_near(distance: i64) -> bool {
    fits(distance / 8 - 1, 16)
}

impl Jumps for Bpf {
    fn jump(emitter: &mut Emitter<'_>, to: Label) {
        emitter.buffer.jump(None, to);
    }

    fn jump_through(_: &mut Emitter<'_>, _: Label, _: &[PReg]) {
        unreachable!("the machine has no jump tables");
    }

    fn hop(&self) -> Option<(Self::Jump, u32)> {
        (!self.has_long_jumps).then_some((None, 8 * i16::MAX as u32))
    }

    fn jump_size(jump: Self::Jump, distance: i64) -> u8 {
        if jump.is_none() || is_near(distance) { 8 } else { 16 }
    }

    fn write_jump(&self, text: &mut Text, jump: Self::Jump, size: u8, distance: i64, label: &str) {
        match jump {
            Some(comparison) if size == 8 => {
                self.write_test(text, comparison, distance, Some(label))
            }
            Some(comparison) => {
                self.write_test(text, comparison.negated(), 16, None);
                self.write_jump(text, None, 8, distance - 8, label);
            }
            None => self.write(
                text,
                if is_near(distance) { rows::JA } else { rows::JAL },
                &[Target(distance)],
                Some((0, label)),
            ),
        }
    }
}
