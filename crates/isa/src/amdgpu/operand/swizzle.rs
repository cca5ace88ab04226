//! The patterns by which `ds_swizzle_b32` moves data between lanes.

use super::{Number, Packed};
use crate::amdgpu::gpu::Set;
use crate::amdgpu::print::Printer;
use crate::amdgpu::read::Reader;
use crate::syntax::{Problem, Result};

/// `swizzle(SWAP, 16)`
pub static SWIZZLE: Packed = Packed { read, print };

const QUAD_PERM: u32 = 0x8000;
const ROTATE: u32 = 0xc000;
const FFT: u32 = 0xe000;

/// The pattern in which each lane reads from lane `(own & and | or) ^ xor`.
fn masks(and: u32, or: u32, xor: u32) -> u32 {
    and | or << 5 | xor << 10
}

fn argument(reader: &mut Reader, min: i64, max: i64) -> Result<u32> {
    reader.text.expect(b',')?;
    Number::range(min, max).read(reader)
}

fn group_size(reader: &mut Reader, min: i64, max: i64) -> Result<u32> {
    let at = reader.text.offset();
    let size = Some(argument(reader, min, max)?).filter(|size| size.is_power_of_two());
    size.ok_or(Problem::Rule("the size of a group must be a power of two").at(at))
}

fn read(reader: &mut Reader) -> Result<u32> {
    if !reader.eat_call("swizzle") {
        return reader.raw16();
    }
    let (at, is_new) = (reader.text.offset(), reader.gpu.set >= Set::Gfx900);
    let pattern = match reader.text.word() {
        "QUAD_PERM" => (0..4)
            .try_fold(QUAD_PERM, |word, lane| Ok(word | argument(reader, 0, 3)? << (2 * lane)))?,
        "BITMASK_PERM" => bitmask(reader)?,
        "BROADCAST" => {
            let size = group_size(reader, 2, 32)?;
            masks(32 - size, argument(reader, 0, i64::from(size) - 1)?, 0)
        }
        "SWAP" => masks(31, 0, group_size(reader, 1, 16)?),
        "REVERSE" => masks(31, 0, group_size(reader, 2, 32)? - 1),
        "FFT" if is_new => FFT | argument(reader, 0, 31)?,
        "ROTATE" if is_new => {
            ROTATE | argument(reader, 0, 1)? << 10 | argument(reader, 0, 31)? << 5
        }
        _ => return Err(Problem::Expected("a swizzle mode of this GPU").at(at)),
    };
    reader.text.expect(b')')?;
    Ok(pattern)
}

/// `"01pip"`: each bit of the lane is cleared, set, preserved or inverted.
fn bitmask(reader: &mut Reader) -> Result<u32> {
    reader.text.expect(b',')?;
    let (at, letters) = (reader.text.offset(), reader.text.string()?);
    let pattern = letters.bytes().try_fold(0, |pattern, letter| {
        let bit = match letter {
            b'0' => masks(0, 0, 0),
            b'1' => masks(0, 1, 0),
            b'p' => masks(1, 0, 0),
            b'i' => masks(1, 0, 1),
            _ => return None,
        };
        Some(pattern << 1 | bit)
    });
    let pattern = pattern.filter(|_| letters.len() == 5);
    pattern.ok_or(Problem::Expected("five of the letters `0`, `1`, `p` and `i`").at(at))
}

fn print(printer: &mut Printer, word: u32) -> Option<()> {
    let (and, or, xor) = (word & 31, word >> 5 & 31, word >> 10 & 31);
    let size = 32 - and;
    let is_new = printer.gpu.set >= Set::Gfx900;
    let is_xor = (and, or) == (31, 0);
    match word {
        FFT.. if is_new => write!(printer, "swizzle(FFT,{and})"),
        ROTATE.. if is_new => write!(printer, "swizzle(ROTATE,{},{or})", xor & 1),
        0x8100.. => write!(printer, "{word}"),
        QUAD_PERM.. => {
            let [a, b, c, d] = [0, 2, 4, 6].map(|shift| word >> shift & 3);
            write!(printer, "swizzle(QUAD_PERM,{a},{b},{c},{d})");
        }
        _ if is_xor && xor.is_power_of_two() => write!(printer, "swizzle(SWAP,{xor})"),
        _ if is_xor && xor > 0 && (xor + 1).is_power_of_two() => {
            write!(printer, "swizzle(REVERSE,{})", xor + 1);
        }
        _ if size > 1 && size.is_power_of_two() && or < size && xor == 0 => {
            write!(printer, "swizzle(BROADCAST,{size},{or})");
        }
        _ => {
            let (from_zero, from_one) = (or ^ xor, (and | or) ^ xor);
            let letter = |bit: u32| {
                ['0', 'p', 'i', '1'][(2 * (from_zero >> bit & 1) + (from_one >> bit & 1)) as usize]
            };
            let letters: String = (0..5).rev().map(letter).collect();
            write!(printer, "swizzle(BITMASK_PERM,\"{letters}\")");
        }
    }
    Some(())
}
