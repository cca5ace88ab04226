//! Bad sources and damaged objects get errors that say what is wrong.

use fastrand::Rng;
use insta::assert_snapshot;
use seaway::MessageFormat::{Human, Short};
use seaway::asm::list_elf;

use crate::objects::sample;
use crate::{assembler, data_path, errors};

const TARGETS: [&str; 5] = ["amdgcn", "bpfel", "nyuzi", "s390x", "sparcv9"];

#[test]
fn errors_teach() {
    let s390x = "lgg %r1, 0\nlg %f1, 0\nl %r1, 4096(%r2)\ndlgr %r3, %r4\nvab %v1, %v2, %v3\nlgr %r1
mvc 0(%r1), 0(%r2)\nlm %r1, %r2, 0(%r3,%r4)\nj 3\n.macro clear r\n lghi \\r, 0\n.endm\nclear %r16";
    let sparc = "add %g1, 5000, %g2\nadd %g1, %f2, %g2\nld [%g1], %q1\nfaddd %f1, %f2, %f4\nmulx %g1, %g2, %g3
bne,x .\nsethi %hii(x), %g1\nadd %g1, %hi(x), %g1\nta 128\nsett 1, %g1\nba .+0x1000000\ncasa [%g1] 10, %g2, %g3";
    let bpf = "r1 = 0x1ffffffff\nr1 = -r2\nr12 = 0\ngotoo +1\nr1 += w2\ngoto nowhere";
    let all = [("s390x/z10", s390x), ("sparc", sparc), ("bpfel", bpf)];
    assert_snapshot!(all.map(|(target, source)| errors(target, source, Human)).join("\n"));
}

#[test]
fn a_value_that_does_not_fit_is_never_cut_down() {
    for (target, statement) in [
        ("s390x", ".byte 256"),
        ("s390x", ".short late; late = -32769"),
        ("s390x", ".quad 0x10000000000000000"),
        ("s390x", "lghi %r1, 32768"),
        ("s390x", "j far; .space 65534; far:"),
        ("sparcv9", "movrz %o0, 512, %o1"),
        ("sparcv9", "sllx %o0, 64, %o0"),
        ("sparcv9", "sethi -1, %o0"),
        ("sparcv9", "set 0x100000000, %o0"),
        ("sparcv9", "ld [%g1 + %lo(x) + 4096], %o0"),
        ("sparcv9", "brz %o0, far; .space 131072; far:"),
        ("bpfel", "goto far; .space 262144; far:"),
        ("bpfel", "r1 = *(u8 *)(r2 + 32768)"),
        ("nyuzi", "getcr s0, 32"),
    ] {
        let message = errors(target, statement, Short);
        assert!(
            ["does not fit", "the reach is", "64 bits"].iter().any(|words| message.contains(words)),
            "{message}"
        );
    }
}

#[test]
fn rings_and_open_comments_are_errors() {
    for (source, expected) in [
        ("a = b + 1\nb = a + 1\n.long a", "defined in terms of itself"),
        ("a: .space b - a + 1\nb:", "does not settle"),
        ("/* open", "not closed"),
    ] {
        let message = errors("s390x", source, Short);
        assert!(message.contains(expected), "{expected}: {message}");
    }
}

#[test]
fn a_long_chain_of_symbols_needs_no_stack() {
    let chain: String = (0..50_000).map(|n| format!("s{n} = s{} + 1\n", n + 1)).collect();
    let image = assembler("s390x").image(format!(".long s0\n{chain}s50000 = 0"), 0).unwrap();
    assert_eq!(image.bytes(), 50_000u32.to_be_bytes());
}

#[test]
fn mangled_sources_never_panic() {
    let mut rng = Rng::with_seed(1);
    let scraps = [
        "%",
        "(",
        ")",
        ",",
        "-",
        "+",
        "\"",
        "'",
        "\\",
        "é",
        "\n",
        ":",
        "@",
        "0x",
        "9999999999",
        ".",
        "#",
        "[",
        "\0",
        "/*",
    ];
    for target in TARGETS {
        let (assembler, clean) = (
            assembler(target),
            std::fs::read_to_string(data_path(&format!("{target}.s"))).unwrap(),
        );
        for _ in 0..2000 {
            let mut source = clean.clone();
            for _ in 0..rng.u8(1..4) {
                let start = source.floor_char_boundary(rng.usize(..source.len()));
                let end = source.floor_char_boundary(start + rng.usize(..4));
                source.replace_range(start..end, scraps[rng.usize(..scraps.len())]);
            }
            for error in [assembler.object(&source).err(), assembler.image(&source, 0).err()]
                .into_iter()
                .flatten()
            {
                assert!(!error.diagnostics()[0].render(Human).is_empty());
            }
        }
    }
}

#[test]
fn damaged_objects_are_errors() {
    let mut rng = Rng::with_seed(1);
    for target in TARGETS {
        let object = sample(target);
        for length in 5..object.len() {
            let error = list_elf("t.o", &object[..length], None).unwrap_err().to_string();
            assert!(error.contains("t.o is cut short or damaged: "), "{length}: {error}");
        }
        for _ in 0..2000 {
            let mut damaged = object.clone();
            damaged[rng.usize(..object.len())] = rng.u8(..);
            let result = list_elf("t.o", &damaged, None).unwrap_or_else(|error| error.to_string());
            assert!(result.contains("t.o"), "{result}");
        }
    }
}
