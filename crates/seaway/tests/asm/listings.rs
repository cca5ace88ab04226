//! What `dis` lists on request, and what it finds in archives, executables and BPF's types.

use std::process::Command;

use seaway::asm::Listing;

use crate::assembler;

fn object(source: &str) -> Vec<u8> {
    assembler("s390x").object(source).unwrap().into_bytes()
}

/// The instructions and the comment lines.
fn shown(listing: Listing, bytes: &[u8]) -> Vec<String> {
    let text = listing.text("t", bytes).unwrap();
    let part = |line: &str| match line.starts_with("//") {
        true => Some(line.to_owned()),
        false => line.starts_with("   ").then(|| line[36..].to_owned()),
    };
    text.lines().filter_map(part).collect()
}

#[test]
fn a_symbol_a_section_or_a_range() {
    let file = object("a: svc 1; b: svc 2; svc 3; c: svc 4; .section .init; svc 5");
    assert_eq!(shown(Listing::new().symbol("b"), &file), ["svc 2", "svc 3"]);
    assert_eq!(shown(Listing::new().section(".init"), &file), ["svc 5"]);
    assert_eq!(shown(Listing::new().start_address(4).stop_address(6), &file), ["svc 3"]);
    assert!(Listing::new().symbol("d").text("t", &file).is_err());
}

#[test]
fn each_section_has_its_own_lines() {
    let file = object(".file 1 \"a.c\"; .loc 1 3; svc 1; .section .init; .loc 1 9; svc 2");
    let expected = ["// a.c:3", "svc 1", "// a.c:9", "svc 2"];
    assert_eq!(shown(Listing::new().line_numbers(), &file), expected);
}

#[test]
fn an_archive() {
    let mut archive = b"!<arch>\n".to_vec();
    for (name, member) in [("a.o/", object("a: svc 1")), ("b.o/", object("b: svc 2"))] {
        archive.extend(
            format!("{name:16}{:12}{:6}{:6}{:8}{:<10}`\n", "0", "0", "0", "644", member.len())
                .bytes(),
        );
        archive.extend(member);
    }
    assert_eq!(shown(Listing::new(), &archive), ["svc 1", "svc 2"]);
    assert!(Listing::new().symbol("b").text("t", &archive).unwrap().starts_with("t(b.o): ELF64"));
}

fn compiled(compiler: &str, source: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("t.c"), source).unwrap();
    let line = format!("{compiler} -O1 -g t.c -o t");
    assert!(
        Command::new("sh").args(["-c", &line]).current_dir(&folder).status().unwrap().success()
    );
    Listing::new().source().text("t", &std::fs::read(folder.path().join("t")).unwrap()).unwrap()
}

#[test]
#[ignore = "needs s390x-linux-gnu-gcc and sparc64-linux-gnu-gcc"]
fn an_executable_has_stubs_addresses_and_source() {
    let source = "int table[9]; int main(void) { __builtin_puts(\"\"); return table[3]; }";
    for cpu in ["s390x", "sparc64"] {
        let text = compiled(&format!("{cpu}-linux-gnu-gcc -fno-pic -no-pie"), source);
        for part in ["<puts@plt>:\n", "<puts@plt>\n", "<table+0xc>\n", source] {
            assert!(text.contains(part), "{cpu}: {part}");
        }
    }
}

#[test]
#[ignore = "needs clang-22"]
fn relocations_by_type() {
    let source = "struct s { int a, b[4]; } __attribute__((preserve_access_index));
                  int f(struct s *p) { return p->b[2]; }";
    let text = compiled("clang-22 --target=bpf -c", source);
    assert!(text.contains("CO-RE  <byte_off> [2] struct s::b[2] (0:1:2)"), "{text}");
}
