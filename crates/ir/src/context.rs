//! The context: the one block of memory that holds all writable state of a run.
//!
//! Generated code has no globals. It reaches the context through [`Op::Context`](crate::Op), so
//! many threads can run the same code. The constants here are offsets of 64-bit fields; a front
//! end lays out what it needs from [`HEADER_BYTES`] on.

/// The lowest address that the stack may reach.
pub const STACK_LIMIT: i32 = 0;
/// Where the run's own stack starts. Entering a function switches to it.
pub const STACK_TOP: i32 = 8;
/// The caller's stack pointer, to which a trap returns.
pub const SAVED_STACK: i32 = 16;
/// The [`TrapKind`] that ended the run, or zero.
pub const TRAP_KIND: i32 = 24;
/// The line of the trap. A trap at a node without a line leaves this as it was.
pub const TRAP_LINE: i32 = 32;
/// The value that failed a check.
pub const TRAP_VALUE: i32 = 40;
/// The limit that it was checked against.
pub const TRAP_LIMIT: i32 = 48;
/// The size of the fields above.
pub const HEADER_BYTES: i32 = 56;

/// The size of a run's stack.
pub const STACK_BYTES: usize = 64 << 20;
/// How much of the stack is kept back for C functions, which do not check it.
pub const STACK_RESERVE: usize = 1 << 20;
/// How much is kept unmapped below the stack: enough that no usual C frame reaches across.
pub const STACK_GUARD: usize = 1 << 20;

/// Why a run ended early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TrapKind {
    /// An index was outside its array.
    Index = 1,
    /// An array's length was negative.
    Length,
    /// Memory ran out.
    Memory,
    /// The stack ran out.
    Stack,
    /// Data was used before the code that sets it had run.
    Unset,
    /// Output could not be written.
    Output,
    /// A function of the host failed.
    Host,
    /// The program asked to stop.
    Exit,
    /// Input could not be read.
    Input,
}

impl TrapKind {
    /// Every kind, in order of number, with its name in the text form.
    pub const NAMES: [(Self, &str); 9] = [
        (Self::Index, "index"),
        (Self::Length, "length"),
        (Self::Memory, "memory"),
        (Self::Stack, "stack"),
        (Self::Unset, "unset"),
        (Self::Output, "output"),
        (Self::Host, "host"),
        (Self::Exit, "exit"),
        (Self::Input, "input"),
    ];

    /// The name in the text form.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize - 1].1
    }

    /// The kind that [`TRAP_KIND`] names.
    pub fn from_number(number: u64) -> Option<Self> {
        Self::NAMES.iter().map(|&(kind, _)| kind).find(|&kind| kind as u64 == number)
    }
}

/// The record of a trap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trap {
    /// What went wrong.
    pub kind: TrapKind,
    /// The source line, or zero.
    pub line: u32,
    /// For a failed check, the value.
    pub value: i64,
    /// For a failed check, the limit.
    pub limit: i64,
}
