//! Operations on vectors, which treat each lane alike.
//!
//! An [`Op::Lanes`](crate::Op) pairs one of these with the [`Scalar`] that the lanes hold.

use crate::{Kind, Op, Scalar, evaluate};

/// The bytes of a vector as memory holds them. A narrow vector uses the first half.
pub type VectorBits = [u8; 32];

/// How many bytes a vector has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    /// Sixteen.
    V128,
    /// Thirty-two.
    V256,
}

impl Width {
    /// What a load or store of such a vector moves.
    pub fn scalar(self) -> Scalar {
        match self {
            Self::V128 => Scalar::V128,
            Self::V256 => Scalar::V256,
        }
    }

    /// The size in bytes.
    pub fn bytes(self) -> u32 {
        self.scalar().bytes()
    }
}

/// What is done to each lane. Signedness comes from the lanes' scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LaneOp {
    /// `[value]` Every lane holds the value's low bits.
    Splat,
    /// Each lane holds its own number.
    Iota,
    /// The sum.
    Add,
    /// The difference.
    Sub,
    /// The low half of the product.
    Mul,
    /// The high half of the product.
    MulHigh,
    /// The quotient, of floats.
    Div,
    /// The square root, of floats.
    Sqrt,
    /// Bitwise and.
    And,
    /// `!a & b`
    AndNot,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// `[vector, constant]` Shifts left, by less than the lane's width.
    Shl,
    /// `[vector, constant]` Shifts right, by less than the lane's width. 64-bit lanes bring in zeros.
    Shr,
    /// All ones where the lanes are equal.
    Eq,
    /// All ones where the first is less.
    Lt,
    /// The first if it is less, else the second.
    Min,
    /// The first if it is greater, else the second.
    Max,
    /// `[table, indexes]` For each byte of the indexes, zero if its top bit is set. Else the byte of
    /// the table that its low four bits name, within the same sixteen.
    Shuffle,
    /// `[vector]` Its first lanes, which hold the given narrower scalar, extended.
    Widen(Scalar),
    /// `[vector]` Its lanes cut to the given narrower scalar, at the start. The rest is unspecified.
    Narrow(Scalar),
    /// `[vector]` An integer whose bit `n` is the top bit of lane `n`.
    SignBits,
    /// `[vector]` The value of the first lane.
    First,
    /// `[vector, constant]` Moves the bytes down by a power of two. Only that many are specified.
    Slide,
}

/// An operation on vectors of one width and one sort of lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lanes {
    /// What is done.
    pub op: LaneOp,
    /// What a lane holds.
    pub scalar: Scalar,
    /// The size of the vectors.
    pub width: Width,
}

impl LaneOp {
    /// The operations without a scalar of their own, with their names in the text form.
    pub const NAMES: [(Self, &str); 22] = [
        (Self::Splat, "splat"),
        (Self::Iota, "iota"),
        (Self::Add, "add"),
        (Self::Sub, "sub"),
        (Self::Mul, "mul"),
        (Self::MulHigh, "mulhigh"),
        (Self::Div, "div"),
        (Self::Sqrt, "sqrt"),
        (Self::And, "and"),
        (Self::AndNot, "andnot"),
        (Self::Or, "or"),
        (Self::Xor, "xor"),
        (Self::Shl, "shl"),
        (Self::Shr, "shr"),
        (Self::Eq, "eq"),
        (Self::Lt, "lt"),
        (Self::Min, "min"),
        (Self::Max, "max"),
        (Self::Shuffle, "shuffle"),
        (Self::SignBits, "signbits"),
        (Self::First, "first"),
        (Self::Slide, "slide"),
    ];
}

impl Lanes {
    /// The kinds of the inputs and of the result.
    pub fn signature(self) -> (&'static [Kind], Kind) {
        use Kind::{F32, F64, I64, Vector};
        use LaneOp::*;
        match self.op {
            Splat if self.scalar == Scalar::F32 => (&[F32], Vector),
            Splat if self.scalar == Scalar::F64 => (&[F64], Vector),
            Splat => (&[I64], Vector),
            Iota => (&[], Vector),
            Shl | Shr | Slide => (&[Vector, I64], Vector),
            Sqrt | Widen(_) | Narrow(_) => (&[Vector], Vector),
            SignBits => (&[Vector], I64),
            First => (&[Vector], self.scalar.kind()),
            _ => (&[Vector, Vector], Vector),
        }
    }

