//! x86-64. In a function with a context, `r15` holds that.

mod abi;
mod atomics;
mod conditions;
mod emit;
mod floats;
mod frame;
mod operands;
mod select;
mod vectors;

use regalloc2::{PReg, PRegSet, RegClass, VReg};
use seaway_ir::{Graph, Kind, Node, Op, Width};
use seaway_isa::x86_64::{self as isa, Cond, Reg, Size};
use seaway_object::Format;
use seaway_object::dwarf::{Cfi, FrameConventions};
use seaway_opt::Machine;

use crate::backend::{
    Backend, Encoding, Frames, Instructions, Jumps, Location, Registers, Selection,
};
use crate::buffer::{Buffer, Label, Text};
use crate::code::{Action, CallDetails, CallTarget};

const CONTEXT: Reg = Reg(15);

type Selector<'a> = crate::select::Selector<'a, X86>;
type Emitter<'a> = crate::emit::Emitter<'a, X86>;

pub(crate) struct X86 {
    /// Whether the CPU has AVX2, and the bit instructions that came with it.
    has_avx2: bool,
    registers: Registers,
}

impl X86 {
    pub fn new(has_avx2: bool) -> Self {
        let int = |reg: Reg| PReg::new(reg.0.into(), RegClass::Int);
        let floats = |count| (0..count).map(|number| PReg::new(number, RegClass::Float));
        let arguments = [Reg::RDI, Reg::RSI, Reg::RDX, Reg::RCX, Reg(8), Reg(9)];
        let scratch = arguments.into_iter().chain([Reg::RAX, Reg(10), Reg(11)]);
        let caller_saved: PRegSet = scratch.map(int).chain(floats(16)).collect();
        let callee_saved = [Reg::RBX, Reg::RBP, Reg(12), Reg(13), Reg(14)].map(int);
        let all = caller_saved | callee_saved.into_iter().collect();
        let registers = Registers {
            allocatable: all,
            caller_saved,
            call_target: int(Reg(11)),
            context: Some(int(CONTEXT)),
            frame_pointer: Some(int(Reg::RBP)),
        };
        Self { has_avx2, registers }
    }

    pub fn host_has_avx2() -> bool {
        #[cfg(target_arch = "x86_64")]
        return is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt");
        #[cfg(not(target_arch = "x86_64"))]
        false
    }

    /// The encoding of instructions on vectors of this many bytes, or on scalar floats.
    fn vector_size(&self, bytes: u32) -> Size {
        match (self.has_avx2, bytes) {
            (false, _) => Size::Sse,
            (true, 32) => Size::Avx256,
            (true, _) => Size::Avx,
        }
    }
}

fn in_baseline(op: Op, kind: Kind) -> bool {
    use Op::*;
    match op {
        ToFloat(_) => kind == Kind::I64,
        ToInt(_) | UnsignedToFloat(_) | ToUnsigned(_) | FMin | FMax => false,
        _ => !matches!(op, LeadingZeros | CountOnes | Floor | Ceil | FTrunc | Nearest),
    }
}

fn with_avx2(op: Op, kind: Kind) -> bool {
    use Op::*;
    in_baseline(op, kind)
        || matches!(op, LeadingZeros | CountOnes | Floor | Ceil | FTrunc | Nearest)
}

impl Instructions for X86 {
    type Op = operands::Template;
    type Test = Cond;
    type Jump = emit::Jump;
}

impl Backend for X86 {
    const ALIGNMENTS: (u8, u8) = (4, 5);
    /// Its programs are seldom emulated.
    const MINDS_PAGES: bool = false;

    fn machine(&self) -> Machine {
        Machine {
            has: if self.has_avx2 { with_avx2 } else { in_baseline },
            has_atomic_updates: true,
            is_big_endian: false,
            vectors: Some(if self.has_avx2 { Width::V256 } else { Width::V128 }),
            has_lanes: if self.has_avx2 { vectors::in_avx2 } else { vectors::in_sse2 },
            ..Machine::PLAIN
        }
    }

    fn format(&self) -> Format {
        isa::fixups::FORMAT
    }

    fn registers(&self) -> &Registers {
        &self.registers
    }

