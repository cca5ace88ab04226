//! Clusters as code points, so that classes and automata work on them unchanged.
//!
//! Most texts have no cluster of several code points, and run a program that knows of none. For the
//! others a program is resolved again, and reads each cluster as one *point*. That is its code
//! point, if normal form C has just one. Otherwise it is a number from the unassigned planes: one of
//! its own if the program names the cluster, and else one for its first code point.

use std::cell::RefCell;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::class::{Class, Clustering};
use crate::unicode::clusters::stands_alone;
use crate::unicode::tables::DECOMPOSITIONS;

/// What is added to the first code point of a cluster, which is below this.
pub const BY_BASE: u32 = 0x4_0000;
/// The point of the first cluster that is named.
pub const NAMED: u32 = 0x8_0000;
/// What every code point from [`BY_BASE`] up to this one reads as.
pub const UNASSIGNED: char = '\u{dffff}';

/// The points of one program.
#[derive(Default)]
pub struct Points {
    /// The clusters that it names, in normal form C and in order.
    pub named: Vec<String>,
    /// Those that have been asked for. Classes are right only if they are all among the above.
    pub wanted: RefCell<BTreeSet<String>>,
    finished: RefCell<FxHashMap<Class, Class>>,
}

impl Points {
    pub fn new(named: Vec<String>) -> Self {
        Self { named, ..Self::default() }
    }

    /// The points of some code points by themselves, of all that begins with some, and of some
    /// longer clusters.
    pub fn of(&self, singles: &Class, bases: &Class, clusters: &[String]) -> Class {
        self.wanted.borrow_mut().extend(clusters.iter().cloned());
        let own = clusters.iter().filter_map(|cluster| self.named.binary_search(cluster).ok());
        let begun = (self.named.iter().enumerate())
            .take(if bases.is_empty() { 0 } else { usize::MAX })
            .filter(|(_, cluster)| cluster.starts_with(|first| bases.contains(first)));
        let numbers = own.chain(begun.map(|(number, _)| number));
        let named = Class::of(numbers.filter_map(|number| char::from_u32(NAMED + number as u32)));
        singles.minus(&borrowed()).union(&moved(bases, 0..BY_BASE, BY_BASE)).union(&named)
    }

    /// A class of points as one that reads a cluster.
    pub fn reading(&self, points: Class) -> Class {
        if points.ranges().all(|(lo, hi)| hi.is_ascii() && (lo..=hi).all(stands_alone)) {
            return points;
        }
        let mut finished = self.finished.borrow_mut();
        finished.entry(points).or_insert_with_key(|points| self.finish(points)).clone()
    }

    fn finish(&self, points: &Class) -> Class {
        let singles = match points.contains(UNASSIGNED) {
            true => points.union(&borrowed()),
            false => points.minus(&borrowed()),
        };
        let bases = moved(points, BY_BASE..NAMED, 0);
        let named = moved(points, NAMED..NAMED + self.named.len() as u32, 0);

        let numbers = named.ranges().flat_map(|(lo, hi)| lo..=hi);
        let named_firsts = numbers.filter_map(|number| self.named[number as usize].chars().next());
        let firsts = singles.union(&bases).union(&Class::of(named_firsts));
        let composed = DECOMPOSITIONS.iter().filter(|(point, _)| firsts.contains(*point));
        let letters =
            Class::of(composed.map(|(_, parts)| parts[0]).filter(char::is_ascii_alphanumeric));
        // Only the Kelvin sign equals an ASCII character.
        let is_ascii = points.is_ascii() && !points.contains('K');
        let first_bytes = (0..=u8::MAX).filter(|&byte| match char::from(byte) {
            '\u{80}'.. => !is_ascii,
            point if stands_alone(point) => singles.contains(point),
            point => firsts.contains(point) || letters.contains(point),
        });
        let first_bytes = first_bytes.collect();
        points.clone().reading_clusters(Clustering { singles, bases, named }, first_bytes)
    }
}

/// The code points that stand for clusters.
fn borrowed() -> Class {
    Class::from_ranges([('\u{40000}', '\u{dfffe}')])
}

/// The members of a class that lie in a range, moved so that the range begins at `to`.
fn moved(class: &Class, from: std::ops::Range<u32>, to: u32) -> Class {
    Class::from_ranges(class.ranges().filter_map(|(lo, hi)| {
        let lo = u32::from(lo).max(from.start) - from.start + to;
        let hi = u32::from(hi).min(from.end - 1).checked_sub(from.start)? + to;
        let lo = char::from_u32(lo).unwrap_or('\u{e000}');
        let hi = char::from_u32(hi).unwrap_or('\u{d7ff}');
        (lo <= hi && !from.is_empty()).then_some((lo, hi))
    }))
}
