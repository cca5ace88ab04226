//! The x86-64 instructions that the code generator emits: a table, an encoder and AT&T syntax.
//!
//! ```
//! use seaway_isa::x86_64::{ADD, Inst, Operand, Reg, Size};
//!
//! let add = Inst::new(&ADD, Size::Quad, [Reg::RAX.into(), Operand::Imm(1)]);
//! let mut bytes = Vec::new();
//! add.encode(&mut bytes);
//! assert_eq!(bytes, [0x48, 0x83, 0xc0, 0x01]);
//! assert_eq!(add.text(""), "addq\t$1, %rax");
//! ```

mod encode;
pub mod fixups;
mod print;
mod table;

pub use encode::{encode_jump, push_nops};
pub use table::*;

/// A general or a vector register, by its number. The row says which.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg(pub u8);

#[allow(missing_docs, reason = "the names say it all")]
impl Reg {
    pub const RAX: Self = Self(0);
    pub const RCX: Self = Self(1);
    pub const RDX: Self = Self(2);
    pub const RBX: Self = Self(3);
    pub const RSP: Self = Self(4);
    pub const RBP: Self = Self(5);
    pub const RSI: Self = Self(6);
    pub const RDI: Self = Self(7);
}

/// How wide an operation is, and for a vector operation how it is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// 8 bits.
    Byte,
    /// 16 bits.
    Word,
    /// 32 bits.
    Long,
    /// 64 bits.
    Quad,
    /// 128 bits, in the two-operand encoding.
    Sse,
    /// 128 bits, in the three-operand VEX encoding.
    Avx,
    /// 256 bits.
    Avx256,
}

/// An operand in memory: `base + (index << shift) + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mem<R = Reg> {
    /// The base.
    pub base: Option<R>,
    /// The index, which is not the stack pointer.
    pub index: Option<R>,
    /// From 0 to 3.
    pub shift: u8,
    /// A number of bytes.
    pub offset: i32,
}

impl<R> Mem<R> {
    /// A base and an offset.
    pub fn at(base: R, offset: i32) -> Self {
        Self { base: Some(base), index: None, shift: 0, offset }
    }

    /// The same address with other names for the registers.
    pub fn map<S>(self, mut rename: impl FnMut(R) -> S) -> Mem<S> {
        let (base, index) = (self.base.map(&mut rename), self.index.map(rename));
        Mem { base, index, shift: self.shift, offset: self.offset }
    }
}

/// An operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// No operand.
    None,
    /// A register.
    Reg(Reg),
    /// Memory.
    Mem(Mem),
    /// Memory at a distance from the next instruction, which a relocation fills in.
    Relative,
    /// A constant.
    Imm(i64),
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}

impl From<Mem> for Operand {
    fn from(mem: Mem) -> Self {
        Self::Mem(mem)
    }
}

/// A condition on the flags. Its number is the one that opcodes hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cond(u8);

#[allow(missing_docs, reason = "the names say it all")]
impl Cond {
    pub const BELOW: Self = Self(2);
    pub const ABOVE_EQUAL: Self = Self(3);
    pub const EQUAL: Self = Self(4);
    pub const NOT_EQUAL: Self = Self(5);
    pub const BELOW_EQUAL: Self = Self(6);
    pub const ABOVE: Self = Self(7);
    pub const PARITY: Self = Self(10);
    pub const LESS: Self = Self(12);
    pub const GREATER_EQUAL: Self = Self(13);
    pub const LESS_EQUAL: Self = Self(14);
    pub const GREATER: Self = Self(15);

    /// The condition that holds when this one does not.
    pub fn negated(self) -> Self {
        Self(self.0 ^ 1)
    }

    /// The same condition, for a comparison whose operands have changed places.
    pub fn mirrored(self) -> Self {
        match self.0 {
            2 | 3 | 6 | 7 => Self(self.0 ^ 5),
            12..=15 => Self(self.0 ^ 3),
            _ => self,
        }
    }

    /// The letters that end a mnemonic.
    pub fn name(self) -> &'static str {
        ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"]
            [usize::from(self.0)]
    }
}

/// An instruction. Its operands must suit its row's [`Format`].
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    /// Which instruction it is.
    pub row: &'static Row,
    /// Its width.
    pub size: Size,
    /// For a conditional move or a `set`.
    pub cond: Cond,
    /// The destination first.
    pub operands: [Operand; 3],
}

impl Inst {
    /// An instruction with up to three operands.
    #[inline]
    pub fn new<const N: usize>(row: &'static Row, size: Size, given: [Operand; N]) -> Self {
        let operands = std::array::from_fn(|at| given.get(at).copied().unwrap_or(Operand::None));
        Self { row, size, cond: Cond::EQUAL, operands }
    }
}
