//! SystemZ's operands.

use super::{CPUS, GNU_AS, GNU_DIALECT, fixups, pool};
use crate::syntax::{
    Cursor, Expr, NOT_KNOWN, Problem, Result, fit_either, fit_range, fit_signed, fit_unsigned,
    scaled,
};
use crate::table::{Encoded, Field, Kind, Reader, Slot, WRONG_OPERAND, Word, append};
use crate::{Address, Fixup, NamedRegister, Operand};

/// The kinds of operand that the table names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SystemZOperand {
    /// `%r0` to `%r15`.
    General,
    /// One of those, where 0 stands for none.
    Pointer,
    /// An even one of those, with the next.
    Pair,
    /// `%f0` to `%f15`.
    Float,
    /// One of those, with the next but one.
    FloatPair,
    /// `%a0` to `%a15`.
    Access,
    /// `%c0` to `%c15`.
    Control,
    /// `%v0` to `%v31`.
    Vector,
    /// One of those that holds a single number, and so is printed as `%fN` if it can be.
    Scalar,
    /// A register of any group.
    Any,
    /// A mask or a number without a sign.
    Unsigned,
    /// A number with a sign.
    Signed,
    /// A number with or without a sign.
    Either,
    /// One of so many elements of a vector.
    Lane(u8),
    /// A label, or a distance in bytes.
    Relative,
    /// `D(B)`
    Based,
    /// `D(X,B)`
    Indexed,
    /// `D(L,B)`, with a length.
    Counted,
    /// `D(R,B)`, with the length in a register.
    Measured,
    /// `D(V,B)`, with a vector of indices.
    Scattered,
}

use SystemZOperand::*;

impl SystemZOperand {
    /// The letter in the names of its registers, and how messages describe them.
    #[inline]
    fn group(self) -> (u8, &'static str) {
        match self {
            Float | FloatPair => (b'f', "a floating-point register, `%f0` to `%f15`"),
            Access => (b'a', "an access register, `%a0` to `%a15`"),
            Control => (b'c', "a control register, `%c0` to `%c15`"),
            Vector | Scalar | Scattered => (b'v', "a vector register, `%v0` to `%v31`"),
            Any => (b'r', "a register"),
            _ => (b'r', "a general register, `%r0` to `%r15`"),
        }
    }
}

/// Takes `%r1` or the like, and gives its letter and its number.
#[inline(always)]
pub(super) fn named_register(text: &mut Cursor) -> Option<(u8, u8)> {
    if text.peek() == b'%' { register_after(1, text) } else { None }
}

/// Takes a register's other name.
pub(super) fn nickname(text: &mut Cursor) -> Option<(u8, u8)> {
    let known = [("%sp", 15), ("%lit", 13)].into_iter().find(|(name, _)| text.eat_word(name));
    known.map(|(_, number)| (b'r', number))
}

/// Takes so many bytes, and then `r1` or the like.
#[inline(always)]
pub(super) fn register_after(skip: usize, text: &mut Cursor) -> Option<(u8, u8)> {
    let group = text.peek_ahead(skip) | 0x20;
    let (number, length) = text.peek_index(skip + 1)?;
    let exists = match group {
        b'r' | b'f' | b'a' | b'c' => number < 16,
        b'v' => number < 32,
        _ => false,
    };
    if !exists {
        return None;
    }
    text.advance(length);
    Some((group, number))
}

/// Takes a register of this kind by its name or its number, for an operand or for a part of one.
#[inline(always)]
fn register(kind: SystemZOperand, slot: &Slot<SystemZOperand>, reader: &mut Reader) -> Result<u8> {
    let (wanted, description) = kind.group();
    let at = reader.text.offset();
    match named_register(reader.text) {
        // The floating-point registers are the first sixteen vector registers.
        Some((group, number))
            if group == wanted || kind == Any || (group, wanted) == (b'f', b'v') =>
        {
            Ok(number)
        }
        Some((b'v', number @ ..16)) if wanted == b'f' && reader.features & GNU_DIALECT != 0 => {
            Ok(number)
        }
        Some((_, number)) if reader.features & GNU_AS != 0 => Ok(number),
        Some(_) => Err(Problem::Expected(description).at(at)),
        None => numbered_register(kind, slot, reader),
    }
}

