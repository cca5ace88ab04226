//! The context: one block of memory for all the writable state of a run.
//!
//! Functions that [ask for it](crate::Convention) reach it through [`Op::Context`](crate::Op), so
//! many threads can run the same code. The constants here are offsets of 64-bit fields; a front
//! end lays out what it needs from [`HEADER_BYTES`] on.

/// The lowest address that the stack may reach.
pub const STACK_LIMIT: i32 = 0;
/// Where the run's own stack starts. Entering a function switches to it.
pub const STACK_TOP: i32 = 8;
/// The caller's stack pointer, to which a trap returns.
pub const SAVED_STACK: i32 = 16;
/// The [`TrapCode`] that ended the run, or zero.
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

/// Why a run ended early: a number from 1 to 15, whose meaning the front end gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TrapCode(pub u8);

impl TrapCode {
    /// The stack ran out.
    pub const STACK_OVERFLOW: Self = Self(4);
    /// A division would have faulted. Only the interpreter says so.
    pub const DIVISION: Self = Self(14);
    /// What was never to be reached has been. A front end may use all codes but these three.
    pub const UNREACHABLE: Self = Self(15);
    /// The greatest code.
    pub const MAX: u8 = 15;
    /// The interpreter cannot make or take a call of C. No graph has this code.
    pub const FOREIGN_CALL: Self = Self(Self::MAX + 1);
}

/// The record of a trap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trap {
    /// What went wrong.
    pub code: TrapCode,
    /// The source line, or zero.
    pub line: u32,
    /// For a failed check, the value.
    pub value: i64,
    /// For a failed check, the limit.
    pub limit: i64,
}
