//! Grapheme clusters, as UAX 29 has them before its rule for Indic conjuncts, and as Rakudo does.
//!
//! There is one departure, so that data parses as its format means it: an ASCII character that is
//! neither a letter nor a digit joins nothing, and equals nothing else. CR LF is left to classes.

use std::borrow::Cow;
use std::sync::OnceLock;

use icu_normalizer::ComposingNormalizerBorrowed;
use icu_properties::props::{
    EmojiComponent, ExtendedPictographic, FullCompositionExclusion, GraphemeClusterBreak,
};
use icu_properties::{CodePointMapData, CodePointSetData};

/// No code point with a smaller first byte joins the one before it, or changes in normal form C.
pub const FIRST_JOINING_LEAD: u8 = 0xcc;

/// What a code point does in a cluster. It is also the state after one, with one more state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Other,
    Control,
    Extend,
    Joiner,
    SpacingMark,
    Prepend,
    Leading,
    Vowel,
    Trailing,
    OpenSyllable,
    ClosedSyllable,
    Regional,
    Picture,
    JoinedPicture,
}

impl Kind {
    pub const ALL: [Self; 14] = {
        use Kind::*;
        [
            Other,
            Control,
            Extend,
            Joiner,
            SpacingMark,
            Prepend,
            Leading,
            Vowel,
            Trailing,
            OpenSyllable,
            ClosedSyllable,
            Regional,
            Picture,
            JoinedPicture,
        ]
    };

    pub fn of(point: char) -> Self {
        use GraphemeClusterBreak as Break;
        match CodePointMapData::<Break>::new().get(point) {
            _ if stands_alone(point) => Self::Control,
            Break::Control => Self::Control,
            Break::Extend => Self::Extend,
            Break::ZWJ => Self::Joiner,
            Break::SpacingMark => Self::SpacingMark,
            Break::Prepend => Self::Prepend,
            Break::L => Self::Leading,
            Break::V => Self::Vowel,
            Break::T => Self::Trailing,
            Break::LV => Self::OpenSyllable,
            Break::LVT => Self::ClosedSyllable,
            Break::RegionalIndicator => Self::Regional,
            _ if CodePointSetData::new::<ExtendedPictographic>().contains(point) => Self::Picture,
            _ => Self::Other,
        }
    }

    /// The state after one more code point, unless that begins a new cluster.
    pub fn then(self, next: Self) -> Option<Self> {
        use Kind::*;
        match (self, next) {
            (Control, _) | (_, Control) => None,
            (Picture, Extend) | (JoinedPicture, Picture) => Some(Picture),
            (Picture, Joiner) => Some(JoinedPicture),
            (Regional, Regional) => Some(Other),
            (_, Extend | Joiner | SpacingMark)
            | (Prepend, _)
            | (Leading, Leading | Vowel | OpenSyllable | ClosedSyllable)
            | (Vowel | OpenSyllable, Vowel | Trailing)
            | (Trailing | ClosedSyllable, Trailing) => Some(next),
            _ => None,
        }
    }

    /// Whether a code point can join the one before it, after anything at all.
    pub fn may_precede(self, next: Self) -> bool {
        self.then(next).is_some() || (self, next) == (Self::Joiner, Self::Picture)
    }
}

/// Whether a character is always a whole cluster, and has no other spelling.
pub fn stands_alone(point: char) -> bool {
    point.is_ascii() && !point.is_ascii_alphanumeric()
}

/// The code points, some of them twice, that are of another kind than `Other` or may be unstable.
pub fn remarkable_points() -> impl Iterator<Item = char> {
    let breaks = CodePointMapData::<GraphemeClusterBreak>::new();
    let ranges = (breaks.iter_ranges_for_value_complemented(GraphemeClusterBreak::Other))
        .chain(CodePointSetData::new::<ExtendedPictographic>().iter_ranges())
        .chain(CodePointSetData::new::<FullCompositionExclusion>().iter_ranges());
    (0..0x80).chain(ranges.flatten()).filter_map(char::from_u32)
}

/// Whether normal form C changes a code point that stands by itself.
pub fn is_unstable(point: char) -> bool {
    // These would become `;` and a backtick.
    CodePointSetData::new::<FullCompositionExclusion>().contains(point)
        && !matches!(point, '\u{37e}' | '\u{1fef}')
}

/// Whether a code point that is not plain may have a part in normal form C. Those of emoji have none.
pub fn may_compose(joiner: char) -> bool {
    !CodePointSetData::new::<EmojiComponent>().contains(joiner)
}

/// The clusters of a text.
pub fn clusters(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut points = text.char_indices();
        let mut state = Kind::of(points.next()?.1);
        let end = points
            .find(|&(_, point)| state.then(Kind::of(point)).map(|next| state = next).is_none());
        let cluster;
        (cluster, text) = text.split_at(end.map_or(text.len(), |(at, _)| at));
        Some(cluster)
    })
}