#[inline(never)]
fn numbered_register(
    kind: SystemZOperand,
    slot: &Slot<SystemZOperand>,
    reader: &mut Reader,
) -> Result<u8> {
    if let Some((_, number)) = nickname(reader.text) {
        return Ok(number);
    }
    let (group, description) = kind.group();
    let unknown = reader.text.expected(description);
    let Ok(value) = reader.expression() else { return Err(unknown) };
    if let Some(number) = value.as_constant().or_else(|| reader.host.constant(value)) {
        let last = if group == b'v' { 31 } else { 15 };
        return fit_range(number, 0, last).map(|number| number as u8).map_err(|_| unknown);
    }
    // GNU as lets the number be set further down.
    let [own, second, middle] = slot.fields;
    let field = match slot.kind {
        Based | Indexed | Counted | Measured | Scattered => {
            if kind == General && reader.text.peek() != b',' { second } else { middle }
        }
        _ if second.width() == 0 => own,
        _ => return Err(unknown),
    };
    if reader.features & GNU_AS == 0 || field.width() != 4 || value.modifier != 0 {
        return Err(unknown);
    }
    open_number(field, false, value, unknown.at, reader).map(|_| 0)
}

/// Takes a pair or a lane. GNU as lets many through that the CPU refuses, and Linux has one to
/// raise that exception. Such a one is given as the other kind of operand, which is not checked.
fn restricted(slot: &Slot<SystemZOperand>, reader: &mut Reader) -> Result<Operand> {
    let at = reader.text.offset();
    let (checked, unchecked) = match slot.kind {
        Lane(_) => {
            let lane = number(slot.fields[0], false, reader)?;
            (Operand::Number(lane), Operand::Register(lane.try_into().unwrap_or(u8::MAX)))
        }
        kind => {
            let first = register(kind, slot, reader)?;
            (Operand::Register(first), Operand::Number(first.into()))
        }
    };
    let Err(problem) = SystemZOperand::encode(slot, checked) else { return Ok(checked) };
    let fits = SystemZOperand::encode(slot, unchecked).is_ok();
    if fits { reader.host.tolerate(problem.at(at)).map(|()| unchecked) } else { Ok(checked) }
}

/// Takes a number, or leaves its field to a fixup and gives 0.
#[inline(always)]
fn number(field: Field, is_signed: bool, reader: &mut Reader) -> Result<i64> {
    reader.text.plain_number().map_or_else(|| computed_number(field, is_signed, reader), Ok)
}

#[inline(never)]
fn computed_number(field: Field, is_signed: bool, reader: &mut Reader) -> Result<i64> {
    let (at, value) = (reader.text.offset(), reader.expression()?);
    match value.as_constant() {
        Some(number) if reader.text.peek() != b':' => Ok(number),
        _ => open_number(field, is_signed, value, at, reader),
    }
}

#[inline(never)]
fn open_number(
    field: Field,
    is_signed: bool,
    value: Expr,
    at: usize,
    reader: &mut Reader,
) -> Result<i64> {
    let (value, modifier) = match pool::literal(value, reader.text) {
        Some(literal) => (literal, 0),
        None => (value, value.modifier),
    };
    match number_fixup(field, is_signed, modifier) {
        Some(fixup) => reader.fix_field(field, false, fixup, value, at),
        None if value.modifier != 0 => return Err(WRONG_MODIFIER.at(at)),
        None => {
            return reader.host.constant(value).ok_or(NOT_KNOWN.at(at));
        }
    }
    Ok(0)
}

fn number_fixup(field: Field, is_signed: bool, modifier: u8) -> Option<&'static Fixup> {
    let (shift, width) = field.low;
    if width == 4 && modifier == 0 {
        return Some(&fixups::NIBBLES[usize::from(shift % 8 != 0)]);
    }
    let ends_a_byte = shift % 8 == 0 && width > 4;
    fixups::number(field.width(), is_signed, modifier).filter(|_| ends_a_byte)
}

const WRONG_MODIFIER: Problem = Problem::Rule("this modifier does not go with this operand");

fn relative(field: Field, reader: &mut Reader) -> Result<Operand> {
    let (at, target) = (reader.text.offset(), reader.expression()?);
    let distance = reader.host.distance(target);
    if distance.is_none() {
        let fixup =
            fixups::relative(field.width(), target.modifier).ok_or(WRONG_MODIFIER.at(at))?;
        reader.fix_field(field, true, fixup, target, at);
    }
    mark(reader)?;
    Ok(Operand::Target(distance.unwrap_or(0)))
}

/// Takes `:tls_gdcall:symbol` or the like, if that is next.
#[inline]
fn mark(reader: &mut Reader) -> Result {
    if reader.text.eat(b':') { named_mark(reader) } else { Ok(()) }
}

#[cold]
fn named_mark(reader: &mut Reader) -> Result {
    let found = fixups::MARKS.iter().find(|(name, _)| reader.text.eat_word(name));
    let (_, fixup) =
        found.ok_or_else(|| reader.text.expected("`tls_gdcall`, `tls_ldcall` or `tls_load`"))?;
    reader.text.expect(b':')?;
    let (at, symbol) = (reader.text.offset(), reader.host.symbol(reader.text.name()?));
    reader.fix(fixup, symbol, at);
    Ok(())
}

