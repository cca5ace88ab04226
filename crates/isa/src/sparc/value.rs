//! Reads the numbers, labels and addresses of SPARC's operands.

use super::cpus::{GNU, PIC, WIDE, has};
use super::fixups::{self, MODIFIERS, Modifier, modifier};
use super::names::integer_register;
use crate::syntax::{Cursor, Expr, Fault, Host, Problem, Result, fit_signed};
use crate::table::{Field, Reader};
use crate::{Address, Fixup, Operand, Takes};

pub const INTEGER_REGISTER: &str = "an integer register such as `%o0`";

/// Takes `(expression)`, which follows a modifier.
pub fn bracketed(modifier: u8, text: &mut Cursor, host: &mut dyn Host) -> Result<Expr> {
    text.expect(b'(')?;
    let value = text.expression(host)?;
    text.expect(b')').map(|()| Expr { modifier, ..value })
}

/// Takes an expression, or a modifier with its expression.
#[inline]
pub fn value(reader: &mut Reader) -> Result<Expr> {
    if reader.text.peek() == b'%' { modified(reader) } else { reader.expression() }
}

fn modified(reader: &mut Reader) -> Result<Expr> {
    let start = *reader.text;
    if let Some(index) = MODIFIERS.iter().position(|known| reader.text.eat_word(known.name)) {
        return bracketed(index as u8 + 1, reader.text, reader.host);
    }
    reader.text.advance(1);
    let name = reader.text.word();
    if reader.text.peek() != b'(' {
        return Err(start.expected("a number"));
    }
    let known = MODIFIERS.iter().map(|known| &known.name[1..]);
    let help =
        seaway_source::nearest_name(name, known).map(|near| format!("did you mean `%{near}`?"));
    Err(Problem::new(format!("unknown modifier `%{name}`")).with_help(help).at(start.offset()))
}

/// Takes a number, or leaves its field to a fixup.
#[inline]
pub fn number(field: Field, is_signed: bool, reader: &mut Reader) -> Result<i64> {
    let (at, value) = (reader.text.offset(), value(reader)?);
    match value.as_constant() {
        // With 32 bits, 0xffffff80 is -128 for GNU as.
        Some(number @ 0x8000_0000..=0xffff_ffff) if is_signed && wraps(reader.features) => {
            Ok((number as i32).into())
        }
        Some(number @ ..-0x8000_0000) if number >> 32 == -1 && wraps(reader.features) => {
            Ok((number as i32).into())
        }
        Some(number) => Ok(number),
        None => open_number(field, is_signed, value, at, reader),
    }
}

fn wraps(features: u64) -> bool {
    has(features, GNU) && !has(features, WIDE)
}

#[inline(never)]
fn open_number(
    field: Field,
    is_signed: bool,
    value: Expr,
    at: usize,
    reader: &mut Reader,
) -> Result<i64> {
    let adds = value.modifier != 0 && matches!(reader.text.peek(), b'+' | b'-');
    let ends_here = |mut text: Cursor| text.eat(b'+') && text.peek() == b'%';
    let offset = if adds && !ends_here(*reader.text) { reader.constant()? } else { 0 };
    if let Some(number) = folded(value) {
        return Ok(number.wrapping_add(offset));
    }
    let misfit = || Problem::Rule("this modifier does not go with this operand").at(at);
    let fixup = fixups::number(field.width(), is_signed, value.modifier).ok_or_else(misfit)?;
    let is_plain_and_wide = has(reader.features, WIDE) && !has(reader.features, PIC);
    if offset != 0 && value.modifier == modifier::LO && field.width() == 13 && is_plain_and_wide {
        reader.fix(&fixups::OFFSET_LOW, value, at);
        return Ok(offset);
    }
    fix(fixup, value.plus(offset), at, reader);
    Ok(0)
}

/// The value of a modifier on a number.
pub fn folded(value: Expr) -> Option<i64> {
    let Modifier { part, fixup, .. } =
        MODIFIERS.get(usize::from(value.modifier).checked_sub(1)?)?;
    part.filter(|_| value.term.is_none() && fixup.takes == Takes::Address)
        .map(|part| part(value.addend))
}

