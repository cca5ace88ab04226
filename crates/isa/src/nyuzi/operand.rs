//! Nyuzi's operands and fixups.

use super::{R_NYUZI_BRANCH20, R_NYUZI_BRANCH25, R_NYUZI_GOT, R_NYUZI_HI19, R_NYUZI_IMM_LO13};
use crate::syntax::{
    Cursor, Expr, Host, Problem, Result, fit_either, fit_signed, fit_unsigned, scaled,
};
use crate::table::{Encoded, Kind, Reader, Slot, WRONG_OPERAND, Word, append};
use crate::{Fixup, Operand, Patch, Takes};

/// The kinds of operand that the table names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NyuziOperand {
    /// `s0` to `s27`, `gp`, `fp`, `sp` and `ra`.
    Scalar,
    /// `v0` to `v31`.
    Vector,
    /// A signed number, or `lo(symbol)`.
    Immediate,
    /// The top 19 bits of a word, or `hi(symbol)`.
    High,
    /// The number of a control register.
    Control,
    /// `offset(s1)`, or `got(symbol)(gp)`.
    ScalarMemory,
    /// `offset(v1)`.
    VectorMemory,
    /// A label, or a distance in words.
    Branch,
}

/// The names of the last four scalar registers.
const NAMED: [&str; 4] = ["gp", "fp", "sp", "ra"];

pub(super) static HIGH: Fixup = Fixup::new(R_NYUZI_HI19, Takes::Address, |mut patch, value| {
    let high = fit_either(value, 32)? >> 13;
    patch.set(0, 4, high >> 5 << 10 | high & 31)
});
pub(super) static LOW: Fixup = Fixup::new(R_NYUZI_IMM_LO13, Takes::Address, |mut patch, value| {
    patch.set(0, 4, (value as u64 & 0x1fff) << 10)
});
static GOT: Fixup = Fixup::linked(R_NYUZI_GOT, Takes::Slot);
static BRANCH20: Fixup =
    Fixup::new(R_NYUZI_BRANCH20, Takes::NearDistance, |mut patch, distance| {
        patch.set(0, 4, scaled(distance, 2, 20)? << 5)
    });
static BRANCH25: Fixup =
    Fixup::new(R_NYUZI_BRANCH25, Takes::NearDistance, |mut patch, distance| {
        patch.set(0, 4, scaled(distance, 2, 25)?)
    });

/// The fixup of a signed field of this width, for a number that is defined further on.
fn later(bits: u32) -> &'static Fixup {
    fn fill<const BITS: u32, const SHIFT: u32>(mut patch: Patch, value: i64) -> Encoded<()> {
        patch.set(0, 4, fit_signed(value, BITS)? << SHIFT)
    }
    match bits {
        9 => const { &Fixup::new(0, Takes::Address, fill::<9, 15>) },
        10 => const { &Fixup::new(0, Takes::Address, fill::<10, 15>) },
        14 => const { &Fixup::new(0, Takes::Address, fill::<14, 10>) },
        _ => const { &Fixup::new(0, Takes::Address, fill::<15, 10>) },
    }
}

fn numbered(text: &mut Cursor, letter: u8, count: u8) -> Option<u8> {
    let named = |&(number, _): &(u8, usize)| text.peek() | 0x20 == letter && number < count;
    let (number, length) = text.peek_index(1).filter(named)?;
    text.advance(length);
    Some(number)
}

pub(super) fn scalar(text: &mut Cursor) -> Result<u8> {
    let named = |text: &mut Cursor| NAMED.iter().zip(28..).find(|(name, _)| text.eat_word(name));
    match numbered(text, b's', 28).or_else(|| named(text).map(|(_, number)| number)) {
        Some(number) => Ok(number),
        None if text.peek_word() == "pc" => Err(Problem::Rule(
            "there is no `pc`: register 31 is now `ra`, and `lea` gives addresses",
        )
        .at(text.offset())),
        None => Err(text.expected("a scalar register")),
    }
}

pub(super) fn vector(text: &mut Cursor) -> Result<u8> {
    numbered(text, b'v', 32).ok_or_else(|| text.expected("a vector register"))
}

fn at_register(mut text: Cursor) -> bool {
    text.peek_word() == "pc" || scalar(&mut text).or_else(|_| vector(&mut text)).is_ok()
}

/// Takes an expression, in which a register is not mistaken for a symbol.
pub(super) fn value(text: &mut Cursor, host: &mut dyn Host) -> Result<Expr> {
    let mut ahead = *text;
    ahead.eat(b'(');
    if at_register(ahead) {
        return Err(text.expected("an expression"));
    }
    let start = text.offset();
    let value = text.expression(host)?;
    if value.term.is_some() {
        text.refuse_registers(start, at_register)?;
    }
    Ok(value)
}

/// Takes `name(expression)`, if that is next.
fn wrapped(reader: &mut Reader, name: &str) -> Result<Option<Expr>> {
    let mut ahead = *reader.text;
    if !(ahead.eat_word(name) && ahead.eat(b'(')) || at_register(ahead) {
        return Ok(None);
    }
    *reader.text = ahead;
    let inner = value(reader.text, reader.host)?;
    reader.text.expect(b')').map(|()| Some(inner))
}

