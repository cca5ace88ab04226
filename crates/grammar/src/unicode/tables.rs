//! What generated code needs to find clusters and to normalize them.

use std::sync::LazyLock;

use icu_normalizer::DecomposingNormalizerBorrowed;
use icu_normalizer::properties::{
    CanonicalCombiningClassMapBorrowed, CanonicalDecompositionBorrowed, Decomposed,
};
use icu_properties::CodePointSetData;
use icu_properties::props::FullCompositionExclusion;
use rustc_hash::FxHashMap;

use super::clusters::{Kind, is_unstable};

/// The syllables of Hangul, which compose by arithmetic.
pub const SYLLABLES: std::ops::RangeInclusive<char> = '\u{ac00}'..='\u{d7a3}';
/// What a code point's kind has added if it is [unstable](is_unstable).
pub const UNSTABLE: u8 = 16;

/// A byte for each code point: for each block of 256 the number of a page, and then the pages.
pub struct Pages(pub Vec<u8>);

impl Pages {
    pub const BLOCKS: usize = 0x1100;

    fn new(value: impl Fn(char) -> u8) -> Self {
        let mut bytes = vec![0; Self::BLOCKS];
        let mut numbers = FxHashMap::default();
        // The other planes hold only ideographs that are stable, private use, and nothing.
        for block in (0..0x300).chain(0xe00..0xe10).chain([0x300]).rev() {
            let point = |low: usize| char::from_u32((block << 8 | low) as u32);
            let page: [u8; 256] = std::array::from_fn(|low| point(low).map_or(0, &value));
            let count = numbers.len() as u8;
            bytes[block] = *numbers.entry(page).or_insert_with(|| {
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
    // Nothing decomposes beyond the second ideographic plane.
    let points = ('\u{c0}'..'\u{30000}').filter(|point| !SYLLABLES.contains(point));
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
