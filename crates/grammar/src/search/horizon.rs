//! Which program searches a text: the quick one that reads code points, or the one for clusters.
//!
//! Looking through a long text first would make each search for a near match cost as much as the
//! text. So the quick program runs, and its answer stands if all that it can have read is plain.

use std::ops::Range;

use super::attempt::Attempt;
use super::{Cache, Searcher, Want};
use crate::analysis::Next;
use crate::program::{Anchor, Expr, Program};
use crate::run::Stop;
use crate::syntax::Greed;
use crate::unicode::clusters::is_plain;

/// A text of at most this size is looked through first. So is any that has had this many searches.
const SHORT_TEXT: usize = 256;
const MANY_SEARCHES: u32 = 8;
/// How far around a match is looked, besides some times as far as the search has gone.
const MAX_MARGIN: usize = 1 << 15;
const MARGIN_A_BYTE: usize = 8;
/// After clusters were met, at least this many bytes are searched as clusters straight away.
const MIN_WARINESS: usize = 1 << 12;
const MAX_CHARACTER: usize = 4;

/// How far from its start an attempt can read.
pub struct Horizon {
    /// Besides one more at either end, it reads only these bytes.
    bytes: Next,
    ahead: Option<usize>,
    behind: Option<usize>,
    /// Whether it is ASCII that the quick program finds wherever the other does.
    is_literal: bool,
}

impl Horizon {
    pub fn of(program: &Program) -> Self {
        let parts = || program.rules.values().flat_map(|rule| rule.body.descendants());
        let read = |part: &Expr| match part {
            Expr::Text(text) => Next::bytes(text.bytes()),
            Expr::Class(class) | Expr::ClassBehind(class) => Next::of(class.first_bytes()),
            Expr::Interpolate(..) | Expr::Anchor(Anchor::At(_)) => Next::ALL,
            _ => Next::NONE,
        };
        let is_literal = |part: &Expr| match part {
            Expr::Text(text) => text.is_ascii() && !text.contains('K'),
            Expr::Repeat(repeat) => repeat.greed != Greed::Possessive,
            Expr::Anchor(anchor) => matches!(anchor, Anchor::Start | Anchor::End),
            Expr::Sequence(_) | Expr::Choice(_) | Expr::Ranked(..) => true,
            _ => false,
        };
        let behind = |part: &Expr| match part {
            Expr::Look(look, body) if look.is_behind => length(body),
            Expr::Anchor(Anchor::At(_)) => None,
            _ => Some(0),
        };
        Self {
            bytes: parts().map(read).fold(Next::BEYOND_ASCII, |all, more| all | more),
            ahead: length(&program.rules[Program::ROOT].body),
            behind: parts().map(behind).sum(),
            is_literal: parts().all(is_literal),
        }
    }

    fn reads_all(&self) -> bool {
        self.bytes.bytes == Next::ALL.bytes
    }

    /// All that a search from an offset can have read to find a match, unless that is too much.
    fn around(&self, text: &[u8], from: usize, found: Option<[usize; 2]>) -> Option<Range<usize>> {
        let [start, end] = match found {
            Some(taken) if self.is_literal => taken,
            Some([_, end]) => [from, end],
            None if self.is_literal => return Some(0..0),
            None => [from, text.len()],
        };
        let most = MAX_MARGIN + MARGIN_A_BYTE * (end - from);
        let margin = |bytes: &mut dyn ExactSizeIterator<Item = &u8>, bound: Option<usize>| {
            let mut count = bytes.len().min(bound.unwrap_or(usize::MAX)).min(most + 1);
            if !self.reads_all() {
                count =
                    bytes.take(count).take_while(|&&byte| self.bytes.bytes.contains(byte)).count();
            }
            (count <= most).then_some(count + 2 * MAX_CHARACTER)
        };
        let before = margin(&mut text[..start].iter().rev(), self.behind)?;
        let after = margin(&mut text[end..].iter(), self.ahead)?;
        Some(start.saturating_sub(before)..text.len().min(end + after))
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

impl Searcher {
    /// As [`Attempt::find`], with the program that suits the text.
    #[inline]
    pub(super) fn find_characters(
        &self,
        horizon: &Horizon,
        cache: &mut Cache,
        text: &[u8],
        from: usize,
        want: Want,
    ) -> Result<Option<[usize; 2]>, Box<Stop>> {
        if cache.progress.is_plain == Some(true) {
            return Attempt { searcher: self, cache, text, origin: from, want }.find();
        }
        self.find_warily(horizon, cache, text, from, want)
    }

    #[inline(never)]
    fn find_warily(
        &self,
        horizon: &Horizon,
        cache: &mut Cache,
        text: &[u8],
        from: usize,
        want: Want,
    ) -> Result<Option<[usize; 2]>, Box<Stop>> {
        let progress = &mut cache.progress;
        progress.searches += 1;
        let is_short = text.len() <= SHORT_TEXT;
        let is_seen_whole =
            horizon.reads_all() && horizon.ahead.is_none() && text.len() <= 2 * MAX_MARGIN;
        if progress.is_plain.is_none()
            && (is_short || is_seen_whole || progress.searches > MANY_SEARCHES)
        {
            progress.is_plain = Some(is_plain(text));
        }
        let is_all_plain = progress.is_plain == Some(true);
        if is_all_plain || !is_short && cache.wariness == 0 {
            cache.progress.reads_clusters = false;
            let found = Attempt { searcher: self, cache, text, origin: from, want }.find();
            if is_all_plain {
                return found;
            }
            match horizon.around(text, from, found.as_ref().ok().copied().flatten()) {
                Some(read) if is_plain(&text[read.clone()]) => return found,
                read => cache.wariness = read.map_or(0, |read| read.len().max(MIN_WARINESS)),
            }
        }
        let found = Attempt { searcher: self, cache, text, origin: from, want }.find_clusters()?;
        let end = found.map_or(text.len(), |[_, end]| end);
        cache.wariness = cache.wariness.saturating_sub(1 + end - from);
        Ok(found)
    }
}
