//! Each limit that the manual states: a source that just meets it, and one just past it.

use seaway::MessageFormat::Short;

use crate::{assembler, errors};

/// Checks that `source(limit)` is taken, and that `source(limit + 1)` is refused with `words`.
#[track_caller]
fn check<S: AsRef<[u8]>>(target: &str, limit: usize, words: &str, source: impl Fn(usize) -> S) {
    // Unlike an object, this makes no copy of the contents.
    assembler(target).encodings(source(limit)).unwrap();
    let message = errors(target, source(limit + 1), Short);
    assert!(message.contains(words), "{message}");
}

#[test]
fn size_of_a_source() {
    // Zeros that are never written take no memory.
    check("s390x", (2 << 30) - 1, "limit of 2 GiB", |size| {
        let mut comment = vec![0; size];
        comment[0] = b'#';
        comment
    });
}

#[test]
fn expanded_text() {
    let body = format!("\n#{}\n", " ".repeat((1 << 20) - 3));
    check("s390x", 256, "at most 256 MiB", |turns| format!(".rept {turns}{body}.endr"));
}

#[test]
fn runaway_expansions_are_refused() {
    for source in [
        ".macro m a\nm \\a\\a\n.endm\nm x",
        ".rept 1000000\n.rept 1000000\n.endr\n.endr",
        "n = 2000\n.rept n\n.rept n\n.rept n\n.endr\n.endr\n.endr",
    ] {
        assert!(errors("s390x", source, Short).contains("at most 256 MiB"), "{source}");
    }
}

#[test]
fn a_repeat_that_cannot_end_within_the_limit_stops_at_its_second_turn() {
    let source = ".rept 1000000\n.warning \"turn\"\n.rept 1000\n.long x\n.endr\n.endr";
    let messages = errors("s390x", source, Short);
    assert_eq!(messages.matches("warning: turn").count(), 2, "{messages}");
}

#[test]
fn turns_under_a_condition_foretell_nothing() {
    let source =
        "n = 0\n.rept 100000\n.if n < 5\n.rept 1000\n.byte 1\n.endr\n.endif\nn = n + 1\n.endr";
    assert_eq!(assembler("s390x").image(source, 0).unwrap().bytes().len(), 5000);
}

#[test]
fn nesting() {
    let words = "nest at most 256 deep";
    check("s390x", 256, words, |depth| ".rept 1\n".repeat(depth) + &".endr\n".repeat(depth));
    check("s390x", 256, words, |depth| {
        format!(".macro m\nn = n - 1\n.if n\nm\n.endif\n.endm\nn = {depth}\nm")
    });
}

#[test]
fn brackets() {
    for opening in ["(", "0 || 1 && 2 == 3 + 4 | 5 * ("] {
        check("s390x", 256, "nests at most 256 deep", |depth| {
            format!(".long {}1{}", opening.repeat(depth), ")".repeat(depth))
        });
    }
}

#[test]
fn filled_bytes() {
    check("s390x", 1 << 30, "limit of 1 GiB", |size| format!(".data; .space 1; .space {size} - 1"));
    check("s390x", 1 << 40, "1 TiB", |size| format!(".bss; .space {size}"));
}

#[test]
fn size_of_an_image() {
    let image = |count: u32| {
        let source =
            format!(".byte 1; .data; .balign 1 << 29; .byte 2; .space (1 << 29) - 2 + {count}");
        assembler("s390x").image(source, 0).map(|image| image.bytes().len())
    };
    assert_eq!(image(1).unwrap(), 1 << 30);
    assert!(image(2).unwrap_err().to_string().contains("limit of 1 GiB"));
}

#[test]
fn alignment() {
    check("s390x", 32, "0 to 32", |power| format!(".p2align {power}"));
    check("s390x", 32, "at most 4 GiB", |power| format!(".balign 1 << {power}"));
}

#[test]
fn file_numbers() {
    check("s390x", 1 << 20, "0 to 1048576", |number| format!(".file {number} \"a.c\""));
}

#[test]
fn sizes_that_wait_for_each_other() {
    check("s390x", 100, "does not settle", |links| {
        let link = |n| format!("a{n}: .space a{} - a{}\n", n + 2, n + 1);
        (0..links).map(link).collect::<String>() + &format!("a{links}: .byte 1; a{}:", links + 1)
    });
}

#[test]
fn depth_of_metadata() {
    check("amdgcn", 64, "at most 64 deep", |depth| {
        let lists = "[".repeat(depth - 1) + "1" + &"]".repeat(depth - 1);
        let yaml = format!("amdhsa.version: [1, 2]\namdhsa.kernels: []\nown: {lists}");
        format!(".amdgpu_metadata\n{yaml}\n.end_amdgpu_metadata")
    });
}
