//! ELF objects, as their listings and another reader show them.

use insta::assert_snapshot;
use object::{Object, ObjectSection, ObjectSymbol, RelocationFlags, elf};
use seaway::asm::{Assembler, list_elf};

use crate::{assembler, data_path};

pub fn sample(target: &str) -> Vec<u8> {
    let source = std::fs::read(data_path(&format!("{target}.s"))).unwrap();
    assembler(target).object(source).unwrap().into_bytes()
}

/// The type of each relocation of the code.
fn relocation_types(assembler: Assembler, source: &str) -> Vec<u32> {
    let object = assembler.object(source).unwrap();
    let file = object::read::File::parse(object.bytes()).unwrap();
    let kind = |(_, relocation): (u64, object::Relocation)| match relocation.flags() {
        RelocationFlags::Elf { r_type } => r_type,
        _ => unreachable!(),
    };
    file.section_by_name(".text").unwrap().relocations().map(kind).collect()
}

#[test]
fn listings() {
    let list = |target: &str| list_elf(&format!("{target}.o"), &sample(target), None).unwrap();
    assert_snapshot!(["bpfel", "nyuzi", "s390x", "sparcv9"].map(list).join("\n"));
}

#[test]
fn sections_and_symbols() {
    let object = sample("s390x");
    let file = object::read::File::parse(&*object).unwrap();
    let symbol = |name| file.symbol_by_name(name).unwrap();
    assert!(symbol("bump").is_global() && symbol("report").is_undefined());
    assert_eq!((symbol("bump").size(), symbol("count").kind()), (30, object::SymbolKind::Tls));
    assert!(file.symbol_by_name(".Ldone").is_none());
    for name in [".eh_frame", ".debug_line", ".tbss"] {
        assert!(file.section_by_name(name).unwrap().size() > 0, "{name}");
    }
}

#[test]
fn sparc_pic_goes_through_the_got() {
    use elf::*;
    let source = "sethi %hi(_GLOBAL_OFFSET_TABLE_-4), %l7; sethi %hi(x), %g1; or %g1, %lo(x), %g1
                  ld [%l7 + x], %g1; call f; 1: mov 2f - 1b, %g1; 2:";
    let plain = [R_SPARC_HI22, R_SPARC_HI22, R_SPARC_LO10, R_SPARC_13, R_SPARC_WDISP30];
    assert_eq!(relocation_types(assembler("sparcv9"), source), plain);
    let pic = [R_SPARC_PC22, R_SPARC_GOT22, R_SPARC_GOT10, R_SPARC_GOT13, R_SPARC_WPLT30];
    assert_eq!(relocation_types(assembler("sparcv9").position_independent(true), source), pic);
}

/// GNU as writes this too. llvm-mc writes `%lo(x + 4)`, which is 1024 off where that carries.
#[test]
fn an_offset_after_lo_has_a_relocation_of_its_own() {
    let types = relocation_types(assembler("sparcv9"), "st %g2, [%g1 + %lo(x) + 4]");
    assert_eq!(types, [4 << 8 | elf::R_SPARC_OLO10]);
}

#[test]
fn gnu_as_chooses_some_relocations_of_its_own() {
    use elf::*;
    let gnu = |target| assembler(target).gnu_dialect(true).position_independent(true);
    let source = ".uaword x; call 1f; .section .text.cold; 1:";
    assert_eq!(relocation_types(gnu("sparcv9"), source), [R_SPARC_UA32, R_SPARC_WDISP30]);
    let source = "larl %r12, _GLOBAL_OFFSET_TABLE_";
    assert_eq!(relocation_types(gnu("s390x"), source), [R_390_GOTPCDBL]);
}
