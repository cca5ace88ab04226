//! RISC-V's kinds of operand.

use super::fixups::Reach;
use super::immediate::{Immediate, sign_extended};
use super::names::{self, FLOATS, INTEGERS, ROUNDING_MODES, STATUS_REGISTERS};
use super::{STACK_POINTER, extensions, value};
use crate::syntax::{Cursor, Problem, Result, fit_unsigned};
use crate::table::{Encoded, Field, Kind, Reader, Slot, WRONG_OPERAND, Word, append};
use crate::{Address, NamedRegister, Operand};

/// The kinds of operand that the table names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RiscVOperand {
    /// A register. A field of three bits counts from register 8.
    Register(Class),
    /// An integer register other than `zero`.
    NonZeroRegister,
    /// One other than `sp`.
    NotStackPointer,
    /// `sp`, which is not encoded.
    StackPointer,
    /// A number.
    Number(Immediate),
    /// A number other than 0.
    NonZero(Immediate),
    /// A number that fills its field as it is.
    Unsigned,
    /// The operand of a `lui`, if it is six bits and their sign, and is not 0.
    ShortUpper,
    /// A base with an offset.
    Memory(Immediate),
    /// `sp` with an offset.
    OnStack(Immediate),
    /// The target of a branch or a jump.
    Label(Immediate),
    /// The number of a control and status register.
    Status,
    /// What a fence orders: a bit for each of `iorw`.
    Accesses,
    /// A comma and a rounding mode, or nothing for this one.
    Rounding(u8),
    /// The opcode of an `.insn`.
    Opcode,
    /// A mark for the linker.
    Mark,
    /// A symbol that is reached by an `auipc` before the instruction.
    Symbol(Reach),
}

/// A class of registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// `x0` to `x31`.
    Integer,
    /// `f0` to `f31`.
    Float,
    /// Any of those.
    Either,
}

use RiscVOperand::*;

/// The rounding mode that goes to the nearest number, and for a tie to the even one.
pub const NEAREST: u8 = 0;
/// The one that goes toward zero.
pub const TOWARD_ZERO: u8 = 1;
/// The one that `frm` holds.
pub const DYNAMIC: u8 = 7;

const ACCESSES: [(char, i64); 4] = [('i', 8), ('o', 4), ('r', 2), ('w', 1)];

/// Takes a register.
#[inline]
pub(super) fn register(class: Class, text: &mut Cursor) -> Result<u8> {
    let (found, description) = match class {
        Class::Integer => (names::integer_register(text), "an integer register such as `a0`"),
        Class::Float => (names::float_register(text), "a float register such as `fa0`"),
        Class::Either => {
            (names::integer_register(text).or_else(|| names::float_register(text)), "a register")
        }
    };
    found.ok_or_else(|| text.expected(description))
}

fn accesses(text: &mut Cursor) -> Result<i64> {
    let wrong = text.expected("some of the letters `iorw`, in that order, or 0");
    if text.eat_word("0") {
        return Ok(0);
    }
    let word = text.word().to_ascii_lowercase();
    let mut rest = word.as_str();
    let mut set = 0;
    for (letter, bit) in ACCESSES {
        if let Some(after) = rest.strip_prefix(letter) {
            rest = after;
            set |= bit;
        }
    }
    if set != 0 && rest.is_empty() { Ok(set) } else { Err(wrong) }
}

#[inline]
fn register_bits(field: Field, number: u8) -> Encoded<u64> {
    match (field.width(), number) {
        (3, 8..16) => Ok(u64::from(number) - 8),
        (3, _) => Err(Problem::Rule("a compressed instruction has only registers 8 to 15 here")),
        _ => fit_unsigned(number.into(), 5),
    }
}

#[inline]
fn register_in(field: Field, word: Word) -> u8 {
    field.get(word) as u8 + if field.width() == 3 { 8 } else { 0 }
}

impl Kind for RiscVOperand {
    #[inline(always)]
    fn parse(slot: &Slot<Self>, reader: &mut Reader) -> Result<Operand> {
        let text = &mut *reader.text;
        Ok(Operand::Number(match slot.kind {
            Register(class) => return register(class, text).map(Operand::Register),
            NonZeroRegister | NotStackPointer | StackPointer => {
                return register(Class::Integer, text).map(Operand::Register);
            }
            Memory(_) | OnStack(_) => return value::address(slot.fields[1], reader),
            Label(immediate) => return value::label(immediate, reader),
            Number(_) | NonZero(_) | ShortUpper => value::number(slot.fields[0], reader)?,
            Unsigned => value::constant(reader)?,
            Status => names::status_register(text).map_or_else(
                || value::constant_or("a control and status register", reader),
                |number| Ok(number.into()),
            )?,
            Opcode => match names::one_of(&names::OPCODES, text) {
                Some(major) => i64::from(major) << 2 | 3,
                None => names::one_of(&["C0", "C1", "C2"], text).map_or_else(
                    || value::constant_or("an opcode such as `OP_IMM` or 0x13", reader),
                    |quadrant| Ok(quadrant.into()),
                )?,
            },
            Accesses => accesses(text)?,
            Rounding(usual) if !text.eat(b',') => usual.into(),
            Rounding(_) => names::one_of(&ROUNDING_MODES, text)
                .ok_or_else(|| text.expected("a rounding mode such as `rtz`"))?
                .into(),
            Mark => value::mark(reader).map(|()| 0)?,
            Symbol(reach) => value::symbol(reach, reader).map(|()| 0)?,
        }))
    }

