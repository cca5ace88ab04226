//! Runs a lazy automaton over a text: forward to where a match ends, and back to where it starts.

use memchr::{memchr, memchr2, memchr3};

use super::lazy::{Cache, Dfa, Table, Transition};
use super::reader::{decode, start_of};

/// What a scan is to do.
#[derive(Clone, Copy)]
pub struct Request {
    pub from: usize,
    /// Whether a match must start there.
    pub is_anchored: bool,
    /// Whether the first end of any match will do.
    pub takes_earliest: bool,
    /// Past this offset, it stops when no match is under way.
    pub pause: usize,
    /// About how many bytes it may read.
    pub allowance: usize,
}

/// How a scan ended.
pub enum Scan {
    Found(Hit),
    /// No match starts before this offset, which is past the pause.
    Paused(usize),
    /// No match starts before this offset, and the allowance is used up.
    Spent(usize),
    None,
}

#[derive(Clone, Copy)]
pub struct Hit {
    /// Where the automaton was last idle. No match starts earlier.
    pub floor: usize,
    pub starts_at_floor: bool,
    pub end: usize,
    /// How far it read.
    pub reached: usize,
}

impl Dfa {
    #[inline]
    pub fn scan(&self, cache: &mut Cache, text: &[u8], request: Request) -> Scan {
        match request.pause {
            usize::MAX => self.seek::<false>(cache, text, request),
            _ => self.seek::<true>(cache, text, request),
        }
    }

    /// Reads up to the first end of a match.
    fn seek<const PAUSES: bool>(&self, cache: &mut Cache, text: &[u8], request: Request) -> Scan {
        let (mut at, mut floor) = (request.from, request.from);
        let mut row = match request.is_anchored {
            true => self.anchored_row(cache, self.column_before(text, at)),
            false => self.idle_row(text, at),
        };
        let body = self.body(text);
        let limit = at + request.allowance + cache.work;
        let idle_end = self.idle_end;
        loop {
            let window = &body[..body.len().min(limit.saturating_sub(cache.work))];
            let table = &cache.table[..];
            while let Some(&byte) = window.get(at) {
                let (column, length) = self.read(text, at, byte);
                let next = table[row + column].0;
                if next >= Transition::MATCH {
                    break;
                }
                row = next as usize;
                at += length;
                if PAUSES && row < idle_end && at > request.pause {
                    return Scan::Paused(at);
                }
                floor = std::hint::select_unpredictable(row < idle_end, at, floor);
            }
            if at + cache.work >= limit {
                return Scan::Spent(floor);
            }
            let (next, after) = self.step(cache, text, row, at);
            if next.is_match() {
                let hit = Hit { floor, starts_at_floor: next.is_from_idle(), end: at, reached: at };
                return match request.takes_earliest || next.is_dead() || at == text.len() {
                    true => Scan::Found(hit),
                    false => self.extend(cache, text, hit, next.row(), after, limit),
                };
            } else if next.is_dead() || at == text.len() {
                return Scan::None;
            }
            row = next.row();
            at = if next.0 & Transition::SKIPS == 0 {
                after
            } else {
                self.skip(cache, body, row, after)
            };
            if row < idle_end {
                floor = at;
                if at > request.pause {
                    return Scan::Paused(at);
                }
            }
        }
    }

    /// Reads on while a thread is left that is preferred to the match so far.
    fn extend(
        &self,
        cache: &mut Cache,
        text: &[u8],
        mut hit: Hit,
        mut row: usize,
        mut at: usize,
        limit: usize,
    ) -> Scan {
        let body = self.body(text);
        let mut last = hit.end << 1 | usize::from(hit.starts_at_floor);
        let mark = |at: usize, next: Transition| at << 1 | usize::from(next.is_from_idle());
        loop {
            let table = &cache.table[..];
            let mut next = Transition::UNKNOWN;
            while let Some(&byte) = body.get(at) {
                let (column, length) = self.read(text, at, byte);
                next = table[row + column];
                if next.0 >= Transition::DEAD {
                    break;
                }
                last = std::hint::select_unpredictable(next.is_match(), mark(at, next), last);
                row = next.row();
                at += length;
            }
            let mut after = at;
            if at >= body.len() || next.0 >= Transition::SKIPS {
                if hit.floor + cache.work >= limit {
                    return Scan::Spent(hit.floor);
                }
                (next, after) = self.step(cache, text, row, at);
            }
            if next.0 & Transition::SKIPS != 0 {
                after = self.skip(cache, body, next.row(), after);
                at = start_of(text, after - 1, self.is_by_lines);
            }
            if next.is_match() {
                last = mark(at, next);
            }
            if next.is_dead() || at == text.len() {
                hit = Hit { starts_at_floor: last & 1 == 1, end: last >> 1, reached: at, ..hit };
                return Scan::Found(hit);
            }
            (row, at) = (next.row(), after);
        }
    }