/// Whether a text begins inside the last cluster of the one before it.
pub fn joins(before: &str, text: &str) -> bool {
    // No cluster that can be compared is longer.
    const REACH: usize = 256;
    let Some(next) = text.chars().next().filter(|next| !next.is_ascii()) else { return false };
    let tail = &before[before.floor_char_boundary(before.len().saturating_sub(REACH))..];
    clusters(&format!("{tail}{next}")).last().is_some_and(|last| last.len() > next.len_utf8())
}

/// A text with each cluster in normal form C.
pub fn normalized(text: &str) -> Cow<'_, str> {
    fn normal(cluster: &str) -> Cow<'_, str> {
        match cluster.parse() {
            Ok(only) if !is_unstable(only) => cluster.into(),
            _ => ComposingNormalizerBorrowed::new_nfc().normalize(cluster),
        }
    }
    if is_plain(text.as_bytes()) {
        text.into()
    } else {
        clusters(text).map(normal).collect::<String>().into()
    }
}

/// Whether each code point of a text is a cluster in normal form C, whatever stands around it.
/// The text may begin or end inside a code point.
#[inline]
pub fn is_plain(text: &[u8]) -> bool {
    first_joiner(text).is_none()
}

/// Where the first code point is that keeps a text from being [plain](is_plain).
#[inline]
pub fn first_joiner(text: &[u8]) -> Option<usize> {
    if text.is_ascii() { None } else { find_joiner(text) }
}

fn find_joiner(text: &[u8]) -> Option<usize> {
    const CHUNK: usize = 64;
    let has = |bytes: &[u8; CHUNK], test: &dyn Fn(u8) -> bool| {
        bytes.iter().fold(false, |any, &byte| any | test(byte))
    };
    let (chunks, rest) = text.as_chunks::<CHUNK>();
    for (start, chunk) in (0..).step_by(CHUNK).zip(chunks) {
        if !has(chunk, &|byte| byte >= FIRST_JOINING_LEAD) || !has(chunk, &is_doubtful) {
            continue;
        }
        let mut leads = leading_bytes(chunk);
        while leads != 0 {
            let at = start + leads.trailing_zeros() as usize;
            if !is_plain_at(text, at) {
                return Some(at);
            }
            leads &= leads - 1;
        }
    }
    (text.len() - rest.len()..text.len()).find(|&at| !is_plain_at(text, at))
}

/// Whether a byte may begin a code point that is not plain. Most of Cyrillic and of the ideographs
/// need no closer look. It has no branch, so that many bytes are tested in vectors.
fn is_doubtful(byte: u8) -> bool {
    (byte >= FIRST_JOINING_LEAD) & (byte & !1 != 0xd0) & (byte.wrapping_sub(0xe4) > 0xe9 - 0xe4)
}

#[inline(always)]
fn is_plain_at(text: &[u8], at: usize) -> bool {
    let low = |byte: u8| usize::from(byte & 0x3f);
    match text[at..] {
        _ if !is_doubtful(text[at]) => true,
        [lead @ ..0xe0, last, ..] => is_plain_in_block(low(lead), low(last)),
        [lead @ ..0xf0, second, last, ..] => {
            is_plain_in_block(usize::from(lead & 0xf) << 6 | low(second), low(last))
        }
        [a, b, c, d, ..] => {
            str::from_utf8(&[a, b, c, d]).map_or(true, |it| it.chars().all(is_plain_point))
        }
        _ => true,
    }
}

/// A bit for each byte that begins a code point beyond ASCII.
fn leading_bytes(chunk: &[u8; 64]) -> u64 {
    // The product has the lowest bit of each byte in its highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    chunk.as_chunks().0.iter().rev().fold(0, |bits, &word| {
        let word = u64::from_le_bytes(word);
        let leads = (word & word << 1) >> 7 & 0x0101_0101_0101_0101;
        bits << 8 | leads.wrapping_mul(GATHER) >> 56
    })
}

/// For a code point of the basic plane, by its block of 64. A text has few blocks, and each is
/// looked up in Unicode's tables only once.
#[inline]
fn is_plain_in_block(block: usize, offset: usize) -> bool {
    static BLOCKS: [OnceLock<u64>; 1024] = [const { OnceLock::new() }; 1024];
    let bit = |offset: u32| {
        u64::from(char::from_u32(64 * block as u32 + offset).is_none_or(is_plain_point)) << offset
    };
    BLOCKS[block].get_or_init(|| (0..64).map(bit).sum()) >> offset & 1 == 1
}

fn is_plain_point(point: char) -> bool {
    use Kind::*;
    matches!(Kind::of(point), Other | Control | OpenSyllable | ClosedSyllable | Picture)
        && !is_unstable(point)
}

#[test]
fn leading_bytes_tell_where_joiners_can_be() {
    for point in ('\0'..=char::MAX).filter(|&point| !is_plain_point(point)) {
        assert!(!is_plain(point.to_string().as_bytes()), "{point:?}");
    }
}
