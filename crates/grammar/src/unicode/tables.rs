//! What generated code needs to find clusters and to normalize them.

use std::sync::LazyLock;

use icu_normalizer::DecomposingNormalizerBorrowed;
use icu_normalizer::properties::{
    CanonicalCombiningClassMapBorrowed, CanonicalDecompositionBorrowed, Decomposed,
};
use icu_properties::CodePointSetData;
use icu_properties::props::FullCompositionExclusion;
use rustc_hash::FxHashMap;

use super::clusters::{Kind, is_unstable, remarkable_points};

/// The syllables of Hangul, which compose by arithmetic.
pub const SYLLABLES: std::ops::RangeInclusive<char> = '\u{ac00}'..='\u{d7a3}';
/// What a code point's kind has added if it is [unstable](is_unstable).
pub const UNSTABLE: u8 = 16;

/// A byte for each code point: for each block of 256 the number of a page, and then the pages.
pub struct Pages(pub Vec<u8>);

impl Pages {
    pub const BLOCKS: usize = 0x1100;

    /// Every code point that is not [remarkable](remarkable_points) has zero.
    fn new(value: impl Fn(char) -> u8) -> Self {
        let mut pages = vec![Vec::new(); Self::BLOCKS];
        for point in remarkable_points() {
            let page = &mut pages[point as usize >> 8];
            page.resize(256, 0);
            page[point as usize & 0xff] = value(point);
        }
        let mut bytes = vec![0; Self::BLOCKS + 256];
        let mut numbers = FxHashMap::from_iter([(Vec::new(), 0)]);
        for (block, page) in pages.into_iter().enumerate() {
            let count = numbers.len() as u8;
            bytes[block] = *numbers.entry(page).or_insert_with_key(|page| {
                bytes.extend(page);
                count
            });
        }
        Self(bytes)
    }
}

pub static KINDS: LazyLock<Pages> = LazyLock::new(|| {
    Pages::new(|point| Kind::of(point) as u8 + UNSTABLE * u8::from(is_unstable(point)))
});

pub static COMBINING_CLASSES: LazyLock<Pages> =
    LazyLock::new(|| Pages::new(|point| CanonicalCombiningClassMapBorrowed::new().get_u8(point)));

/// Each code point that has a canonical decomposition, in order, with that. Syllables are left out.
pub static DECOMPOSITIONS: LazyLock<Vec<(char, Vec<char>)>> = LazyLock::new(|| {
    let decomposes = |&point: &char| {
        CanonicalDecompositionBorrowed::new().decompose(point) != Decomposed::Default
    };
    let parts =
        |point| DecomposingNormalizerBorrowed::new_nfd().normalize_iter([point].into_iter());
    // The rest are syllables, unified ideographs and planes in which nothing decomposes.
    let points = ['\u{c0}'..'\u{3400}', '\u{f900}'..'\u{20000}', '\u{2f800}'..'\u{30000}'];
    let points = points.into_iter().flatten();
    points.filter(decomposes).map(|point| (point, parts(point).collect())).collect()
});

/// The pairs that compose, in order, each with what it makes.
pub fn compositions() -> Vec<([char; 2], char)> {
    let excluded = CodePointSetData::new::<FullCompositionExclusion>();
    let pair =
        |&(point, _): &(char, _)| match CanonicalDecompositionBorrowed::new().decompose(point) {
            Decomposed::Expansion(a, b) if !excluded.contains(point) => Some(([a, b], point)),
            _ => None,
        };
    let mut pairs: Vec<_> = DECOMPOSITIONS.iter().filter_map(pair).collect();
    pairs.sort_unstable();
    pairs
}

#[test]
fn the_tables_skip_only_what_has_no_entry() {
    let look_up = |Pages(bytes): &Pages, point: char| {
        let page = usize::from(bytes[point as usize >> 8]);
        bytes[Pages::BLOCKS + (page << 8) + (point as usize & 0xff)]
    };
    let mut decompositions = DECOMPOSITIONS.iter().map(|entry| entry.0);
    for point in '\0'..=char::MAX {
        let kind = Kind::of(point) as u8 + UNSTABLE * u8::from(is_unstable(point));
        assert_eq!(look_up(&KINDS, point), kind);
        let class = CanonicalCombiningClassMapBorrowed::new().get_u8(point);
        assert_eq!(look_up(&COMBINING_CLASSES, point), class);
        let parts = CanonicalDecompositionBorrowed::new().decompose(point);
        if parts != Decomposed::Default && !SYLLABLES.contains(&point) {
            assert_eq!(decompositions.next(), Some(point));
        }
    }
}
