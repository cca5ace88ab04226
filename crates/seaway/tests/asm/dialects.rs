//! Symbols, sections and synthetic instructions, with the answers of GNU as and llvm-mc.

use object::read::File;
use object::{
    Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionFlags, SymbolFlags, elf,
};
use seaway::asm::Assembler;

use crate::{assembler, gnu, hex};

fn both(target: &str) -> [Assembler; 2] {
    [assembler(target), gnu(target)]
}

fn inspect<T>(assembler: &Assembler, source: &str, look: impl FnOnce(File) -> T) -> T {
    let object = assembler.object(source).unwrap();
    look(File::parse(object.bytes()).unwrap())
}

/// The symbol that each relocation of a section names, or nothing for a section or a number.
fn relocated(file: &File, section: &str) -> Vec<String> {
    let name = |(_, relocation): (u64, object::Relocation)| match relocation.target() {
        RelocationTarget::Symbol(index) => file.symbol_by_index(index).unwrap().name().unwrap(),
        _ => "",
    };
    file.section_by_name(section).unwrap().relocations().map(name).map(str::to_owned).collect()
}

/// The bytes of the code, and how many warnings there were.
fn code(assembler: &Assembler, source: &str) -> (String, usize) {
    let output = assembler.object(source).unwrap();
    let file = File::parse(output.bytes()).unwrap();
    (hex(file.section_by_name(".text").unwrap().data().unwrap()), output.warnings().len())
}

fn flags(section: object::Section) -> u32 {
    let SectionFlags::Elf { sh_flags } = section.flags() else { unreachable!() };
    sh_flags as u32
}

#[test]
fn a_local_alias_stays_with_this_definition() {
    let source = ".globl f; f: br %r14; .set own, f; jg own; jg f; .data; .quad own, f";
    for assembler in both("s390x") {
        inspect(&assembler, source, |file| {
            assert_eq!(relocated(&file, ".text"), ["f"]);
            assert_eq!(relocated(&file, ".data"), ["", "f"]);
        });
    }
}

#[test]
fn aliases_of_aliases_inherit_type_and_size() {
    let source = ".set c, b; .type b, @function; .set b, a
                  .type a, @gnu_indirect_function; .set a, resolver
                  .type resolver, @function; resolver: br %r14; .size resolver, 2; jg c";
    for assembler in both("s390x") {
        inspect(&assembler, source, |file| {
            for name in ["a", "b", "c"] {
                let symbol = file.symbol_by_name(name).unwrap();
                let SymbolFlags::Elf { st_info, .. } = symbol.flags() else { unreachable!() };
                assert_eq!((st_info, symbol.size()), (elf::STT_GNU_IFUNC, 2), "{name}");
            }
            assert_eq!(relocated(&file, ".text"), ["c"]);
        });
    }
}

#[test]
fn a_retained_section_stands_apart_in_an_object_marked_as_gnu() {
    let source = ".section .a, \"a\"; .byte 1; .section .a, \"aR\"; .byte 2";
    for assembler in both("s390x") {
        let output = assembler.object(source).unwrap();
        assert_eq!(output.bytes()[7], elf::ELFOSABI_GNU);
        let file = File::parse(output.bytes()).unwrap();
        let named = file.sections().filter(|section| section.name() == Ok(".a"));
        let expected = [elf::SHF_ALLOC, elf::SHF_ALLOC | elf::SHF_GNU_RETAIN];
        assert_eq!(named.map(flags).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn names_imply_flags() {
    // The name, what follows it, and the flags from llvm-mc and from GNU as.
    for (name, rest, expected) in [
        (".init", "", [6, 6]),
        (".init.data", ", \"aw\"", [3, 3]),
        (".fini.x", "", [0, 0]),
        (".text.hot", "", [6, 6]),
        (".text.table", ", \"aw\"", [7, 3]),
        (".data1.x", "", [0, 0]),
        (".data.rel.ro", ", \"a\"", [3, 3]),
        (".noinit", "", [0, 3]),
    ] {
        let source = format!(".section {name}{rest}");
        let found = both("sparcv9")
            .map(|it| inspect(&it, &source, |file| flags(file.section_by_name(name).unwrap())));
        assert_eq!(found, expected, "{source}");
    }
    for assembler in both("s390x") {
        inspect(&assembler, ".section .notes, \"a\"", |file| {
            assert_eq!(file.section_by_name(".notes").unwrap().kind(), object::SectionKind::Note);
        });
        assert!(assembler.object(".section .a, \"a\"; .section .a, \"aw\"").is_err());
    }
}

#[test]
fn commons_are_aligned_by_their_size() {
    for assembler in both("sparcv9") {
        let output = assembler.object(".lcomm flag, 1; .lcomm count, 8; .comm shared, 8").unwrap();
        let file =
            object::read::elf::ElfFile64::<object::BigEndian>::parse(output.bytes()).unwrap();
        let value = |name| file.symbol_by_name(name).unwrap().elf_symbol().st_value;
        assert_eq!([value("count"), value("shared")].map(|it| it.get(object::BigEndian)), [8, 8]);
    }
}

#[test]
fn a_wide_fill_has_four_bytes_of_its_value() {
    assert_eq!(code(&gnu("s390x"), ".fill 1, 8, 5"), ("0000000500000000".into(), 1));
    assert_eq!(code(&assembler("bpfel"), ".fill 1, 8, -1"), ("ffffffff00000000".into(), 1));
    assert_eq!(code(&assembler("bpfel"), ".fill 1, 8, 5"), ("0500000000000000".into(), 0));
}

#[test]
fn gnu_as_loads_numbers_its_own_way() {
    for (source, expected, warnings) in [
        ("set -1, %o0", "90103fff", 1),
        ("setsw -0x10000, %o0", "1100003f901a3c00", 0),
        ("setx 0x100000000, %g1, %o0", "90102001912a3020", 0),
        ("setx 0x500000005, %g1, %o0", "82102005901020058328702090120001", 0),
    ] {
        assert_eq!(code(&gnu("sparcv9"), source), (expected.into(), warnings), "{source}");
    }
    assert_eq!(code(&assembler("sparcv9"), "set -1, %o0").0, "113fffff901223ff");
    let branch = inspect(&gnu("sparcv9"), "ba 0x400", |file| relocated(&file, ".text"));
    assert_eq!(branch, [""]);
}

#[test]
fn a_got_operation_names_what_gnu_as_names() {
    let source = "ldx [%l7], %g1, %gdop(shown); ldx [%l7], %g1, %gdop(.Lhidden); shown: .Lhidden:";
    let assembler = gnu("sparcv9").position_independent(true);
    assert_eq!(inspect(&assembler, source, |file| relocated(&file, ".text")), ["shown", ""]);
}

#[test]
fn v8_waits_between_a_comparison_and_its_branch() {
    let source = "fcmps %f0, %f1; fbe 1f; 1:";
    for assembler in both("sparc") {
        assert_eq!(code(&assembler, source), ("81a80a210100000013800001".into(), 1));
    }
    assert_eq!(code(&gnu("sparcv9"), source), ("81a80a2113800001".into(), 0));
}

#[test]
fn a_register_is_no_symbol() {
    for (target, source) in [
        ("bpfel", "r1 = 10 + w3 ll"),
        ("bpfel", "call (r2)"),
        ("nyuzi", "call 4 + s1"),
        ("amdgcn", "v_mov_b32 v0, 1 + v1"),
    ] {
        assert!(assembler(target).object(source).is_err(), "{source}");
    }
    assert!(assembler("bpfel").object("r1 = 8 + var1 ll; r1 = r1x ll").is_ok());
}
