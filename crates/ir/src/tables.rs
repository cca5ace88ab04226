//! Operands too large to live in a node: stack slots, the cases of a switch, the bytes of a scan.

use std::ops::RangeInclusive;

use cranelift_entity::entity_impl;

/// Names a stack slot in its graph.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SlotId(u32);
entity_impl!(SlotId, "slot");

/// Names the cases of one switch in its graph.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CasesId(u32);
entity_impl!(CasesId, "cases");

/// Values that lead to one arm of a switch. Cases are sorted and disjoint; arm 0 takes the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Case {
    /// The first value.
    pub lo: i64,
    /// The last value.
    pub hi: i64,
    /// The arm that they lead to.
    pub arm: u32,
}

impl Case {
    /// Puts disjoint cases in order, and joins neighbours that lead to one arm.
    pub fn sorted(mut cases: Vec<Self>) -> Vec<Self> {
        cases.sort_unstable_by_key(|case| case.lo);
        cases.dedup_by(|next, last| {
            let continues = last.arm == next.arm && last.hi.checked_add(1) == Some(next.lo);
            last.hi = if continues { next.hi } else { last.hi };
            continues
        });
        cases
    }

    /// The arm that `value` leads to.
    pub fn find(cases: &[Self], value: i64) -> u32 {
        let at = cases.partition_point(|case| case.hi < value);
        cases.get(at).filter(|case| case.lo <= value).map_or(0, |case| case.arm)
    }
}

/// Names a [`ByteSet`] in its graph.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ByteSetId(u32);
entity_impl!(ByteSetId, "bytes");

/// A set of byte values; byte `b` is bit `b % 64` of word `b / 64`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ByteSet(pub [u64; 4]);

impl ByteSet {
    /// Whether `byte` is in the set.
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 == 1
    }

    /// The bytes that are not in the set.
    pub fn complement(&self) -> Self {
        Self(self.0.map(|word| !word))
    }

    /// The longest runs of bytes in the set, in order.
    pub fn runs(&self) -> Vec<RangeInclusive<u8>> {
        let mut runs: Vec<RangeInclusive<u8>> = Vec::new();
        for byte in (0..=u8::MAX).filter(|&byte| self.contains(byte)) {
            match runs.last_mut() {
                Some(run) if run.end() + 1 == byte => *run = *run.start()..=byte,
                _ => runs.push(byte..=byte),
            }
        }
        runs
    }
}

impl FromIterator<u8> for ByteSet {
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> Self {
        let mut set = Self::default();
        for byte in bytes {
            set.0[usize::from(byte / 64)] |= 1 << (byte % 64);
        }
        set
    }
}
