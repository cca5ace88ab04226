//! Relocatable objects: sections, symbols and relocations, with their ELF and DWARF forms.
//!
//! This crate is internal to Seaway and may change in any release; use the crate `seaway`.
//! It names no architecture: each one describes itself with a [`Format`].
//!
//! ```
//! use seaway_object::{Binding, Endian, Format, Object, Place, Section, Symbol, elf};
//!
//! let mut object = Object::new(Format::new(elf::EM_X86_64, 8, Endian::Little, |_| None));
//! let text = object.add_section(Section { bytes: vec![0xc3], ..Section::named(".text") });
//! object.add_symbol(Symbol {
//!     binding: Binding::Global,
//!     kind: elf::STT_FUNC,
//!     size: 1,
//!     ..Symbol::new("nothing", Place::Section(text), 0)
//! });
//! assert!(object.to_elf()?.starts_with(b"\x7fELF"));
//! # Ok::<(), seaway_object::Error>(())
//! ```

pub mod btf;
pub mod dwarf;
mod format;
mod model;
mod relax;
mod triple;
mod write;

pub use format::{Datum, Endian, Format};
pub use model::{
    Binding, Group, GroupId, Object, Place, Relocation, Section, SectionId, Symbol, SymbolId,
    Target,
};
/// The constants of the ELF specification and of its processor supplements.
pub use object::elf;
pub use relax::{Fragments, relax};
pub use triple::System;

/// Why an object cannot be written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A table needs a relocation that the architecture lacks.
    #[error("this target has no relocation for {0}")]
    NoRelocation(Datum),
    /// A pointer in an unwind table has an encoding that linkers do not read.
    #[error("pointer encoding {0:#x} is not supported")]
    PointerEncoding(u8),
    /// An unwind rule cannot be expressed with the architecture's alignment factors.
    #[error("frame offset {0} is not a multiple of {1}")]
    FrameOffset(i64, u8),
    /// A zero byte would end the name early in its string table.
    #[error("the name {0:?} holds a zero byte")]
    ZeroInName(String),
    /// A triple names a system or an ABI other than those that Seaway follows.
    #[error("`{triple}` names a system or an ABI that is not supported; there is {supported}")]
    ForeignTriple {
        /// What was asked for.
        triple: String,
        /// What there is for the architecture.
        supported: String,
    },
    /// The ELF writer refused the object.
    #[error("cannot write the object: {0}")]
    Elf(#[from] object::write::Error),
}
