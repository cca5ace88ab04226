//! Looks for a pattern's literals, with the searcher that suits their number.

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind, packed};
use memchr::memmem;

use crate::analysis::{Frequencies, Lead, Literals};
use crate::program::Expr;

pub struct Finder {
    kind: Kind,
    /// What can come before a literal in a match.
    pub lead: Lead,
    /// Whether each literal that it finds is the next match.
    pub is_exact: bool,
}

enum Kind {
    One(Box<memmem::Finder<'static>>),
    /// Up to three single bytes, with the last repeated.
    Bytes([u8; 3]),
    Few(Box<packed::Searcher>),
    Many(AhoCorasick),
}

impl Finder {
    /// The finder of a pattern of some weight, for texts like a sample.
    pub fn new(pattern: &Expr, weight: usize, sample: &[u8]) -> Option<Self> {
        let Literals { texts, lead, is_exact } = Literals::exactly(pattern, weight)
            .or_else(|| Literals::required(pattern, &Frequencies::of(sample)))?;
        let few = || {
            let mut builder =
                packed::Config::new().match_kind(packed::MatchKind::LeftmostFirst).builder();
            builder.extend(&texts).build().map(|searcher| Kind::Few(Box::new(searcher)))
        };
        let many = || {
            let mut builder = AhoCorasick::builder();
            builder.match_kind(MatchKind::LeftmostFirst).kind(Some(AhoCorasickKind::ContiguousNFA));
            builder.build(&texts).ok().map(Kind::Many)
        };
        let kind = match &texts[..] {
            [only] => Kind::One(Box::new(memmem::Finder::new(only).into_owned())),
            [.., last] if texts.len() <= 3 && texts.iter().all(|text| text.len() == 1) => {
                Kind::Bytes(std::array::from_fn(|at| texts.get(at).unwrap_or(last)[0]))
            }
            _ => few().or_else(many)?,
        };
        Some(Self { kind, lead, is_exact })
    }

    /// Whether it tests many places at once, and so is likely to beat an automaton.
    pub fn uses_vectors(&self) -> bool {
        !matches!(self.kind, Kind::Many(_))
    }

    /// The ends of the first literal from an offset on.
    #[inline]
    pub fn find(&self, text: &[u8], from: usize) -> Option<[usize; 2]> {
        let at = |distance, length| [from + distance, from + distance + length];
        let found = match &self.kind {
            Kind::One(finder) => {
                return Some(at(finder.find(&text[from..])?, finder.needle().len()));
            }
            &Kind::Bytes([a, b, c]) => {
                return Some(at(memchr::memchr3(a, b, c, &text[from..])?, 1));
            }
            Kind::Few(searcher) => searcher.find_in(text, (from..text.len()).into())?,
            Kind::Many(automaton) => automaton.find(Input::new(text).range(from..))?,
        };
        Some([found.start(), found.end()])
    }
}
