//! The operands of graphics shaders: attributes to interpolate, and targets to export to.

use std::ops::{Range, RangeInclusive};

use super::Packed;
use crate::amdgpu::gpu::Set::{self, *};
use crate::amdgpu::print::Printer;
use crate::amdgpu::read::Reader;
use crate::syntax::{Problem, Result};

const CHANNELS: [&str; 4] = ["x", "y", "z", "w"];

fn read_attribute(reader: &mut Reader) -> Result<(u32, u32)> {
    let at = reader.text.offset();
    let parts = reader.text.word().strip_prefix("attr").and_then(|rest| rest.split_once('.'));
    let attribute = parts.and_then(|(number, channel)| {
        let channel = CHANNELS.iter().position(|&known| known == channel)?;
        Some((number.parse().ok().filter(|&number| number <= 32)?, channel as u32))
    });
    attribute.ok_or(Problem::Expected("an attribute from `attr0.x` to `attr32.w`").at(at))
}

fn print_attribute(printer: &mut Printer, number: u32, channel: u32) -> Option<()> {
    (number <= 32).then(|| write!(printer, "attr{number}.{}", CHANNELS[channel as usize]))
}

/// `attr3.y`, with the channel in the low bits.
pub static ATTRIBUTE: Packed = Packed {
    read: |reader| read_attribute(reader).map(|(number, channel)| number << 2 | channel),
    print: |printer, bits| print_attribute(printer, bits >> 2, bits & 3),
};

/// The same in a VOP3 form, which has the channel in the high bits.
pub static LONG_ATTRIBUTE: Packed = Packed {
    read: |reader| read_attribute(reader).map(|(number, channel)| number | channel << 6),
    print: |printer, bits| print_attribute(printer, bits & 63, bits >> 6),
};

const PARAMETERS: [&str; 3] = ["p10", "p20", "p0"];

pub static PARAMETER: Packed = Packed {
    read: |reader| reader.choice(&PARAMETERS, "`p10`, `p20` or `p0`"),
    print: |printer, bits| PARAMETERS.get(bits as usize).map(|name| printer.write(name)),
};

/// Where there are several of a name, they are numbered from 0.
const TARGETS: [(&str, Range<u32>, RangeInclusive<Set>); 8] = [
    ("mrt", 0..8, Gfx600..=Gfx1200),
    ("mrtz", 8..9, Gfx600..=Gfx1200),
    ("null", 9..10, Gfx600..=Gfx1030),
    ("pos", 12..16, Gfx600..=Gfx950),
    ("pos", 12..17, Gfx1010..=Gfx1200),
    ("prim", 20..21, Gfx1010..=Gfx1200),
    ("dual_src_blend", 21..23, Gfx1100..=Gfx1200),
    ("param", 32..64, Gfx600..=Gfx1030),
];

fn target_name(target: u32, set: Set) -> Option<String> {
    let (name, numbers, _) = TARGETS
        .iter()
        .find(|(_, numbers, sets)| numbers.contains(&target) && sets.contains(&set))?;
    Some(if numbers.len() == 1 {
        (*name).into()
    } else {
        format!("{name}{}", target - numbers.start)
    })
}

/// `mrt0`
pub static TARGET: Packed = Packed {
    read: |reader| {
        let at = reader.text.offset();
        let word = reader.text.word();
        let set = reader.gpu.set;
        let near = TARGETS.iter().filter(|(name, ..)| word.starts_with(name));
        let mut targets = near.flat_map(|(_, numbers, _)| numbers.clone());
        let target =
            targets.find(|&target| target_name(target, set).is_some_and(|name| name == word));
        target.ok_or(Problem::Expected("an export target of this GPU").at(at))
    },
    print: |printer, target| target_name(target, printer.gpu.set).map(|name| printer.write(&name)),
};
