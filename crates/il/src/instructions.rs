//! The instructions: their names, their types and their meanings.

use seaway_ir::{Kind, Op, Scalar};

/// What an instruction other than a call or a phi does.
#[derive(Clone, Copy)]
pub(crate) enum Operation {
    /// On integers, and perhaps on floats.
    Arithmetic(Op, Option<Op>),
    Negate,
    /// Of operands of a kind, which change places if the flag is set.
    Compare(Op, Kind, bool),
    /// Whether neither of two floats is NaN, or the opposite.
    Ordered(Kind, bool),
    /// Without a scalar, of all of the result's kind.
    Load(Option<Scalar>),
    Store(Scalar),
    Extend(Scalar),
    /// From a kind, to the result's.
    Convert(Kind, fn(Kind) -> Op),
    Cast,
    Copy,
    /// With this alignment.
    Alloc(u32),
    Blit,
    VaStart,
    VaArg,
}

impl Operation {
    pub fn named(name: &[u8]) -> Option<Self> {
        use Kind::{F32, F64, I32, I64};
        use Operation::*;
        Some(match name {
            b"add" => Arithmetic(Op::Add, Some(Op::FAdd)),
            b"sub" => Arithmetic(Op::Sub, Some(Op::FSub)),
            b"mul" => Arithmetic(Op::Mul, Some(Op::FMul)),
            b"div" => Arithmetic(Op::Div, Some(Op::FDiv)),
            b"rem" => Arithmetic(Op::Rem, None),
            b"udiv" => Arithmetic(Op::UDiv, None),
            b"urem" => Arithmetic(Op::URem, None),
            b"and" => Arithmetic(Op::And, None),
            b"or" => Arithmetic(Op::Or, None),
            b"xor" => Arithmetic(Op::Xor, None),
            b"shl" => Arithmetic(Op::Shl, None),
            b"shr" => Arithmetic(Op::Shr, None),
            b"sar" => Arithmetic(Op::Sar, None),
            b"neg" => Negate,
            b"load" | b"loadl" | b"loads" | b"loadd" => Load(None),
            b"loadw" => Load(Some(Scalar::I32)),
            [b'l', b'o', b'a', b'd', narrow @ ..] => Load(Some(narrow_scalar(narrow)?)),
            b"storeb" => Store(Scalar::U8),
            b"storeh" => Store(Scalar::U16),
            b"storew" => Store(Scalar::I32),
            b"storel" => Store(Scalar::I64),
            b"stores" => Store(Scalar::F32),
            b"stored" => Store(Scalar::F64),
            b"exts" => Convert(F32, |_| Op::Widen),
            b"truncd" => Convert(F64, |_| Op::Narrow),
            [b'e', b'x', b't', narrow @ ..] => Extend(narrow_scalar(narrow)?),
            b"stosi" => Convert(F32, Op::ToInt),
            b"stoui" => Convert(F32, Op::ToUnsigned),
            b"dtosi" => Convert(F64, Op::ToInt),
            b"dtoui" => Convert(F64, Op::ToUnsigned),
            b"swtof" => Convert(I32, Op::ToFloat),
            b"uwtof" => Convert(I32, Op::UnsignedToFloat),
            b"sltof" => Convert(I64, Op::ToFloat),
            b"ultof" => Convert(I64, Op::UnsignedToFloat),
            b"cast" => Cast,
            b"copy" => Copy,
            b"alloc1" | b"alloc2" | b"alloc4" => Alloc(4),
            b"alloc8" => Alloc(8),
            b"alloc16" => Alloc(16),
            b"blit" => Blit,
            b"vastart" => VaStart,
            b"vaarg" => VaArg,
            [b'c', relation @ .., last] => comparison(relation, base_type(&[*last])?)?,
            _ => return None,
        })
    }