/// Takes a signed number of so many bits. Only the widest fields take `lo()` or `got()`.
fn signed(reader: &mut Reader, bits: u32) -> Result<i64> {
    let at = reader.text.offset();
    let marked = match bits {
        14 => wrapped(reader, "lo")?.zip(Some(&LOW)),
        15 => wrapped(reader, "got")?.zip(Some(&GOT)),
        _ => None,
    };
    let (value, fixup) = match marked {
        Some(marked) => marked,
        None => match value(reader.text, reader.host)? {
            Expr { term: None, addend, .. } => {
                return fit_signed(addend, bits).map(|_| addend).map_err(|problem| problem.at(at));
            }
            value => (value, later(bits)),
        },
    };
    reader.fix(fixup, value, at);
    Ok(0)
}

impl Kind for NyuziOperand {
    fn parse(slot: &Slot<Self>, reader: &mut Reader) -> Result<Operand> {
        let (at, bits) = (reader.text.offset(), slot.fields[0].width());
        Ok(match slot.kind {
            Self::Scalar => Operand::Register(scalar(reader.text)?),
            Self::Vector => Operand::Register(vector(reader.text)?),
            Self::Immediate => Operand::Number(signed(reader, bits)?),
            Self::Control => Operand::Number(reader.constant()?),
            Self::High => Operand::Number(match wrapped(reader, "hi")? {
                Some(inner) => {
                    reader.fix(&HIGH, inner, at);
                    0
                }
                None => reader.constant()?,
            }),
            Self::ScalarMemory | Self::VectorMemory => {
                let mut ahead = *reader.text;
                let is_bare = ahead.eat(b'(') && at_register(ahead);
                let offset = if is_bare { 0 } else { signed(reader, slot.fields[1].width())? };
                reader.text.expect(b'(')?;
                let register = if slot.kind == Self::ScalarMemory { scalar } else { vector };
                let base = register(reader.text)?;
                reader.text.expect(b')')?;
                Operand::offset(base, offset as i32)
            }
            Self::Branch => {
                let target = value(reader.text, reader.host)?;
                let words = reader.host.distance(target).unwrap_or_else(|| {
                    reader.fix(if bits == 20 { &BRANCH20 } else { &BRANCH25 }, target, at);
                    0
                });
                fit_signed(words, bits).map_err(|problem| problem.at(at))?;
                Operand::Target(4 * words)
            }
        })
    }

    fn encode(slot: &Slot<Self>, operand: Operand) -> Encoded {
        let [field, second, _] = slot.fields;
        Ok(match (slot.kind, operand) {
            (Self::Scalar | Self::Vector, Operand::Register(number)) => {
                field.put(fit_unsigned(number.into(), 5)?) | second.put(number.into())
            }
            (Self::Immediate, Operand::Number(value)) => {
                field.put(fit_signed(value, field.width())?)
            }
            (Self::High | Self::Control, Operand::Number(value)) => {
                field.put(fit_unsigned(value, field.width())?)
            }
            (Self::ScalarMemory | Self::VectorMemory, Operand::Address(address))
                if address.index.is_none() =>
            {
                let offset = second.put(fit_signed(address.offset.into(), second.width())?);
                field.put(fit_unsigned(address.base.into(), 5)?) | offset
            }
            (Self::Branch, Operand::Target(distance)) => {
                field.put(scaled(distance, 2, field.width())?)
            }
            _ => return Err(WRONG_OPERAND),
        })
    }

    fn decode(slot: &Slot<Self>, word: Word) -> Operand {
        let [field, second, _] = slot.fields;
        match slot.kind {
            Self::Scalar | Self::Vector => Operand::Register(field.get(word) as u8),
            Self::Immediate => Operand::Number(field.get_signed(word)),
            Self::High | Self::Control => Operand::Number(field.get(word) as i64),
            Self::ScalarMemory | Self::VectorMemory => {
                Operand::offset(field.get(word) as u8, second.get_signed(word) as i32)
            }
            Self::Branch => Operand::Target(4 * field.get_signed(word)),
        }
    }

    fn print(slot: &Slot<Self>, operand: Operand, out: &mut String) {
        let register = |out: &mut String, number: u8| match (slot.kind, number) {
            (Self::Vector | Self::VectorMemory, _) => append!(out, "v{number}"),
            (_, 28..32) => out.push_str(NAMED[usize::from(number) - 28]),
            _ => append!(out, "s{number}"),
        };
        match operand {
            Operand::Register(number) => register(out, number),
            Operand::Number(value) => append!(out, "{value}"),
            Operand::Target(distance) => append!(out, "{}", distance / 4),
            Operand::Address(address) => {
                if address.offset != 0 {
                    append!(out, "{}", address.offset);
                }
                out.push('(');
                register(out, address.base);
                out.push(')');
            }
        }
    }
}
