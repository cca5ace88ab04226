//! The examples of the manual's pages on assembling and disassembling.

#[path = "../support/manual.rs"]
mod page;

use std::fs;

use page::{assert_rust_is_in, blocks, replay};
use tempfile::tempdir;

use crate::{assembler, data_path};

#[test]
fn commands() {
    for page in ["docs/asm.md", "docs/dis.md", "docs/riscv.md"] {
        replay(&blocks(page, "console"), tempdir().unwrap().path());
    }
}

#[test]
#[ignore = "needs s390x-linux-gnu-gcc and qemu-s390x"]
fn commands_with_gcc() {
    replay(&blocks("docs/gnu-as.md", "console gcc"), tempdir().unwrap().path());
}

#[test]
#[ignore = "needs clang-22 and ld.lld-22"]
fn commands_with_clang() {
    let folder = tempdir().unwrap();
    fs::copy(data_path("kernels.cl"), folder.path().join("kernels.cl")).unwrap();
    replay(&blocks("docs/amdgpu.md", "console"), folder.path());
}

#[test]
fn statements() {
    for (page, target) in [
        ("asm", "bpfel"),
        ("asm", "s390x"),
        ("asm", "nyuzi"),
        ("riscv", "riscv64"),
        ("amdgpu", "amdgcn/gfx1100"),
    ] {
        let columns = blocks(&format!("docs/{page}.md"), &format!("asm {target}"));
        assembler(target).object(format!("label: {}", columns.replace("   ", "\n"))).unwrap();
    }
}

#[test]
fn rust() -> Result<(), seaway::Error> {
    use seaway::asm::{Assembler, Disassembler, Target};

    let target = Target::new("s390x")?.with_cpu("z15")?;
    let outside = |name: &str| (name == "helper").then_some(0x1000);
    let code = Assembler::new(target).image_with("brasl %r14, helper", 0x2000, outside)?;
    for instruction in Disassembler::new(target).instructions(code.bytes(), 0x2000) {
        println!("{instruction}: {:?}", instruction.operands());
    }

    assert_eq!(code.bytes(), [0xc0, 0xe5, 0xff, 0xff, 0xf8, 0]);
    assert_rust_is_in("docs/asm.md", include_str!("manual.rs"));
    Ok(())
}

#[test]
fn effects() -> Result<(), seaway::Error> {
    use seaway::asm::{Disassembler, Target};

    let disassembler = Disassembler::new(Target::new("s390x")?);
    let load = disassembler.decode(&[0xe3, 0x10, 0xf0, 8, 0, 4], 0x1000).unwrap();
    let effects = load.effects().unwrap();
    assert!(effects.loads() && !effects.branches());
    assert_eq!(effects.reads()[0].name(), "%r15");
    assert_eq!(effects.writes()[0].name(), "%r1");

    assert_rust_is_in("docs/dis.md", include_str!("manual.rs"));
    Ok(())
}
