//! The formats of typed buffers.
//!
//! Before gfx10 the field holds a layout and a kind of number. Since then it holds the place of
//! the pair in a list of those that make sense.

use super::{Number, Packed};
use crate::amdgpu::gpu::Set;
use crate::amdgpu::print::Printer;
use crate::amdgpu::read::Reader;
use crate::amdgpu::words::Field;
use crate::syntax::{Problem, Result};

/// `8` and `UNORM`, in either scheme.
pub const DEFAULT: u32 = 1;

/// Each layout, with a bit for each kind that gfx10 lists for it, and the same for gfx11.
#[rustfmt::skip]
const LAYOUTS: [(&str, u8, u8); 16] = [
    ("INVALID",     0b0000_0001, 0b0000_0001),
    ("8",           0b0011_1111, 0b0011_1111),
    ("16",          0b1011_1111, 0b1011_1111),
    ("8_8",         0b0011_1111, 0b0011_1111),
    ("32",          0b1011_0000, 0b1011_0000),
    ("16_16",       0b1011_1111, 0b1011_1111),
    ("10_11_11",    0b1011_1111, 0b1000_0000),
    ("11_11_10",    0b1011_1111, 0b1000_0000),
    ("10_10_10_2",  0b0011_1111, 0b0011_0011),
    ("2_10_10_10",  0b0011_1111, 0b0011_1111),
    ("8_8_8_8",     0b0011_1111, 0b0011_1111),
    ("32_32",       0b1011_0000, 0b1011_0000),
    ("16_16_16_16", 0b1011_1111, 0b1011_1111),
    ("32_32_32",    0b1011_0000, 0b1011_0000),
    ("32_32_32_32", 0b1011_0000, 0b1011_0000),
    ("RESERVED_15", 0, 0),
];

fn kinds(set: Set) -> [&'static str; 8] {
    let sixth = if set < Set::Gfx803 { "SNORM_OGL" } else { "RESERVED_6" };
    ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", sixth, "FLOAT"]
}

/// The pairs of a layout and a kind, in the order of their numbers.
fn pairs(set: Set) -> impl Iterator<Item = (usize, usize)> {
    let listed = move |&(layout, kind): &(usize, usize)| {
        let (_, on_gfx10, later) = LAYOUTS[layout];
        (if set.generation() == 10 { on_gfx10 } else { later }) >> kind & 1 != 0
    };
    (0..16).flat_map(|layout| (0..8).map(move |kind| (layout, kind))).filter(listed)
}

fn pair_name((layout, kind): (usize, usize), set: Set) -> String {
    match layout {
        0 => "BUF_FMT_INVALID".into(),
        _ => format!("BUF_FMT_{}_{}", LAYOUTS[layout].0, kinds(set)[kind]),
    }
}

/// `[BUF_FMT_32_FLOAT]`, or `[BUF_DATA_FORMAT_32, BUF_NUM_FORMAT_FLOAT]`.
pub static FORMAT: Packed = Packed { read, print };

fn read(reader: &mut Reader) -> Result<u32> {
    if !reader.text.eat(b'[') {
        return Number::unsigned(7).read(reader);
    }
    let set = reader.gpu.set;
    let at = reader.text.offset();
    let number = if reader.text.peek_word().starts_with("BUF_FMT_") {
        let word = reader.text.word();
        pairs(set).position(|pair| pair_name(pair, set) == word).filter(|_| set.is_rdna())
    } else {
        let (layout, kind) = read_pair(reader)?;
        match set.is_rdna() {
            true => pairs(set).position(|pair| pair == (layout, kind)),
            false => Some(layout | kind << 4),
        }
    };
    reader.text.expect(b']')?;
    Ok(number.ok_or(Problem::Rule("this GPU has no such format").at(at))? as u32)
}

fn read_pair(reader: &mut Reader) -> Result<(usize, usize)> {
    let (mut layout, mut kind) = (None, None);
    while layout.or(kind).is_none() || reader.text.eat(b',') {
        let (at, word) = (reader.text.offset(), reader.text.word());
        let named = |prefix, names: &[&str]| {
            names.iter().position(|&name| word.strip_prefix(prefix) == Some(name))
        };
        let earlier = match named("BUF_DATA_FORMAT_", &LAYOUTS.map(|layout| layout.0)) {
            Some(place) => layout.replace(place),
            None => {
                let place = named("BUF_NUM_FORMAT_", &kinds(reader.gpu.set));
                kind.replace(place.ok_or(Problem::Expected("the name of a format").at(at))?)
            }
        };
        if earlier.is_some() {
            return Err(Problem::Rule("this part of the format is given twice").at(at));
        }
    }
    Ok((layout.unwrap_or(1), kind.unwrap_or(0)))
}

/// Takes `dfmt:4, nfmt:7`, or on RDNA `format:22`, which may stand before the scalar offset.
pub fn read_early(reader: &mut Reader, field: Field) -> Result {
    let parts: &[_] = match reader.gpu.set.is_rdna() {
        true => &[("format", field)],
        false => &[
            ("dfmt", Field { width: 4, ..field }),
            ("nfmt", Field { low: field.low + 4, width: 3 }),
        ],
    };
    let before = reader.draft.given;
    while let Some(&(_, part)) =
        parts.iter().find(|&&(name, part)| !reader.draft.given.has(part) && reader.eat(name))
    {
        reader.text.expect(b':')?;
        let value = Number::unsigned(part.width).read(reader)?;
        reader.draft.agree(part, value);
        let mut ahead = *reader.text;
        if ahead.eat(b',') && ahead.at_name() {
            *reader.text = ahead;
        }
    }
    let is_given = reader.draft.given != before;
    reader.draft.given.mark(field.when(is_given));
    Ok(())
}

fn print(printer: &mut Printer, number: u32) -> Option<()> {
    let set = printer.gpu.set;
    if set.is_rdna() {
        match pairs(set).nth(number as usize) {
            Some(pair) => write!(printer, "[{}]", pair_name(pair, set)),
            None => write!(printer, "{number}"),
        }
        return Some(());
    }
    let (layout, kind) = (LAYOUTS[number as usize & 15].0, kinds(set)[number as usize >> 4]);
    match (layout, kind) {
        (_, "UNORM") => write!(printer, "[BUF_DATA_FORMAT_{layout}]"),
        ("8", _) => write!(printer, "[BUF_NUM_FORMAT_{kind}]"),
        _ => write!(printer, "[BUF_DATA_FORMAT_{layout},BUF_NUM_FORMAT_{kind}]"),
    }
    Some(())
}
