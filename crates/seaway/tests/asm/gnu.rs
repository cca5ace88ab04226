//! What people write for GNU as. The expected bytes are those of GNU as 2.40.

use object::read::File;
use object::{Architecture, FileFlags, Object, ObjectSection, ObjectSymbol, RelocationFlags};
use seaway::MessageFormat;
use seaway::asm::Assembler;

use crate::{assembler, errors, hex, target};

fn gnu(target: &str) -> Assembler {
    assembler(target).gnu_dialect(true)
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