    /// How many lanes there are.
    pub fn count(self) -> usize {
        (self.width.bytes() / self.scalar.bytes()) as usize
    }

    /// The result, on a little-endian machine. A scalar input or result is the first eight bytes.
    pub fn evaluate(self, a: &VectorBits, b: &VectorBits) -> VectorBits {
        let Self { op, scalar, .. } = self;
        let [whole_a, whole_b] = [a, b].map(|bits| read(bits, Scalar::I64, 0));
        let mut result = [0; 32];
        match op {
            LaneOp::First => write(&mut result, Scalar::I64, 0, read(a, scalar, 0)),
            LaneOp::SignBits => {
                let top = |lane| read(a, scalar, lane) >> (8 * scalar.bytes() - 1) & 1;
                let bits = (0..self.count()).fold(0, |bits, lane| bits | top(lane) << lane);
                write(&mut result, Scalar::I64, 0, bits);
            }
            LaneOp::Slide => {
                let moved = &a[whole_b as usize % 32..];
                result[..moved.len()].copy_from_slice(moved);
            }
            LaneOp::Shuffle => {
                let indexes = b.iter().enumerate().take(self.width.bytes() as usize);
                for (at, &index) in indexes.filter(|(_, index)| **index < 0x80) {
                    result[at] = a[at & 16 | usize::from(index & 15)];
                }
            }
            _ => (0..self.count()).for_each(|lane| {
                let x = read(a, scalar, lane);
                let y = read(b, scalar, lane);
                let (written, value) = match op {
                    LaneOp::Splat => (scalar, whole_a),
                    LaneOp::Iota => (scalar, lane as i64),
                    LaneOp::Shl => (scalar, x << (whole_b & 63)),
                    LaneOp::Shr if scalar == Scalar::I64 => {
                        (scalar, (x as u64 >> (whole_b & 63)) as i64)
                    }
                    LaneOp::Shr => (scalar, x >> (whole_b & 63)),
                    LaneOp::Widen(narrow) => (scalar, read(a, narrow, lane)),
                    LaneOp::Narrow(narrow) => (narrow, x),
                    _ => (scalar, self.combine(x, y)),
                };
                write(&mut result, written, lane, value);
            }),
        }
        result
    }

    fn combine(self, x: i64, y: i64) -> i64 {
        let as_scalars = |int: Op, float: Op| {
            let kind = self.scalar.kind();
            let op = if kind.is_float() { float } else { int };
            evaluate(op, kind, x as u64, y as u64).unwrap_or(0) as i64
        };
        match self.op {
            LaneOp::Add => as_scalars(Op::Add, Op::FAdd),
            LaneOp::Sub => as_scalars(Op::Sub, Op::FSub),
            LaneOp::Mul => as_scalars(Op::Mul, Op::FMul),
            LaneOp::MulHigh => {
                ((i128::from(x) * i128::from(y)) >> (8 * self.scalar.bytes())) as i64
            }
            LaneOp::Div => as_scalars(Op::Div, Op::FDiv),
            LaneOp::Sqrt => as_scalars(Op::FSqrt, Op::FSqrt),
            LaneOp::Eq => -as_scalars(Op::Eq, Op::FEq),
            LaneOp::Lt => -as_scalars(Op::Lt, Op::FLt),
            LaneOp::And => x & y,
            LaneOp::AndNot => !x & y,
            LaneOp::Or => x | y,
            LaneOp::Min if as_scalars(Op::Lt, Op::FLt) == 1 => x,
            LaneOp::Max if Self { op: LaneOp::Lt, ..self }.combine(y, x) != 0 => x,
            LaneOp::Min | LaneOp::Max => y,
            _ => x ^ y,
        }
    }
}

fn read(bits: &VectorBits, scalar: Scalar, lane: usize) -> i64 {
    let size = scalar.bytes() as usize;
    let mut word = [0; 8];
    word[..size].copy_from_slice(&bits[lane * size..][..size]);
    scalar.wrap(i64::from_le_bytes(word))
}

fn write(bits: &mut VectorBits, scalar: Scalar, lane: usize, value: i64) {
    let size = scalar.bytes() as usize;
    bits[lane * size..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
}
