//! What statements mean: expressions, data, macros, and each architecture's own syntax.

use crate::{assembler, hex};

/// Checks the image of each source, at address 0x1000.
#[track_caller]
fn check(target: &str, cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        let image =
            assembler(target).image(source, 0x1000).unwrap_or_else(|e| panic!("{source}: {e}"));
        assert_eq!(hex(image.bytes()), expected.replace(' ', ""), "{source}");
    }
}

#[test]
fn expressions() {
    check(
        "s390x",
        &[
            (
                ".byte 1 | 2 + 4, 2 + 3 * 4, 1 << 2 + 1, -1 >> 60, 7 % 4, ~0, !0",
                "07 0e 05 0f 03 ff 01",
            ),
            (".byte 1 < 2, 2 < 1, 1 && 2, 0 || 0, 1 == 1 && 2 != 2", "ff 00 01 00 00"),
            (r".byte 0x10, 010, 0b11, 'a', '\n'", "10 08 03 61 0a"),
            ("a: .long ., b - a, b; b:", "00001000 0000000c 0000100c"),
            (".set n, 1; .byte n, late; n = n + 1; .byte n; .equ late, 9", "01 09 02"),
            ("\"a b\": .short \"a b\"", "1000"),
        ],
    );
}

#[test]
fn data_and_gaps() {
    check(
        "s390x",
        &[
            (
                ".short -2; .word 3; .quad 1; .octa 2",
                "fffe 0003 0000000000000001 00000000000000000000000000000002",
            ),
            (".float 1.5; .double -0.25", "3fc00000 bfd0000000000000"),
            (r#".ascii "a\x42\103"; .asciz "é""#, "61 42 43 c3a9 00"),
            (".base64 \"AQID/w==\"", "010203ff"),
            (
                "a: c = a + 1; .rept c - a; .byte 1; .endr; c = c + 1; .rept c - a; .byte 2; .endr",
                "01 0202",
            ),
            (".uleb128 300; .sleb128 -129", "ac02 ff7e"),
            ("a: .uleb128 b - a; .fill 2, 2, 0x0102; b: .space 2, 7", "05 0102 0102 0707"),
            (".byte 1; .balign 4, 0xaa; .byte 2; .p2align 3,, 1; .org 7, 5", "01aaaaaa 020505"),
            ("br %r14; .align 8", "07fe 070707070707"),
        ],
    );
    check(
        "sparc",
        &[(
            "retl; .align 16; .half 1; .nword 2",
            "81c3e008 01000000 01000000 01000000 0001 00000002",
        )],
    );
}

#[test]
fn subsections_are_joined_in_order() {
    check(
        "s390x",
        &[
            (".byte 1; .subsection 2; .byte 4; .text 1; .byte 3; .text; .byte 2", "01 02 03 04"),
            (
                ".byte 2; .balign 4, 0; a: .subsection -1; .byte a - .; .previous; .byte 3",
                "08 070707 02000000 03",
            ),
        ],
    );
}

/// llvm-mc takes each of these for a jump, and writes over the bytes two further on.
#[test]
fn small_bpf_data_may_wait_for_a_label() {
    check(
        "bpfel",
        &[
            (
                "1: .byte 1f - 1b, 2f - 1b; 1: .byte 1f - 1b, 0, 0; 2: 1: .byte 2b - 1b",
                "02 05 03 00 00 00",
            ),
            (".byte 1, ahead; .short ahead; .set ahead, 77", "01 4d 4d00"),
        ],
    );
}

#[test]
fn macros_and_conditions() {
    check(
        "s390x",
        &[
            (".macro m a, b=2\n.byte \\a, \\b\n.endm\nm 1\nm b=4, a=3", "01 02 03 04"),
            (
                ".macro m a:req, r:vararg\n.byte \\r, \\a\\()0, \\@\n.endm\nm 1, 2, 3\nm 2, 4",
                "02 03 0a 00 04 14 01",
            ),
            (
                ".macro down n\n.if \\n == 0\n.exitm\n.endif\n.byte \\n\ndown \\n-1\n.endm\ndown 3",
                "03 02 01",
            ),
            (
                ".rept 2\n.irp x, 1, 2\n.byte \\x\n.endr\n.endr\n.irpc c, 34\n.byte \\c\n.endr",
                "01 02 01 02 03 04",
            ),
            (
                ".ifdef x\nbad\n.elseif 1\n.byte 1\n.else\nbad\n.endif\n.ifc a,a\n.byte 2\n.endif",
                "01 02",
            ),
            (".byte 1\n.end\nbad", "01"),
        ],
    );
}

#[test]
fn files_as_users_save_them() {
    let clean = "start:\n lghi %r2, 1 # één\n j start\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for source in [
        clean.as_bytes(),
        "\u{feff}start:\r\n\tLGHI\t%R2,1 /* één */\r\n\tJ\tstart".as_bytes(),
        b"start: lghi 2, 1 # \xe9\xe9n in Latin-1\n j start",
        &utf16,
    ] {
        assert_eq!(hex(assembler("s390x").image(source, 0).unwrap().bytes()), "a7290001a7f4fffe");
    }
}

#[test]
fn bpf() {
    let source = "top: w1 s>>= w2; if r1 s< 0 goto top; r1 = top ll; r1 = w2";
    check(
        "bpfel",
        &[(
            source,
            "cc21000000000000 c501feff00000000 1801000000100000 0000000000000000 bc21000000000000",
        )],
    );
    check("bpfeb", &[("*(u8 *)(r10 - 1) = 7; gotol +70000", "72a0ffff00000007 0600000000011170")]);
}

#[test]
fn nyuzi() {
    check("nyuzi", &[("li s1, 5; nop; ret", "2014000f 00000000 1f0000f0")]);
}

#[test]
fn s390x() {
    check(
        "s390x",
        &[
            ("lg %r1, -8(%r2,%r15); mvc 0(n,%r1), 4(%r2); n = 16", "e312fff8ff04 d20f10002004"),
            ("j 0x1006; j .+6; larl %r1, .", "a7f40003 a7f40003 c01000000000"),
            (".insn rre, 0xb9040000, %r1, 2", "b9040012"),
            (".machinemode zarch; ldr %v0, %v8", "2808"),
            ("vab %v16, %v1, %v31", "e701f0000af3"),
        ],
    );
}

#[test]
fn sparc() {
    check(
        "sparcv9",
        &[
            ("1: bne,a,pt %xcc, 1b; brz,pn %o0, 1b; call 1b", "32680000 02f23fff 7ffffffe"),
            ("ldxa [%o0] #ASI_P_L, %o1; lda [%o0 + 8] %asi, %o1", "d2da1100 d2822008"),
            (
                "set 0x12345678, %o0; set -1, %o0; set 4096, %o0",
                "11048d15 90122278 113fffff 901223ff 11000004",
            ),
            (
                "setx far, %g1, %o0; far = 0x1122334455667788",
                "1115599d 90122388 0304488c 82106344 83287020 90104008",
            ),
            ("sethi %hix(-5), %g1; xor %g1, %lox(-5), %g1", "03000000 82187ffb"),
            // The offset is added after the cut, so it cannot carry into what `%hi` loaded.
            ("ld [%g1 + %lo(x) + 4], %g2; x = 0x3fc", "c4006400"),
        ],
    );
    check("sparc", &[("set -1, %o0; ta %o0 + 5", "90103fff 91d22005")]);
}
