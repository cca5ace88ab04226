//! Splits the code points into symbols that no class of an automaton tells apart.

use rustc_hash::FxHashMap;

use crate::class::Class;

/// Symbols are numbered in the order of their first code points.
#[derive(Debug, Default)]
pub struct Alphabet {
    /// Where each stretch of code points begins, and the symbol that they all count as.
    pub stretches: Vec<[u32; 2]>,
    /// The first character of each symbol.
    pub members: Vec<char>,
}

impl Alphabet {
    pub fn of(classes: &[Class]) -> Self {
        const SURROGATES: u32 = 0xd800;
        let after = |last: char| match u32::from(last) + 1 {
            SURROGATES => 0xe000,
            next => next,
        };
        let mut edges = vec![(0, None)];
        for (number, class) in (0_u32..).zip(classes) {
            let ends = class.ranges().flat_map(|(lo, hi)| [u32::from(lo), after(hi)]);
            edges.extend(ends.map(|at| (at, Some(number))));
        }
        edges.sort_by_key(|edge| edge.0);

        let mut alphabet = Self::default();
        let mut symbols: FxHashMap<Vec<u32>, u32> = FxHashMap::default();
        let mut inside = Vec::new();
        for same_place in edges.chunk_by(|a, b| a.0 == b.0) {
            let Some(first) = char::from_u32(same_place[0].0) else { break };
            for class in same_place.iter().filter_map(|edge| edge.1) {
                match inside.binary_search(&class) {
                    Ok(at) => _ = inside.remove(at),
                    Err(at) => inside.insert(at, class),
                }
            }
            let symbol = symbols.get(&inside).copied().unwrap_or_else(|| {
                alphabet.members.push(first);
                symbols.insert(inside.clone(), symbols.len() as u32);
                symbols.len() as u32 - 1
            });
            alphabet.stretches.push([first.into(), symbol]);
        }
        alphabet
    }

    pub fn symbol_of(&self, point: u32) -> u32 {
        self.stretches[self.stretches.partition_point(|&[start, _]| start <= point) - 1][1]
    }

    pub fn symbols_in(&self, class: &Class) -> Vec<usize> {
        let first_from = |point: u32| self.members.partition_point(|&c| u32::from(c) < point);
        class
            .ranges()
            .flat_map(|(lo, hi)| first_from(lo.into())..first_from(u32::from(hi) + 1))
            .collect()
    }

    /// The symbol of each code point below a bound.
    pub fn symbols_below(&self, bound: u32) -> Vec<u32> {
        let mut symbols = Vec::with_capacity(bound as usize);
        let ends = self.stretches.iter().skip(1).map(|&[start, _]| start).chain([bound]);
        for (&[_, symbol], end) in self.stretches.iter().take_while(|s| s[0] < bound).zip(ends) {
            symbols.resize(end.min(bound) as usize, symbol);
        }
        symbols
    }

    /// The symbols that have a character beyond ASCII.
    pub fn wide_symbols(&self) -> Vec<u32> {
        let first = self.stretches.partition_point(|&[start, _]| start <= 0x80) - 1;
        let mut symbols: Vec<u32> = self.stretches[first..].iter().map(|s| s[1]).collect();
        symbols.sort_unstable();
        symbols.dedup();
        symbols
    }
}
