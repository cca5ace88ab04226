//! How much of a text an attempt can read, and so which attempts a cluster bears on.

use std::ops::Range;
use std::sync::OnceLock;

use crate::analysis::{self, Next};
use crate::automata::{decode, start_of};
use crate::class::Class;
use crate::program::{Anchor, Expr, Goal, Program};
use crate::resolve::Origin;
use crate::syntax::{self, ClassTerm, Folding, Greed, Kind, Members, Node};
use crate::unicode::clusters::{self, first_joiner, is_plain};

/// How far around some attempts is looked, besides some times as far as they lie apart.
const MAX_MARGIN: usize = 1 << 15;
const MARGIN_A_BYTE: usize = 8;
const MAX_CHARACTER: usize = 4;

/// What a pattern's attempts can read.
pub struct Horizon {
    /// Besides one more at either end, they read only these bytes.
    bytes: Next,
    ahead: Option<usize>,
    behind: Option<usize>,
    /// Whether the quick program matches wherever the other does, so that it misses nothing.
    pub is_literal: bool,
    /// The code points that the pattern can take. It fails alike at a cluster that has none.
    taken: OnceLock<Class>,
}

impl Horizon {
    /// The horizon of a program, which is also given simplified, if it has one for clusters.
    pub fn of(program: &Program, simplified: &Program) -> Option<Self> {
        let Origin::Pattern(pattern) = program.origin.as_deref()? else { return None };
        let read = |part: &Expr| match part {
            Expr::Text(text) => Next::bytes(text.bytes()),
            Expr::Class(class) | Expr::ClassBehind(class) => Next::of(class.first_bytes()),
            Expr::Interpolate(..) | Expr::Anchor(Anchor::At(_)) => Next::ALL,
            _ => Next::NONE,
        };
        let behind = |part: &Expr| match part {
            Expr::Look(look, body) if look.is_behind => length(body),
            Expr::Anchor(Anchor::At(_)) => None,
            _ => Some(0),
        };
        let root = &simplified.rules[Program::ROOT].body;
        // A class of clusters alone is empty here, and what goes with it has been simplified away.
        let is_whole = !program.parts().any(
            |part| matches!(part, Expr::Class(class) | Expr::ClassBehind(class) if class.is_empty()),
        );
        let line_end = (program.goal == Goal::SearchLines).then_some(b'\n');
        let sees_all = analysis::min_length(root) == 0 || pattern.nodes().any(takes_unlisted);
        Some(Self {
            bytes: (program.parts().map(read).fold(Next::BEYOND_ASCII, |all, more| all | more))
                .minus(Next::bytes(line_end)),
            ahead: length(root).filter(|_| is_whole),
            behind: simplified.parts().map(behind).sum::<Option<_>>().filter(|_| is_whole),
            is_literal: pattern.nodes().all(is_literal),
            taken: if sees_all { Class::any().into() } else { OnceLock::new() },
        })
    }

    /// The first and the last start of the next attempts that may read a cluster. Those that start
    /// within `starts` are sure to be looked at. If none of them may, the first start lies beyond.
    pub fn next_doubt(&self, program: &Program, text: &[u8], starts: [usize; 2]) -> [usize; 2] {
        let [from, until] = starts;
        let most = MAX_MARGIN + MARGIN_A_BYTE * (until - from);
        let before = self.margin(text[..from].iter().rev(), self.behind, most);
        let after = self.margin(text[until..].iter(), self.ahead, most);
        if before.max(after) > most {
            return starts;
        }
        let end = text.len().min(until + after);
        match self.first_cluster(program, text, from.saturating_sub(before)..end) {
            None if end == text.len() => [usize::MAX; 2],
            None => [until + 1; 2],
            Some(at) if at <= from => [from, from + before],
            Some(at) => {
                let lead = self.margin(text[from..at].iter().rev(), self.ahead, at);
                [at.saturating_sub(lead).max(from), at]
            }
        }
    }

