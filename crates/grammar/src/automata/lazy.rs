//! A deterministic automaton whose states are made when a text first leads to them.
//!
//! A state lists its threads in order of preference, so that it ends a match where backtracking
//! would. An assertion waits in it for the next character, and a match is seen one character late.
//! The states live in a [`Cache`] of bounded size, which begins again when it is full: at worst the
//! automaton is as slow as running its threads one by one, and still linear.

use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::assertion::{AFTER, Assertion, BEFORE, Side};
use super::closure::{Closure, Thread};
use super::{Alphabet, Direction, Nfa, State};

/// How much memory the states of one cache may take.
const MAX_CACHE_BYTES: usize = 16 << 20;
/// What making a transition costs, and each thread that it follows, in bytes that could be read.
const TRANSITION_COST: usize = 100;
const THREAD_COST: usize = 4;

/// The offset of the next state's row, below some flags. One with none needs no attention.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Transition(pub(super) u32);

impl Transition {
    /// A match ends before the character.
    pub(super) const MATCH: u32 = 1 << 27;
    /// That match began where the automaton was last idle.
    pub(super) const FROM_IDLE: u32 = 1 << 28;
    /// No thread is left.
    pub(super) const DEAD: u32 = 1 << 29;
    /// It leads back to its state, as all but a few bytes do.
    pub(super) const SKIPS: u32 = 1 << 30;
    pub(super) const UNKNOWN: Self = Self(u32::MAX);

    #[inline]
    pub fn row(self) -> usize {
        (self.0 % Self::MATCH) as usize
    }

    #[inline]
    pub fn is_match(self) -> bool {
        self.0 & Self::MATCH != 0
    }

    #[inline]
    pub fn is_from_idle(self) -> bool {
        self.0 & Self::FROM_IDLE != 0
    }

    #[inline]
    pub fn is_dead(self) -> bool {
        self.0 & Self::DEAD != 0
    }
}

pub struct Dfa {
    nfa: Nfa,
    pub alphabet: Alphabet,
    direction: Direction,
    pub is_by_lines: bool,
    /// Whether an LF that ends the text differs from others.
    pub(super) minds_last_newline: bool,
    /// The symbol of each byte that is a character whatever follows, and else [`Self::WIDE`].
    pub(super) bytes: [u32; 256],
    /// The symbols of the characters of two bytes, and of three, once a text has had one.
    wide: [OnceLock<Vec<u32>>; 2],
    /// What each column reads: the symbols, and then the text's edge and its last newline.
    columns: Vec<Side>,
    /// For each column, the first that assertions cannot tell from it once it has been read.
    contexts: Vec<u32>,
    /// For each column, the row of the state in which no match is under way after it.
    pub(super) idle_rows: Vec<u32>,
    /// Those rows are the ones below this.
    pub(super) idle_end: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    threads: Arc<[Thread]>,
    /// How many of the threads began where the automaton was last idle.
    from_idle: usize,
    /// Whether a match may also begin at the next character.
    is_seeking: bool,
    context: u32,
}

/// The states that one thread of execution has come across.
pub struct Cache {
    pub(super) table: Vec<Transition>,
    keys: Vec<Key>,
    rows: FxHashMap<Key, u32>,
    /// For each state that has been examined, the bytes that leave it, if they are few.
    exits: Vec<Option<Option<Vec<u8>>>>,
    /// For each context, the row of the state that only tries a match at once.
    anchored: Vec<Option<u32>>,
    closure: Closure,
    bytes: usize,
    /// What making transitions has cost, in bytes that could have been read.
    pub work: usize,
    /// How often it has been full.
    pub overflows: usize,
}

/// An automaton with all its states made.
pub struct Table {
    pub transitions: Vec<Transition>,
    pub stride: usize,
    pub idle_states: usize,
    /// The state that an anchored search starts in, if there is one.
    pub anchored: Option<usize>,
    /// For each state, whether it has seen no match.
    pub is_seeking: Vec<bool>,
}

