//! `set`, `setsw` and `setx`, which load a value with as many instructions as it takes.

use super::cpus::{self, GNU, V9, WIDE, has};
use super::fixups::{self, modifier};
use super::{TABLE, emit, rows, value};
use crate::Operand::{self, Number, Register};
use crate::syntax::{Expr, Fault, Result, fit_either, fit_signed};
use crate::table::{Reader, Row};

pub const MNEMONICS: &[&str] = &["set", "setuw", "setsw", "setx"];

/// The mnemonics that work on as many bits as an address has, with those for 32 and for 64.
pub const NATURAL: [[&str; 3]; 10] = [
    ["ldn", "ld", "ldx"],
    ["ldna", "lda", "ldxa"],
    ["stn", "st", "stx"],
    ["stna", "sta", "stxa"],
    ["slln", "sll", "sllx"],
    ["srln", "srl", "srlx"],
    ["sran", "sra", "srax"],
    ["casn", "cas", "casx"],
    ["casna", "casa", "casxa"],
    ["clrn", "clr", "clrx"],
];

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
    if mnemonic == "setx" && scratch == target && value.as_constant().is_none_or(needs_scratch) {
        reader.host.warn(at, "the scratch register is the destination, so the value is lost");
    }
    let is_wide = has(reader.features, WIDE);
    let is_gnu = has(reader.features, GNU);
    let is_v9 = has(reader.features, V9);
    let mut load = Load { reader, at, value };
    let place = |problem: crate::syntax::Problem| problem.at(at);
    match (mnemonic, value.as_constant()) {
        ("setx", Some(number)) if is_gnu => load.shortest(number, scratch, target),
        ("setx", None) if is_gnu && !is_wide => load.word(target),
        ("setx", None) if is_gnu => load.interleaved(scratch, target),
        ("setsw", Some(number)) if is_gnu => {
            if fit_either(number, 32).is_err() {
                load.reader.host.warn(at, "`setsw` takes only the low 32 bits of this");
            }
            load.shortest((number as i32).into(), scratch, target)
        }
        ("set" | "setuw", Some(number)) if is_gnu && (is_v9 || fit_either(number, 32).is_err()) => {
            let is_odd = u32::try_from(number).is_err();
            let number = if is_v9 { number } else { (number as i32).into() };
            if is_odd {
                let message =
                    format!("`{mnemonic}` is for 0 to 0xffffffff; `setsw` extends a sign");
                load.reader.host.warn(at, &message);
            }
            if (-4096..4096).contains(&number) {
                load.small(number, target)
            } else {
                load.word(target)
            }
        }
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

/// Whether a number is more than a word with its high half all zeros or all ones.
fn needs_scratch(number: i64) -> bool {
    !matches!(number >> 32, 0 | -1) && number as u32 != 0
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

    /// Loads 64 bits that are not known yet, in the order of GNU as.
    fn interleaved(&mut self, scratch: u8, target: u8) -> Result {
        for (modifier, register) in [(modifier::HH, scratch), (modifier::LM, target)] {
            let part = self.part(modifier);
            self.emit(rows::SETHI, &[part, Register(register)])?;
        }
        for (modifier, register) in [(modifier::HM, scratch), (modifier::LO, target)] {
            let part = self.part(modifier);
            self.emit(rows::OR, &[Register(register), part, Register(register)])?;
        }
        self.emit(rows::SLLX, &[Register(scratch), Number(32), Register(scratch)])?;
        self.emit(rows::OR, &[Register(target), Register(scratch), Register(target)])
    }

    /// Loads a number as GNU as does, without the instructions that would add nothing.
    fn shortest(&mut self, number: i64, scratch: u8, target: u8) -> Result {
        let high = number >> 32;
        let low = number & 0xffff_ffff;
        if (-4096..4096).contains(&number) {
            return self.small(number, target);
        }
        if high == -1 {
            self.emit(rows::SETHI, &[Number(!number >> 10), Register(target)])?;
            let rest = Number(number | !0x3ff);
            return self.emit(rows::XOR, &[Register(target), rest, Register(target)]);
        }
        let upper = if low == 0 { target } else { scratch };
        let halves = [(high, upper), (low, target)];
        let is_small = |half: i64| (-4096..4096).contains(&half);
        for (half, register) in halves.into_iter().filter(|&(half, _)| !is_small(half)) {
            self.emit(rows::SETHI, &[Number(half >> 10 & 0x3f_ffff), Register(register)])?;
        }
        for (half, register) in halves {
            let (base, rest) = if is_small(half) { (0, half) } else { (register, half & 0x3ff) };
            if rest != 0 {
                self.emit(rows::OR, &[Register(base), Number(rest), Register(register)])?;
            }
        }
        if high != 0 {
            self.emit(rows::SLLX, &[Register(upper), Number(32), Register(upper)])?;
        }
        if needs_scratch(number) {
            self.emit(rows::OR, &[Register(target), Register(upper), Register(target)])?;
        }
        Ok(())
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
