//! A deterministic automaton that finds where matches may lie, for a pattern with no good clue.
//!
//! It reads each byte once, with no branch to mispredict. It overlooks anchors, lookaround and
//! ratchets, and takes any bytes beyond ASCII for a class's wide members. So it lets through
//! every match and a little more, and the rules have the last word.

use rustc_hash::FxHashMap;

use super::Next;
use super::frequency::sample;
use crate::program::{Expr, Repeat};

/// Beyond these, there is no sieve.
const MAX_THREADS: usize = 100_000;
const MAX_VISITS: usize = 10 * MAX_THREADS;
const MAX_STATES: usize = 30_000;
const MAX_STEPS_A_THREAD: usize = 400;
/// A loop's rounds are counted up to this.
const MAX_ROUNDS: u32 = 16;

#[derive(Debug)]
pub struct Sieve {
    /// The symbol that each byte counts as.
    pub symbols: Vec<u8>,
    pub symbol_count: usize,
    /// For each state and symbol, the next state.
    pub moves: Vec<u32>,
}

#[derive(Clone, Copy)]
enum Thread {
    Take(Next, u32),
    Fork(u32, u32),
    Accept,
}

impl Sieve {
    /// The state in which no match is under way.
    pub const IDLE: u32 = 0;
    /// The state in which one may just have ended. It has no moves of its own.
    pub const FOUND: u32 = 1;

    pub fn of(pattern: &Expr) -> Option<Self> {
        let mut threads = Threads { all: vec![Thread::Accept], visits: 0 };
        let first = threads.add(pattern, 0)?;
        let (symbols, members) = threads.alphabet();
        let mut walk =
            Walk { threads: &threads.all, reached: vec![0; threads.all.len()], steps: 0 };
        // A match can begin at any byte, so each state has these moves besides its own.
        let starts = walk.closure(vec![first])?;
        let fresh: Vec<Vec<u32>> =
            members.iter().map(|&byte| walk.targets(&starts, byte)).collect();

        let mut states = vec![Vec::new(); 2];
        let mut numbers = FxHashMap::from_iter([(Vec::new(), Self::IDLE)]);
        let mut moves = Vec::new();
        while let Some(state) = states.get(moves.len() / members.len()).cloned() {
            for (symbol, &byte) in members.iter().enumerate() {
                let mut entered = walk.targets(&state, byte);
                if entered.is_empty() && moves.len() >= members.len() {
                    moves.push(moves[symbol]);
                    continue;
                }
                entered.extend(&fresh[symbol]);
                moves.push(walk.closure(entered).map_or(Self::FOUND, |next| {
                    *numbers.entry(next).or_insert_with_key(|new| {
                        states.push(new.clone());
                        states.len() as u32 - 1
                    })
                }));
            }
            if states.len() > MAX_STATES
                || walk.steps > MAX_STEPS_A_THREAD * (threads.all.len() + 500)
            {
                return None;
            }
        }
        Some(Self { symbols, symbol_count: members.len(), moves })
    }

    /// At what share of the bytes of an everyday text it may be expected to stop.
    pub fn alarm_rate(&self) -> f32 {
        let (text, mut state) = (sample(), Self::IDLE);
        let alarms = text.iter().filter(|&&byte| {
            state = self.moves
                [state as usize * self.symbol_count + usize::from(self.symbols[usize::from(byte)])];
            state == Self::FOUND
        });
        alarms.count() as f32 / text.len() as f32
    }
}

/// The nondeterministic automaton, which is built from its end.
struct Threads {
    all: Vec<Thread>,
    /// How many expressions have been added. Those that take no text make no thread.
    visits: usize,
}

