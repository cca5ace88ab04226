//! The nondeterministic automaton that all the others are made from.

use rustc_hash::FxHashMap;

use super::assertion::Assertion;
use crate::class::Class;
use crate::program::TagId;

#[derive(Clone, Copy, Debug)]
pub enum State {
    /// Takes a code point of one of the automaton's classes.
    Take {
        class: u32,
        next: u32,
    },
    /// The first way is the preferred one.
    Fork(u32, u32),
    /// Goes on if one of the automaton's assertions holds.
    Test {
        assertion: u32,
        next: u32,
    },
    /// An iteration begins that may take nothing.
    Enter(u32),
    /// That iteration ends. If it took nothing, so does its loop.
    Leave {
        again: u32,
        exit: u32,
    },
    /// A capture begins.
    Open(u32),
    /// A capture ends. Unless it is a parent, those inside it are its siblings.
    Close {
        tag: TagId,
        is_parent: bool,
        next: u32,
    },
    /// A leading literal of this branch ends here.
    Literal {
        branch: u32,
        next: u32,
    },
    /// Goes through a shared rule from its first state.
    Call {
        first: u32,
        next: u32,
    },
    /// The end of a shared rule.
    Return,
    /// A call whose rule is left out, so that nothing is known from here on.
    Unexpanded,
    /// This branch has matched.
    Accept(u32),
    Dead,
}

/// The automaton of some branches. That of a pattern has one.
#[derive(Debug, Default)]
pub struct Nfa {
    pub states: Vec<State>,
    pub classes: Vec<Class>,
    pub assertions: Vec<Assertion>,
    /// Each branch's first state.
    pub starts: Vec<u32>,
    /// For each branch of a ranking, whether its prefix matches wherever it does. For a pattern,
    /// whether it matches only where the pattern does, with the same preferences.
    pub is_exact: Vec<bool>,
    class_numbers: FxHashMap<Class, u32>,
}

impl Nfa {
    pub fn push(&mut self, state: State) -> u32 {
        self.states.push(state);
        self.states.len() as u32 - 1
    }

    pub fn class_number(&mut self, class: &Class) -> u32 {
        if let Some(&known) = self.class_numbers.get(class) {
            return known;
        }
        self.class_numbers.insert(class.clone(), self.classes.len() as u32);
        self.classes.push(class.clone());
        self.classes.len() as u32 - 1
    }
}
