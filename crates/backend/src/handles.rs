//! What stands for the parts of a module or a function. Each knows its owner, so that a stranger
//! is an error and never another part.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::Checks;

/// The identity of a module or of a function's builder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Owner(u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Handle {
    owner: Owner,
    index: u32,
}

impl Owner {
    pub fn new() -> Self {
        static OWNERS: AtomicU64 = AtomicU64::new(0);
        Self(OWNERS.fetch_add(1, Ordering::Relaxed))
    }

    pub fn handle(self, index: usize) -> Handle {
        Handle { owner: self, index: index as u32 }
    }
}

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident $stranger:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub(crate) Handle);

        impl $name {
            #[inline]
            pub(crate) fn index_in(self, owner: Owner) -> Checks<usize> {
                crate::require(self.0.owner == owner, $stranger)?;
                Ok(self.0.index as usize)
            }
        }
    )*};
}

handles! {
    /// A function that a module has declared.
    Function "the function is of another module";
    /// Data that a module has declared.
    Data "the data is of another module";
    /// A struct or a union that a module has laid out.
    Struct "the struct is of another module";
    /// A source file that a module has been shown.
    Source "the source is of another module";
    /// A part of memory that no access of another class touches, the default class included.
    AliasClass "the alias class is of another module";
    /// The result of one step of a function. It is an `I32`, an `I64`, an `F32` or an `F64`.
    Value "the value is of another function";
    /// A run of steps that is entered at its start, and ends in one that leaves it.
    Block "the block is of another function";
    /// What can be set many times, and is zero before that.
    Variable "the variable is of another function";
}

/// Something that has an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// A function.
    Function(Function),
    /// Data.
    Data(Data),
}

impl From<Function> for Symbol {
    fn from(function: Function) -> Self {
        Self::Function(function)
    }
}

impl From<Data> for Symbol {
    fn from(data: Data) -> Self {
        Self::Data(data)
    }
}
