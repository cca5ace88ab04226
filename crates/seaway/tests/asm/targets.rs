//! Triples, and the targets of branches in code whose address is known.

use seaway::asm::{Disassembler, Operand, Target};

use crate::{assembler, target};

#[test]
fn a_triple_names_a_system_that_is_followed() {
    for triple in [
        "s390x-ibm-linux",
        "s390x-redhat-linux-gnu",
        "sparc64-unknown-linux-musl",
        "sparc-gaisler-elf",
        "bpfel-unknown-none",
        "amdgcn-amd-amdhsa",
        "amdgcn--amdhsa",
        "nyuzi-none-none",
    ] {
        assert!(Target::new(triple).is_ok(), "{triple}");
    }
    for triple in [
        "s390x-ibm-zos",
        "s390x-zos",
        "sparcv9-sun-solaris2.11",
        "sparc64-unknown-freebsd",
        "bpfel-pc-windows-elf",
        "amdgcn-amd-amdpal",
        "amdgcn-amd-amdhsa--gfx1030",
    ] {
        let error = Target::new(triple).unwrap_err().to_string();
        assert!(error.contains("names a system or an ABI that is not supported"), "{error}");
    }
}

#[test]
fn in_an_image_a_number_is_an_address() {
    for (name, source, address) in [
        ("s390x", "j 0x1010", 0x1010),
        ("s390x", "cgije %r1, 0, 0xff0", 0xff0),
        ("s390x", "larl %r1, 0x20000", 0x20000),
        ("sparcv9", "brz %o0, 0x1010", 0x1010),
        ("sparc", "there = 0x800; ba there", 0x800),
        ("bpfel", "if r1 > 2 goto 0x1010", 0x1010),
        ("bpfel", "goto +3", 0x1020),
        ("nyuzi", "bnz s0, 0x1010", 0x1010),
        ("amdgcn", "s_branch 0x1010", 0x1010),
    ] {
        let image = |source: &str| assembler(name).image(source, 0x1000).unwrap().into_bytes();
        let bytes = image(source);
        let instruction = Disassembler::new(target(name)).decode(&bytes, 0x1000).unwrap();
        assert_eq!(instruction.operands().last(), Some(&Operand::Target(address)), "{source}");
        assert_eq!(image(&instruction.to_string()), bytes, "{instruction}");
    }
}

#[test]
fn a_call_goes_round_a_memory_of_32_bits() {
    let image = assembler("sparc").image("call 0xf0000000", 0).unwrap();
    assert_eq!(image.bytes(), [0x7c, 0, 0, 0]);
}