impl Dfa {
    pub(super) const WIDE: u32 = u32::MAX;

    pub fn new(nfa: Nfa, direction: Direction, is_by_lines: bool) -> Self {
        let alphabet = Alphabet::of(&nfa.classes);
        let mut bytes = [Self::WIDE; 256];
        bytes[..0x80].copy_from_slice(&alphabet.symbols_below(0x80));
        if is_by_lines {
            bytes[usize::from(b'\r')] = Self::WIDE;
        }
        let symbols = alphabet.members.iter().copied().map(Side::Character);
        let columns: Vec<Side> = symbols.chain([Side::Edge, Side::LastNewline]).collect();

        let mut atoms = Vec::new();
        nfa.assertions.iter().for_each(|assertion| assertion.list_atoms(&mut atoms));
        let minds_last_newline = atoms.iter().any(|atom| *atom.1 == Assertion::IsBeforeLastNewline);
        let behind = if direction == Direction::Forward { BEFORE } else { AFTER };
        let mut seen = FxHashSet::default();
        atoms.retain(|&(side, atom)| side == behind && seen.insert(atom));
        let mut firsts = FxHashMap::default();
        let context = |(column, &side): (u32, &Side)| {
            let answers: Vec<bool> = atoms.iter().map(|atom| atom.1.holds([side; 2])).collect();
            let count = firsts.len() as u32;
            *firsts.entry(answers).or_insert((column, count))
        };
        let (contexts, ranks): (Vec<u32>, Vec<u32>) = (0..).zip(&columns).map(context).unzip();

        // Unless a match can begin with an assertion, one idle state serves every context.
        let mut starts_with_test = false;
        if firsts.len() > 1 {
            let mut closure = Closure::new(&nfa);
            closure.begin();
            closure.follow(&nfa, (Thread(nfa.starts[0]), ()), None, |_, state, ()| {
                starts_with_test |= matches!(state, State::Test { .. });
            });
        }
        let stride = columns.len() * usize::from(starts_with_test);
        Self {
            idle_rows: ranks.iter().map(|rank| rank * stride as u32).collect(),
            idle_end: (firsts.len() * stride).max(columns.len()),
            nfa,
            alphabet,
            direction,
            is_by_lines,
            minds_last_newline,
            bytes,
            wide: Default::default(),
            columns,
            contexts,
        }
    }

    #[inline]
    pub fn is_exact(&self) -> bool {
        self.nfa.is_exact[0]
    }

    pub fn new_cache(&self) -> Cache {
        let mut cache = Cache {
            table: Vec::new(),
            keys: Vec::new(),
            rows: FxHashMap::default(),
            exits: Vec::new(),
            anchored: Vec::new(),
            closure: Closure::new(&self.nfa),
            bytes: 0,
            work: 0,
            overflows: 0,
        };
        self.clear(&mut cache);
        cache
    }

    /// Leaves only the idle states.
    pub fn clear(&self, cache: &mut Cache) {
        cache.table.clear();
        cache.keys.clear();
        cache.rows.clear();
        cache.exits.clear();
        cache.anchored = vec![None; self.columns.len()];
        cache.bytes = 0;
        for (&row, &context) in self.idle_rows.iter().zip(&self.contexts) {
            if row as usize == cache.table.len() {
                self.intern(
                    cache,
                    Key { threads: Arc::new([]), from_idle: 0, is_seeking: true, context },
                );
            }
        }
    }

    /// Every state that a search can reach, unless there are more than so many.
    pub fn complete(&self, is_anchored: bool, max_states: usize) -> Option<Table> {
        let (mut cache, stride) = (self.new_cache(), self.columns.len());
        let idle_states = cache.keys.len();
        let anchored = is_anchored.then(|| self.anchored_row(&mut cache, self.edge()) / stride);
        let mut at = if is_anchored { cache.keys.len() - 1 } else { 0 } * stride;
        while at < cache.table.len() {
            self.transition(&mut cache, at - at % stride, at % stride);
            if cache.keys.len() > max_states {
                return None;
            }
            at += 1;
        }
        let is_seeking =
            (0..).zip(&cache.keys).map(|(at, key)| key.is_seeking || anchored == Some(at));
        let is_seeking = is_seeking.collect();
        Some(Table { transitions: cache.table, stride, idle_states, anchored, is_seeking })
    }

