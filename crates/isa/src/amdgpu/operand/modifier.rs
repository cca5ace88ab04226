//! The named operands after the others, such as `glc`, `offset:16` and `op_sel:[1,0]`.

use super::Packed;
use crate::amdgpu::print::Printer;
use crate::amdgpu::read::Reader;
use crate::amdgpu::table::Notes;
use crate::amdgpu::words::{Field, bit};
use crate::syntax::{Problem, Result};

#[derive(Clone, Copy)]
pub struct Modifier {
    pub name: &'static str,
    /// Modifiers that share a field exclude each other.
    pub field: Field,
    pub syntax: Syntax,
    /// Whether it is printed even with the value that it has when left out.
    pub is_always_shown: bool,
    /// Whether it may change places with its neighbours of the same kind.
    pub is_unordered: bool,
}

#[derive(Clone, Copy)]
pub enum Syntax {
    /// The bare name, which stands for this value.
    Flag(u32),
    Number(Number),
    /// Pairs of a number as it is written, and as it is stored. The first that fits is printed.
    Map(&'static [(i64, u32)]),
    /// The name of each value.
    Names(&'static [&'static str]),
    /// A list of bits, so many of which are printed. Those without a field must not be set.
    Bits([Field; 4], u8),
    /// A byte whose bits lie in several fields, the lowest first.
    Split([Field; 4]),
    /// A list of so many numbers, which share the field evenly.
    Lanes(u8),
    Packed(&'static Packed),
}

/// A range of numbers in a field.
#[derive(Clone, Copy)]
pub struct Number {
    pub min: i64,
    pub max: i64,
    /// What is added before it is stored.
    pub bias: u32,
    pub style: Style,
    /// Whether an operand may be left out when it is zero.
    pub is_optional: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Decimal,
    Hexadecimal,
    /// Decimal up to 64.
    Mixed,
}

impl Number {
    pub const fn range(min: i64, max: i64) -> Self {
        Self { min, max, bias: 0, style: Style::Decimal, is_optional: false }
    }

    pub const fn unsigned(width: u8) -> Self {
        Self::range(0, (1 << width) - 1)
    }

    pub const fn signed(width: u8) -> Self {
        Self::range(-1 << (width - 1), (1 << (width - 1)) - 1)
    }

    /// Read as signed or unsigned, and printed as unsigned.
    pub const fn either(width: u8) -> Self {
        Self::range(-1 << (width - 1), (1 << width) - 1)
    }

    pub const fn styled(self, style: Style) -> Self {
        Self { style, ..self }
    }

    pub fn read(self, reader: &mut Reader) -> Result<u32> {
        Ok((reader.constant_in(self.min, self.max)? as u32).wrapping_add(self.bias))
    }

    /// The number that a field's bits stand for, if it is in the range.
    pub fn decode(self, field: Field, bits: u32) -> Option<i64> {
        let unsigned = i64::from(bits) - i64::from(self.bias);
        let numbers = [unsigned, unsigned - (1 << field.width)];
        numbers.into_iter().find(|number| (self.min..=self.max).contains(number))
    }

    pub fn print(self, number: i64, printer: &mut Printer) {
        let sign = if number < 0 { "-" } else { "" };
        match self.style {
            Style::Decimal => write!(printer, "{number}"),
            Style::Mixed if number <= 64 => write!(printer, "{number}"),
            _ => write!(printer, "{sign}{:#x}", number.abs()),
        }
    }
}

impl Modifier {
    pub const fn new(name: &'static str, field: Field, syntax: Syntax) -> Self {
        Self { name, field, syntax, is_always_shown: false, is_unordered: false }
    }

    pub const fn flag(name: &'static str, field: Field) -> Self {
        Self::new(name, field, Syntax::Flag(1))
    }

    /// Any number that the field holds.
    pub const fn number(name: &'static str, field: Field, style: Style) -> Self {
        Self::new(name, field, Syntax::Number(Number::unsigned(field.width).styled(style)))
    }

    /// A list with a bit at each of these places.
    pub fn bits(name: &'static str, places: impl IntoIterator<Item = u8>) -> Self {
        Self::some_bits(name, places.into_iter().map(bit))
    }

    pub fn some_bits(name: &'static str, list: impl IntoIterator<Item = Field>) -> Self {
        let (mut fields, mut count) = ([Field::NONE; 4], 0);
        for (slot, field) in fields.iter_mut().zip(list) {
            (*slot, count) = (field, count + 1);
        }
        Self::new(name, Field::NONE, Syntax::Bits(fields, count))
    }

    pub const fn always_shown(self) -> Self {
        Self { is_always_shown: true, ..self }
    }

    pub const fn unordered(self) -> Self {
        Self { is_unordered: true, ..self }
    }

    pub fn fields(&self) -> impl Iterator<Item = Field> + use<> {
        let list = match self.syntax {
            Syntax::Bits(list, _) | Syntax::Split(list) => list,
            _ => [Field::NONE; 4],
        };
        list.into_iter().chain([self.field])
    }

