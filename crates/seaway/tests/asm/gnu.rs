//! What people write for GNU as. The expected bytes are those of GNU as 2.40.

use object::read::File;
use object::{Architecture, FileFlags, Object, ObjectSection, ObjectSymbol, RelocationFlags};
use seaway::MessageFormat;
use seaway::asm::Assembler;

use crate::{assembler, errors, gnu, hex, target};

/// The bytes of a section, and after a space each relocation's offset, type and addend.
fn section(assembler: &Assembler, source: &str, name: &str) -> String {
    let object = assembler.object(source).unwrap_or_else(|error| panic!("{source}: {error}"));
    let file = File::parse(object.bytes()).unwrap();
    let section = file.section_by_name(name).unwrap();
    let relocations = section.relocations().map(|(offset, it)| {
        let RelocationFlags::Elf { r_type } = it.flags() else { unreachable!() };
        format!(" {offset}:{r_type}{:+}", it.addend())
    });
    hex(section.data().unwrap()) + &relocations.collect::<String>()
}

/// Each line is a source, `|` and its bytes, with a `!` for each warning.
fn check(assembler: &Assembler, cases: &str) {
    for (source, expected) in cases.trim().lines().map(|line| line.rsplit_once('|').unwrap()) {
        let output = assembler.image(source, 0).unwrap_or_else(|error| panic!("{source}: {error}"));
        let found = hex(output.bytes()) + &"!".repeat(output.warnings().len());
        assert_eq!(found, expected.trim(), "{source}");
    }
}

#[test]
fn directives() {
    check(
        &gnu("s390x"),
        r#".dc.b 1; .dc 2; .dc.l 3; .dc.a 4           | 010002000000030000000000000004
           .dcb.w 2, 5; .ds.b 1; .dc.s 1.0            | 00050005003f800000
           .float 0e2, 0e-1.5, 0f1e1                  | 40000000bfc0000041200000
           .string16 "ab"                             | 006100620000
           x = 1; .eqv y, x * 2; x = 3; .byte y       | 06
           .struct 4; a: .space 2; b: .text; .byte b  | 06
           .byte 1 ! 0xfe, ~0x80                      | 017f
           .byte 300                                  | 2c!
           .space -1; .byte 6 / 0                     | 06!!
           .data; .previous .byte 1                   | 01
           x = 1; .byte x; x: .byte x - .             | 0100
           mvcl %r1, %r1                              | 0e11!!
           lr %sp, %f1; bcr later, %r1; later = 8     | 18f10781"#,
    );
    for source in [".byte 300", "mvcl %r1, %r1", ".space -1"] {
        assert!(assembler("s390x").object(source).is_err(), "{source}");
    }
    for source in [".eqv a, b; .eqv b, a; .byte a", ".struct; .quad x", ".reloc 9, R_390_64"] {
        assert!(gnu("s390x").object(source).is_err(), "{source}");
    }
}

#[test]
fn loose_spellings() {
    check(
        &gnu("s390x"),
        r#"a: m: .macro x; .byte \x; .endm m; m 5; .byte a, m  | 050000
           .byte [1 + 2] * 3                                   | 09
           .byte 1; .p2align 1,,; .byte 2; .balign 4,; .space  | 01070200
           .ascii "a",; .fill 2,,5                             | 61
           .byte "a""\n"                                       | 61225c6e
           .if a != b && c == c; .byte 1; .endif               | 01
           lr x, y; l x, 4(y, z); l 1, 0(z); x = 1; y = 2; z = 13 | 18125812d0045810d000"#,
    );
    assert!(gnu("s390x").object("lr x, 1; x = 16").is_err());
    assert!(assembler("s390x").object(".if a != b; .endif").is_err());
}

#[test]
fn what_is_left_to_the_linker() {
    for (source, expected) in [
        (".long x + 1; .weak x; x = 5", "00000000 0:4+1"),
        (".globl a; .set a, b + 4; .long a", "00000000 0:4+4"),
        ("brasl 14, f + 4@plt; larl 1, f - 8@got", "c0e500000000c01000000000 2:20+6 8:26-6"),
    ] {
        assert_eq!(section(&gnu("s390x"), source, ".text"), expected, "{source}");
    }
}

#[test]
fn a_version_is_as_visible_as_its_symbol_was_declared() {
    let source = ".globl f; f: .symver f, f@@V2, local; .symver f, f@V1";
    let object = gnu("s390x").object(source).unwrap();
    let file = File::parse(object.bytes()).unwrap();
    let is_global = |name| file.symbol_by_name(name).unwrap().is_global();
    assert_eq!(["f", "f@@V2", "f@V1"].map(is_global), [false, true, true]);
}

#[test]
fn literal_pools() {
    let source = "l 1, 5:lit4(13); ic 2, -1:lit1(13); l 3, 5:lit4(13); lg 4, x + 1:lit8(13); .ltorg
                  lh 1, x@got:lit2(13); .ltorg; .ltorg";
    assert_eq!(
        section(&gnu("s390x"), source, ".text"),
        "5810d0004320d0045830d000e340d005000400000005ff00000000000000004810d0000000 23:22+1 35:15+0"
    );
    let said = errors("s390x", "nopr\nl 1, 5:lit4(13)", MessageFormat::Short);
    assert!(said.starts_with("t.s:2:6: error: no `.ltorg`"), "{said}");
}

