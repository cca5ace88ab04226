//! Constants: those that a source field holds inline, and those that take the literal.

use std::fmt::Write;

use crate::amdgpu::gpu::Set;
use crate::amdgpu::read::Reader;
use crate::amdgpu::table::{Element, Type};
use crate::syntax::{Expr, Problem, Result, fit_either};

/// The code that says that the literal follows.
pub const LITERAL: u16 = 255;
const ZERO: u16 = 128;
const MINUS_ONE: u16 = 193;
const FIRST_FLOAT: u16 = 240;
const INVERSE_TAU: u16 = 248;

/// The inline floats from code 240 on, as half, brain float, single and double. The last is 1/2π.
const FLOATS: [(&str, [u64; 4]); 9] = [
    ("0.5", [0x3800, 0x3f00, 0x3f00_0000, 0x3fe0 << 48]),
    ("-0.5", [0xb800, 0xbf00, 0xbf00_0000, 0xbfe0 << 48]),
    ("1.0", [0x3c00, 0x3f80, 0x3f80_0000, 0x3ff0 << 48]),
    ("-1.0", [0xbc00, 0xbf80, 0xbf80_0000, 0xbff0 << 48]),
    ("2.0", [0x4000, 0x4000, 0x4000_0000, 0x4000 << 48]),
    ("-2.0", [0xc000, 0xc000, 0xc000_0000, 0xc000 << 48]),
    ("4.0", [0x4400, 0x4080, 0x4080_0000, 0x4010 << 48]),
    ("-4.0", [0xc400, 0xc080, 0xc080_0000, 0xc010 << 48]),
    ("0.15915494", [0x3118, 0x3e22, 0x3e22_f983, 0x3fc4_5f30_6dc9_c882]),
];

/// A constant as it is written.
#[derive(Clone, Copy, Debug)]
pub enum Constant {
    Integer(i64),
    /// An integer that comes from the distance between two labels.
    Distance(i64),
    Float(f64),
    /// One that depends on a symbol that is not known yet.
    Later(Expr),
}

/// The format in which an operand reads a float, by its column in [`FLOATS`].
#[derive(Clone, Copy, PartialEq, Eq)]
enum Precision {
    Half,
    Brain,
    Single,
    Double,
}

impl Precision {
    /// Integers of 16 bits see the low half of a single.
    fn of(ty: Type) -> Self {
        match ty.element {
            Element::F16 | Element::Twin => Self::Half,
            Element::Bf16 => Self::Brain,
            Element::I16 | Element::I32 | Element::F32 => Self::Single,
            Element::I64 | Element::F64 => Self::Double,
        }
    }

    /// The bits of the nearest value, unless the number is too large or too small for any.
    fn round(self, value: f64) -> Option<u64> {
        let (exponent_bits, fraction_bits) = match self {
            Self::Half => (5, 10),
            Self::Brain => (8, 7),
            Self::Single => (8, 23),
            Self::Double => return Some(value.to_bits()),
        };
        let least = 2 - (1 << (exponent_bits - 1));
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).max(least);
        let exact = value.abs() * 2f64.powi(fraction_bits - exponent);
        let rounded = exact.round_ties_even();
        let bits = (((exponent - least) as u64) << fraction_bits) + rounded as u64;
        let overflows = bits >> fraction_bits >= (1 << exponent_bits) - 1;
        let underflows = bits >> fraction_bits == 0 && rounded != exact;
        let sign = u64::from(value.is_sign_negative()) << (exponent_bits + fraction_bits);
        (!overflows && !underflows).then_some(bits | sign)
    }
}

/// How many bits a constant has, in an operand of this type.
fn width(ty: Type) -> u32 {
    if ty.is_half() { 16 } else { ty.bits().max(32) }
}

fn floats(set: Set) -> &'static [(&'static str, [u64; 4])] {
    &FLOATS[..if set >= Set::Gfx803 { 9 } else { 8 }]
}

/// The code of the inline constant with these bits.
#[inline]
pub fn inline_code(bits: u64, ty: Type, set: Set) -> Option<u16> {
    let unused = if ty.element == Element::I16 { 32 } else { 64 - width(ty) };
    match (bits << unused) as i64 >> unused {
        number @ 0..=64 => Some(ZERO + number as u16),
        number @ -16..0 => Some(MINUS_ONE + !number as u16),
        _ => {
            let column = Precision::of(ty) as usize;
            let copies = if ty.element == Element::Twin { 0x1_0001 } else { 1 };
            let place =
                floats(set).iter().position(|(_, values)| values[column] * copies == bits)?;
            Some(FIRST_FLOAT + place as u16)
        }
    }
}

/// A constant's bits in an operand of some type.
#[derive(Clone, Copy)]
pub struct Typed {
    pub bits: u64,
    ty: Type,
    was_float: bool,
}

