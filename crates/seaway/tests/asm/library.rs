//! The Rust interface.

use seaway::asm::{Disassembler, Operand, Target};

use crate::{assembler, hex, target};

#[test]
fn an_image_asks_for_outside_symbols() {
    let source = "entry: brasl %r14, helper@PLT; .data; table: .quad entry";
    let image =
        assembler("s390x").image_with(source, 0x2000, |name| (name == "helper").then_some(0x1000));
    let image = image.unwrap();
    assert_eq!(hex(image.bytes()), "c0e5fffff8000000000000002000");
    assert_eq!(Vec::from_iter(image.symbols()), [("entry", 0x2000), ("table", 0x2006)]);
    let error = assembler("s390x").image(source, 0).unwrap_err();
    assert!(error.to_string().contains("`helper` is not defined"), "{error}");
}

#[test]
fn operands_are_data() {
    let code = assembler("s390x").image("lg %r1, -8(%r2,%r15); cgije %r3, -1, .-6", 0x100).unwrap();
    let disassembler = Disassembler::new(target("s390x"));
    let [load, branch] = &Vec::from_iter(disassembler.instructions(code.bytes(), 0x100))[..] else {
        panic!()
    };
    let [Operand::Register(register), Operand::Memory(address)] = load.operands() else { panic!() };
    assert_eq!((load.mnemonic(), register.name(), register.number()), ("lg", "%r1", 1));
    assert_eq!((address.base(), address.index(), address.displacement()), (15, Some(2), -8));
    assert_eq!(branch.address(), 0x106);
    assert_eq!(branch.operands()[1..], [Operand::Immediate(-1), Operand::Target(0x100)]);
}

#[test]
fn a_library_user_must_allow_files_to_be_read() {
    let error = assembler("sparc").object(".incbin \"Cargo.toml\"").unwrap_err();
    assert!(error.to_string().contains("not allowed to read files"), "{error}");
}

#[test]
fn every_cpu_can_be_chosen() {
    for target in Target::all() {
        for cpu in target.cpus() {
            let object =
                seaway::asm::Assembler::new(target.with_cpu(cpu).unwrap()).object("").unwrap();
            let listing = seaway::asm::list_elf("empty.o", object.bytes(), None).unwrap();
            assert!(listing.contains(target.name()), "{cpu}: {listing}");
        }
    }
}
