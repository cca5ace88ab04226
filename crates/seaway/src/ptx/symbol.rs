//! The module-level names of a module.

use std::fmt;
use std::ops::Range;

use seaway_ptx::{self as internal, SymbolId};

use crate::Error;

/// A kernel, function or variable of a [`Module`](super::Module).
#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    module: &'a internal::Module,
    id: SymbolId,
}

impl<'a> Symbol<'a> {
    pub(super) fn new(module: &'a internal::Module, id: SymbolId) -> Self {
        Self { module, id }
    }

    /// The name as PTX spells it.
    pub fn name(self) -> &'a str {
        &self.module[self.id].name
    }

    /// The name as it was in C++ or Rust, if it is a mangled one.
    pub fn demangled(self) -> Option<String> {
        internal::demangle(self.name())
    }

    /// What the name stands for.
    pub fn kind(self) -> Kind {
        match self.module[self.id].kind {
            internal::Kind::Kernel => Kind::Kernel,
            internal::Kind::Function => Kind::Function,
            internal::Kind::Variable => Kind::Variable,
        }
    }

    /// How linking treats the name.
    pub fn linkage(self) -> Linkage {
        match self.module[self.id].linkage {
            internal::Linkage::Unstated if self.kind() == Kind::Kernel => Linkage::Visible,
            internal::Linkage::Unstated => Linkage::Private,
            internal::Linkage::Visible => Linkage::Visible,
            internal::Linkage::Weak => Linkage::Weak,
            internal::Linkage::Common => Linkage::Common,
            internal::Linkage::Extern => Linkage::Extern,
        }
    }

    /// Whether the module defines the symbol, and does not only declare it.
    pub fn is_defined(self) -> bool {
        self.module[self.id].is_defined()
    }

    /// A variable's state space, such as `.global`.
    pub fn space(self) -> Option<&'a str> {
        self.module.space(self.id)
    }

    /// The bytes that a variable occupies, or the bytes of PTX in a function's definition.
    ///
    /// A prototype, an alias, a texture and an array of unknown length have none.
    pub fn size(self) -> Option<u64> {
        self.module.size(self.id)
    }

    /// The function that this one stands for, if an `.alias` defines it.
    pub fn alias_of(self) -> Option<Self> {
        self.module.alias_of(self.id).map(|id| Self { id, ..self })
    }

    /// The symbols that this one's body, initializer or alias names, sorted by name.
    pub fn uses(self) -> Result<Vec<Self>, Error> {
        Ok(self.siblings(self.module.named_by(self.id)?))
    }

    /// The symbols that this one uses, those that they use, and so on, sorted by name.
    ///
    /// It is among them itself only if one of them names it.
    pub fn reaches(self) -> Result<Vec<Self>, Error> {
        Ok(self.siblings(self.module.reached_from(&[self.id])?))
    }

    /// Each token that names the symbol, as a range of [`Module::as_bytes`](super::Module::as_bytes).
    pub fn mentions(self) -> Result<Vec<Range<usize>>, Error> {
        Ok(self.module.mentions(self.id)?.into_iter().map(|span| span.range()).collect())
    }

    fn siblings(self, ids: Vec<SymbolId>) -> Vec<Self> {
        ids.into_iter().map(|id| Self { id, ..self }).collect()
    }
}

impl fmt::Debug for Symbol<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Symbol").field(&self.name()).finish()
    }
}

/// What a [`Symbol`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// An `.entry`.
    Kernel,
    /// A `.func`.
    Function,
    /// A variable in any state space, or a texture, sampler or surface.
    Variable,
}

impl Kind {
    /// `entry`, `func` or `variable`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Kernel => "entry",
            Self::Function => "func",
            Self::Variable => "variable",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// How linking treats a [`Symbol`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Linkage {
    /// No other module can name it.
    Private,
    /// `.visible`, as every kernel is that states nothing else.
    Visible,
    /// `.weak`: any other definition displaces it.
    Weak,
    /// `.common`: a strong or larger definition displaces it.
    Common,
    /// `.extern`: defined elsewhere.
    Extern,
}

impl Linkage {
    /// The variant's name in lower case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Private => "private",
            Self::Visible => "visible",
            Self::Weak => "weak",
            Self::Common => "common",
            Self::Extern => "extern",
        }
    }
}

impl fmt::Display for Linkage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