    /// The kinds of its operands, if it can have a result of this kind, or none.
    pub fn operands(self, result: Option<Kind>) -> Option<&'static [Kind]> {
        use Kind::{F32, F64, I32, I64};
        use Operation::*;
        let one = |kind: Kind| &twice(kind)[..1];
        let Some(kind) = result else {
            return match self {
                Store(Scalar::I64) => Some(&[I64, I64]),
                Store(Scalar::F32) => Some(&[F32, I64]),
                Store(Scalar::F64) => Some(&[F64, I64]),
                Store(_) => Some(&[I32, I64]),
                Blit => Some(&[I64, I64, I32]),
                VaStart => Some(&[I64]),
                _ => None,
            };
        };
        Some(match (self, kind) {
            (Arithmetic(op, _), I64) if op.shifts() => &[I64, I32],
            (Arithmetic(..), I32 | I64) | (Arithmetic(_, Some(_)), _) => twice(kind),
            (Negate | Copy, _) => one(kind),
            (Compare(_, operand, _) | Ordered(operand, _), I32 | I64) => twice(operand),
            (Load(None) | VaArg, _) | (Load(_), I32 | I64) | (Alloc(_), I64) => &[I64],
            (Extend(scalar), I32 | I64) if 8 * scalar.bytes() < kind.bits() => &[I32],
            (Convert(from, op), _) if converts(op(kind), kind) => one(from),
            (Cast, I32) => &[F32],
            (Cast, I64) => &[F64],
            (Cast, _) => one(kind.as_int()),
            _ => return None,
        })
    }
}

fn converts(op: Op, to: Kind) -> bool {
    match op {
        Op::ToInt(_) | Op::ToUnsigned(_) => to.is_int(),
        _ => to.is_float() && op.result(to) == Some(to),
    }
}

fn twice(kind: Kind) -> &'static [Kind] {
    match kind {
        Kind::I32 => &[Kind::I32; 2],
        Kind::F32 => &[Kind::F32; 2],
        Kind::F64 => &[Kind::F64; 2],
        _ => &[Kind::I64; 2],
    }
}

fn comparison(relation: &[u8], kind: Kind) -> Option<Operation> {
    let (op, is_swapped) = match (relation, kind.is_float()) {
        (b"eq", false) => (Op::Eq, false),
        (b"ne", false) => (Op::Ne, false),
        (b"slt" | b"sgt", false) => (Op::Lt, relation[1] == b'g'),
        (b"sle" | b"sge", false) => (Op::Le, relation[1] == b'g'),
        (b"ult" | b"ugt", false) => (Op::Below, relation[1] == b'g'),
        (b"ule" | b"uge", false) => (Op::BelowEq, relation[1] == b'g'),
        (b"eq", true) => (Op::FEq, false),
        (b"ne", true) => (Op::FNe, false),
        (b"lt" | b"gt", true) => (Op::FLt, relation[0] == b'g'),
        (b"le" | b"ge", true) => (Op::FLe, relation[0] == b'g'),
        (b"o" | b"uo", true) => return Some(Operation::Ordered(kind, relation == b"o")),
        _ => return None,
    };
    Some(Operation::Compare(op, kind, is_swapped))
}

const BASE_TYPES: [(Kind, &str); 4] =
    [(Kind::I32, "w"), (Kind::I64, "l"), (Kind::F32, "s"), (Kind::F64, "d")];

pub(crate) fn base_type(word: &[u8]) -> Option<Kind> {
    BASE_TYPES.iter().find(|(_, name)| name.as_bytes() == word).map(|&(kind, _)| kind)
}

/// A kind's letter.
pub(crate) fn letter(kind: Kind) -> &'static str {
    BASE_TYPES.iter().find(|row| row.0 == kind).map_or("l", |row| row.1)
}

/// A type of data, or of an aggregate's member.
pub(crate) fn extended_type(word: &[u8]) -> Option<Scalar> {
    match word {
        b"b" => Some(Scalar::U8),
        b"h" => Some(Scalar::U16),
        _ => base_type(word).map(Scalar::of),
    }
}

pub(crate) fn narrow_scalar(word: &[u8]) -> Option<Scalar> {
    let words: [&[u8]; 6] = [b"sb", b"ub", b"sh", b"uh", b"sw", b"uw"];
    words.iter().position(|&known| known == word).map(|at| Scalar::NAMES[at].0)
}