    /// The columns of the text's edge and of its last newline.
    #[inline]
    pub(super) fn edge(&self) -> usize {
        self.columns.len() - 2
    }

    #[inline]
    pub(super) fn last_newline(&self) -> usize {
        self.columns.len() - 1
    }

    #[inline]
    pub(super) fn symbol_of(&self, point: u32) -> usize {
        let below = |bound| self.alphabet.symbols_below(bound);
        (match point {
            ..0x800 => self.wide[0].get_or_init(|| below(0x800))[point as usize],
            // A table would take longer to fill than a few stretches to search.
            0x800..0x1_0000
                if self.alphabet.stretches.last().is_some_and(|last| last[0] > 0x800) =>
            {
                self.wide[1].get_or_init(|| below(0x1_0000))[point as usize]
            }
            _ => self.alphabet.symbol_of(point),
        }) as usize
    }

    #[inline]
    pub(super) fn anchored_row(&self, cache: &mut Cache, column: usize) -> usize {
        let context = self.contexts[column] as usize;
        cache.anchored[context].unwrap_or_else(|| {
            let key = self.advance(cache, &[self.nfa.starts[0]], 1, None, column);
            let row = self.intern(cache, key);
            *cache.anchored[context].insert(row)
        }) as usize
    }

    /// Makes a transition that a text needs. Gives it, and the row of its state, which has moved if
    /// the cache was full.
    #[cold]
    pub(super) fn learn(
        &self,
        cache: &mut Cache,
        mut row: usize,
        column: usize,
    ) -> (usize, Transition) {
        if cache.bytes > MAX_CACHE_BYTES {
            let key = cache.keys[row / self.columns.len()].clone();
            self.clear(cache);
            cache.overflows += 1;
            row = self.intern(cache, key) as usize;
        }
        let transition = self.transition(cache, row, column);
        let state = row / self.columns.len();
        if transition.row() == row && !transition.is_dead() && cache.exits[state].is_none() {
            cache.exits[state] = Some(self.find_exits(cache, row, transition));
        }
        (row, cache.table[row + column])
    }

