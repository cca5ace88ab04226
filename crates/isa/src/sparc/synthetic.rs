//! `set`, `setsw` and `setx`, which load a value with as many instructions as it takes.

use super::cpus::{self, V9, WIDE, has};
use super::fixups::{self, modifier};
use super::{TABLE, emit, rows, value};
use crate::Operand::{self, Number, Register};
use crate::syntax::{Expr, Fault, Result, fit_either, fit_signed};
use crate::table::{Reader, Row};

pub const MNEMONICS: &[&str] = &["set", "setuw", "setsw", "setx"];

/// Assembles one of the [`MNEMONICS`], which starts at `start`.
pub fn assemble(mnemonic: &str, start: usize, reader: &mut Reader) -> Result {
    if matches!(mnemonic, "setsw" | "setx") && !has(reader.features, V9) {
        return Err(Fault::new(start, format!("`{mnemonic}` needs {}", cpus::describe(V9))));
    }
    let (at, value) = (reader.text.offset(), value::value(reader)?);
    let mut register = || reader.text.expect(b',').and_then(|()| value::register(reader.text));
    let scratch = if mnemonic == "setx" { register()? } else { 0 };
    let target = register()?;
    reader.text.expect_end()?;
    let is_wide = has(reader.features, WIDE);
    let mut load = Load { reader, at, value };
    let place = |problem: crate::syntax::Problem| problem.at(at);
    match (mnemonic, value.as_constant()) {
        ("setx" | "setsw", Some(number @ -4096..4096)) => load.small(number, target),
        ("setx", Some(0..=0xffff_ffff)) => load.halves([modifier::HI, modifier::LO], target),
        ("setx", _) => {
            load.halves([modifier::HI, modifier::LO], target)?;
            load.halves([modifier::HH, modifier::HM], scratch)?;
            load.emit(rows::SLLX, &[Register(scratch), Number(32), Register(scratch)])?;
            load.emit(rows::OR, &[Register(scratch), Register(target), Register(target)])
        }
        ("setsw", number) => {
            number.map(|number| fit_signed(number, 32)).transpose().map_err(place)?;
            load.word(target)?;
            match number {
                Some(0..) => Ok(()),
                _ => load.emit(rows::SRA, &[Register(target), Register(0), Register(target)]),
            }
        }
        // With 64 bits, a negative immediate would set the high half too.
        (_, Some(number)) => match fit_either(number, 32).map_err(place)? as i32 {
            small @ -4096..4096 if small >= 0 || !is_wide => load.small(small.into(), target),
            _ => load.word(target),
        },
        (_, None) => load.word(target),
    }
}

/// A value that is being loaded. As in other assemblers, a modifier on it counts for nothing.
struct Load<'r, 'a, 't> {
    reader: &'r mut Reader<'a, 't>,
    at: usize,
    value: Expr,
}

impl Load<'_, '_, '_> {
    fn emit(&mut self, row: &Row, operands: &[Operand]) -> Result {
        let word = TABLE.encode(row, operands).map_err(|problem| problem.at(self.at))?;
        self.reader.commit(4);
        emit(word, self.reader.host.bytes());
        Ok(())
    }

    /// A part of the value, or 0 if that is left to a fixup.
    fn part(&mut self, modifier: u8) -> Operand {
        let part = Expr { modifier, ..self.value };
        Number(value::folded(part).unwrap_or_else(|| {
            let fixup = &fixups::MODIFIERS[usize::from(modifier) - 1].fixup;
            value::fix(fixup, part, self.at, self.reader);
            0
        }))
    }

    fn small(&mut self, number: i64, target: u8) -> Result {
        self.emit(rows::MOV, &[Number(number), Register(target)])
    }

    fn halves(&mut self, [high, low]: [u8; 2], target: u8) -> Result {
        let high = self.part(high);
        self.emit(rows::SETHI, &[high, Register(target)])?;
        let low = self.part(low);
        self.emit(rows::OR, &[Register(target), low, Register(target)])
    }

    /// Loads 32 bits, with `sethi` alone if that will do.
    fn word(&mut self, target: u8) -> Result {
        if self.value.as_constant().is_none_or(|number| number & 0x3ff != 0) {
            return self.halves([modifier::HI, modifier::LO], target);
        }
        let high = self.part(modifier::HI);
        self.emit(rows::SETHI, &[high, Register(target)])
    }
}
