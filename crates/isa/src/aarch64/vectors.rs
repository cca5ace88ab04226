//! The vector instructions that have a form for each size of lane.

#![allow(missing_docs, reason = "each family is its own description")]

use super::Field::{self, *};
use super::Row;
use super::table::row;

/// The forms of one instruction. A size is the base-2 logarithm of the bytes in a lane; where
/// lanes grow or shrink, it is that of the narrower ones.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    name: &'static str,
    bits: u32,
    shape: Shape,
    /// The greatest size that it has.
    widest: u8,
}

#[derive(Clone, Copy, Debug)]
enum Shape {
    /// Three vectors that are alike.
    Alike,
    /// The result has lanes twice as wide as the two sources, of which the text names so many bytes.
    Long(u8),
    ShiftLeft,
    ShiftRight,
    Widen,
    Narrow,
    /// From an integer register to every lane.
    Spread,
    /// From the first lane to an integer register, which is a whole one if the flag is set.
    Extract(bool),
}

impl Family {
    /// The form for lanes of a size.
    pub fn row(&self, size: u8) -> Option<Row> {
        let vector = |at, size, bytes| Vector { at, size, bytes };
        let int = |at, is_whole| Register(if is_whole || size == 3 { 'x' } else { 'w' }, at);
        let size = Some(size).filter(|&size| size <= self.widest)?;
        let [to, a, b] = [0, 5, 16].map(|at| vector(at, size, 16));
        let in_size_field = u32::from(size) << 22;
        let one_hot = 1 << (16 + size);
        let first_lane = ["%, %.b[0]", "%, %.h[0]", "%, %.s[0]", "%, %.d[0]"][usize::from(size)];
        let (syntax, bits, fields): (_, _, &[Field]) = match self.shape {
            Shape::Alike => ("%, %, %", in_size_field, &[to, a, b]),
            Shape::Long(bytes) => (
                "%, %, %",
                in_size_field,
                &[vector(0, size + 1, 16), vector(5, size, bytes), vector(16, size, bytes)],
            ),
            Shape::ShiftLeft => ("%, %, #%", 0, &[to, a, LanesLeft(size)]),
            Shape::ShiftRight => ("%, %, #%", 0, &[to, a, LanesRight(size)]),
            Shape::Widen => ("%, %", one_hot << 3, &[vector(0, size + 1, 16), vector(5, size, 8)]),
            Shape::Narrow => {
                ("%, %", in_size_field, &[vector(0, size, 8), vector(5, size + 1, 16)])
            }
            Shape::Spread => ("%, %", one_hot, &[to, int(5, false)]),
            Shape::Extract(is_whole) => {
                let whole = u32::from(is_whole || size == 3) << 30;
                (first_lane, one_hot | whole, &[int(0, is_whole), Register('v', 5)])
            }
        };
        Some(row(self.name, syntax, self.bits | bits, fields))
    }
}

macro_rules! families {
    ($($constant:ident $bits:literal $name:literal $widest:literal $shape:expr;)*) => {
        $(pub const $constant: Family =
            Family { name: $name, bits: $bits, shape: $shape, widest: $widest };)*
        #[cfg(test)]
        pub(super) const ALL: &[Family] = &[$($constant),*];
    };
}

families! {
    ADD     0x4e208400 "add"    3 Shape::Alike;
    SUB     0x6e208400 "sub"    3 Shape::Alike;
    MUL     0x4e209c00 "mul"    2 Shape::Alike;
    CMEQ    0x6e208c00 "cmeq"   3 Shape::Alike;
    CMGT    0x4e203400 "cmgt"   3 Shape::Alike;
    CMHI    0x6e203400 "cmhi"   3 Shape::Alike;
    SMAX    0x4e206400 "smax"   2 Shape::Alike;
    UMAX    0x6e206400 "umax"   2 Shape::Alike;
    SMIN    0x4e206c00 "smin"   2 Shape::Alike;
    UMIN    0x6e206c00 "umin"   2 Shape::Alike;
    UZP2    0x4e005800 "uzp2"   3 Shape::Alike;
    SMULL   0x0e20c000 "smull"  2 Shape::Long(8);
    UMULL   0x2e20c000 "umull"  2 Shape::Long(8);
    SMULL2  0x4e20c000 "smull2" 2 Shape::Long(16);
    UMULL2  0x6e20c000 "umull2" 2 Shape::Long(16);
    SHL     0x4f005400 "shl"    3 Shape::ShiftLeft;
    SSHR    0x4f000400 "sshr"   3 Shape::ShiftRight;
    USHR    0x6f000400 "ushr"   3 Shape::ShiftRight;
    USRA    0x6f001400 "usra"   3 Shape::ShiftRight;
    SXTL    0x0f00a400 "sxtl"   2 Shape::Widen;
    UXTL    0x2f00a400 "uxtl"   2 Shape::Widen;
    XTN     0x0e212800 "xtn"    2 Shape::Narrow;
    DUP     0x4e000c00 "dup"    3 Shape::Spread;
    SMOV    0x0e002c00 "smov"   2 Shape::Extract(true);
    UMOV    0x0e003c00 "umov"   3 Shape::Extract(false);
}
