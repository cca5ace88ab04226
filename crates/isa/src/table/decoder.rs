//! Finds the row of an instruction's bits.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::{Entry, Kind, Row, Status, Table, Word};
use crate::Decoded;

/// Decodes with a table. Its index is made on first use, so an assembler never pays for it.
#[derive(Debug)]
pub struct Decoder<K: 'static> {
    table: &'static Table<K>,
    /// A tree for each size of instruction.
    trees: OnceLock<BTreeMap<u8, Tree>>,
}

/// A row with the bits that it fixes.
type Pattern = (&'static Row, Word);

#[derive(Debug)]
enum Tree {
    /// All rows below fix the bits of this mask.
    Switch(Word, BTreeMap<Word, Tree>),
    /// Rows to try in turn, the most particular first.
    Rows(Vec<Pattern>),
}

impl Tree {
    fn new(mut patterns: Vec<Pattern>, tested: Word) -> Self {
        let common = patterns.iter().fold(!tested, |common, (_, fixed)| common & fixed);
        if common == 0 || patterns.len() == 1 {
            patterns.sort_by_key(|(row, fixed)| {
                Reverse((fixed.count_ones(), row.status == Status::Alias))
            });
            return Self::Rows(patterns);
        }
        Self::Switch(common, split(patterns, |row| row.bits & common, tested | common))
    }
}

fn split<T: Ord>(
    patterns: Vec<Pattern>,
    key: impl Fn(&Row) -> T,
    tested: Word,
) -> BTreeMap<T, Tree> {
    let mut groups = BTreeMap::<T, Vec<Pattern>>::new();
    for pattern in patterns {
        groups.entry(key(pattern.0)).or_default().push(pattern);
    }
    groups.into_iter().map(|(key, group)| (key, Tree::new(group, tested))).collect()
}

impl<K: Kind> Table<K> {
    /// The bits that no operand of a row fills, and those that the row sets inside an operand.
    pub fn fixed_bits(&self, row: &Row) -> Word {
        self.slots(row).fold(Word::MAX, |fixed, slot| fixed & !slot.mask()) | row.bits
    }

    /// Whether some operands give a row these bits.
    pub fn claims(&self, row: &Row, word: Word) -> bool {
        let again = self.slots(row).try_fold(row.bits, |again, slot| {
            super::add_operand(again, slot, K::decode(slot, word & !row.bits)).ok()
        });
        again == Some(word)
    }
}

impl<K: Kind> Decoder<K> {
    /// A decoder for a table.
    pub const fn new(table: &'static Table<K>) -> Self {
        Self { table, trees: OnceLock::new() }
    }

    /// The row that an instruction of `size` bytes is printed with.
    pub fn row(&self, word: Word, size: usize, features: u64) -> Option<&'static Row> {
        let trees = self.trees.get_or_init(|| {
            let printed = self.table.rows.iter().filter(|row| row.status != Status::Spelling);
            split(printed.map(|row| (row, self.table.fixed_bits(row))).collect(), |row| row.size, 0)
        });
        let mut tree = trees.get(&(size as u8))?;
        loop {
            match tree {
                Tree::Switch(mask, branches) => tree = branches.get(&(word & mask))?,
                Tree::Rows(patterns) => {
                    let fits = |&&(row, fixed): &&Pattern| {
                        (word ^ row.bits) & fixed == 0
                            && row.is_in(features)
                            && self.table.claims(row, word)
                    };
                    return patterns.iter().find(fits).map(|&(row, _)| row);
                }
            }
        }
    }

    /// Decodes an instruction of `out.size` bytes, if it is one.
    pub fn decode(&self, word: Word, features: u64, out: &mut Decoded) -> bool {
        let row = self.row(word, out.size, features);
        out.entry = row.map(|row| Entry { table: self.table, row, word });
        row.inspect(|row| self.table.describe(row, word, out)).is_some()
    }
}
