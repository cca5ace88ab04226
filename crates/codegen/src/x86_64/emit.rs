//! Instructions with their registers filled in, and the jumps between them.

use regalloc2::PReg;
use seaway_ir::{Kind, Symbol, context};
use seaway_isa::x86_64::fixups;
use seaway_isa::x86_64::{self as isa, Cond, Inst, Mem, Operand, Reg, Row, Size};

use super::operands::{Arg, Slot, Template};
use super::{CONTEXT, Emitter, X86};
use crate::backend::Location;
use crate::buffer::{Buffer, Constant, Label, Reference, Text};
use crate::code::{CallDetails, CallTarget};
use crate::emit::trap_code;

/// An instruction that names a label.
#[derive(Clone, Copy)]
pub(crate) enum Jump {
    Always,
    If(Cond),
    /// Puts the label's address in a register.
    Address(Reg),
}

impl Jump {
    pub(super) fn size(self, distance: i64) -> u8 {
        match self {
            Self::Address(_) => 7,
            _ if i8::try_from(distance - 2).is_ok() => 2,
            Self::Always => 5,
            Self::If(_) => 6,
        }
    }

    pub(super) fn write(self, text: &mut Text, size: u8, distance: i32, label: &str) {
        let cond = match self {
            Self::Always => None,
            Self::If(cond) => Some(cond),
            Self::Address(to) => {
                let lea = Inst::new(&isa::LEA, Size::Quad, [to.into(), Operand::Relative]);
                lea.encode(&mut text.bytes);
                text.bytes.truncate(text.bytes.len() - 4);
                text.bytes.extend((distance - i32::from(size)).to_le_bytes());
                return text.list(|| lea.text(label));
            }
        };
        isa::encode_jump(&mut text.bytes, cond, size, distance);
        text.list(|| format!("j{}\t{label}", cond.map_or("mp", Cond::name)));
    }
}

/// Memory outside the function.
#[derive(Clone, Copy)]
enum Relative {
    /// At an offset from something.
    At(Reference, i32),
    /// The linker's entry for a symbol's address.
    AddressOf(Symbol),
    /// Its entry for the distance from the thread pointer to a symbol.
    ThreadOffsetOf(Symbol),
}

pub(super) fn context_field(offset: i32) -> Operand {
    Mem::at(CONTEXT, offset).into()
}

impl Buffer<'_, X86> {
    #[inline]
    pub(super) fn put<const N: usize>(
        &mut self,
        row: &'static Row,
        size: Size,
        operands: [Operand; N],
    ) {
        self.put_inst(&Inst::new(row, size, operands), None);
    }

    fn put_inst(&mut self, inst: &Inst, relative: Option<Relative>) {
        let field = inst.encode(&mut self.text.bytes);
        let (Some(field), Some(relative)) = (field, relative) else {
            return self.text.list(|| inst.text(""));
        };
        // A linker that knows the address may rewrite the instruction to do without the entry.
        let entry = if matches!(inst.row.format, isa::Format::Indirect(_)) {
            &fixups::GOTPCRELX
        } else {
            &fixups::REX_GOTPCRELX
        };
        let (target, offset, kind, suffix) = match relative {
            Relative::At(target, offset) => (target, offset, &fixups::PC32, ""),
            Relative::AddressOf(symbol) => (Reference::Symbol(symbol), 0, entry, "@GOTPCREL"),
            Relative::ThreadOffsetOf(symbol) => {
                (Reference::Symbol(symbol), 0, &fixups::GOTTPOFF, "@GOTTPOFF")
            }
        };
        if self.text.listing.is_some() {
            let name = self.name(target) + suffix;
            self.text
                .list(|| inst.text(&if offset == 0 { name } else { format!("{name}{offset:+}") }));
        }
        let back = self.text.bytes.len() - field;
        self.relocate(back, kind, target, i64::from(offset) - back as i64);
    }

    /// Writes a call or a jump to another routine of the module.
    fn transfer(&mut self, (opcode, name): (u8, &str), target: Reference) {
        self.text.bytes.extend([opcode, 0, 0, 0, 0]);
        self.text.list(|| format!("{name}\t{}", self.names.of(target)));
        self.relocate(4, &fixups::PLT32, target, -4);
    }
}

