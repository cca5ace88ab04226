//! Directives that make data, gaps and alignment.

use base64::prelude::{BASE64_STANDARD, Engine};
use seaway_isa::syntax::{Cursor, Expr, Fault, Host, Problem, Result, fit_range};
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
            let value = match text.at_end() || text.peek() == b',' {
                true => self.unit.tolerate(text.expected("an expression")).map(|()| 0.into())?,
                false => self.machine.data_item(text, &mut self.unit)?,
            };
            self.unit.push_datum(size, is_packed, value, at)
        })
    }

    /// `.octa`
    pub(super) fn wide_data(&mut self, text: &mut Cursor) -> Result {
        each_item(text, |text| {
            let mut ahead = *text;
            let negative = ahead.eat(b'-');
            let value = match ahead.wide_integer() {
                Ok(value) if ahead.at_end() || ahead.peek() == b',' => {
                    *text = ahead;
                    if negative { value.wrapping_neg() } else { value }
                }
                Err(fault) if ahead.peek().is_ascii_digit() => return Err(fault),
                _ => i128::from(text.constant(&mut self.unit)?) as u128,
            };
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
            let (bits, size) = self.float(single, text)?;
            self.unit.endian.push(self.unit.bytes(), bits, size.into());
            Ok(())
        })
    }

    /// Takes a float, and gives its bits and its size.
    fn float(&self, single: bool, text: &mut Cursor) -> Result<(u64, u8)> {
        // For GNU as `0e2` is a mark and a two, and for llvm-mc a zero with an exponent.
        if self.options.gnu && matches!(text.rest(), [b'0', b'e' | b'E', ..]) {
            text.advance(2);
        }
        let value = text.float(single)?;
        // Assemblers write a NaN with every bit of its fraction set.
        Ok(match (single, value.is_nan()) {
            (true, nan) => {
                (u64::from((value as f32).to_bits() | if nan { u32::MAX >> 1 } else { 0 }), 4)
            }
            (false, nan) => (value.to_bits() | if nan { u64::MAX >> 1 } else { 0 }, 8),
        })
    }

    /// `.dc`, `.dcb` and `.ds`, whose suffix gives the size of an item: data, copies of one item,
    /// and zeros.
    pub(super) fn sized(&mut self, name: &str, text: &mut Cursor) -> Result {
        let (kind, suffix) = name[1..].split_once('.').unwrap_or((&name[1..], "w"));
        let size = match suffix {
            "b" => 1,
            "w" => 2,
            "l" | "s" => 4,
            "d" => 8,
            _ => self.machine.format().address_size,
        };
        let is_float = matches!(suffix, "s" | "d") && kind != "ds";
        match kind {
            "dc" if is_float => return self.floats(size == 4, text),
            "dc" => return self.data(name, size, text),
            _ => {}
        }
        let (at, count) = (text.offset(), self.repetitions(text)?);
        let fill = match is_float && text.eat(b',') {
            true => Some(Fill::Number(self.float(size == 4, text)?.0, size)),
            false => self.optional_fill(size, text)?,
        };
        self.unit.extend(Tail::Repeat(count, fill.unwrap_or(Fill::Number(0, size))), at)
    }

    /// `.string16` and its kin, in which each byte of a string becomes a number of this size.
    pub(super) fn wide_strings(&mut self, size: usize, text: &mut Cursor) -> Result {
        let start = self.unit.bytes().len();
        self.strings(true, text)?;
        let endian = self.unit.endian;
        let bytes = self.unit.bytes();
        for byte in bytes.split_off(start) {
            endian.push(bytes, byte.into(), size);
        }
        Ok(())
    }

    /// `.nop [BYTES]`
    pub(super) fn no_operations(&mut self, at: usize, text: &mut Cursor) -> Result {
        let least = if text.at_end() { 0 } else { text.constant_in(&mut self.unit, 0, 1 << 20)? };
        self.unit.claim(least as u64).map_err(|problem| problem.at(at))?;
        self.unit.mark_instruction();
        let end = self.unit.bytes().len() + least as usize;
        loop {
            let mut nothing = Cursor::new("", 0, self.dialect);
            let done = self.machine.instruction("nop", 0, &mut nothing, &mut self.unit);
            done.map_err(|_| Fault::new(at, "this target has no `nop`"))?;
            if self.unit.bytes().len() >= end {
                return Ok(());
            }
        }
    }

    /// `.ascii` and `.asciz`. Strings that follow each other without a comma are one.
    pub(super) fn strings(&mut self, terminated: bool, text: &mut Cursor) -> Result {
        let bytes = self.unit.bytes();
        each_item(text, |text| {
            // GNU as lets the list end in a comma.
            if self.options.gnu && text.at_end() {
                return Ok(());
            }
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
        let (at, count) = (text.offset(), self.repetitions(text)?);
        let fill = self.optional_fill(1, text)?.unwrap_or(Fill::Number(0, 1));
        self.unit.extend(Tail::Repeat(count, fill), at)
    }

    /// `.fill COUNT[, SIZE[, VALUE]]`
    pub(super) fn fill(&mut self, text: &mut Cursor) -> Result {
        let (at, count) = (text.offset(), self.repetitions(text)?);
        let has_size = text.eat(b',') && (self.options.gnu || text.peek() != b',');
        let size_at = text.offset();
        let size = if has_size { self.number_or_nothing(text)? } else { 1 };
        if let Err(problem) = fit_range(size, (!self.options.gnu).into(), 8) {
            self.unit.tolerate(problem.at(size_at))?;
        }
        let (count, size) = if size > 0 { (count, size.min(8) as u8) } else { (0.into(), 1) };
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
            _ if self.is_left_out(text) => 1,
            true => 1 << text.constant_in(&mut self.unit, 0, 32)?,
            false => text.constant_in(&mut self.unit, 0, i64::MAX)?.max(1) as u64,
        };
        let fill = self.optional_fill(fill_size, text)?.unwrap_or(Fill::Nothing);
        let has_limit = text.eat(b',') && !self.is_left_out(text);
        let most = if has_limit { text.constant_in(&mut self.unit, 0, i64::MAX)? } else { 0 };
        self.unit.align_with(to, if most == 0 { u64::MAX } else { most as u64 }, fill, at)
    }

    /// Whether there is no argument here, which for GNU as is a zero.
    fn is_left_out(&self, text: &Cursor) -> bool {
        self.options.gnu && (text.at_end() || text.peek() == b',')
    }

    fn number_or_nothing(&mut self, text: &mut Cursor) -> Result<i64> {
        if self.is_left_out(text) { Ok(0) } else { text.constant(&mut self.unit) }
    }

    /// Takes an expression, as a number if it is known by now.
    fn count(&mut self, text: &mut Cursor) -> Result<Expr> {
        let value = text.expression(&mut self.unit)?;
        Ok(value.term.and_then(|_| self.unit.constant(value)).map_or(value, Expr::from))
    }

    /// Takes a count, which GNU as reads as 0 if it is negative.
    fn repetitions(&mut self, text: &mut Cursor) -> Result<Expr> {
        if self.is_left_out(text) {
            return Ok(0.into());
        }
        let (at, count) = (text.offset(), self.count(text)?);
        if count.as_constant().is_none_or(|count| count >= 0) {
            return Ok(count);
        }
        self.unit.tolerate(Problem::Rule("the count is negative").at(at)).map(|()| 0.into())
    }

    fn optional_fill(&mut self, size: u8, text: &mut Cursor) -> Result<Option<Fill>> {
        if !text.eat(b',') || text.peek() == b',' {
            return Ok(None);
        }
        let at = text.offset();
        let value = self.number_or_nothing(text)?;
        // GNU as takes the low bytes of a fill without a word: `.align 16, 0x01000000`.
        let value =
            if self.options.gnu && size < 8 { value & ((1 << (8 * size)) - 1) } else { value };
        Ok(Some(Fill::Number(self.unit.fit(value, size, at)?, size)))
    }
}
