//! BPF's operands and fixups.

use seaway_object::elf::{R_BPF_64_32, R_BPF_64_64};

use super::gnu;
use crate::syntax::{Cursor, Expr, Problem, Result, fit_either, fit_signed, fit_unsigned, scaled};
use crate::table::{Encoded, Kind, Reader, Slot, WRONG_OPERAND, Word, append};
use crate::{Fixup, Operand, Takes};

/// The kinds of operand that the table names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BpfOperand {
    /// `r0` to `r11`.
    Wide,
    /// `w0` to `w11`, their low halves.
    Narrow,
    /// `r1 + 8`.
    Memory,
    /// 32 bits, with or without a sign.
    Immediate,
    /// 64 bits, or an address.
    Constant,
    /// A small number.
    Unsigned,
    /// A label, or a count of instructions from the next one.
    Jump,
    /// The number of one of the kernel's functions.
    Helper,
    /// The label of a function.
    Function,
}

const LAST_REGISTER: u8 = 11;
/// The target whose bits are all zero.
const OPEN_TARGET: Operand = Operand::Target(8);

static OFFSET: Fixup =
    Fixup::new(0, Takes::Address, |mut patch, value| patch.set(2, 2, fit_signed(value, 16)?));
static IMMEDIATE: Fixup =
    Fixup::new(0, Takes::Address, |mut patch, value| patch.set(4, 4, fit_either(value, 32)?));
/// The fixup of a 64-bit constant.
pub static CONSTANT: Fixup = Fixup::new(R_BPF_64_64, Takes::Address, |mut patch, value| {
    patch.set(4, 4, value as u64)?;
    patch.set(12, 4, value as u64 >> 32)
});
static JUMP: Fixup =
    Fixup::new(0, Takes::NearDistance, |mut patch, distance| patch.set(2, 2, count(distance, 16)?));
static FAR_JUMP: Fixup =
    Fixup::new(0, Takes::NearDistance, |mut patch, distance| patch.set(4, 4, count(distance, 32)?));
static CALL: Fixup = Fixup::new(R_BPF_64_32, Takes::Distance, FAR_JUMP.fill);

/// The bits of a jump's distance, which counts instructions from the next one.
fn count(distance: i64, bits: u32) -> Encoded<u64> {
    scaled(distance.wrapping_sub(8), 3, bits)
}

/// Takes a register whose name starts with `letter`.
#[inline]
pub(super) fn register(text: &mut Cursor, letter: u8) -> Result<u8> {
    if text.peek() | 0x20 == letter
        && let Some((number, length)) = text.peek_index(1)
    {
        if number > LAST_REGISTER {
            return Err(Problem::Rule("the registers are numbered 0 to 11").at(text.offset()));
        }
        text.advance(length);
        return Ok(number);
    }
    Err(text.expected(if letter == b'r' { "a 64-bit register" } else { "a 32-bit register" }))
}

/// Takes a register as the instruction's way of writing has it.
#[inline]
fn operand_register(reader: &mut Reader, letter: u8) -> Result<u8> {
    match reader.features & gnu::OPERANDS {
        0 => register(reader.text, letter),
        _ => gnu::register(reader.text),
    }
}

/// Takes an expression, in which a register is not mistaken for a symbol.
#[inline]
fn value(reader: &mut Reader) -> Result<Expr> {
    let mut ahead = *reader.text;
    let _ = ahead.eat(b'-') || ahead.eat(b'+');
    if at_register(ahead) || ahead.peek() == b'*' {
        return Err(reader.text.expected("an expression"));
    }
    let start = reader.text.offset();
    let value = reader.expression()?;
    if value.term.is_some() {
        reader.text.refuse_registers(start, at_register)?;
    }
    Ok(value)
}

#[inline]
fn at_register(text: Cursor) -> bool {
    matches!(text.peek() | 0x20, b'r' | b'w') && text.peek_index(1).is_some()
}

/// Takes a number, or leaves it to a fixup and gives 0.
#[inline]
fn number(reader: &mut Reader, fixup: &'static Fixup) -> Result<i64> {
    let at = reader.text.offset();
    let value = value(reader)?;
    Ok(value.as_constant().unwrap_or_else(|| {
        reader.fix(fixup, value, at);
        0
    }))
}

impl Kind for BpfOperand {
    const MNEMONICS: bool = false;

