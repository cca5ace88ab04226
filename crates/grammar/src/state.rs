//! What a run keeps in its context, and the records that it leaves: all that generated code and
//! its host must agree on.
//!
//! Buffers never move during a run, so rules hold plain addresses and never call an allocator.
//! When one is full the run stops, and begins again with that buffer four times as large.

use seaway_ir::TrapCode;
use seaway_ir::context::HEADER_BYTES;

/// The longest text, in bytes. Records hold 32 bits of each position.
pub const MAX_TEXT: usize = seaway_source::MAX_SOURCE_BYTES;

/// The run stopped because a buffer was full.
pub const FULL: TrapCode = TrapCode(2);
/// The run stopped because it had thrown away more work than its budget.
pub const WASTEFUL: TrapCode = TrapCode(1);
/// The run stopped because the grammar's code died.
pub const DIED: TrapCode = TrapCode(8);
/// The run stopped because it could get no more memory.
pub const NO_MEMORY: TrapCode = TrapCode(3);

/// The run stopped because the grammar's code met a number that it cannot hold exactly.
pub const INEXACT: TrapCode = TrapCode(5);

/// What a search gives in place of a position when it has paused.
pub const PAUSED: i64 = 1;
/// What plain code gives in place of a position when it stops for the reason in [`TRAP`].
pub const TRAPPED: i64 = 2;
/// The [`ALLOWANCE`] of code that has nothing to give way to but code that remembers.
pub const FULL_ALLOWANCE: i64 = 128;

/// A word of the context, by its offset.
#[derive(Clone, Copy)]
pub struct Field(pub i32);

/// A stretch of memory that fills from its base up.
#[derive(Clone, Copy, PartialEq)]
pub struct Buffer(i32);

impl Buffer {
    pub const BASE: i32 = 0;
    pub const TOP: i32 = 8;
    pub const LIMIT: i32 = 16;

    pub const fn base(self) -> Field {
        Field(self.0 + Self::BASE)
    }

    pub const fn top(self) -> Field {
        Field(self.0 + Self::TOP)
    }

    pub const fn limit(self) -> Field {
        Field(self.0 + Self::LIMIT)
    }
}

/// Lays out fields and buffers, one after the other.
macro_rules! layout {
    ($at:expr;) => {
        /// The size of all the fields and buffers.
        pub const BYTES: u32 = ($at - HEADER_BYTES) as u32;
    };
    ($at:expr; $(#[$doc:meta])* $name:ident: $kind:ident, $($rest:tt)*) => {
        $(#[$doc])*
        pub const $name: $kind = $kind($at);
        layout!($at + layout!(size of $kind); $($rest)*);
    };
    (size of Field) => { 8 };
    (size of Buffer) => { 24 };
}

layout! { HEADER_BYTES;
    /// Where the text starts.
    TEXT: Field,
    /// Where the text ends.
    END: Field,
    /// Where the attempt began that matched.
    START: Field,
    /// Where the search for this match began.
    SEARCH_START: Field,
    /// A search that has tried all starts up to here may pause.
    PAUSE: Field,
    /// For a compiled automaton: the state that it starts in and then the one that it stopped in,
    /// how far it read, and whether the first end of any match will do.
    STATE: Field,
    REACHED: Field,
    TAKES_EARLIEST: Field,
    /// Why plain code stopped, and the limit that it had met.
    TRAP: Field,
    TRAP_LIMIT: Field,
    /// The tree, as [records](record).
    RECORDS: Buffer,
    /// How much work backtracking has thrown away, and how much it may.
    WASTE: Field,
    BUDGET: Field,
    /// How many bytes the budget grows by for each that the run has got past.
    ALLOWANCE: Field,
    /// What backtracking needs to take up each choice again.
    MARKS: Buffer,
    /// Variables, computed texts and computed rankings.
    VALUES: Buffer,
    /// The threads of a nondeterministic automaton.
    THREADS: Buffer,
    /// The last number that was given out to tell things apart.
    SERIAL: Field,
    /// The number of the message that the grammar died with.
    DEATH: Field,

    /// A hash table of remembered results.
    RESULTS: Buffer,
    /// The points that have been passed, and whose result is not known yet.
    PENDING: Buffer,
    /// How many points a repetition of the run so far would pass.
    WORK: Field,
    /// The beginnings and ends of captures, for code that remembers.
    EVENTS: Buffer,

    /// The furthest position at which something failed, or where the grammar died.
    FURTHEST: Field,
    /// For each expectation, the last position at which it was the furthest to fail.
    EXPECTED: Buffer,
    /// The rules around the last failure there, from the innermost: a name and a start each.
    INSIDE: Buffer,
    /// Failures up to this position are not reported.
    QUIET: Field,
    /// How many failures have been the furthest.
    FAILURES: Field,
    /// Zero, or how a branch is being [tried out](crate::lower) that a ranking has dropped.
    TRIAL: Field,
    /// How many rules are open.
    DEPTH: Field,
    /// For each step of a trace: its kind, the rule's name, the depth and the position.
    TRACE: Buffer,
    /// For each name, the words of its [counts](count).
    COUNTS: Buffer,
}

/// What is counted of each rule, in words.
pub mod count {
    pub const CALLS: i64 = 0;
    pub const MATCHES: i64 = 1;
    /// How often its own choices and loops gave back text, and how many bytes in all.
    pub const BACKTRACKS: i64 = 2;
    pub const GIVEN_BACK: i64 = 3;
    /// The furthest position at which it was called.
    pub const LAST_CALL: i64 = 4;

    /// How many failures had been noted at its latest backtrack, and its two counts from before
    /// the first backtrack since then.
    pub const FAILURES: i64 = 5;
    pub const EARLIER_BACKTRACKS: i64 = 6;
    pub const EARLIER_GIVEN_BACK: i64 = 7;

    pub const WORDS: i64 = 8;
}

/// What happened to a rule, in a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// It was called.
    Enter,
    /// It matched, up to the position.
    Match,
    /// It failed.
    Fail,
    /// Backtracking asked it for another match.
    Retry,
}
