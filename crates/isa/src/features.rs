//! Features that are turned on or off beside the choice of a CPU, under LLVM's names.

/// The features that an architecture has.
#[derive(Clone, Copy, Debug)]
pub struct FeatureList {
    /// Their names, at most 64. A feature's number is its place here.
    pub names: &'static [&'static str],
    /// Why a CPU cannot have this choice of them, if it cannot.
    pub objection: fn(cpu: &str, Features) -> Option<String>,
}

impl FeatureList {
    /// For an architecture whose CPUs say it all.
    pub const NONE: Self = Self { names: &[], objection: |_, _| None };
}

/// The features that were turned on, and those that were turned off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features {
    on: u64,
    given: u64,
}

impl Features {
    /// Nothing was said.
    pub const NONE: Self = Self { on: 0, given: 0 };

    /// The feature of this number was turned on or off, and nothing else was said.
    pub const fn only(number: usize, is_on: bool) -> Self {
        Self { on: (is_on as u64) << number, given: 1 << number }
    }

    /// Whether the feature of this number is on, if anything was said of it.
    #[inline]
    pub fn get(self, number: usize) -> Option<bool> {
        (self.given >> number & 1 != 0).then_some(self.on >> number & 1 != 0)
    }

    /// These, and then what is said later.
    pub fn and_then(self, later: Self) -> Self {
        Self { on: self.on & !later.given | later.on, given: self.given | later.given }
    }

    /// Turns the feature of this number on or off.
    pub fn set(&mut self, number: usize, is_on: bool) {
        *self = self.and_then(Self::only(number, is_on));
    }
}