    #[inline(always)]
    fn parse(slot: &Slot<Self>, reader: &mut Reader) -> Result<Operand> {
        let at = reader.text.offset();
        Ok(match slot.kind {
            Self::Wide => Operand::Register(operand_register(reader, b'r')?),
            Self::Narrow => Operand::Register(operand_register(reader, b'w')?),
            Self::Memory => {
                let base = operand_register(reader, b'r')?;
                let at = reader.text.offset();
                let has_offset = matches!(reader.text.peek(), b'+' | b'-');
                let offset = if has_offset { number(reader, &OFFSET)? } else { 0 };
                fit_signed(offset, 16).map_err(|problem| problem.at(at))?;
                Operand::offset(base, offset as i32)
            }
            Self::Immediate => Operand::Number(number(reader, &IMMEDIATE)?),
            Self::Constant => Operand::Number(number(reader, &CONSTANT)?),
            Self::Unsigned | Self::Helper => Operand::Number(reader.constant()?),
            Self::Jump | Self::Function => {
                let has_sign = matches!(reader.text.peek(), b'+' | b'-');
                let target = value(reader)?;
                let bits = slot.fields[0].width();
                let count = match has_sign || slot.kind == Self::Function {
                    true => target.as_constant(),
                    false => reader.host.distance(target),
                };
                match (count, slot.kind) {
                    (Some(_), Self::Function) => return Err(Problem::Expected("a label").at(at)),
                    (Some(count), _) => {
                        fit_signed(count, bits).map_err(|problem| problem.at(at))?;
                        return Ok(Operand::Target(8 * (count + 1)));
                    }
                    (None, Self::Function) => reader.fix(&CALL, target, at),
                    (None, _) => reader.fix(if bits == 16 { &JUMP } else { &FAR_JUMP }, target, at),
                }
                OPEN_TARGET
            }
        })
    }

    #[inline(always)]
    fn encode(slot: &Slot<Self>, operand: Operand) -> Encoded {
        let [field, second, _] = slot.fields;
        let register =
            |number: u8| crate::syntax::fit_range(number.into(), 0, LAST_REGISTER.into());
        Ok(field.put(match (slot.kind, operand) {
            (Self::Wide | Self::Narrow, Operand::Register(number)) => register(number)? as u64,
            (Self::Memory, Operand::Address(address)) if address.index.is_none() => {
                let offset = second.put(fit_signed(address.offset.into(), 16)?);
                return Ok(field.put(register(address.base)? as u64) | offset);
            }
            (Self::Immediate | Self::Helper | Self::Constant, Operand::Number(value)) => {
                fit_either(value, field.width())?
            }
            (Self::Unsigned, Operand::Number(value)) => fit_unsigned(value, field.width())?,
            (Self::Jump | Self::Function, Operand::Target(distance)) => {
                count(distance, field.width())?
            }
            _ => return Err(WRONG_OPERAND),
        }))
    }

    fn decode(slot: &Slot<Self>, word: Word) -> Operand {
        let [field, second, _] = slot.fields;
        match slot.kind {
            Self::Wide | Self::Narrow => Operand::Register(field.get(word) as u8),
            Self::Memory => Operand::offset(field.get(word) as u8, second.get_signed(word) as i32),
            Self::Immediate | Self::Helper | Self::Constant => {
                Operand::Number(field.get_signed(word))
            }
            Self::Unsigned => Operand::Number(field.get(word) as i64),
            Self::Jump | Self::Function => Operand::Target(8 * (field.get_signed(word) + 1)),
        }
    }

    fn print(slot: &Slot<Self>, operand: Operand, out: &mut String) {
        match (slot.kind, operand) {
            (Self::Narrow, Operand::Register(number)) => append!(out, "w{number}"),
            (_, Operand::Register(number)) => append!(out, "r{number}"),
            (_, Operand::Address(address)) => {
                let sign = if address.offset < 0 { '-' } else { '+' };
                append!(out, "r{} {sign} {}", address.base, address.offset.unsigned_abs());
            }
            (_, Operand::Number(value)) => append!(out, "{value}"),
            // A bare number would be a helper's.
            (Self::Function, Operand::Target(distance)) => append!(out, ".{distance:+}"),
            (_, Operand::Target(distance)) => append!(out, "{:+}", distance / 8 - 1),
        }
    }
}