#[inline(always)]
fn address(slot: &Slot<SystemZOperand>, reader: &mut Reader) -> Result<Operand> {
    let [displacement, _, middle] = slot.fields;
    let start = reader.text.offset();
    let is_long = displacement.width() == 20;
    let offset = number(displacement, is_long, reader)?;
    fit_displacement(offset, displacement).map_err(|problem| problem.at(start))?;
    let mut address = Address { offset: offset as i32, ..Address::default() };
    let (bracket, at) = (reader.text.eat(b'('), reader.text.offset());
    match slot.kind {
        Counted if !bracket || matches!(reader.text.peek(), b'%' | b',') => {
            return Err(Problem::Rule("this address needs a length: write `D(L,B)`").at(at));
        }
        Measured | Scattered if !bracket => return Err(reader.text.expected("`(`")),
        _ if !bracket => return Ok(Operand::Address(address)),
        Counted => address.length = length(middle, reader)?,
        Measured | Scattered => address.index = Some(register(slot.kind, slot, reader)?),
        _ if reader.text.peek() == b',' => {}
        _ => {
            let is_number = reader.text.peek() != b'%';
            let first = register(General, slot, reader);
            match (slot.kind, reader.text.peek() == b',') {
                (_, false) => address.base = first?,
                (Indexed, true) if first.is_ok() || !is_number => address.index = Some(first?),
                _ if is_number => return Err(Problem::Rule("this address takes no length").at(at)),
                _ => return Err(Problem::Rule("this address takes no index: write `D(B)`").at(at)),
            }
        }
    }
    if slot.kind == Scattered && reader.text.peek() != b',' {
        return Err(Problem::Rule("a vector index needs a base: write `D(V,B)` or `D(V,0)`").at(at));
    }
    if reader.text.eat(b',') {
        address.base = register(General, slot, reader)?;
    }
    reader.text.expect(b')')?;
    mark(reader).map(|()| Operand::Address(address))
}

fn length(field: Field, reader: &mut Reader) -> Result<u16> {
    let (at, start) = (reader.text.offset(), *reader.text);
    let value = reader.expression()?;
    if value.term.is_some() && value.modifier == 0 && field.width() == 8 {
        reader.fix_field(field, false, &fixups::LENGTH, value, at);
        return Ok(1);
    }
    *reader.text = start;
    reader.text.constant_in(reader.host, 1, 1 << field.width()).map(|length| length as u16)
}

#[inline]
fn fit_displacement(offset: i64, field: Field) -> Encoded<u64> {
    if field.width() == 20 { fit_signed(offset, 20) } else { fit_unsigned(offset, 12) }
}

impl Kind for SystemZOperand {
    #[inline(always)]
    fn parse(slot: &Slot<Self>, reader: &mut Reader) -> Result<Operand> {
        match slot.kind {
            General | Pointer | Float | Access | Control | Vector | Scalar | Any => {
                register(slot.kind, slot, reader).map(Operand::Register)
            }
            Pair | FloatPair | Lane(_) => restricted(slot, reader),
            Unsigned if reader.text.peek() == b'%' && reader.features & GNU_AS != 0 => {
                register(Any, slot, reader).map(|number| Operand::Number(number.into()))
            }
            Unsigned | Signed | Either => {
                number(slot.fields[0], slot.kind == Signed, reader).map(Operand::Number)
            }
            Relative => relative(slot.fields[0], reader),
            Based | Indexed | Counted | Measured | Scattered => address(slot, reader),
        }
    }

    #[inline(always)]
    fn plain_register(slot: &Slot<Self>, text: &mut Cursor) -> Option<u8> {
        let is_named = |letter| text.peek() == b'%' && text.peek_ahead(1) == letter;
        let count = match slot.kind {
            _ if slot.fields[1].width() != 0 => return None,
            General | Pointer if is_named(b'r') => 16,
            Float if is_named(b'f') => 16,
            Vector if is_named(b'v') => 32,
            _ => return None,
        };
        let (number, length) = text.peek_index(2).filter(|&(number, _)| number < count)?;
        text.advance(length);
        Some(number)
    }