#[test]
fn stabs() {
    let source = r#"nop; .stabs "a.c", 100, 0, 2, 1f; 1: .stabn 68, 0, 7, 9; .stabd 68, 1, -3"#;
    assert_eq!(section(&gnu("sparcv9"), source, ".stabstr"), "00742e7300612e6300");
    let entries = [
        "000000010000000300000009",
        "000000056400000200000000",
        "000000004400000700000009",
        "000000004401fffd00000000",
    ];
    assert_eq!(section(&gnu("sparcv9"), source, ".stab"), entries.concat() + " 20:23+4 44:23+4");
    for name in [".stab", ".stabstr"] {
        let source = format!(".section {name}, \"\", @nobits; .stabd 1, 2, 3; .stabd 1, 2, 3");
        assert!(gnu("sparcv9").object(source).is_err());
    }
}

#[test]
fn labels_in_an_unwind_table() {
    let source = ".long a, b - a
                  .cfi_startproc; nopr; .cfi_label a; .cfi_def_cfa_offset 200; nopr; .cfi_label b
                  .cfi_endproc";
    assert_eq!(section(&gnu("s390x"), source, ".text"), "000000000000000407000700 0:4+42");
    assert_eq!(&section(&gnu("s390x"), source, ".eh_frame")[2 * 41..2 * 46], "420ec80142");
}

#[test]
fn each_subsection_has_its_frame() {
    let source = ".cfi_startproc; nopr; .subsection 1; .cfi_startproc; nop; .cfi_endproc
                  .previous; nopr; nopr; .cfi_endproc";
    assert!(section(&gnu("s390x"), source, ".eh_frame").ends_with(" 32:5+6 56:5+0"));
}

#[test]
fn riscv_is_compressed_by_its_spelling() {
    check(&gnu("riscv64"), "ret; csrr a0, sptbr | 6780000073250018");
    let compressing = gnu("riscv64/rv64gc");
    for (source, expected) in [
        ("li a0, 1; li a0, 0x1001", "054505650525"),
        ("li a0, 0x100000001", "1b05100002150505"),
        ("add a0, zero, a1; add a0, a1, zero", "2e8533850500"),
        ("jr t0; jr 0(t0); mv a0, zero", "82826780020013050000"),
        ("lui a0, %hi(0x1000)", "37150000"),
        ("call t0, f", "17030000e7020300 0:19+0"),
        (".globl g; g: beqz a0, g", "01c1 0:44+0"),
        ("beqz a0, outside", "631405006f000000 4:17+0"),
    ] {
        assert_eq!(section(&compressing, source, ".text"), expected, "{source}");
    }
}

#[test]
fn a_variant_convention_is_marked() {
    let object = gnu("riscv64").object(".variant_cc f; .hidden f; f: ret").unwrap();
    let flags = File::parse(object.bytes()).unwrap().symbol_by_name("f").unwrap().flags();
    assert!(matches!(flags, object::SymbolFlags::Elf { st_other: 0x82, .. }));
}

#[test]
fn sparc_spellings() {
    check(
        &gnu("sparcv9"),
        "srln %o0, 1, %o0            | 91323001
         add 1, %o0, %o1             | 92022001
         btst %o0, %o1               | 808a0009
         ldda [%o0] #ASI_BLK_P, %d0  | c19a1e00
         rdhpr %hpstate, %o0         | 91480000",
    );
    check(&gnu("sparc/v8"), "srln %o0, 1, %o0 | 91322001 \n and %o1, 0xffffff80, %o3 | 960a7f80");
}

#[test]
fn an_object_is_v8plus_only_if_its_code_is() {
    for (source, expected) in [
        ("faddd %f0, %f2, %f4; rd %asr2, %o0", Architecture::Sparc),
        ("faddd %f0, %f2, %f32", Architecture::Sparc32Plus),
        ("rd %ccr, %o0", Architecture::Sparc32Plus),
        ("ldx [%o0], %o0", Architecture::Sparc32Plus),
    ] {
        let object = gnu("sparc/v8plusa").object(source).unwrap();
        assert_eq!(File::parse(object.bytes()).unwrap().architecture(), expected, "{source}");
    }
}

#[test]
fn bpf_in_both_spellings() {
    for (ours, kernels) in [
        ("mov32 %r1, -1", "w1 = -1"),
        ("neg %r2", "r2 = -r2"),
        ("endbe %r1, 16", "r1 = be16 r1"),
        ("movs %r1, %r2, 8", "r1 = (s8)r2"),
        ("ldxh %r1, [%fp+-8]", "w1 = *(u16 *)(r10 - 8)"),
        ("stw [%r1], 7", "*(u32 *)(r1 + 0) = 7"),
        ("xadddw [%r1+8], %r2", "lock *(u64 *)(r1 + 8) += r2"),
        ("afor [%r1+8], %r2", "r2 = atomic_fetch_or((u64 *)(r1 + 8), r2)"),
        ("jsgt %r1, 5, 1f ; comment\n1: exit", "if r1 s> 5 goto +0; exit"),
        ("lddw %r1, %map_fd(2)", "ld_pseudo r1, 1, 2"),
    ] {
        let [ours, kernels] = [ours, kernels].map(|text| gnu("bpfel").image(text, 0).unwrap());
        assert_eq!(ours.bytes(), kernels.bytes());
    }
}

