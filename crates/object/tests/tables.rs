//! An object built by hand is judged by the system's tools.

use std::process::Command;

use seaway_object::dwarf::{
    Cfi, Frame, FrameConventions, FrameTable, LineFile, LineRow, LineSequence, LineTable,
    Subprogram, Unit,
};
use seaway_object::{Binding, Datum, Endian, Format, Object, Place, Section, Symbol, elf};

const CONVENTIONS: FrameConventions = FrameConventions {
    code_align: 1,
    data_align: -8,
    return_register: 16,
    initial: &[Cfi::DefCfa(7, 8), Cfi::Offset(16, -8)],
};

fn data_relocation(datum: Datum) -> Option<u32> {
    match (datum.size, datum.relative) {
        (4, false) => Some(elf::R_X86_64_32),
        (4, true) => Some(elf::R_X86_64_PC32),
        (8, false) => Some(elf::R_X86_64_64),
        _ => None,
    }
}

/// `push %rbx; mov $42, %eax; pop %rbx; ret` as `main`, on line 3 of one file and 40 of another.
fn sample() -> Object {
    let mut object = Object::new(Format::new(elf::EM_X86_64, 8, Endian::Little, data_relocation));
    let bytes = vec![0x53, 0xb8, 42, 0, 0, 0, 0x5b, 0xc3];
    let section = object.add_section(Section { bytes, ..Section::named(".text") });
    let main = Symbol::new("main", Place::Section(section), 0);
    object.add_symbol(Symbol { binding: Binding::Global, kind: elf::STT_FUNC, size: 8, ..main });
    let program = vec![(1, Cfi::DefCfaOffset(16)), (1, Cfi::Offset(3, -16))];
    let frames = [Frame::new(section, 0, 8, program)];
    object.add_frames(FrameTable::Runtime, &CONVENTIONS, &frames).unwrap();
    let file = |name: &str| LineFile { directory: "/src".into(), name: name.into(), md5: None };
    let rows = vec![LineRow::new(0, 0, 3, 1), LineRow::new(1, 1, 40, 5)];
    let sequences = vec![LineSequence { section, rows, end: 8 }];
    let unit = Unit {
        producer: "test".into(),
        language: 0xc,
        lines: LineTable::of_sources(vec![file("answer.c"), file("answer.h")], sequences),
        subprograms: vec![Subprogram { name: "main".into(), section, start: 0, size: 8 }],
    };
    object.add_debug_unit(&unit).unwrap();
    object
}

#[test]
#[ignore = "needs llvm-22"]
fn the_tables_read_back() {
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/sample.o");
    std::fs::write(path, sample().to_elf().unwrap()).unwrap();
    let dump = |option| {
        let output = Command::new("llvm-dwarfdump-22").args([option, path]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    assert!(dump("--verify").contains("No errors"));
    assert!(dump("--eh-frame").contains("0x1: CFA=RSP+16: RBX=[CFA-16], RIP=[CFA-8]"));
    let lines = dump("--debug-line");
    assert!(lines.contains("0x0000000000000000      3      1      1"));
    assert!(lines.contains("0x0000000000000001     40      5      2"));
    assert!(lines.contains("file_names[  2]:\n           name: \"answer.h\""));
}