    /// How many of some bytes an attempt can read. It stops counting beyond `most`.
    fn margin<'t>(
        &self,
        bytes: impl ExactSizeIterator<Item = &'t u8>,
        bound: Option<usize>,
        most: usize,
    ) -> usize {
        let mut count = bytes.len().min(bound.unwrap_or(most)).min(most);
        if self.bytes.bytes != Next::ALL.bytes {
            count = bytes.take(count).take_while(|&&byte| self.bytes.bytes.contains(byte)).count();
        }
        count + 2 * MAX_CHARACTER
    }

    /// Where the first cluster in a part of a text begins that the two programs may treat differently.
    #[inline]
    pub fn first_cluster(
        &self,
        program: &Program,
        text: &[u8],
        Range { mut start, end }: Range<usize>,
    ) -> Option<usize> {
        loop {
            let at = start + first_joiner(&text[start..end])?;
            let base = at.checked_sub(1).map_or(0, |last| start_of(text, last, false));
            if self.can_tell(program, text, base, at) {
                return Some(base);
            }
            start = at + 1;
        }
    }

    /// Whether the pattern can tell that a code point is in a cluster, or not in normal form.
    fn can_tell(&self, program: &Program, text: &[u8], base: usize, at: usize) -> bool {
        let taken = self.taken.get_or_init(|| taken(program));
        let point =
            |at| (at < text.len()).then(|| char::from_u32(decode(text, at, false).0)).flatten();
        let Some(joiner) = point(at) else { return true };
        let joins =
            |first, second| clusters::Kind::of(first).may_precede(clusters::Kind::of(second));
        // Only the Kelvin sign has an ASCII character as its normal form.
        let has_composites = !taken.is_ascii() || taken.contains('K');
        taken.contains(joiner)
            || has_composites && clusters::may_compose(joiner)
            || point(base).is_some_and(|before| taken.contains(before) && joins(before, joiner))
            || point(at + joiner.len_utf8())
                .is_some_and(|after| taken.contains(after) && joins(joiner, after))
    }
}

fn taken(program: &Program) -> Class {
    let mut ranges = Vec::new();
    for part in program.parts() {
        match part {
            Expr::Text(text) => ranges.extend(text.chars().map(|point| (point, point))),
            Expr::Class(class) | Expr::ClassBehind(class) => ranges.extend(class.ranges()),
            Expr::Interpolate(..) | Expr::Anchor(Anchor::At(_) | Anchor::Same) => {
                return Class::any();
            }
            _ => {}
        }
    }
    Class::from_ranges(ranges)
}

/// Whether a node can take a cluster and yet none of its code points alone.
fn takes_unlisted(node: &Node) -> bool {
    let has_clusters = |term: &ClassTerm| {
        term.is_subtracted
            || matches!(&term.members, Members::Listed(list) if !list.clusters.is_empty())
    };
    match &node.kind {
        Kind::Literal(text, _) => !is_plain(text.as_bytes()),
        Kind::Class(terms, _) => terms.iter().any(has_clusters),
        Kind::Interpolation(..) => true,
        _ => false,
    }
}

/// Whether a node takes only ASCII characters that it lists, and can give up any way of matching.
fn is_literal(node: &Node) -> bool {
    // The Kelvin sign is another spelling of `K`, which only `:i` lists.
    let is_listed = |term: &ClassTerm, folding: &Folding| match &term.members {
        Members::Listed(list) if list.bases.is_empty() && list.clusters.is_empty() => {
            !term.is_subtracted
                && list.singles.is_ascii()
                && (folding.case || !list.singles.contains('K'))
        }
        _ => false,
    };
    match &node.kind {
        Kind::Literal(text, folding) => {
            !folding.marks && text.is_ascii() && (folding.case || !text.contains('K'))
        }
        Kind::Class(terms, folding) => {
            !folding.marks && terms.iter().all(|term| is_listed(term, folding))
        }
        Kind::Repeat(repeat) => repeat.greed != Some(Greed::Possessive),
        Kind::Anchor(anchor) => matches!(anchor, syntax::Anchor::Start | syntax::Anchor::End),
        Kind::Sequence(_) | Kind::Longest(_) | Kind::Ordered(_) => true,
        Kind::Scope(..) | Kind::Span(..) => true,
        _ => false,
    }
}

/// The most bytes that an expression can read, in all its parts together.
fn length(expr: &Expr) -> Option<usize> {
    let inside = || {
        crate::with_stack(|| {
            expr.children().try_fold(0_usize, |sum, it| sum.checked_add(length(it)?))
        })
    };
    match expr {
        Expr::Text(text) => Some(text.len()),
        Expr::Class(_) | Expr::ClassBehind(_) => Some(MAX_CHARACTER),
        Expr::Repeat(repeat) => inside()?.checked_mul(repeat.max? as usize),
        Expr::Call(..) | Expr::Interpolate(..) => None,
        _ => inside(),
    }
    .filter(|&length| length <= MAX_MARGIN)
}