/// Leaves a field open for the value that was read from `at` on.
#[inline]
pub fn fix(mut fixup: &'static Fixup, value: Expr, at: usize, reader: &mut Reader) {
    if has(reader.features, PIC) {
        let written = &reader.text.text()[at..reader.text.offset()];
        fixup = fixups::position_independent(fixup, written.contains("_GLOBAL_OFFSET_TABLE_"));
    }
    reader.fix(fixup, value, at);
}

/// Takes the target of a branch or a call.
pub fn label(field: Field, reader: &mut Reader) -> Result<Operand> {
    let (at, no_label) = (reader.text.offset(), reader.text.expected("a label"));
    if reader.text.peek() == b'%' {
        return Err(no_label);
    }
    let target = reader.expression()?;
    // For GNU as a number is always an address.
    let words = reader.host.distance(target).filter(|_| !has(reader.features, GNU));
    match (target.as_constant(), words, field.width()) {
        // A call takes a number as an address, and a small one is `jmpl`'s.
        (Some(-4096..4096), _, 30) => return Err(no_label),
        (_, Some(words), ..30) => return Ok(Operand::Target(words.saturating_mul(4))),
        (.., bits) => fix(fixups::label(bits), target, at, reader),
    }
    Ok(Operand::Target(0))
}

/// Takes a mark that tells the linker an instruction's part in a sequence.
pub fn mark(reader: &mut Reader) -> Result {
    let (at, no_mark) = (reader.text.offset(), reader.text.expected("a mark such as `%tie_ld(x)`"));
    let Ok(value @ Expr { modifier: 1.., .. }) = value(reader) else { return Err(no_mark) };
    let Modifier { width: 0, fixup, .. } = &MODIFIERS[usize::from(value.modifier) - 1] else {
        return Err(no_mark);
    };
    // No relocation names the function that these call, but the linker looks for it.
    if matches!(value.modifier, modifier::TGD_CALL | modifier::TLDM_CALL) {
        reader
            .host
            .attributes("__tls_get_addr")
            .binding
            .get_or_insert(seaway_object::Binding::Global);
    }
    let names_symbol = value.modifier == modifier::GDOP && has(reader.features, GNU);
    reader.fix(if names_symbol { &fixups::GOT_OPERATION } else { fixup }, value, at);
    Ok(())
}

/// Takes a register, a number, or the sum of a register and either. A register alone is given
/// `alone` as its index.
#[inline]
pub fn address(field: Field, alone: Option<u8>, reader: &mut Reader) -> Result<Address> {
    let Some(base) = integer_register(reader.text) else {
        let offset = offset(field, reader).map_err(or_register)?;
        let base = if reader.text.eat(b'+') { register(reader.text)? } else { 0 };
        return Ok(Address { base, offset, ..Address::default() });
    };
    let (index, offset) = match reader.text.peek() {
        b'+' => {
            reader.text.advance(1);
            match integer_register(reader.text) {
                Some(index) => (Some(index), 0),
                None => (None, offset(field, reader).map_err(or_register)?),
            }
        }
        b'-' => (None, offset(field, reader)?),
        _ => (alone, 0),
    };
    Ok(Address { base, index, offset, length: 0 })
}

#[inline]
fn offset(field: Field, reader: &mut Reader) -> Result<i32> {
    let (at, offset) = (reader.text.offset(), number(field, true, reader)?);
    fit_signed(offset, 13).map(|_| offset as i32).map_err(|problem| problem.at(at))
}

/// Takes an integer register.
#[inline]
pub fn register(text: &mut Cursor) -> Result<u8> {
    integer_register(text).ok_or_else(|| text.expected(INTEGER_REGISTER))
}

/// Words the fault of a missing number where a register would do too.
#[inline]
pub fn or_register(fault: Fault) -> Fault {
    match fault.problem {
        Problem::Expected("a number") => {
            Problem::Expected("an integer register or a number").at(fault.at)
        }
        _ => fault,
    }
}
