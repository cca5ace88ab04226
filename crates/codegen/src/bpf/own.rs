//! The instructions that only programs for the kernel use, which no other machine has.

use std::ops::Range;

use regalloc2::{Operand, PReg, RegClass};
use seaway_ir::{Kind, Node, Op, Scalar};
use seaway_isa::Operand::{Number, Register, Target};
use seaway_isa::bpf::rows;
use seaway_object::Endian;

use super::{Bpf, Emitter};
use crate::code::Action;
use crate::plain::{Comparison, Plain, Reg, Relation, Source, Step, tested};
use crate::select::Selector;

/// The registers that a helper may change, and so may a load from a socket's packet.
pub(super) const CALLER_SAVED: Range<Reg> = 0..6;
/// Where such a load finds the packet.
const SOCKET_BUFFER: Reg = 6;
/// In a loop, the verifier notes a state only after twenty jumps or a hundred instructions.
const CHECKPOINT_JUMPS: usize = 21;

/// What an [`Op::Own`] does. Brackets list its operands, of which an offset is a constant.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Own {
    /// `[value, most]` Traps if the value is above the other, both unsigned. Its result is the very
    /// register that was tested, so each copy of that has the range that the verifier has found.
    Guard,
    /// `[base, index, amount, offset]` Adds atomically to an element of 32 or of 64 bits.
    AddToWord,
    AddToDouble,
    /// `[socket buffer, index, offset]` Its result is a big-endian number from the packet.
    PacketByte,
    PacketHalf,
    PacketWord,
    /// `[]` Jumps that lead nowhere, and that the kernel takes out. Its verifier notes a state among them.
    Checkpoint,
    /// No node has it. It swaps so many of a register's low bits, and clears the rest.
    Swap,
}

impl Own {
    const ALL: [Self; 8] = {
        use Own::*;
        [Guard, AddToWord, AddToDouble, PacketByte, PacketHalf, PacketWord, Checkpoint, Swap]
    };

    pub fn of(op: Op) -> Option<Self> {
        if let Op::Own(number) = op { Self::ALL.get(usize::from(number)).copied() } else { None }
    }

    pub fn op(self) -> Op {
        Op::Own(self as u8)
    }

    /// What it adds to, if it is an atomic sum.
    pub fn summed(self) -> Option<Scalar> {
        match self {
            Self::AddToWord => Some(Scalar::U32),
            Self::AddToDouble => Some(Scalar::I64),
            _ => None,
        }
    }
}

/// Selects a node if one of these instructions does it, and says whether one does.
pub(super) fn select(selector: &mut Selector<'_, Bpf>, node: Node) -> bool {
    let graph = selector.graph;
    let fixed = |number: Reg| PReg::new(number.into(), RegClass::Int);
    let inputs = graph.inputs(node);
    let constant = inputs.last().and_then(|&last| graph.as_int(last));
    let mut operands = Vec::new();
    let (own, constant) = match (Own::of(graph.op(node)), constant) {
        (Some(Own::Guard), most) => {
            operands.push(Operand::reg_reuse_def(selector.result_register(node), 1));
            let compared = &inputs[1..if most.is_some() { 2 } else { 3 }];
            operands.extend(compared.iter().map(|&value| tested(selector, value)));
            (Own::Guard, most.unwrap_or(0))
        }
        (Some(Own::Checkpoint), _) => (Own::Checkpoint, 0),
        (Some(own), Some(offset)) if own.summed().is_some() => {
            operands.extend([1, 3].map(|at| Operand::reg_use(selector.register(inputs[at]))));
            (own, offset)
        }
        (Some(own), Some(offset)) => {
            if graph.as_int(inputs[2]) != Some(0) {
                operands.push(Operand::reg_use(selector.register(inputs[2])));
            }
            operands
                .push(Operand::reg_fixed_use(selector.register(inputs[1]), fixed(SOCKET_BUFFER)));
            operands.push(Operand::reg_fixed_def(selector.result_register(node), fixed(0)));
            for changed in CALLER_SAVED.skip(1) {
                operands
                    .push(Operand::reg_fixed_def(selector.temporary(Kind::I64), fixed(changed)));
            }
            (own, offset)
        }
        (None, Some(count @ (32 | 48))) if graph.op(node) == Op::Shr => {
            let Some(value) = graph.as_unary(inputs[0], Op::ByteSwap) else { return false };
            operands.push(Operand::reg_reuse_def(selector.register(node), 1));
            operands.push(Operand::reg_use(selector.register(value)));
            (Own::Swap, 64 - count)
        }
        _ => return false,
    };
    selector.push(Action::Machine(Step::Own(own as u8, constant as i32)), &operands);
    true
}

/// Writes an instruction, whose registers are in the order in which [`select`] has asked for them.
pub(super) fn emit(emitter: &mut Emitter<'_>, number: u8, constant: i32, registers: &[Reg]) {
    let first = registers.first().copied().unwrap_or_default();
    match Own::ALL[usize::from(number)] {
        Own::Guard => {
            let most = registers.get(2).copied();
            let most = most.map_or(Source::Immediate(constant.into()), Source::Register);
            Bpf::check(emitter, Comparison::new(first, Relation::BelowEqual, most));
        }
        own @ (Own::AddToWord | Own::AddToDouble) => emitter.put(
            if own == Own::AddToWord { rows::AADD32 } else { rows::AADD },
            &[seaway_isa::Operand::offset(first, constant), Register(registers[1])],
        ),
        Own::Checkpoint => (0..CHECKPOINT_JUMPS).for_each(|_| emitter.put(rows::JA, &[Target(8)])),
        Own::Swap => reorder(emitter, first, constant as u32, true),
        own => {
            let size = own as usize - Own::PacketByte as usize;
            // Each names the socket buffer, and all that it changes.
            let has_index = registers.len() > 1 + CALLER_SAVED.len();
            let (forms, place) = match has_index {
                true => ([rows::LDINDB, rows::LDINDH, rows::LDINDW], Register(first)),
                false => ([rows::LDABSB, rows::LDABSH, rows::LDABSW], Number(constant.into())),
            };
            emitter.put(forms[size], &[place]);
        }
    }
}

/// Converts a register's low bits to the other byte order, or to the machine's own. With all 64
/// that takes no time, but the verifier forgets what it knew of them.
pub(super) fn reorder(emitter: &mut Emitter<'_>, register: Reg, bits: u32, swaps: bool) {
    let forms = match (emitter.backend.endian == Endian::Big) == swaps {
        true => [rows::LE16, rows::LE32, rows::LE64],
        false => [rows::BE16, rows::BE32, rows::BE64],
    };
    emitter.put(forms[bits.ilog2() as usize - 4], &[Register(register), Register(register)]);
}
