//! Types, signatures and accesses to memory.

use std::fmt;

use seaway_ir::{Kind, Scalar};

use crate::{AliasClass, Checks, Struct};

/// What a value is, what memory holds, or what a function is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// A signed byte. Like the next three it is only in memory and in signatures, and its value
    /// is an `I32`.
    I8,
    /// An unsigned byte.
    U8,
    /// A signed integer of 16 bits.
    I16,
    /// An unsigned one.
    U16,
    /// An integer of 32 bits, whose operations say whether it is signed.
    I32,
    /// One of 64 bits, or an address.
    I64,
    /// A single float.
    F32,
    /// A double.
    F64,
    /// A struct or a union. In a signature it is passed by value, and the value that stands for it
    /// is the address of its bytes.
    Struct(Struct),
}

impl Type {
    pub(crate) fn scalar(self) -> Checks<Scalar> {
        Ok(match self {
            Self::I8 => Scalar::I8,
            Self::U8 => Scalar::U8,
            Self::I16 => Scalar::I16,
            Self::U16 => Scalar::U16,
            Self::I32 => Scalar::I32,
            Self::I64 => Scalar::I64,
            Self::F32 => Scalar::F32,
            Self::F64 => Scalar::F64,
            Self::Struct(_) => return Err("expected a number's type, found a struct's".into()),
        })
    }

    /// The kind of the value that stands for it.
    pub(crate) fn kind(self) -> Kind {
        match self {
            Self::I64 | Self::Struct(_) => Kind::I64,
            Self::F32 => Kind::F32,
            Self::F64 => Kind::F64,
            _ => Kind::I32,
        }
    }

    /// The same, if a value can have just this type.
    pub(crate) fn value_kind(self) -> Checks<Kind> {
        crate::require(self.scalar()?.bytes() >= 4, "a value has at least 32 bits")?;
        Ok(self.kind())
    }

    pub(crate) fn of(kind: Kind) -> Self {
        match kind {
            Kind::I32 => Self::I32,
            Kind::F32 => Self::F32,
            Kind::F64 => Self::F64,
            _ => Self::I64,
        }
    }
}

/// The type of a function, which is called as the target's C compiler would.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub(crate) params: Vec<Type>,
    pub(crate) result: Option<Type>,
    pub(crate) is_variadic: bool,
}

impl Signature {
    /// One with these parameters, and perhaps a result.
    pub fn new(params: impl IntoIterator<Item = Type>, result: Option<Type>) -> Self {
        Self { params: params.into_iter().collect(), result, is_variadic: false }
    }

    /// Lets any number of `I32`, `I64` and `F64` values follow the parameters.
    pub fn variadic(self) -> Self {
        Self { is_variadic: true, ..self }
    }

    /// Each type in it, with a struct as `None`, since each module has its own.
    pub(crate) fn shape(&self) -> impl Iterator<Item = Option<Scalar>> {
        self.params.iter().chain(&self.result).map(|ty| ty.scalar().ok())
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |ty: &Type| ty.scalar().map_or("struct", Scalar::name);
        let params = self.params.iter().map(name).chain(self.is_variadic.then_some("..."));
        write!(f, "({})", Vec::from_iter(params).join(", "))?;
        self.result.iter().try_for_each(|result| write!(f, " -> {}", name(result)))
    }
}

/// How a load or a store touches memory. A [`Type`] will do for a plain one.
///
/// On SPARC, and anywhere if it is atomic, the address must be a multiple of the type's size.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub(crate) ty: Type,
    pub(crate) offset: i32,
    pub(crate) class: Option<AliasClass>,
    pub(crate) order: Order,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Order {
    Plain,
    Volatile,
    Atomic,
}

impl Access {
    /// A plain access, which the optimizer may move, merge or drop.
    pub fn new(ty: Type) -> Self {
        Self { ty, offset: 0, class: None, order: Order::Plain }
    }

    /// Adds so many bytes to the address.
    pub fn offset(self, offset: i32) -> Self {
        Self { offset, ..self }
    }

    /// Promises that the module's code touches these bytes only in this class. Imports may touch
    /// them too. Copies and structs that are passed by value are in the default class.
    pub fn class(self, class: AliasClass) -> Self {
        Self { class: Some(class), ..self }
    }

    /// Has it done just as it is written, in its order among all other accesses.
    pub fn volatile(self) -> Self {
        if self.order < Order::Volatile { Self { order: Order::Volatile, ..self } } else { self }
    }

    /// Makes it atomic and sequentially consistent.
    pub fn atomic(self) -> Self {
        Self { order: Order::Atomic, ..self }
    }
}

impl From<Type> for Access {
    fn from(ty: Type) -> Self {
        Self::new(ty)
    }
}
