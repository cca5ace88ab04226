//! Registers, sets of them, and the places that a value can be in.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub, SubAssign};

use regalloc2::{PReg, PRegSet, RegClass};

/// A register by its number, with the float ones after all the integer ones.
pub(super) type Reg = u8;
/// No machine has more registers of one class, so a set of both classes is one word.
const IN_CLASS: Reg = 32;
pub(super) const REGISTERS: usize = 2 * IN_CLASS as usize;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Set(u64);

impl Set {
    pub const EMPTY: Self = Self(0);

    pub fn of(registers: PRegSet) -> Self {
        registers.into_iter().fold(Self::EMPTY, |set, register| set | Self::only(index(register)))
    }

    pub fn only(register: Reg) -> Self {
        Self(1 << register)
    }

    pub fn of_class(self, class: RegClass) -> Self {
        Self(self.0 & u64::from(u32::MAX) << (IN_CLASS * class as u8))
    }

    pub fn has(self, register: Reg) -> bool {
        self.0 >> register & 1 == 1
    }

    pub fn first(self) -> Option<Reg> {
        (self.0 != 0).then(|| self.0.trailing_zeros() as Reg)
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn iter(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || self.first().inspect(|_| self.0 &= self.0 - 1))
    }
}

impl BitOr for Set {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Set {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Set {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOrAssign for Set {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl SubAssign for Set {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

pub(super) fn index(register: PReg) -> Reg {
    debug_assert!(register.hw_enc() < IN_CLASS.into());
    register.class() as Reg * IN_CLASS + register.hw_enc() as Reg
}

pub(super) fn physical(register: Reg) -> PReg {
    let class = if register < IN_CLASS { RegClass::Int } else { RegClass::Float };
    PReg::new((register % IN_CLASS).into(), class)
}

/// A register, or a slot of the frame that has no offset yet.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Place(u32);

impl Place {
    /// How many slots of each class belong to no value, and serve [shuffles](super::shuffle).
    pub const SPARES: u32 = 2;

    pub fn register(register: Reg) -> Self {
        Self(register.into())
    }

    pub fn spare(number: u32, class: RegClass) -> Self {
        Self(REGISTERS as u32 + 2 * number + class as u32)
    }

    /// The slot that is named for a value.
    pub fn slot(owner: u32, class: RegClass) -> Self {
        Self::spare(Self::SPARES + owner, class)
    }

    pub fn as_register(self) -> Option<Reg> {
        (self.number() < REGISTERS).then_some(self.0 as Reg)
    }

    pub fn class(self) -> RegClass {
        let is_float = self.as_register().map_or(self.0 % 2 == 1, |register| register >= IN_CLASS);
        if is_float { RegClass::Float } else { RegClass::Int }
    }

    /// A small number, for use as an index.
    pub fn number(self) -> usize {
        self.0 as usize
    }
}

/// A copy that comes just before an instruction.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub before: u32,
    pub from: Place,
    pub to: Place,
}
