//! Why a Simple program stops early. C sees these numbers.

use seaway_ir::TrapCode;

/// The meaning of a [`TrapCode`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrapKind {
    /// An index was outside its array.
    Index = 1,
    /// An array's length was negative.
    Length,
    /// Memory ran out.
    Memory,
    /// The stack ran out.
    Stack = TrapCode::STACK_OVERFLOW.0 as isize,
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
    /// The kind of a code.
    pub fn from_number(number: u64) -> Option<Self> {
        use TrapKind::*;
        let all = [Index, Length, Memory, Stack, Unset, Output, Host, Exit, Input];
        all.into_iter().find(|&kind| kind as u64 == number)
    }
}

impl From<TrapKind> for TrapCode {
    fn from(kind: TrapKind) -> Self {
        Self(kind as u8)
    }
}
