//! Reads the numbers, labels and addresses of RISC-V's operands.

use seaway_object::elf::{R_RISCV_HI20, R_RISCV_LO12_I, R_RISCV_LO12_S};

use super::extensions::{FOLDED, GNU, has};
use super::fixups::{self, MODIFIERS, Reach, Use};
use super::immediate::{Immediate, high_part, low_part};
use super::names::{integer_register, is_register};
use super::operand::{Class, register};
use crate::syntax::{Cursor, Expr, NOT_KNOWN, Problem, Result, fit_signed};
use crate::table::{Field, Reader};
use crate::{Fixup, Operand};

/// Takes an expression that is not a register.
#[inline]
fn expression(reader: &mut Reader) -> Result<Expr> {
    if reader.text.at_name() && is_register(*reader.text) {
        return Err(reader.text.expected("a number"));
    }
    let value = reader.expression()?;
    Ok(value.term.and_then(|_| reader.host.constant(value)).map_or(value, Expr::from))
}

/// Takes a number that is known here.
#[inline]
pub fn constant(reader: &mut Reader) -> Result<i64> {
    let at = reader.text.offset();
    expression(reader)?.as_constant().ok_or(NOT_KNOWN.at(at))
}

/// The same where names would do too.
pub fn constant_or(description: &'static str, reader: &mut Reader) -> Result<i64> {
    let wrong = reader.text.expected(description);
    constant(reader).map_err(|_| wrong)
}

/// Takes a number, or leaves its field to a fixup.
#[inline]
pub fn number(field: Field, reader: &mut Reader) -> Result<i64> {
    let place = match (field.width(), field.high.1) {
        (20, _) => Use::Upper,
        (12, 0) => Use::Immediate,
        (12, _) => Use::Stored,
        _ => return constant(reader),
    };
    let at = reader.text.offset();
    let (fixup, value) = if reader.text.peek() == b'%' {
        modified(place, reader)?
    } else {
        let value = expression(reader)?;
        match value.as_constant() {
            Some(number) => return Ok(number),
            None => (fixup_of("", place).ok_or(NOT_KNOWN.at(at))?, value),
        }
    };
    reader.features |= 1 << FOLDED;
    Ok(match (value.as_constant(), fixup.relocation) {
        (Some(number), R_RISCV_HI20) => high_part(number),
        (Some(number), R_RISCV_LO12_I | R_RISCV_LO12_S) => low_part(number),
        _ => {
            reader.fix(fixup, value, at);
            0
        }
    })
}

fn fixup_of(modifier: &str, place: Use) -> Option<&'static Fixup> {
    let found = MODIFIERS.iter().find(|&&(name, taker, _)| name == modifier && taker == place);
    found.map(|&(.., fixup)| fixup)
}

/// Takes a modifier with its expression.
fn modified(place: Use, reader: &mut Reader) -> Result<(&'static Fixup, Expr)> {
    let at = reader.text.offset();
    let names = || MODIFIERS.iter().map(|&(name, ..)| name).filter(|name| !name.is_empty());
    let Some(name) = names().find(|name| reader.text.eat_word(name)) else {
        reader.text.advance(1);
        let written = format!("%{}", reader.text.word());
        let help = seaway_source::nearest_name(&written, names())
            .map(|nearest| format!("did you mean `{nearest}`?"));
        return Err(Problem::new(format!("unknown modifier `{written}`")).with_help(help).at(at));
    };
    let misfit = Problem::Rule("this modifier does not go with this operand");
    let fixup = fixup_of(name, place).ok_or(misfit.at(at))?;
    if reader.text.peek() != b'(' {
        return Err(reader.text.expected("`(`"));
    }
    // As in the other assemblers, the modifier also covers what is added after its bracket.
    Ok((fixup, plain(reader)?))
}

/// Takes an expression without a suffix.
fn plain(reader: &mut Reader) -> Result<Expr> {
    let at = reader.text.offset();
    let value = reader.expression()?;
    let misplaced = Problem::Rule("`@plt` goes only with `call`, `tail` and `jump`");
    if value.modifier == 0 { Ok(value) } else { Err(misplaced.at(at)) }
}

/// Takes `offset(base)` or `(base)`. The field is the offset's.
#[inline]
pub fn address(field: Field, reader: &mut Reader) -> Result<Operand> {
    let at = reader.text.offset();
    let is_bare = |mut text: Cursor| {
        text.eat(b'(') && integer_register(&mut text).is_some() && text.peek() == b')'
    };
    let offset = if is_bare(*reader.text) { 0 } else { number(field, reader)? };
    reader.text.expect(b'(')?;
    let base = register(Class::Integer, reader.text)?;
    reader.text.expect(b')')?;
    fit_signed(offset, 12).map_err(|problem| problem.at(at))?;
    Ok(Operand::offset(base, offset as i32))
}

/// Takes the target of a branch or a jump.
pub fn label(immediate: Immediate, reader: &mut Reader) -> Result<Operand> {
    let at = reader.text.offset();
    let target = Expr { modifier: 0, ..reader.expression()? };
    // For GNU as a number is always an address.
    let distance = reader.host.distance(target).filter(|_| !has(reader.features, GNU));
    if distance.is_none() {
        reader.fix(fixups::of_label(immediate.width()), target, at);
    }
    Ok(Operand::Target(distance.unwrap_or(0)))
}

/// Takes the symbol of a pseudo-instruction.
pub fn symbol(reach: Reach, reader: &mut Reader) -> Result {
    let at = reader.text.offset();
    let no_symbol = reader.text.expected("a symbol");
    let value = match reach {
        Reach::Called => Expr { modifier: 0, ..reader.expression()? },
        _ => plain(reader)?,
    };
    // A number is more likely an offset whose base was forgotten.
    if value.term.is_none() && reach != Reach::Called {
        return Err(no_symbol);
    }
    reader.fix(reach.fixup(), value, at);
    Ok(())
}

/// Takes a mark that tells the linker an instruction's part in a sequence.
pub fn mark(reader: &mut Reader) -> Result {
    let at = reader.text.offset();
    if reader.text.peek() != b'%' {
        return Err(reader.text.expected("a mark such as `%tprel_add(x)`"));
    }
    modified(Use::Mark, reader).map(|(fixup, value)| reader.fix(fixup, value, at))
}
