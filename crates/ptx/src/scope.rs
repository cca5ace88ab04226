//! The local names that are in force at one point of a function.

use rustc_hash::FxHashMap;

/// The most digits that a count of `name<N>` has.
const MAX_DIGITS: usize = 19;

/// Nested blocks, kept as two tables and a log that undoes a block's changes to them.
#[derive(Default)]
pub struct Scope<'a> {
    /// For each plain name, 1 if it is declared and 0 if it no longer is.
    names: FxHashMap<&'a [u8], u64>,
    /// For each `name<N>`, the largest `N` in force.
    ranges: FxHashMap<&'a [u8], u64>,
    undo: Vec<Change<'a>>,
    /// How long `undo` was when each open block began.
    blocks: Vec<usize>,
}

struct Change<'a> {
    name: &'a [u8],
    is_range: bool,
    before: u64,
}

impl<'a> Scope<'a> {
    pub fn depth(&self) -> usize {
        self.blocks.len()
    }

    pub fn open(&mut self) {
        self.blocks.push(self.undo.len());
    }

    pub fn close(&mut self) {
        let start = self.blocks.pop().unwrap_or(0);
        for Change { name, is_range, before } in self.undo.drain(start..).rev() {
            let table = if is_range { &mut self.ranges } else { &mut self.names };
            table.insert(name, before);
        }
    }

    /// Declares `name`, or with a count, `name<count>`.
    pub fn declare(&mut self, name: &'a [u8], count: Option<u64>) {
        let is_range = count.is_some();
        let table = if is_range { &mut self.ranges } else { &mut self.names };
        let entry = table.entry(name).or_default();
        self.undo.push(Change { name, is_range, before: *entry });
        *entry = count.unwrap_or(1).max(*entry);
    }

    /// Whether `name` means something local here.
    pub fn hides(&self, name: &[u8]) -> bool {
        let digits = name.iter().rev().take(MAX_DIGITS).take_while(|it| it.is_ascii_digit());
        // `v12` may be the twelfth of `v<N>`, or the second of `v1<N>`.
        let in_range = |length: usize| {
            let (stem, number) = name.split_at(name.len() - length);
            let value = number.iter().fold(0, |value, digit| value * 10 + u64::from(digit - b'0'));
            (length == 1 || number[0] != b'0')
                && self.ranges.get(stem).is_some_and(|&count| value < count)
        };
        self.names.get(name) == Some(&1) || (1..=digits.count()).any(in_range)
    }
}
