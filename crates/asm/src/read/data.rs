//! Directives that make data, gaps and alignment.

use base64::prelude::{BASE64_STANDARD, Engine};
use seaway_isa::syntax::{Cursor, Expr, Fault, Host, Result, fit_either};
use seaway_object::Endian;
use seaway_object::dwarf::{push_sleb128, push_uleb128};

use super::{Reader, each_item};
use crate::unit::{Fill, Tail};

impl Reader<'_> {
    /// `.byte`, `.long` and their kin.
    pub(super) fn data(&mut self, name: &str, size: u8, text: &mut Cursor) -> Result {
        // GNU as goes by the directive, as an offset says little in a section without alignment.
        let is_packed = self.options.gnu && (name.starts_with(".ua") || name.ends_with("byte"));
        self.unit.lines.settle(self.unit.sections.here());
        each_item(text, |text| {
            let at = text.offset();
            let value = self.machine.data_item(text, &mut self.unit)?;
            self.unit.push_datum(size, is_packed, value, at)
        })
    }

    /// `.octa`
    pub(super) fn wide_data(&mut self, text: &mut Cursor) -> Result {
        each_item(text, |text| {
            let negative = text.eat(b'-');
            let value = text.wide_integer()?;
            let value = if negative { value.wrapping_neg() } else { value };
            let bytes = match self.unit.endian {
                Endian::Little => value.to_le_bytes(),
                Endian::Big => value.to_be_bytes(),
            };
            self.unit.bytes().extend_from_slice(&bytes);
            Ok(())
        })
    }

    /// `.float` and `.double`
    pub(super) fn floats(&mut self, single: bool, text: &mut Cursor) -> Result {
        each_item(text, |text| {
            let value = text.float(single)?;
            // Assemblers write a NaN with every bit of its fraction set.
            let (bits, size) = match (single, value.is_nan()) {
                (true, nan) => {
                    (u64::from((value as f32).to_bits() | if nan { u32::MAX >> 1 } else { 0 }), 4)
                }
                (false, nan) => (value.to_bits() | if nan { u64::MAX >> 1 } else { 0 }, 8),
            };
            self.unit.endian.push(self.unit.bytes(), bits, size);
            Ok(())
        })
    }

    /// `.ascii` and `.asciz`. Strings that follow each other without a comma are one.
    pub(super) fn strings(&mut self, terminated: bool, text: &mut Cursor) -> Result {
        let bytes = self.unit.bytes();
        each_item(text, |text| {
            text.string_into(bytes)?;
            while text.peek() == b'"' {
                text.string_into(bytes)?;
            }
            bytes.extend(terminated.then_some(0));
            Ok(())
        })
    }

    /// `.base64`, which gcc 15 writes for large arrays.
    pub(super) fn base64(&mut self, text: &mut Cursor) -> Result {
        each_item(text, |text| {
            let not_base64 = text.expected("a string in base 64");
            BASE64_STANDARD.decode_vec(text.string()?, self.unit.bytes()).map_err(|_| not_base64)
        })
    }

    /// `.uleb128` and `.sleb128`
    pub(super) fn leb128(&mut self, signed: bool, text: &mut Cursor) -> Result {
        each_item(text, |text| {
            let at = text.offset();
            let value = text.expression(&mut self.unit)?;
            match value.as_constant() {
                Some(number) if signed => push_sleb128(self.unit.bytes(), number),
                Some(number) => push_uleb128(self.unit.bytes(), number as u64),
                None => self.unit.extend(Tail::Leb128 { value, signed }, at)?,
            }
            Ok(())
        })
    }

    /// `.space COUNT[, FILL]`
    pub(super) fn space(&mut self, text: &mut Cursor) -> Result {
        let (at, count) = (text.offset(), self.count(text)?);
        let fill = self.optional_fill(1, text)?.unwrap_or(Fill::Number(0, 1));
        self.unit.extend(Tail::Repeat(count, fill), at)
    }

    /// `.fill COUNT[, SIZE[, VALUE]]`
    pub(super) fn fill(&mut self, text: &mut Cursor) -> Result {
        let (at, count) = (text.offset(), self.count(text)?);
        let size = if text.eat(b',') { text.constant_in(&mut self.unit, 1, 8)? as u8 } else { 1 };
        let fill = match self.optional_fill(size, text)? {
            Some(Fill::Number(value, 5..)) => {
                // Both GNU as and llvm-mc write four bytes of the value, and then zeros.
                let shift = if self.unit.endian == Endian::Big { 8 * (size - 4) } else { 0 };
                let item = (value & 0xffff_ffff) << shift;
                if item != value {
                    let message = "each item of `.fill` is 4 bytes of the value, and then zeros";
                    self.unit.sources.warn(at, message);
                }
                Fill::Number(item, size)
            }
            fill => fill.unwrap_or(Fill::Number(0, size)),
        };
        self.unit.extend(Tail::Repeat(count, fill), at)
    }

    /// `.org OFFSET[, FILL]`
    pub(super) fn origin(&mut self, text: &mut Cursor) -> Result {
        let (at, offset) = (text.offset(), self.count(text)?);
        let fill = self.optional_fill(1, text)?.unwrap_or(Fill::Number(0, 1));
        self.unit.extend(Tail::Origin(offset, fill), at)
    }

    /// `.balign BYTES[, [FILL][, MOST]]`, or the same with a power of two.
    pub(super) fn align(&mut self, is_power: bool, fill_size: u8, text: &mut Cursor) -> Result {
        let at = text.offset();
        let to = match is_power {
            true => 1 << text.constant_in(&mut self.unit, 0, 32)?,
            false => text.constant_in(&mut self.unit, 0, i64::MAX)?.max(1) as u64,
        };
        let fill = self.optional_fill(fill_size, text)?.unwrap_or(Fill::Nothing);
        let most = if text.eat(b',') { text.constant_in(&mut self.unit, 0, i64::MAX)? } else { 0 };
        self.unit.align_with(to, if most == 0 { u64::MAX } else { most as u64 }, fill, at)
    }

    /// Takes an expression, as a number if it is known by now.
    fn count(&mut self, text: &mut Cursor) -> Result<Expr> {
        let value = text.expression(&mut self.unit)?;
        Ok(value.term.and_then(|_| self.unit.constant(value)).map_or(value, Expr::from))
    }

    fn optional_fill(&mut self, size: u8, text: &mut Cursor) -> Result<Option<Fill>> {
        if !text.eat(b',') || text.peek() == b',' {
            return Ok(None);
        }
        let at = text.offset();
        let bits = fit_either(text.constant(&mut self.unit)?, 8 * u32::from(size));
        bits.map(|bits| Some(Fill::Number(bits, size))).map_err(|problem| Fault { at, problem })
    }
}