    /// Whether a word starts it. A bit is cleared by its name with `no` before it.
    #[inline]
    pub fn is_named(&self, word: &str) -> bool {
        self.name == word
            || word == "inst_offset" && self.name == "offset"
            || matches!(self.syntax, Syntax::Flag(1)) && word.strip_prefix("no") == Some(self.name)
    }
}

impl Reader<'_, '_> {
    /// Takes a modifier, whose name is next.
    pub fn modifier(&mut self, modifier: &Modifier) -> Result {
        let word = self.text.word();
        if !matches!(modifier.syntax, Syntax::Flag(_)) {
            self.text.expect(b':')?;
        }
        let at = self.text.offset();
        let value = match modifier.syntax {
            Syntax::Flag(value) => value * u32::from(word == modifier.name),
            Syntax::Number(number) => number.read(self)?,
            Syntax::Map(pairs) => {
                let number = self.text.constant(self.host)?;
                let pair = pairs.iter().find(|pair| pair.0 == number);
                let written = pairs.iter().map(|pair| pair.0.to_string());
                pair.ok_or_else(|| one_of(written).at(at))?.1
            }
            Syntax::Names(names) => {
                let word = self.text.word();
                let place = names.iter().position(|&name| name == word);
                place.ok_or_else(|| one_of(names.iter().map(|&name| name.into())).at(at))? as u32
            }
            Syntax::Bits(fields, count) => return self.bit_list(fields, count),
            Syntax::Split(fields) => {
                fields.into_iter().fold(Number::unsigned(8).read(self)?, |rest, field| {
                    self.draft.words.set(field, rest);
                    rest >> field.width
                })
            }
            Syntax::Lanes(count) => {
                let width = modifier.field.width / count;
                let mut value = 0;
                for lane in 0..count {
                    self.text.expect(if lane == 0 { b'[' } else { b',' })?;
                    value |= Number::unsigned(width).read(self)? << (lane * width);
                }
                self.text.expect(b']')?;
                value
            }
            Syntax::Packed(packed) => (packed.read)(self)?,
        };
        self.draft.words.set(modifier.field, value);
        Ok(())
    }

    /// A short list is filled with zeros, and what a long one has too many is dropped.
    fn bit_list(&mut self, fields: [Field; 4], count: u8) -> Result {
        let (at, mut bits) = (self.text.offset(), [0; 4]);
        self.text.expect(b'[')?;
        for (index, bit) in bits.iter_mut().enumerate() {
            *bit = self.constant_in(0, 1)? as u32;
            if index == 3 || !self.text.eat(b',') {
                break;
            }
        }
        self.text.expect(b']')?;
        // An accumulating instruction's last source has no bit, being its result.
        let is_tied = self.form.has(Notes::ACCUMULATES);
        for (field, bit) in fields.into_iter().zip(bits).take(count.into()) {
            if !field.exists() && bit != if is_tied { bits[3] } else { 0 } {
                return Err(Problem::Rule("this list sets a bit that the instruction lacks").at(at));
            } else if !self.draft.halves.has(field) {
                self.draft.words.set(field, bit);
            } else if bits != [0; 4] && self.draft.words.get(field) != bit {
                return Err(Problem::Rule("this list contradicts a register's `.l` or `.h`").at(at));
            }
        }
        Ok(())
    }
}

fn one_of(choices: impl Iterator<Item = String>) -> Problem {
    Problem::new(format!("expected one of {}", choices.collect::<Vec<_>>().join(", ")))
}

impl Printer<'_> {
    /// Appends a modifier after a space. Gives `None` if it cannot say what its field holds.
    pub fn modifier(&mut self, modifier: &Modifier) -> Option<()> {
        let Modifier { name, field, syntax, .. } = *modifier;
        let value = self.words.get(field);
        write!(self, " {name}");
        if !matches!(syntax, Syntax::Flag(_)) {
            self.write(":");
        }
        match syntax {
            Syntax::Flag(own) if own == value => {}
            Syntax::Flag(_) => return None,
            Syntax::Number(number) => number.print(number.decode(field, value)?, self),
            Syntax::Map(pairs) => write!(self, "{}", pairs.iter().find(|pair| pair.1 == value)?.0),
            Syntax::Names(names) => self.write(names.get(value as usize)?),
            Syntax::Bits(fields, count) => {
                let words = self.words;
                self.list(fields[..count.into()].iter().map(|&field| words.get(field)));
            }
            Syntax::Split(fields) => {
                match fields
                    .iter()
                    .rfold(0, |high, &field| high << field.width | self.words.get(field))
                {
                    small @ ..=10 => write!(self, "{small}"),
                    byte => write!(self, "{byte:#x}"),
                }
            }
            Syntax::Lanes(count) => {
                let width = field.width / count;
                if value >> (width * count) != 0 {
                    return None;
                }
                self.list((0..count).map(|lane| value >> (lane * width) & ((1 << width) - 1)));
            }
            Syntax::Packed(packed) => (packed.print)(self, value)?,
        }
        Some(())
    }

    fn list(&mut self, items: impl Iterator<Item = u32>) {
        for (index, item) in items.enumerate() {
            write!(self, "{}{item}", if index == 0 { '[' } else { ',' });
        }
        self.write("]");
    }
}
