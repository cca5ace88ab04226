//! `--emit asm`, which an assembler must turn into the code of `--emit obj`.

use seaway::build::{Build, Emit};
use seaway::simple::Compiler;

use super::far_jumps;
use crate::folder_with;
use crate::random::{Subset, program, seeds};
use crate::tools::{stdout, tool};

/// What marks padding in a disassembly.
const FILLING: [&str; 2] = ["nop", "%ax,%ax"];

/// The code, and the place and the type of each of its relocations.
#[cfg(feature = "asm")]
fn text(object: &[u8]) -> (Vec<u8>, Vec<String>) {
    use object::{Object, ObjectSection};

    let file = object::File::parse(object).unwrap();
    let text = file.section_by_name(".text").unwrap();
    let mut relocations: Vec<_> = text
        .relocations()
        .map(|(at, relocation)| format!("{at:08x} {:?}", relocation.flags()))
        .collect();
    relocations.sort();
    (text.data().unwrap().to_vec(), relocations)
}

fn sources(subset: Subset) -> impl Iterator<Item = String> {
    let far = format!("val f = {{ int x ->\n{}x; }};\nreturn f(arg);", far_jumps(12_000));
    seeds(8).map(move |seed| program(seed, subset)).chain([far])
}

#[test]
#[cfg(feature = "asm")]
fn our_assemblers_make_the_same_code() {
    use seaway::asm::{Assembler, Target};

    for target in ["riscv64", "s390x", "sparcv9", "bpfel", "bpfeb"] {
        let assembler = Assembler::new(Target::new(target).unwrap()).position_independent(true);
        for source in
            sources(if target.starts_with("bpf") { Subset::Bare } else { Subset::Everything })
        {
            let [listing, object] = [Emit::Assembly, Emit::Object]
                .map(|emit| super::build(&source, target, emit, true).unwrap());
            let assembled =
                assembler.object(listing).unwrap_or_else(|error| panic!("{target}: {error}"));
            let ((ours, our_links), (theirs, their_links)) =
                (text(&object), text(assembled.bytes()));
            assert_eq!(ours.iter().zip(&theirs).position(|(a, b)| a != b), None, "{target}");
            assert_eq!((ours.len(), our_links), (theirs.len(), their_links), "{target}");
        }
    }
}

fn without_distance(line: &str) -> String {
    let line = line.split('<').next().unwrap();
    let Some((start, rest)) = line.split_once("(%rip)") else { return line.to_owned() };
    format!("{} {rest}", start.rsplit_once([' ', ',']).unwrap().0)
}

/// The two differ in their padding, and on x86-64 in which of two encodings an instruction gets,
/// so instructions are compared as text and without their addresses.
#[test]
#[ignore = "needs GNU as for x86-64 and AArch64"]
fn gnu_as_makes_the_same_instructions() {
    for (target, cpu) in [("x86_64", "x86-64"), ("x86_64", "x86-64-v3"), ("aarch64", "generic")] {
        for source in sources(Subset::Everything) {
            let [listing, object] = [Emit::Assembly, Emit::Object].map(|emit| {
                Compiler::new()
                    .build(
                        "case.smp",
                        &source,
                        &Build::new(emit).target(target).cpu(cpu).line_table(true),
                    )
                    .unwrap()
            });
            let folder = folder_with("ours.o", object.bytes());
            std::fs::write(folder.path().join("listing.s"), listing.bytes()).unwrap();
            tool(&folder, &format!("{target}-linux-gnu-as listing.s -o theirs.o"))
                .assert()
                .success()
                .stderr("");
            // A jump table would be read as instructions, which then depend on the addresses.
            if String::from_utf8_lossy(listing.bytes()).contains(".long") {
                continue;
            }
            let [ours, theirs] = ["ours.o", "theirs.o"].map(|name| {
                let dump = stdout(&mut tool(
                    &folder,
                    &format!(
                        "{target}-linux-gnu-objdump -d --no-show-raw-insn --no-addresses {name}"
                    ),
                ));
                let instructions = dump.lines().filter(|line| {
                    line.starts_with('\t') && !FILLING.iter().any(|word| line.contains(word))
                });
                instructions.map(without_distance).collect::<Vec<_>>()
            });
            assert_eq!(ours.iter().zip(&theirs).find(|(a, b)| a != b), None, "{cpu}");
            assert_eq!(ours.len(), theirs.len());
        }
    }
}
