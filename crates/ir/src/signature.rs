//! How a function is called: what it takes and gives, as a platform's C convention sees it.

use std::ops::Range;

use cranelift_entity::entity_impl;
use smallvec::SmallVec;

use crate::{Kind, Layout, Scalar};

/// Names the signature of a call in its graph.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SignatureId(u32);
entity_impl!(SignatureId, "signature");

/// Names an [`Aggregate`] in its module.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AggregateId(u32);
entity_impl!(AggregateId, "type");

/// The type of a function, or of a call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The parameters; for a call, all its arguments.
    pub params: SmallVec<[AbiType; 4]>,
    /// The results. C has at most one, and every target has room for two.
    pub results: SmallVec<[AbiType; 2]>,
    /// Whether some arguments are variable.
    pub arity: Arity,
    /// What the function may count on.
    pub convention: Convention,
    /// Once its places are [assigned](AbiType::Placed): what the address of the arguments on the
    /// stack must be a multiple of, if that is more than the stack's own alignment.
    pub stack_align: Option<u32>,
}

impl Signature {
    /// A C function that takes and gives plain values.
    pub fn new(
        params: impl IntoIterator<Item = Kind>,
        results: impl IntoIterator<Item = Kind>,
    ) -> Self {
        Self {
            params: params.into_iter().map(AbiType::Value).collect(),
            results: results.into_iter().map(AbiType::Value).collect(),
            ..Self::default()
        }
    }

    /// The parameters, and then the results.
    pub fn all(&self) -> impl Iterator<Item = AbiType> {
        self.params.iter().chain(&self.results).copied()
    }
}

/// Which arguments a C prototype would name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Arity {
    /// All.
    #[default]
    Fixed,
    /// So many.
    Variadic(u32),
    /// For a call, it is not known. It passes its arguments so that either sort of callee works.
    Unprototyped,
}

/// What a function may count on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Convention {
    /// Nothing: it is a plain C function.
    #[default]
    C,
    /// A register holds the [context](crate::context). The function checks its stack, and a trap
    /// returns to the host. Only such a function, or the start of a run, can call it.
    Context,
}

/// One parameter or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AbiType {
    /// A value as it is. A convention that widens a 32-bit integer takes it as signed.
    Value(Kind),
    /// A 32-bit integer of which only the bits of this narrower one count.
    Narrow(Scalar),
    /// A closure's environment: a 64-bit integer that C functions do not see.
    Environment,
    /// A struct or union by value. In the graph it is the address of its bytes.
    Aggregate(AggregateId),
    /// A value in a certain place, as a target's ABI lowering leaves it.
    Placed(Kind, Place),
}

impl AbiType {
    /// The kind of the node that stands for it.
    pub fn kind(self) -> Kind {
        match self {
            Self::Value(kind) | Self::Placed(kind, _) => kind,
            Self::Narrow(_) => Kind::I32,
            Self::Environment | Self::Aggregate(_) => Kind::I64,
        }
    }
}

/// Where an argument or a result is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// In the register of this number, as the caller knows it. The kind tells the class.
    Register(u8),
    /// At this offset among the arguments on the stack.
    Stack(u32),
    /// For a parameter: it is the address of that offset.
    StackAddress(u32),
}

/// A struct or union, as far as a calling convention looks into it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Aggregate {
    /// Its size and alignment.
    pub layout: Layout,
    /// The scalars in it, however deeply nested. `None` if they are not known, or if more than two
    /// reach beyond [`MAX_DESCRIBED`](Self::MAX_DESCRIBED) bytes.
    pub fields: Option<Vec<Field>>,
}

impl Aggregate {
    /// No convention passes a larger aggregate in registers, unless all but two scalars are padding.
    pub const MAX_DESCRIBED: u32 = 32;

    /// One that has no members yet.
    pub fn empty(align: u32) -> Self {
        Self { layout: Layout { size: 0, align }, fields: Some(Vec::new()) }
    }

    /// A scalar, as a member of another.
    pub fn of(scalar: Scalar) -> Self {
        let field = Field {
            offset: 0,
            scalar,
            is_in_union: false,
            is_in_array: false,
            is_in_padded: false,
            is_in_odd: false,
        };
        Self {
            layout: Layout { size: scalar.bytes(), align: scalar.bytes() },
            fields: Some(vec![field]),
        }
    }

    /// Adds so many of a member at the first offset from `after` that C allows. Gives their bytes,
    /// unless those end at 2 GiB or later.
    pub fn add(
        &mut self,
        member: &Self,
        count: u32,
        after: u32,
        is_in_union: bool,
    ) -> Option<Range<u32>> {
        let Layout { size, align } = member.layout;
        let start = after.checked_next_multiple_of(align)?;
        let end = count.checked_mul(size)?.checked_add(start).filter(|&end| end < 1 << 31)?;
        self.layout =
            Layout { size: self.layout.size.max(end), align: self.layout.align.max(align) };
        match (&mut self.fields, &member.fields) {
            (Some(_), Some(inner)) if inner.is_empty() => {}
            (Some(all), Some(inner))
                if end <= Self::MAX_DESCRIBED || all.len() + count as usize * inner.len() <= 2 =>
            {
                let is_padded = !Field::fill(inner, size);
                for offset in (start..end).step_by(size.max(1) as usize) {
                    for field in inner {
                        let placed = Field {
                            offset: offset + field.offset,
                            is_in_union: field.is_in_union || is_in_union,
                            is_in_array: field.is_in_array || count != 1,
                            is_in_padded: field.is_in_padded || is_padded,
                            is_in_odd: field.is_in_odd || !(end - start).is_power_of_two(),
                            ..*field
                        };
                        // Unions of unions would else have ever more of the same.
                        all.extend((!all.contains(&placed)).then_some(placed));
                    }
                }
            }
            (all, _) => *all = None,
        }
        Some(start..end)
    }

    /// Ends it, with a size that is a multiple of its alignment.
    pub fn pad(&mut self) {
        self.layout.size = self.layout.size.next_multiple_of(self.layout.align);
    }
}

/// A scalar in an [`Aggregate`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// Where it is, in bytes.
    pub offset: u32,
    /// What it is.
    pub scalar: Scalar,
    /// Whether it lies in a union.
    pub is_in_union: bool,
    /// Whether it lies in an array.
    pub is_in_array: bool,
    /// Whether it lies in a member that has padding.
    pub is_in_padded: bool,
    /// Whether it lies in a member whose size is no power of two.
    pub is_in_odd: bool,
}

impl Field {
    /// Whether some fields leave no padding in so many bytes.
    pub fn fill(fields: &[Self], size: u32) -> bool {
        let holds =
            |field: &Self, at| (field.offset..field.offset + field.scalar.bytes()).contains(&at);
        (0..size).all(|at| fields.iter().any(|field| holds(field, at)))
    }

    /// Whether it is a float that lies in nothing but structs.
    pub fn is_plain_float(&self) -> bool {
        self.scalar.kind().is_float() && !self.is_in_union && !self.is_in_array
    }
}