impl Threads {
    /// The thread that matches an expression and goes on to `next`.
    fn add(&mut self, expr: &Expr, next: u32) -> Option<u32> {
        self.visits += 1;
        crate::with_stack(|| match expr {
            _ if self.all.len() > MAX_THREADS || self.visits > MAX_VISITS => None,
            Expr::Text(text) => {
                Some(text.bytes().rfold(next, |next, byte| self.take(Next::bytes([byte]), next)))
            }
            Expr::Class(class) => {
                let mut first = self.take(Next::of(class.ascii_bytes()), next);
                if class.takes_crlf() {
                    let second = self.take(Next::bytes(*b"\n"), next);
                    let pair = self.take(Next::bytes(*b"\r"), second);
                    first = self.push(Thread::Fork(first, pair));
                }
                if !class.is_ascii() {
                    let rest = self.repeatedly(next, |this, again| {
                        Some(this.take(Next::CONTINUATION, again))
                    })?;
                    let wide = self.take(Next::of(class.first_bytes()) & Next::BEYOND_ASCII, rest);
                    first = self.push(Thread::Fork(first, wide));
                }
                Some(first)
            }
            Expr::Choice(branches) | Expr::Ranked(_, branches) => {
                let none = self.take(Next::NONE, next);
                branches.iter().try_fold(none, |others, branch| {
                    let first = self.add(branch, next)?;
                    Some(self.push(Thread::Fork(first, others)))
                })
            }
            Expr::Repeat(repeat) => self.add_repeat(repeat, next),
            Expr::Conjunction(operands) => self.add(&operands[0], next),
            Expr::Look(..) => Some(next),
            Expr::Call(..) | Expr::Interpolate(..) => None,
            _ => expr
                .children()
                .collect::<Vec<_>>()
                .into_iter()
                .try_rfold(next, |next, step| self.add(step, next)),
        })
    }

    fn add_repeat(&mut self, repeat: &Repeat, done: u32) -> Option<u32> {
        let round = |this: &mut Self, number: u32, next| {
            let body = this.add(&repeat.body, next)?;
            repeat
                .separator
                .iter()
                .filter(|_| number > 0)
                .try_fold(body, |body, separator| this.add(separator, body))
        };
        let (counted, mut next) = match repeat.max.filter(|&max| max <= MAX_ROUNDS) {
            Some(max) => (max, done),
            None => (
                repeat.min.clamp(1, MAX_ROUNDS),
                self.repeatedly(done, |this, again| round(this, 1, again))?,
            ),
        };
        for number in (0..counted).rev() {
            next = round(self, number, next)?;
            if number >= repeat.min {
                next = self.push(Thread::Fork(next, done));
            }
        }
        Some(next)
    }

    fn repeatedly(
        &mut self,
        done: u32,
        body: impl FnOnce(&mut Self, u32) -> Option<u32>,
    ) -> Option<u32> {
        let head = self.push(Thread::Accept);
        self.all[head as usize] = Thread::Fork(body(self, head)?, done);
        Some(head)
    }

    fn take(&mut self, bytes: Next, next: u32) -> u32 {
        self.push(Thread::Take(bytes, next))
    }

    fn push(&mut self, thread: Thread) -> u32 {
        self.all.push(thread);
        self.all.len() as u32 - 1
    }

    /// Splits the bytes into symbols that no thread tells apart. Gives the symbol of each byte,
    /// and a byte of each symbol.
    fn alphabet(&self) -> (Vec<u8>, Vec<u8>) {
        let mut parts = vec![Next::ALL.minus(Next::END)];
        for thread in &self.all {
            let Thread::Take(set, _) = *thread else { continue };
            for at in 0..parts.len() {
                if parts[at].meets(set) && !set.includes(parts[at]) {
                    parts.push(parts[at].minus(set));
                    parts[at] = parts[at] & set;
                }
            }
        }
        let mut symbols = vec![0; 256];
        for (symbol, part) in parts.iter().enumerate() {
            part.members().for_each(|byte| symbols[usize::from(byte)] = symbol as u8);
        }
        (symbols, parts.iter().filter_map(|part| part.members().next()).collect())
    }
}

struct Walk<'a> {
    threads: &'a [Thread],
    /// When each thread was last reached.
    reached: Vec<usize>,
    steps: usize,
}

impl Walk<'_> {
    fn targets(&self, waiting: &[u32], byte: u8) -> Vec<u32> {
        let target = |&thread: &u32| match self.threads[thread as usize] {
            Thread::Take(set, next) if set.bytes.contains(byte) => Some(next),
            _ => None,
        };
        waiting.iter().filter_map(target).collect()
    }

    /// The threads that wait for a byte, in order, unless one accepts.
    fn closure(&mut self, mut pending: Vec<u32>) -> Option<Vec<u32>> {
        self.steps += 1;
        let (now, mut waiting) = (self.steps, Vec::new());
        while let Some(thread) = pending.pop() {
            self.steps += 1;
            match self.threads[thread as usize] {
                _ if std::mem::replace(&mut self.reached[thread as usize], now) == now => {}
                Thread::Take(Next::NONE, _) => {}
                Thread::Take(..) => waiting.push(thread),
                Thread::Fork(first, second) => pending.extend([first, second]),
                Thread::Accept => return None,
            }
        }
        waiting.sort_unstable();
        Some(waiting)
    }
}