    fn pad(&self, bytes: &mut Vec<u8>, count: usize) {
        isa::push_nops(bytes, count);
    }
}

impl Selection for X86 {
    fn is_extended(graph: &Graph, value: Node, is_signed: bool) -> bool {
        !is_signed && crate::select::has_zeros_above(graph, value)
    }

    fn select(selector: &mut Selector<'_>, node: Node) {
        selector.select_operation(node);
    }

    fn select_literal(selector: &mut Selector<'_>, node: Node, to: VReg) {
        selector.load_literal(node, to);
    }

    fn select_zeros(selector: &mut Selector<'_>, to: VReg) {
        selector.clear_float(to);
    }

    fn is_costly(graph: &Graph, literal: Node) -> bool {
        match graph.op(literal) {
            Op::Int(_, value) => i32::try_from(value).is_err() && u32::try_from(value).is_err(),
            Op::Lanes(_) => true,
            // A single use can take it from memory, and spare the register.
            Op::Float(_, bits) => bits != 0 && graph.use_count(literal) > 1,
            _ => false,
        }
    }

    fn select_branch(selector: &mut Selector<'_>, condition: Node) {
        let flags = selector.prepare_flags(condition);
        let cond = selector.set_flags(flags);
        selector.push(Action::Branch(cond), &[]);
    }
}

impl Encoding for X86 {
    fn emit(emitter: &mut Emitter<'_>, op: &Self::Op, registers: &[PReg]) {
        emitter.emit_template(op, registers);
    }

    fn emit_stub(emitter: &mut Emitter<'_>, op: &Self::Op, registers: &[PReg]) {
        emitter.emit_failed_check(op, registers);
    }

    fn branch(emitter: &mut Emitter<'_>, cond: &Cond, _: &[PReg], when: bool, to: Label) {
        emitter.buffer.jump(emit::Jump::If(if when { *cond } else { cond.negated() }), to);
    }

    fn copy(emitter: &mut Emitter<'_>, to: Location, from: Location, kind: Kind) {
        emitter.emit_copy(to, from, kind);
    }

    fn stack_address(emitter: &mut Emitter<'_>, to: PReg, of: Location) {
        let operands = [Location::Register(to), of].map(|location| emitter.locate(location));
        emitter.buffer.put(&isa::LEA, Size::Quad, operands);
    }
}

impl Frames for X86 {
    const FRAMES: FrameConventions = FrameConventions {
        code_align: 1,
        data_align: -8,
        return_register: 16,
        initial: &[Cfi::DefCfa(7, 8), Cfi::Offset(16, -8)],
    };

    fn call(emitter: &mut Emitter<'_>, target: CallTarget, details: CallDetails) {
        emitter.emit_call(target, details);
    }

    fn halt(emitter: &mut Emitter<'_>) {
        emitter.buffer.put(&isa::UD2, Size::Quad, []);
    }

    fn alloca(emitter: &mut Emitter<'_>, register: PReg) {
        emitter.emit_alloca(Reg(register.hw_enc() as u8));
    }

    fn trap(emitter: &mut Emitter<'_>, code: u32) {
        emitter.emit_trap(code);
    }

    fn prologue(emitter: &mut Emitter<'_>, overflow: Option<Label>) {
        emitter.emit_prologue(overflow);
    }

    fn epilogue(emitter: &mut Emitter<'_>, successor: Option<CallTarget>) {
        emitter.emit_epilogue(successor);
    }

    fn entry_routine(&self, buffer: &mut Buffer<'_, Self>, trap: Label) {
        frame::entry_routine(buffer, trap);
    }
}

impl Jumps for X86 {
    fn jump(emitter: &mut Emitter<'_>, to: Label) {
        emitter.buffer.jump(emit::Jump::Always, to);
    }

    fn jump_through(emitter: &mut Emitter<'_>, table: Label, registers: &[PReg]) {
        emitter.emit_table_jump(table, registers);
    }

    fn jump_size(jump: Self::Jump, distance: i64) -> u8 {
        jump.size(distance)
    }

    fn write_jump(&self, text: &mut Text, jump: Self::Jump, size: u8, distance: i64, label: &str) {
        jump.write(text, size, distance as i32, label);
    }
}
