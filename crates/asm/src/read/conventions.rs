//! The type and flags that a section gets from its name, and from what `.section` says of it.
//!
//! [`Section::named`] knows the names on which GNU as and llvm-mc agree. Here is the rest.

use seaway_object::Section;
use seaway_object::elf::{
    SHF_ALLOC, SHF_EXCLUDE, SHF_EXECINSTR, SHF_GNU_RETAIN, SHF_LINK_ORDER, SHF_MERGE, SHF_STRINGS,
    SHF_WRITE, SHT_FINI_ARRAY, SHT_INIT_ARRAY, SHT_NOBITS, SHT_NOTE, SHT_PREINIT_ARRAY,
    SHT_PROGBITS,
};

/// What follows the name in a `.section`.
#[derive(Clone, Copy, Default)]
pub struct Description {
    pub kind: Option<u32>,
    pub flags: u32,
    pub entry_size: u64,
}

impl Description {
    /// Whether it says nothing against a section that is there already.
    pub fn agrees_with(self, wanted: &Section, existing: &Section) -> bool {
        (self.kind.is_none() || wanted.kind == existing.kind)
            && (self.flags == 0 || wanted.flags == existing.flags)
            && (self.flags & SHF_MERGE == 0 || wanted.entry_size == existing.entry_size)
    }
}

/// Whether a name has a meaning of its own, so that assemblers forgive a wrong description.
pub fn is_special(name: &str) -> bool {
    let Section { kind, flags, .. } = gnu_default(name);
    (kind, flags) != (SHT_PROGBITS, 0)
        || [".debug", ".comment", ".note"].iter().any(|start| name.starts_with(start))
}

/// The section that llvm-mc makes.
pub fn llvm_section(name: &str, written: Description) -> Section {
    let mut section = Section::named(name);
    match name {
        ".note.GNU-stack" => section.kind = SHT_NOTE,
        ".gcc_except_table" => section.flags = SHF_ALLOC,
        ".debug_str" | ".debug_line_str" => {
            section.flags = SHF_MERGE | SHF_STRINGS;
            section.entry_size = 1;
        }
        _ => {}
    }
    section.kind = written.kind.unwrap_or(section.kind);
    section.flags |= written.flags;
    section.entry_size = section.entry_size.max(written.entry_size);
    section
}

/// The section that GNU as makes.
pub fn gnu_section(name: &str, written: Description, in_group: bool, address_size: u8) -> Section {
    let mut section = gnu_default(name);
    if matches!(section.kind, SHT_INIT_ARRAY | SHT_FINI_ARRAY | SHT_PREINIT_ARRAY) {
        // Old compilers call these `@progbits`, which would keep their functions from being run.
        section.entry_size = address_size.into();
    } else {
        section.kind = written.kind.unwrap_or(section.kind);
        section.entry_size = written.entry_size;
    }
    // Flags that go against the name's own replace them.
    let mut neutral = SHF_LINK_ORDER | SHF_GNU_RETAIN | SHF_EXCLUDE;
    if name.matches('.').count() > 1 {
        neutral |= SHF_MERGE | SHF_STRINGS;
    }
    let is_replaced = in_group || written.flags & !(section.flags | neutral) != 0;
    section.flags = written.flags | if is_replaced { 0 } else { section.flags };
    section
}

fn gnu_default(name: &str) -> Section {
    const DATA: u32 = SHF_ALLOC | SHF_WRITE;
    let is_in = |family: &str| {
        name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let (kind, flags) = match name {
        ".got" => (SHT_PROGBITS, DATA),
        ".plt" => (SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR),
        ".persistent.bss" => (SHT_NOBITS, DATA),
        _ if [".noinit", ".gnu.linkonce.b", ".gnu.linkonce.n"].into_iter().any(is_in) => {
            (SHT_NOBITS, DATA)
        }
        _ if is_in(".persistent") || is_in(".gnu.linkonce.p") => (SHT_PROGBITS, DATA),
        _ if name.starts_with(".gnu.lto_") => (SHT_PROGBITS, SHF_EXCLUDE),
        _ => return Section::named(name),
    };
    Section { kind, flags, ..Section::named(name) }
}