    /// The bytes that leave a state whose transitions skip.
    pub(super) fn exits<'a>(&self, cache: &'a Cache, row: usize) -> &'a [u8] {
        cache.exits[row / self.columns.len()]
            .as_ref()
            .and_then(Option::as_deref)
            .unwrap_or_default()
    }

    /// If at most three bytes do not take a transition that loops, gives them and marks the loop.
    fn find_exits(&self, cache: &mut Cache, row: usize, looping: Transition) -> Option<Vec<u8>> {
        let mut exits = Vec::new();
        for byte in 0..0x80_u8 {
            let symbol = self.alphabet.symbol_of(byte.into()) as usize;
            if self.transition(cache, row, symbol) != looping {
                exits.push(byte);
            }
            if exits.len() > 3 {
                return None;
            }
        }
        for symbol in self.alphabet.wide_symbols() {
            if self.transition(cache, row, symbol as usize) != looping {
                return None;
            }
        }
        for transition in cache.table[row..row + self.edge()].iter_mut().filter(|t| **t == looping)
        {
            transition.0 |= Transition::SKIPS;
        }
        Some(exits)
    }

    fn transition(&self, cache: &mut Cache, row: usize, column: usize) -> Transition {
        if cache.table[row + column] == Transition::UNKNOWN {
            cache.table[row + column] = self.make_transition(cache, row, column);
            cache.work += TRANSITION_COST + THREAD_COST * std::mem::take(&mut cache.closure.steps);
        }
        cache.table[row + column]
    }

    fn make_transition(&self, cache: &mut Cache, row: usize, column: usize) -> Transition {
        let key = cache.keys[row / self.columns.len()].clone();
        let is_idle = row < self.idle_end;
        let start = [Thread(self.nfa.starts[0])];
        let (threads, from_idle) =
            if is_idle { (&start[..], 1) } else { (&*key.threads, key.from_idle) };
        let read = self.columns[column];
        let mut sides = [self.columns[key.context as usize], read];
        if self.direction == Direction::Backward {
            sides.reverse();
        }

        // Forward, a match ends the threads that it is preferred to.
        let (mut targets, mut kept, mut flags) = (Vec::new(), 0, 0);
        cache.closure.begin();
        for (at, &thread) in threads.iter().enumerate() {
            cache.closure.follow(
                &self.nfa,
                (thread, ()),
                Some(sides),
                |_, state, ()| match state {
                    _ if flags != 0 && self.direction == Direction::Forward => {}
                    State::Take { class, next }
                        if read.is_in(&self.nfa.classes[class as usize]) =>
                    {
                        targets.push(next);
                        kept += usize::from(at < from_idle);
                    }
                    State::Accept(_) if at < from_idle => {
                        flags = Transition::MATCH | Transition::FROM_IDLE
                    }
                    State::Accept(_) => flags = Transition::MATCH,
                    _ => {}
                },
            );
        }

        // What a match that begins here does is what the idle state does, and is worked out once.
        let mut fresh = (key.is_seeking && flags == 0).then(|| Arc::from([]));
        if !is_idle && fresh.is_some() {
            let begun =
                self.transition(cache, self.idle_rows[key.context as usize] as usize, column);
            flags = begun.0 & Transition::MATCH;
            if !begun.is_dead() {
                fresh = Some(cache.keys[begun.row() / self.columns.len()].threads.clone());
            }
        }
        let mut next = self.advance(cache, &targets, kept, fresh.as_deref(), column);
        next.is_seeking &= flags == 0;
        Transition(
            flags
                | match (next.threads.is_empty(), next.is_seeking) {
                    (true, true) => self.idle_rows[column],
                    (true, false) => Transition::DEAD,
                    (false, _) => self.intern(cache, next),
                },
        )
    }

    /// The state after a column, from the states that it has led to, of which the first few began
    /// when the automaton was idle, and from the threads of a match that may have begun with it.
    fn advance(
        &self,
        cache: &mut Cache,
        targets: &[u32],
        targets_from_idle: usize,
        fresh: Option<&[Thread]>,
        column: usize,
    ) -> Key {
        let (mut threads, mut from_idle) = (Vec::new(), 0);
        let (mut is_settled, mut has_test) = (false, false);
        let all = targets.iter().copied().map(Thread).chain(fresh.into_iter().flatten().copied());
        cache.closure.begin();
        for (at, thread) in all.enumerate() {
            cache.closure.follow(&self.nfa, (thread, ()), None, |thread, state, ()| {
                if !is_settled {
                    threads.push(thread);
                    from_idle += usize::from(at < targets_from_idle);
                    has_test |= matches!(state, State::Test { .. });
                    is_settled =
                        matches!(state, State::Accept(_)) && self.direction == Direction::Forward;
                }
            });
        }
        if self.direction == Direction::Backward {
            threads.sort_unstable();
        }
        let has_idle_contexts = self.idle_end > self.columns.len();
        let needs_context = has_test || fresh.is_some() && has_idle_contexts;
        Key {
            threads: threads.into(),
            from_idle,
            is_seeking: fresh.is_some(),
            context: if needs_context { self.contexts[column] } else { 0 },
        }
    }

    fn intern(&self, cache: &mut Cache, key: Key) -> u32 {
        *cache.rows.entry(key).or_insert_with_key(|key| {
            let row = cache.table.len();
            cache.table.resize(row + self.columns.len(), Transition::UNKNOWN);
            cache.keys.push(key.clone());
            cache.exits.push(None);
            cache.bytes += 4 * (self.columns.len() + key.threads.len()) + 4 * size_of::<Key>();
            row as u32
        })
    }
}