    #[inline(always)]
    fn encode(slot: &Slot<Self>, operand: Operand) -> Encoded {
        let [field, second, middle] = slot.fields;
        let bits = field.width();
        Ok(field.put(match (slot.kind, operand) {
            (Pair, Operand::Register(number)) if number & 1 != 0 => {
                return Err(Problem::Rule("a pair starts with an even register"));
            }
            (FloatPair, Operand::Register(number)) if number & 2 != 0 => {
                return Err(Problem::Rule(
                    "a floating-point pair starts with register 0, 1, 4, 5, 8, 9, 12 or 13",
                ));
            }
            (
                General | Pointer | Pair | Float | FloatPair | Access | Control | Vector | Scalar
                | Any | Lane(_),
                Operand::Register(number),
            ) => {
                return Ok(
                    field.put(fit_unsigned(number.into(), bits)?) | second.put(number.into())
                );
            }
            (Unsigned | Pair | FloatPair, Operand::Number(value)) => fit_unsigned(value, bits)?,
            (Signed, Operand::Number(value)) => fit_signed(value, bits)?,
            (Either, Operand::Number(value)) => fit_either(value, bits)?,
            (Lane(count), Operand::Number(value)) => {
                fit_range(value, 0, i64::from(count) - 1)? as u64
            }
            (Relative, Operand::Target(distance)) => scaled(distance, 1, bits)?,
            (Based | Indexed | Counted | Measured | Scattered, Operand::Address(address)) => {
                let third = if slot.kind == Counted {
                    i64::from(address.length) - 1
                } else {
                    address.index.unwrap_or(0).into()
                };
                let registers = second.put(fit_unsigned(address.base.into(), 4)?)
                    | middle.put(fit_unsigned(third, middle.width())?);
                return Ok(registers | field.put(fit_displacement(address.offset.into(), field)?));
            }
            _ => return Err(WRONG_OPERAND),
        }))
    }

    fn decode(slot: &Slot<Self>, word: Word) -> Operand {
        let [field, base, middle] = slot.fields;
        match slot.kind {
            General | Pointer | Pair | Float | FloatPair | Access | Control | Vector | Scalar
            | Any => Operand::Register(field.get(word) as u8),
            Unsigned | Either | Lane(_) => Operand::Number(field.get(word) as i64),
            Signed => Operand::Number(field.get_signed(word)),
            Relative => Operand::Target(2 * field.get_signed(word)),
            Based | Indexed | Counted | Measured | Scattered => {
                let third = middle.get(word) as u8;
                Operand::Address(Address {
                    base: base.get(word) as u8,
                    index: (matches!(slot.kind, Measured | Scattered)
                        || slot.kind == Indexed && third != 0)
                        .then_some(third),
                    offset: if field.width() == 20 {
                        field.get_signed(word) as i32
                    } else {
                        field.get(word) as i32
                    },
                    length: if slot.kind == Counted { u16::from(third) + 1 } else { 0 },
                })
            }
        }
    }

    fn print(slot: &Slot<Self>, operand: Operand, out: &mut String) {
        let letter = char::from(slot.kind.group().0);
        match operand {
            Operand::Register(0) if slot.kind == Pointer => out.push('0'),
            Operand::Register(number @ ..16) if slot.kind == Scalar => append!(out, "%f{number}"),
            Operand::Register(number) => append!(out, "%{letter}{number}"),
            Operand::Number(value) | Operand::Target(value) => append!(out, "{value}"),
            Operand::Address(Address { base, index, offset, length }) => {
                match (slot.kind, index, base) {
                    (Counted, _, 0) => append!(out, "{offset}({length})"),
                    (Counted, ..) => append!(out, "{offset}({length},%r{base})"),
                    (Measured, Some(index), 0) => append!(out, "{offset}(%r{index})"),
                    (_, Some(index), 0) => append!(out, "{offset}(%{letter}{index},0)"),
                    (_, Some(index), _) => append!(out, "{offset}(%{letter}{index},%r{base})"),
                    (_, None, 0) => append!(out, "{offset}"),
                    (_, None, _) => append!(out, "{offset}(%r{base})"),
                }
            }
        }
    }

    fn registers(slot: &Slot<Self>, operand: Operand) -> Vec<NamedRegister> {
        let general = |number| NamedRegister { number, name: format!("%r{number}") };
        let own = |number| NamedRegister::printed(slot, number);
        match (slot.kind, operand) {
            (Pointer, Operand::Register(0)) => Vec::new(),
            (Pair, Operand::Register(number)) => vec![own(number), own(number + 1)],
            (FloatPair, Operand::Register(number)) => vec![own(number), own(number + 2)],
            (_, Operand::Register(number)) => vec![own(number)],
            (_, Operand::Address(Address { base, index, .. })) => {
                index.map(own).into_iter().chain((base != 0).then(|| general(base))).collect()
            }
            _ => Vec::new(),
        }
    }

    fn describe_feature(feature: u8) -> String {
        if 1 << feature == GNU_AS {
            return "the dialect of GNU as".to_owned();
        }
        format!("the CPU {} or a later one", CPUS[usize::from(feature)][0])
    }
}
