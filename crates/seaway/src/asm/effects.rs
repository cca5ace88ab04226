//! What an instruction does.

use seaway_isa::{Flow, NamedRegister};

use super::Register;

/// What an [`Instruction`](super::Instruction) does, for tools that follow control or data.
///
/// ```
/// use seaway::asm::{Disassembler, Target};
///
/// let disassembler = Disassembler::new(Target::new("s390x")?);
/// let call = disassembler.decode(&[0xc0, 0xe5, 0, 0, 0, 8], 0x1000).unwrap();
/// let effects = call.effects().unwrap();
/// assert!(effects.calls());
/// assert_eq!(effects.target(), Some(0x1010));
/// assert_eq!(effects.writes()[0].name(), "%r14");
/// # Ok::<(), seaway::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effects {
    /// All but the registers.
    rest: seaway_isa::Effects,
    target: Option<u64>,
    reads: Vec<Register>,
    writes: Vec<Register>,
}

impl Effects {
    pub(super) fn new(mut rest: seaway_isa::Effects, target: Option<u64>) -> Self {
        let public = |NamedRegister { number, name }| Register { number, name };
        Self {
            target: target.filter(|_| matches!(rest.flow, Flow::Jump | Flow::Call)),
            reads: rest.reads.drain(..).map(public).collect(),
            writes: rest.writes.drain(..).map(public).collect(),
            rest,
        }
    }

    /// Whether it may go elsewhere, other than by a call, a return or a trap.
    pub fn branches(&self) -> bool {
        self.rest.flow == Flow::Jump
    }

    /// Whether it calls a function.
    pub fn calls(&self) -> bool {
        self.rest.flow == Flow::Call
    }

    /// Whether it may return from a function or from a trap.
    pub fn returns(&self) -> bool {
        self.rest.flow == Flow::Return
    }

    /// Whether its job is to enter the system, as that of a system call or of a failed check is.
    pub fn traps(&self) -> bool {
        self.rest.flow == Flow::Trap
    }

    /// Whether it branches, returns or traps only on a condition.
    pub fn is_conditional(&self) -> bool {
        self.rest.is_conditional
    }

    /// Whether the next instruction runs before control goes elsewhere, unless it is annulled.
    pub fn has_delay_slot(&self) -> bool {
        self.rest.has_delay_slot
    }

    /// Where a branch or a call goes, if the instruction alone says so.
    pub fn target(&self) -> Option<u64> {
        self.target
    }

    /// Whether it may read memory.
    pub fn loads(&self) -> bool {
        self.rest.loads
    }

    /// Whether it may write memory.
    pub fn stores(&self) -> bool {
        self.rest.stores
    }

    /// The registers that it may read, with those of its addresses and those that it implies.
    pub fn reads(&self) -> &[Register] {
        &self.reads
    }

    /// The registers that it may write. One that it inserts into, or writes on a condition, is
    /// among [`reads`](Self::reads) too.
    pub fn writes(&self) -> &[Register] {
        &self.writes
    }
}
