//! Lets the fuzzer steer the tests' generators, by standing in for their random numbers.

use std::cell::Cell;
use std::ops::RangeBounds;

thread_local!(static INPUT: Cell<Vec<u8>> = Cell::default());

/// Gives an input to the next generator that is made.
pub fn prepare(input: &[u8]) {
    INPUT.set(input.to_vec());
}

/// The part of `fastrand::Rng` that the generators use. Each choice takes one byte of the input,
/// and when the input is used up, a seeded generator finishes the job.
pub struct Choices {
    input: std::vec::IntoIter<u8>,
    rest: seeded::Rng,
}

macro_rules! integers {
    ($($name:ident)*) => {$(
        pub fn $name(&mut self, range: impl RangeBounds<$name>) -> $name {
            self.next().$name(range)
        }
    )*};
}

impl Choices {
    pub fn with_seed(seed: u64) -> Self {
        Self { input: INPUT.take().into_iter(), rest: seeded::Rng::with_seed(seed) }
    }

    integers!(u8 i32 u32 usize);

    pub fn bool(&mut self) -> bool {
        self.next().bool()
    }

    pub fn choice<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        self.next().choice(Vec::from_iter(items))
    }

    fn next(&mut self) -> seeded::Rng {
        let seed = self.input.next().map_or_else(|| self.rest.u64(..), u64::from);
        seeded::Rng::with_seed(seed)
    }
}
