//! Why a run ended early.

use std::fmt;

use crate::TrapKind;

use seaway_source::public::{Diagnostic, Error};

/// The number that Linux gives to writing to a pipe that nobody reads.
const BROKEN_PIPE: i64 = 32;

/// The end of a run that did not return. The instance can go on being used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trap {
    pub(super) cause: Cause,
    pub(super) diagnostic: Box<seaway_source::Diagnostic>,
}

/// What sort of thing ended a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// An index was outside its array.
    Index,
    /// A length was negative.
    Length,
    /// Memory ran out, or reached its limit.
    Memory,
    /// Recursion went too deep.
    Stack,
    /// A function used a variable, or a struct's defaults, that the top level has not computed yet.
    Unset,
    /// Standard input could not be read.
    Input,
    /// Standard output could not be written.
    Output,
    /// Nobody reads standard output any more.
    ClosedPipe,
    /// A host function failed, or gave a value of the wrong type.
    Host,
    /// The host named a function that does not exist, or gave it the wrong arguments.
    Call,
    /// The program called `sys.os.exit` with this status.
    Exit(u8),
}

impl Cause {
    pub(super) fn of(trap: seaway_ir::Trap) -> Self {
        match TrapKind::from_number(trap.code.0.into()).unwrap_or(TrapKind::Host) {
            TrapKind::Index => Self::Index,
            TrapKind::Length => Self::Length,
            TrapKind::Memory => Self::Memory,
            TrapKind::Stack => Self::Stack,
            TrapKind::Unset => Self::Unset,
            TrapKind::Output if trap.value == BROKEN_PIPE => Self::ClosedPipe,
            TrapKind::Output => Self::Output,
            TrapKind::Input => Self::Input,
            TrapKind::Host => Self::Host,
            TrapKind::Exit => Self::Exit(trap.value as u8),
        }
    }
}

impl Trap {
    pub(super) fn bad_call(message: String) -> Self {
        Self { cause: Cause::Call, diagnostic: Box::new(seaway_source::Diagnostic::error(message)) }
    }

    /// What sort of thing it was.
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// One line that says what happened.
    pub fn message(&self) -> &str {
        &self.diagnostic.message
    }

    /// The line, counted from 1. The [diagnostic](Self::diagnostic) says of which file.
    pub fn line(&self) -> Option<u32> {
        self.diagnostic.location.as_ref().map(|at| at.line)
    }

    /// The message with its place, to be rendered as compile errors are.
    pub fn diagnostic(&self) -> Diagnostic {
        (*self.diagnostic).clone().into()
    }
}

impl From<Trap> for Error {
    fn from(trap: Trap) -> Self {
        (*trap.diagnostic).into()
    }
}

impl fmt::Display for Trap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.diagnostic.short())
    }
}

impl std::error::Error for Trap {}