#[test]
fn a_stated_relocation() {
    let object = gnu("s390x").object("nopr; .reloc 1f, R_390_16, x + 4; 1: nopr").unwrap();
    let file = File::parse(object.bytes()).unwrap();
    let (offset, it) = file.section_by_name(".text").unwrap().relocations().next().unwrap();
    assert_eq!((offset, it.flags(), it.addend()), (2, RelocationFlags::Elf { r_type: 3 }, 4));
}

#[test]
fn a_common_that_is_used_is_aligned() {
    let object = assembler("s390x").object(".lcomm a, 3; .lcomm b, 10; larl %r1, b").unwrap();
    assert_eq!(File::parse(object.bytes()).unwrap().symbol_by_name("b").unwrap().address(), 8);
}

#[test]
fn local_commons_are_aligned_by_size() {
    let sizes = [1, 3, 1, 5, 7, 2, 9, 6, 17];
    let lines = sizes.iter().enumerate().map(|(n, size)| format!(".lcomm x{n}, {size}\n"));
    let object = gnu("s390x").object(lines.collect::<String>()).unwrap();
    let file = File::parse(object.bytes()).unwrap();
    let places = (0..sizes.len()).map(|n| file.symbol_by_name(&format!("x{n}")).unwrap().address());
    assert_eq!(places.collect::<Vec<_>>(), [0, 2, 5, 8, 16, 24, 32, 44, 56]);
}

#[test]
fn unwinding_rules_are_unsigned_where_they_can_be() {
    let rules = ".cfi_val_offset 15, -160; .cfi_val_offset 15, 8; .cfi_offset 70, -8";
    let source = format!(".cfi_startproc; nopr; {rules}; .cfi_endproc");
    let object = gnu("s390x").object(source).unwrap();
    let file = File::parse(object.bytes()).unwrap();
    let table = hex(file.section_by_name(".eh_frame").unwrap().data().unwrap());
    assert!(table.contains("42140f14150f7f054601"), "{table}");
}

#[test]
fn an_object_of_31_bits() {
    let assembler =
        Assembler::new(target("s390x").with_gnu_option("-m31").unwrap()).gnu_dialect(true);
    let source = ".cfi_startproc; .long 7; .cfi_offset %r14, -40; .cfi_endproc";
    for (mode, e_flags) in [("esa", 0), ("zarch", 1)] {
        let object = assembler.object(format!(".machinemode {mode}; {source}")).unwrap();
        let file = File::parse(object.bytes()).unwrap();
        let bytes = |name| hex(file.section_by_name(name).unwrap().data().unwrap());
        assert!(!file.is_64());
        assert_eq!(file.flags(), FileFlags::Elf { os_abi: 0, abi_version: 0, e_flags });
        assert_eq!(bytes(".text"), "00000007");
        assert_eq!(
            bytes(".eh_frame"),
            "0000001000000000017a5200017c0e011b0c0f600000001000000018000000000000000400448e0a"
        );
    }
}

#[test]
fn several_sources_are_one_text() {
    let assembler =
        gnu("s390x").preceded_by("first.s", "n = 7\n.print \"hello\"").list_source(true);
    let output = assembler.object("top: .byte n\n").unwrap();
    assert_eq!(output.printed(), "hello\n");
    assert!(output.listing().contains("   1 0000 07       \ttop: .byte n\n"));
}

#[test]
fn errors_follow_the_preprocessor() {
    let message = errors("s390x", "# 40 \"entry.S\"\nnopr\nbad\n", MessageFormat::Short);
    assert!(message.starts_with("entry.S:41:1:"), "{message}");
}

#[test]
fn a_mapped_file_gives_the_same_object_and_errors() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let source = "j far # \u{20ac}\u{20ac}\u{20ac}\n".to_owned()
        + &".quad 1, 2, 3, 4 # \u{20ac}\n".repeat(40_000);
    std::fs::write(&file, &source).unwrap();
    #[allow(unsafe_code, reason = "a file is mapped")]
    // SAFETY: the file is this test's own.
    let assemble = || unsafe { gnu("s390x").object_of_file(&file) };
    let mapped = assemble().unwrap();
    assert!(mapped.bytes() == gnu("s390x").object(&source).unwrap().bytes());
    let code =
        File::parse(mapped.bytes()).unwrap().section_by_name(".text").unwrap().data().unwrap();
    assert_eq!((code.len(), code[0], code[code.len() - 1]), (4 + 32 * 40_000, 0xa7, 4));
    std::fs::write(&file, source + "far:").unwrap();
    assert!(assemble().unwrap_err().to_string().contains(":1:3"));
}