impl Typed {
    #[inline]
    pub fn integer(number: i64, ty: Type) -> std::result::Result<Self, Problem> {
        let bits = match fit_either(number, width(ty))? {
            _ if ty.element == Element::I16 => u64::from(number as u32),
            bits => bits,
        };
        Ok(Self { bits, ty, was_float: false })
    }

    pub fn float(number: f64, ty: Type) -> std::result::Result<Self, Problem> {
        let is_in_range = !ty.is_half() || ty.is_float() || Precision::Half.round(number).is_some();
        let bits = match Precision::of(ty) {
            // The brain float for 1/2π is not the nearest.
            Precision::Brain if (number as f32).to_bits() == 0x3e22_f983 => Some(0x3e22),
            precision => precision.round(number).filter(|_| is_in_range),
        };
        let bits = bits.ok_or(Problem::Rule("this number is out of the operand's range"))?;
        Ok(Self { bits, ty, was_float: true })
    }

    /// The code of the inline constant that it is. An integer is the high half of a double.
    #[inline]
    pub fn inline_code(self, set: Set) -> Option<u16> {
        let is_high_half = self.ty.element == Element::F64 && !self.was_float;
        let widened = || Some(u64::from(self.literal().ok().filter(|_| is_high_half)?) << 32);
        inline_code(self.bits, self.ty, set).or_else(|| inline_code(widened()?, self.ty, set))
    }

    /// Applies `|x|` and `-x` beforehand, for a form that has no bits for them.
    pub fn with_sign(self, abs: bool, neg: bool) -> Self {
        let sign = 1 << (self.ty.bits() - 1);
        let bits = if abs { self.bits & !sign } else { self.bits };
        Self { bits: if neg { bits ^ sign } else { bits }, ..self }
    }

    /// The literal that stands for it. A double keeps only its high half.
    #[inline]
    pub fn literal(self) -> std::result::Result<u32, Problem> {
        match (self.ty.element, self.was_float) {
            (Element::F64, true) => Ok((self.bits >> 32) as u32),
            (Element::I64, true) => Err(Problem::Rule("a 64-bit integer has no literal float")),
            (Element::F64 | Element::I64, _) => Ok(fit_either(self.bits as i64, 32)? as u32),
            _ => Ok(self.bits as u32),
        }
    }
}

/// Appends an inline constant, if the code is one, and gives its bits.
pub fn print_inline(code: u16, ty: Type, set: Set, out: &mut String) -> Option<i64> {
    let number = match code {
        ZERO..MINUS_ONE => i64::from(code - ZERO),
        MINUS_ONE..=208 => !i64::from(code - MINUS_ONE),
        _ => {
            let (text, values) = floats(set).get(usize::from(code.checked_sub(FIRST_FLOAT)?))?;
            let precision = Precision::of(ty);
            let needs_more_digits = (code, precision) == (INVERSE_TAU, Precision::Double);
            out.push_str(if needs_more_digits { "0.15915494309189532" } else { text });
            return Some(values[precision as usize] as i64);
        }
    };
    let _ = write!(out, "{number}");
    Some(number)
}

/// Appends a literal, so that it is not taken for an inline constant.
pub fn print_literal(literal: u32, ty: Type, set: Set, out: &mut String) {
    let literal = if ty.is_half() { literal & 0xffff } else { literal };
    let _ = match (Typed { bits: literal.into(), ty, was_float: false }).inline_code(set) {
        Some(_) => write!(out, "lit({literal:#x})"),
        None => write!(out, "{literal:#x}"),
    };
}

impl Reader<'_, '_> {
    /// Takes a float or an expression. Between bars, that ends before the first operator.
    #[inline]
    pub fn written_constant(&mut self, between_bars: bool) -> Result<Constant> {
        if self.at_float() {
            return self.text.float(false).map(Constant::Float);
        }
        let value = if between_bars {
            self.text.primary(self.host)
        } else {
            self.text.expression(self.host)
        }?;
        let known = value.as_constant().or_else(|| self.host.constant(value));
        let kind = if value.measured { Constant::Distance } else { Constant::Integer };
        Ok(known.map_or(Constant::Later(value), kind))
    }

    #[inline]
    fn at_float(&self) -> bool {
        let mut text = *self.text;
        text.eat(b'-');
        let (digits, hexadecimal) = match text.rest() {
            [b'0', b'x' | b'X', digits @ ..] => (digits, true),
            digits @ ([b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) => (digits, false),
            _ => return false,
        };
        let is_digit = |c: &&u8| c.is_ascii_digit() || hexadecimal && c.is_ascii_hexdigit();
        let exponent = if hexadecimal { b'p' } else { b'e' };
        digits.iter().find(|c| !is_digit(c)).is_some_and(|&c| c == b'.' || c | 0x20 == exponent)
    }
}