    #[inline(always)]
    fn encode(slot: &Slot<Self>, operand: Operand) -> Encoded {
        let [field, second, _] = slot.fields;
        let refuse = |rule| Err(Problem::Rule(rule));
        Ok(field.put(match (slot.kind, operand) {
            (NonZeroRegister, Operand::Register(0)) => return refuse("this cannot be `zero`"),
            (NotStackPointer, Operand::Register(STACK_POINTER)) => {
                return refuse("this cannot be `sp`");
            }
            (Register(_) | NonZeroRegister | NotStackPointer, Operand::Register(number)) => {
                let bits = register_bits(field, number)?;
                return Ok(field.put(bits) | second.put(bits));
            }
            (StackPointer, Operand::Register(STACK_POINTER)) => 0,
            (StackPointer, _) => return refuse("this must be `sp`"),
            (NonZero(_) | ShortUpper, Operand::Number(0)) => return refuse("this cannot be 0"),
            (Number(immediate) | NonZero(immediate), Operand::Number(value))
            | (Label(immediate), Operand::Target(value)) => immediate.scatter(value)?,
            (ShortUpper, Operand::Number(value @ (1..32 | 0xf_ffe0..0x10_0000))) => value as u64,
            (ShortUpper, _) => return refuse("the range is 1 to 31, and 0xfffe0 to 0xfffff"),
            (Memory(immediate), Operand::Address(Address { base, offset, index: None, .. })) => {
                let offset = second.put(immediate.scatter(offset.into())?);
                return Ok(field.put(register_bits(field, base)?) | offset);
            }
            (OnStack(immediate), Operand::Address(Address { base: STACK_POINTER, offset, .. })) => {
                immediate.scatter(offset.into())?
            }
            (OnStack(_), _) => return refuse("the base must be `sp`"),
            (Rounding(_), Operand::Number(5 | 6)) => return refuse("this mode is reserved"),
            (Opcode, Operand::Number(value)) if (value & 3 == 3) != (field.width() == 7) => {
                return refuse("an opcode ends in two ones just if the format has 32 bits");
            }
            (Unsigned | Status | Accesses | Rounding(_) | Opcode, Operand::Number(value)) => {
                fit_unsigned(value, field.width())?
            }
            (Mark | Symbol(_), Operand::Number(_)) => 0,
            _ => return Err(WRONG_OPERAND),
        }))
    }

    #[inline]
    fn decode(slot: &Slot<Self>, word: Word) -> Operand {
        let [field, second, _] = slot.fields;
        let bits = field.get(word);
        match slot.kind {
            Register(_) | NonZeroRegister | NotStackPointer => {
                Operand::Register(register_in(field, word))
            }
            StackPointer => Operand::Register(STACK_POINTER),
            Number(immediate) | NonZero(immediate) => Operand::Number(immediate.gather(bits)),
            ShortUpper => Operand::Number(sign_extended(bits as i64, 6) & 0xf_ffff),
            Memory(immediate) => {
                Operand::offset(register_in(field, word), immediate.gather(second.get(word)) as i32)
            }
            OnStack(immediate) => Operand::offset(STACK_POINTER, immediate.gather(bits) as i32),
            Label(immediate) => Operand::Target(immediate.gather(bits)),
            Unsigned | Status | Accesses | Rounding(_) | Opcode | Mark | Symbol(_) => {
                Operand::Number(bits as i64)
            }
        }
    }

    fn print(slot: &Slot<Self>, operand: Operand, out: &mut String) {
        let name = |names: &[&'static str; 32], number: u8| names[usize::from(number & 31)];
        match (slot.kind, operand) {
            (Register(Class::Float), Operand::Register(number)) => *out += name(&FLOATS, number),
            (_, Operand::Register(number)) => *out += name(&INTEGERS, number),
            (kind, Operand::Address(Address { base, offset, .. })) => {
                if !matches!(kind, Memory(immediate) if immediate.width() == 0) {
                    append!(out, "{offset}");
                }
                append!(out, "({})", name(&INTEGERS, base));
            }
            (Status, Operand::Number(number)) => match STATUS_REGISTERS.get(&(number as u16)) {
                Some(name) => *out += name,
                None => append!(out, "{number}"),
            },
            (Accesses, Operand::Number(set @ 1..)) => {
                out.extend(ACCESSES.iter().filter(|(_, bit)| set & bit != 0).map(|(it, _)| it));
            }
            (Rounding(usual), Operand::Number(mode)) if mode == i64::from(usual) => {}
            (Rounding(_), Operand::Number(mode)) => {
                append!(out, ", {}", ROUNDING_MODES[mode as usize & 7]);
            }
            (_, Operand::Number(value) | Operand::Target(value)) => append!(out, "{value}"),
        }
    }

    fn registers(slot: &Slot<Self>, operand: Operand) -> Vec<NamedRegister> {
        let (Operand::Register(number) | Operand::Address(Address { base: number, .. })) = operand
        else {
            return Vec::new();
        };
        let is_zero = number == 0 && slot.kind != Register(Class::Float);
        Vec::from_iter((!is_zero).then(|| NamedRegister::printed(slot, number)))
    }

    fn describe_feature(feature: u8) -> String {
        extensions::describe(feature)
    }
}