const DIRECT_CALL: (u8, &str) = (0xe8, "call");
const DIRECT_JUMP: (u8, &str) = (0xe9, "jmp");

fn reg(register: PReg) -> Reg {
    Reg(register.hw_enc() as u8)
}

impl Emitter<'_> {
    #[inline(always)]
    fn operand(
        &mut self,
        arg: &Arg<Slot>,
        registers: &[PReg],
        relative: &mut Option<Relative>,
    ) -> Operand {
        let filled = |slot| match slot {
            Slot::Operand(at) => reg(registers[usize::from(at)]),
            Slot::Fixed(reg) => reg,
        };
        match *arg {
            Arg::None => Operand::None,
            Arg::Reg(slot) => filled(slot).into(),
            Arg::Mem(mem) => mem.map(filled).into(),
            Arg::InSlot(slot, mem) => {
                let start = self.in_frame(self.frame.slots[slot]);
                Mem {
                    base: start.base,
                    offset: start.offset.wrapping_add(mem.offset),
                    ..mem.map(filled)
                }
                .into()
            }
            Arg::Imm(value) => Operand::Imm(value),
            _ => {
                *relative = self.reference(arg);
                Operand::Relative
            }
        }
    }

    /// The memory outside the function that an operand names, as an offset from something.
    fn reference(&mut self, arg: &Arg<Slot>) -> Option<Relative> {
        let constant = match *arg {
            Arg::At(symbol, offset) => {
                return Some(Relative::At(Reference::Symbol(symbol), offset));
            }
            Arg::AddressOf(symbol) => return Some(Relative::AddressOf(symbol)),
            Arg::ThreadOffsetOf(symbol) => return Some(Relative::ThreadOffsetOf(symbol)),
            Arg::Repeated(word, size) => {
                Constant { bytes: std::array::from_fn(|at| word.to_le_bytes()[at % 8]), size }
            }
            Arg::Vector(lanes) => Constant {
                bytes: lanes.evaluate(&[0; 32], &[0; 32]),
                size: lanes.width.bytes() as u8,
            },
            _ => return None,
        };
        Some(Relative::At(self.buffer.constant(constant), 0))
    }

    pub(super) fn emit_template(&mut self, template: &Template, registers: &[PReg]) {
        let Template { row, size, cond, args: [ref a, ref b, ref c], trap } = *template;
        let mut relative = None;
        let operands = [
            self.operand(a, registers, &mut relative),
            self.operand(b, registers, &mut relative),
            self.operand(c, registers, &mut relative),
        ];
        let mut inst = Inst { row, size, cond, operands };
        shorten(&mut inst);
        self.buffer.put_inst(&inst, relative);
        if trap.is_some() {
            let stub = self.stub();
            self.buffer.jump(Jump::If(cond), stub);
        }
    }

    pub(super) fn emit_failed_check(&mut self, check: &Template, registers: &[PReg]) {
        let [first, second, _] = &check.args;
        let (value, limit) =
            if check.cond == Cond::ABOVE_EQUAL { (first, second) } else { (second, first) };
        for (field, arg) in [(context::TRAP_VALUE, value), (context::TRAP_LIMIT, limit)] {
            let mut relative = None;
            let mut source = self.operand(arg, registers, &mut relative);
            if matches!(source, Operand::Mem(_) | Operand::Relative) {
                self.buffer.put_inst(
                    &Inst::new(&isa::MOV, Size::Quad, [Reg::RAX.into(), source]),
                    relative,
                );
                source = Reg::RAX.into();
            }
            self.buffer.put(&isa::MOV, Size::Quad, [context_field(field), source]);
        }
        check.trap.into_iter().for_each(|kind| self.emit_trap(trap_code(kind, self.line)));
    }

    pub(super) fn emit_trap(&mut self, code: u32) {
        self.buffer.put(&isa::MOV, Size::Long, [Reg::RAX.into(), Operand::Imm(code.into())]);
        self.buffer.transfer(DIRECT_JUMP, Reference::Trap);
    }

    pub(super) fn emit_table_jump(&mut self, table: Label, registers: &[PReg]) {
        let [index, base, target] = [0, 1, 2].map(|at| reg(registers[at]));
        self.buffer.jump(Jump::Address(base), table);
        let entry = Mem { index: Some(index), shift: 2, ..Mem::at(base, 0) };
        self.buffer.put(&isa::MOVSL, Size::Quad, [target.into(), entry.into()]);
        self.buffer.put(&isa::ADD, Size::Quad, [target.into(), base.into()]);
        self.buffer.put(&isa::JMP, Size::Quad, [target.into()]);
    }

    pub(super) fn emit_copy(&mut self, to: Location, from: Location, kind: Kind) {
        let operands = [to, from].map(|location| self.locate(location));
        let bytes = if kind == Kind::Vector { self.frame.float_bytes } else { 8 };
        let row = match (kind, operands) {
            _ if kind.is_general() => return self.buffer.put(&isa::MOV, Size::Quad, operands),
            (_, [Operand::Reg(_), Operand::Reg(_)]) => &isa::MOVAPS,
            (Kind::Vector, [Operand::Reg(_), _]) => &isa::MOVUPS,
            (Kind::Vector, _) => &isa::MOVUPS_TO,
            (_, [Operand::Reg(_), _]) => &isa::MOVSD,
            _ => &isa::MOVSD_TO,
        };
        self.buffer.put(row, self.backend.vector_size(bytes), operands);
    }

    pub(super) fn emit_call(&mut self, target: CallTarget, details: CallDetails) {
        self.leave_wide_vectors();
        if details.is_variadic {
            // It is told how many float registers hold arguments.
            self.buffer.put(
                &isa::MOV,
                Size::Long,
                [Reg::RAX.into(), Operand::Imm(details.count.into())],
            );
        }
        self.emit_transfer(target, DIRECT_CALL, &isa::CALL);
    }

    pub(super) fn emit_exit(&mut self, successor: Option<CallTarget>) {
        match successor {
            Some(target) => self.emit_transfer(target, DIRECT_JUMP, &isa::JMP),
            None => self.buffer.put(&isa::RET, Size::Quad, []),
        }
    }

    fn emit_transfer(&mut self, target: CallTarget, direct: (u8, &str), indirect: &'static Row) {
        let (operand, relative) = match target {
            CallTarget::Register(register) => (reg(register).into(), None),
            CallTarget::Named(Reference::Symbol(import @ Symbol::Import(_))) => {
                (Operand::Relative, Some(Relative::AddressOf(import)))
            }
            CallTarget::Named(routine) => return self.buffer.transfer(direct, routine),
        };
        self.buffer.put_inst(&Inst::new(indirect, Size::Quad, [operand]), relative);
    }

    /// SSE code in other functions is slow while the upper halves of the registers are in use.
    pub(super) fn leave_wide_vectors(&mut self) {
        if self.frame.float_bytes == 32 {
            self.buffer.put(&isa::VZEROUPPER, Size::Avx, []);
        }
    }
}

/// A sum is selected as `lea`, which may go to any register. If that is an operand's, `add` does.
fn shorten(inst: &mut Inst) {
    let (true, [Operand::Reg(to), Operand::Mem(mem), _]) =
        (std::ptr::eq(inst.row, &isa::LEA), inst.operands)
    else {
        return;
    };
    let other = match (mem.base, mem.index, mem.shift, mem.offset) {
        (Some(base), None, _, offset) if base == to => Operand::Imm(offset.into()),
        (Some(base), Some(index), 0, 0) if base == to => index.into(),
        (Some(base), Some(index), 0, 0) if index == to => base.into(),
        _ => return,
    };
    *inst = Inst::new(&isa::ADD, inst.size, [to.into(), other]);
}