    /// For an automaton that reads backward: the earliest start, from `floor` on, of a match that
    /// ends at an offset; and whether one might start before the floor.
    pub fn scan_back(
        &self,
        cache: &mut Cache,
        text: &[u8],
        floor: usize,
        end: usize,
    ) -> (Option<usize>, bool) {
        let mut row = self.anchored_row(cache, self.column_at(text, end).0);
        let (mut at, mut start) = (end, None);
        loop {
            let (before, column) = match text[..at] {
                [] => (None, self.edge()),
                // Most characters are one byte, whatever is around them.
                [.., byte @ b' '..0x80] => (Some(at - 1), self.bytes[usize::from(byte)] as usize),
                _ => {
                    let before = start_of(text, at - 1, self.is_by_lines);
                    (Some(before), self.column_at(text, before).0)
                }
            };
            let next = match cache.table[row + column] {
                Transition::UNKNOWN => self.learn(cache, row, column).1,
                known => known,
            };
            if next.is_match() {
                start = Some(at);
            }
            match before {
                Some(before) if before >= floor && !next.is_dead() => {
                    (row, at) = (next.row(), before)
                }
                _ => return (start, !next.is_dead()),
            }
        }
    }

    /// The row of the idle state at an offset.
    #[inline]
    pub fn idle_row(&self, text: &[u8], at: usize) -> usize {
        match self.idle_end > self.last_newline() + 1 {
            true => self.idle_rows[self.column_before(text, at)] as usize,
            false => 0,
        }
    }

    /// The part of a text whose characters each read as their symbol.
    #[inline]
    pub fn body<'t>(&self, text: &'t [u8]) -> &'t [u8] {
        match text {
            [body @ .., b'\n'] if self.minds_last_newline => body,
            _ => text,
        }
    }

    /// Goes on from where a hit has reached, past a text's body, to its edge. Says whether a match ends on the way,
    /// and notes it in the hit.
    pub fn finish(&self, table: &Table, text: &[u8], mut row: usize, hit: &mut Hit) -> bool {
        let mut is_found = false;
        for at in hit.reached..=text.len() {
            if row < self.idle_end {
                hit.floor = at;
            }
            hit.reached = at;
            let next = table.transitions[row + self.column_at(text, at).0];
            if next.is_match() {
                (hit.end, hit.starts_at_floor, is_found) = (at, next.is_from_idle(), true);
            }
            if next.is_dead() {
                break;
            }
            row = next.row();
        }
        is_found
    }

    /// The transition at an offset, and the offset after it.
    #[inline]
    fn step(&self, cache: &mut Cache, text: &[u8], row: usize, at: usize) -> (Transition, usize) {
        let (column, length) = self.column_at(text, at);
        match cache.table[row + column] {
            Transition::UNKNOWN => (self.learn(cache, row, column).1, at + length),
            known => (known, at + length),
        }
    }

    /// The next offset at which a state that skips may be left.
    fn skip(&self, cache: &Cache, body: &[u8], row: usize, at: usize) -> usize {
        let rest = &body[at..];
        let distance = match *self.exits(cache, row) {
            [first] => memchr(first, rest),
            [first, second] => memchr2(first, second, rest),
            [first, second, third] => memchr3(first, second, third, rest),
            _ => None,
        };
        distance.map_or(body.len(), |distance| start_of(body, at + distance, self.is_by_lines))
    }

    #[inline]
    fn column_before(&self, text: &[u8], at: usize) -> usize {
        match at.checked_sub(1) {
            Some(last) => self.column_at(text, start_of(text, last, self.is_by_lines)).0,
            None => self.edge(),
        }
    }

    /// The column of what follows an offset, and its length.
    #[inline]
    fn column_at(&self, text: &[u8], at: usize) -> (usize, usize) {
        match text[at..] {
            [] => (self.edge(), 0),
            [b'\n'] if self.minds_last_newline => (self.last_newline(), 1),
            [byte, ..] => self.read(text, at, byte),
        }
    }

    #[inline(always)]
    fn read(&self, text: &[u8], at: usize, byte: u8) -> (usize, usize) {
        match self.bytes[usize::from(byte)] {
            Self::WIDE => {
                let (point, length) = decode(text, at, self.is_by_lines);
                (self.symbol_of(point), length)
            }
            symbol => (symbol as usize, 1),
        }
    }
}
