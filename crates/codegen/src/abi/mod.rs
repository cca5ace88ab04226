//! Calling conventions: what a target says of its own, and the lowering that all share.
//!
//! A target only [assigns](Abi::assign) places. Whatever is more than one value in one place is
//! [rewritten in the graph](lower_signatures) before the optimizer runs, which then cleans it up.

mod bytes;
mod lower;
mod varargs;

pub(crate) use lower::lower_signatures;
pub(crate) use varargs::{SaveArea, Saved, VaList};

use cranelift_entity::PrimaryMap;
use seaway_ir::{AbiType, Aggregate, AggregateId, Kind, Layout, Place, Signature};
use smallvec::{SmallVec, smallvec};

pub(crate) type Aggregates = PrimaryMap<AggregateId, Aggregate>;

/// A platform's C calling convention.
pub(crate) trait Abi {
    /// How a variadic function finds its arguments.
    const VA_LIST: VaList;
    /// The room that any call needs on the stack.
    const LEAST_ARGUMENT_BYTES: u32 = 0;
    /// A bit for each general register that takes an argument, but that a callee must preserve.
    const PRESERVED_ARGUMENTS: u32 = 0;

    /// Says how each argument and result is passed, or why the machine cannot do that.
    fn assign(
        &self,
        signature: &Signature,
        aggregates: &Aggregates,
    ) -> Result<Assignment, &'static str>;

    /// The number by which a callee knows one of its caller's general registers.
    fn as_callee(register: u8) -> u8 {
        register
    }

    /// The room that a call needs on the stack if it has an argument in this register.
    fn room_for(_kind: Kind, _register: u8) -> u32 {
        0
    }
}

/// How all of a signature is passed.
#[derive(Default)]
pub(crate) struct Assignment {
    pub params: SmallVec<[Passing; 8]>,
    pub results: SmallVec<[Passing; 2]>,
    /// Where a function gives back the address that it was passed for its result, if it must.
    pub returned_address: Option<Place>,
    /// What the parameters take up.
    pub used: Used,
}

/// How one argument or result is passed.
pub(crate) enum Passing {
    /// A scalar, in one place or more. An integer is extended to a wider kind as its type says,
    /// and any other kind is its bits.
    Value(SmallVec<[(Kind, Place); 1]>),
    /// An aggregate, in parts. Where parts overlap, the later one counts.
    Parts(Vec<Part>),
    /// An aggregate, as the address of a copy. For a result, that is one more argument.
    Reference(Place),
}

impl Passing {
    pub fn value(kind: Kind, place: Place) -> Self {
        Self::Value(smallvec![(kind, place)])
    }

    /// An aggregate's own bytes, at the next place on the stack that is a multiple of its alignment.
    pub fn on_stack(Layout { size, align }: Layout, used: &mut Used) -> Self {
        let start = used.stack.next_multiple_of(align);
        used.stack_align = used.stack_align.max(Some(align).filter(|&align| align > 16));
        used.stack = start + size.next_multiple_of(8);
        let part =
            |(offset, bytes)| Part::new(offset, bytes, Kind::I64, Place::Stack(start + offset));
        Self::Parts(Part::words(size).map(part).collect())
    }

    /// Its place, if it needs no lowering.
    pub fn as_direct(&self, passed: AbiType) -> Option<Place> {
        let Self::Value(places) = self else { return None };
        let &[(kind, place)] = &places[..] else { return None };
        (kind == passed.kind() && !matches!(passed, AbiType::Narrow(_))).then_some(place)
    }
}

/// Up to eight bytes of an aggregate, as a number in the machine's byte order.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub offset: u32,
    pub bytes: u32,
    /// How many bits the number is moved up in its value.
    pub shift: u32,
    pub kind: Kind,
    pub place: Place,
}

impl Part {
    pub fn new(offset: u32, bytes: u32, kind: Kind, place: Place) -> Self {
        Self { offset, bytes, shift: 0, kind, place }
    }

    /// The words of an aggregate: the offset of each, and how many of its bytes are the aggregate's.
    pub fn words(size: u32) -> impl Iterator<Item = (u32, u32)> + Clone {
        (0..size).step_by(8).map(move |offset| (offset, (size - offset).min(8)))
    }
}

/// How many general and float registers have been handed out, and how many bytes of the stack.
#[derive(Clone, Copy, Default)]
pub(crate) struct Used {
    pub ints: usize,
    pub floats: usize,
    pub stack: u32,
    /// The alignment of those bytes, if it is more than 16.
    pub stack_align: Option<u32>,
}

/// The usual convention: integers and floats each fill their own registers, then the stack.
#[derive(Clone, Copy)]
pub(crate) struct Sequence {
    pub ints: &'static [u8],
    pub floats: &'static [u8],
}

impl Sequence {
    /// The next place for a scalar.
    pub fn next(self, used: &mut Used, kind: Kind) -> Place {
        let (registers, count) = if kind.is_general() {
            (self.ints, &mut used.ints)
        } else {
            (self.floats, &mut used.floats)
        };
        if let Some(&register) = registers.get(*count) {
            *count += 1;
            return Place::Register(register);
        }
        used.stack += 8;
        Place::Stack(used.stack - 8)
    }

    /// Passes a scalar in that place.
    pub fn pass(self, used: &mut Used, kind: Kind) -> Passing {
        Passing::value(kind, self.next(used, kind))
    }

    /// Whether all these scalars would go in registers.
    pub fn has_room(self, mut used: Used, mut kinds: impl Iterator<Item = Kind>) -> bool {
        kinds.all(|kind| matches!(self.next(&mut used, kind), Place::Register(_)))
    }

    /// The registers that are left, and then the address of the rest of the stack.
    pub fn remaining(self, used: Used) -> Vec<(Kind, Place)> {
        let ints = self.ints[used.ints..].iter().map(|&it| (Kind::I64, Place::Register(it)));
        let floats = self.floats[used.floats..].iter().map(|&it| (Kind::F64, Place::Register(it)));
        ints.chain(floats).chain([(Kind::I64, Place::StackAddress(used.stack))]).collect()
    }
}

/// The kind in which a convention that widens its integers passes a scalar.
pub(crate) fn widened(kind: Kind) -> Kind {
    if kind == Kind::I32 { Kind::I64 } else { kind }
}
