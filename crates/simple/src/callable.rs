//! Whatever a program can call: function literals, methods, and functions of C or of the host.

use cranelift_entity::entity_impl;
use seaway_ir::{AliasClass, FunctionId};

use crate::parser::Block;
use crate::problem::Problem;
use crate::types::Type;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct CallableId(u32);
entity_impl!(CallableId);

/// A method is compiled once for each access that `self` is seen to have.
#[derive(Clone, Copy)]
pub(crate) struct Method {
    pub read_only: CallableId,
    pub writable: CallableId,
}

pub(crate) struct Callable {
    pub function: FunctionId,
    /// What its value calls, if it is used as one.
    pub thunk: Option<FunctionId>,
    pub origin: Origin,
    /// The token that errors about it as a whole point at.
    pub token: usize,
    pub progress: Progress,
    /// Without `self`. A literal's are known once its compilation has begun.
    pub params: Vec<Type>,
    pub summary: Summary,
    /// Whether it never returns, because it calls `sys.os.exit`. This is never guessed.
    pub ends_run: bool,
    /// What recursive callers were first told in this round.
    pub assumed: Option<Summary>,
    /// What its last compilation found, and what that declared or called.
    pub problems: Vec<Problem>,
    pub uses: Vec<CallableId>,
}

#[derive(Clone, Copy)]
pub(crate) enum Origin {
    Literal(Literal),
    /// The C function of its name.
    C,
    /// The host's function of this number.
    Host(usize),
    /// Another function, with conversions of numbers on the way in and out.
    Adapter(CallableId),
    /// The same for a closure of this type, which it keeps.
    ClosureAdapter(Type),
}

#[derive(Clone, Copy)]
pub(crate) struct Literal {
    /// Its opening brace.
    pub open: usize,
    /// The block that it stands in.
    pub block: Block,
    /// The type of `self`, for a method.
    pub receiver: Option<Type>,
    /// Whether the parser has come as far as the literal, and so knows all that it can see.
    pub is_reached: bool,
    /// The call that asked for a method's read-only form.
    pub read_only_call: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Progress {
    Waiting,
    /// Being compiled, or derived from a guess at a function that is. Later ones have greater numbers.
    Active(u32),
    Done,
}

/// What callers need to know of a body.
#[derive(Clone, PartialEq)]
pub(crate) struct Summary {
    pub result: Type,
    pub stores: Stores,
    /// What it keeps from outside, in the order of the parameters that follow its own.
    pub captures: Vec<Capture>,
}

/// A fixed variable that a function keeps. It is known by its declaration, which outlasts a parse.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Capture {
    pub name: crate::token::Name,
    pub token: usize,
    pub ty: Type,
}

impl Summary {
    /// The guess before anything is known.
    pub const NONE: Self = Self {
        result: Type::UNKNOWN,
        stores: Stores { is_any: false, classes: Vec::new() },
        captures: Vec::new(),
    };
}

/// The classes of memory in which some code may store references, or assign outer variables.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Stores {
    pub is_any: bool,
    /// A bit for each. Every function of a cycle has those of all, so the set must be small.
    classes: Vec<u64>,
}

impl Stores {
    pub const ANY: Self = Self { is_any: true, classes: Vec::new() };

    pub fn insert(&mut self, AliasClass(class): AliasClass) {
        self.classes.resize(self.classes.len().max(class as usize / 64 + 1), 0);
        self.classes[class as usize / 64] |= 1 << (class % 64);
    }

    pub fn extend(&mut self, other: &Self) {
        self.is_any |= other.is_any;
        self.classes.resize(self.classes.len().max(other.classes.len()), 0);
        for (own, other) in self.classes.iter_mut().zip(&other.classes) {
            *own |= other;
        }
    }

    pub fn contains(&self, AliasClass(class): AliasClass) -> bool {
        let word = self.classes.get(class as usize / 64);
        self.is_any || word.is_some_and(|word| word >> (class % 64) & 1 == 1)
    }

    /// The classes that it names one by one.
    pub fn named(&self) -> impl Iterator<Item = AliasClass> {
        let words = (0..).step_by(64).zip(&self.classes).filter(|(_, word)| **word != 0);
        words.flat_map(|(first, word)| {
            (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| AliasClass(first + bit))
        })
    }

    pub fn is_empty(&self) -> bool {
        !self.is_any && self.classes.is_empty()
    }
}
