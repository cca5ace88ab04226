//! Finite automata, for searches and for longest-token matching alike.
//!
//! They read characters, not bytes, and an [`Alphabet`] merges those that no class tells apart. So
//! `\w` is one state and not hundreds, a word's boundary in any script is a test of two symbols,
//! reading backward needs nothing new, and a malformed byte is just U+FFFD. The price is a branch
//! on each character's first byte.
//!
//! `prefix` and `pattern` build an [`Nfa`], and `closure` follows its empty moves. `ranking` makes
//! one deterministic at once, `lazy` as far as a text needs, and `captures` runs one as it is.

mod alphabet;
mod assertion;
mod captures;
mod closure;
mod lazy;
mod nfa;
mod pattern;
mod prefix;
mod ranking;
mod reader;
mod scan;

pub use alphabet::Alphabet;
pub use captures::Simulation;
pub use lazy::{Cache, Dfa, Table, Transition};
pub use nfa::{Nfa, State};
pub use pattern::Direction;
pub use prefix::MAX_STATES;
pub use ranking::RankingDfa;
pub use reader::{align, decode, start_of};
pub use scan::{Hit, Request, Scan};
