//! Moves a part of an aggregate between memory and a value, touching no other byte.

use seaway_ir::{Access, AliasClass, Builder, Kind, Node, Op, Scalar};
use seaway_opt::Machine;

use super::Part;

/// An aggregate in memory.
#[derive(Clone, Copy)]
pub(super) struct Memory<'a> {
    pub address: Node,
    pub align: u32,
    pub machine: &'a Machine,
}

impl Memory<'_> {
    pub fn load(self, build: &mut Builder, part: Part) -> Node {
        if let Some(access) = self.whole(part) {
            return build.load(access, self.address);
        }
        let mut bits = build.int(0);
        for (access, shift) in self.pieces(part) {
            let piece = build.load(access, self.address);
            let placed = build.op_int(Op::Shl, piece, shift);
            bits = build.or(bits, placed);
        }
        build.reinterpret(bits, part.kind)
    }

    pub fn store(self, build: &mut Builder, part: Part, value: Node) {
        if let Some(access) = self.whole(part) {
            return build.store(access, self.address, value);
        }
        let bits = build.reinterpret(value, Kind::I64);
        for (access, shift) in self.pieces(part) {
            let piece = build.op_int(Op::Shr, bits, shift);
            build.store(access, self.address, piece);
        }
    }

    /// The one access that moves a part as it is, if there is one.
    fn whole(self, part: Part) -> Option<Access> {
        let is_whole = 8 * part.bytes == part.kind.bits() && self.pieces(part).count() == 1;
        let access = Access::raw(AliasClass::UNTYPED, Scalar::of(part.kind), part.offset as i32);
        is_whole.then_some(Access { kind: part.kind, ..access })
    }

    /// The accesses that make up a part, each with the bit of the value at which it lies.
    fn pieces(self, part: Part) -> impl Iterator<Item = (Access, i64)> {
        let mut start = part.offset;
        let end = part.offset + part.bytes;
        std::iter::from_fn(move || {
            let mut size = (end - start).checked_ilog2()?;
            if !self.machine.has_unaligned_access {
                size = size.min((self.align | start).trailing_zeros());
            }
            let access =
                Access::raw(AliasClass::UNTYPED, Scalar::unsigned(size as u8), start as i32);
            let before = start - part.offset;
            start += 1 << size;
            let below = if self.machine.is_big_endian { end - start } else { before };
            Some((access, i64::from(8 * below + part.shift)))
        })
    }
}
