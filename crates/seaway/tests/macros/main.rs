//! The assembler's macros, repeats and conditions, under the rules of llvm-mc and of GNU as.

#![cfg(feature = "asm")]

use std::fs;
use std::process::Command;

use object::{Object, ObjectSection};
use seaway::asm::{Assembler, Target};

/// Each source, whether GNU as's rules hold, and what it gives.
fn cases() -> impl Iterator<Item = (String, bool, &'static str)> {
    let lines = include_str!("cases.txt").lines().filter(|line| line.contains("  => "));
    let cases = lines.flat_map(|line| {
        let [source, llvm, gnu] = line.split("  => ").collect::<Vec<_>>().try_into().unwrap();
        let source = format!(".data\n{}\n", source.replace(';', "\n"));
        [(source.clone(), false, llvm), (source, true, gnu)]
    });
    cases.filter(|case| case.2 != "?")
}

/// The data of an object, as the cases spell it.
fn outcome(object: Option<&[u8]>) -> String {
    let Some(object) = object else { return "error".to_owned() };
    let file = object::read::File::parse(object).unwrap();
    let data = file.section_by_name(".data").map_or(&[][..], |section| section.data().unwrap());
    match String::from_utf8_lossy(data).trim_end_matches('\0') {
        "" => "-".to_owned(),
        text => text.to_owned(),
    }
}

#[test]
fn each_dialect_has_its_own_rules() {
    for (source, gnu, expected) in cases() {
        let assembler = Assembler::new(Target::new("s390x").unwrap()).gnu_dialect(gnu);
        for source in [source.replace('\n', "\r\n"), source] {
            let object = assembler.object(&source).ok();
            let found = outcome(object.as_ref().map(|object| object.bytes()));
            assert_eq!(found, expected, "with `gnu` {gnu}:\n{source}");
        }
    }
}

#[test]
#[ignore = "needs llvm-mc-22 and s390x-linux-gnu-as"]
fn the_cases_are_what_the_oracles_give() {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("in.s"), folder.path().join("out.o"));
    for (source, gnu, expected) in cases() {
        fs::write(&input, &source).unwrap();
        let (tool, options): (_, &[_]) = match gnu {
            true => ("s390x-linux-gnu-as", &[]),
            false => ("llvm-mc-22", &["-triple=s390x", "-filetype=obj"]),
        };
        let run = Command::new(tool).args(options).arg(&input).arg("-o").arg(&output).output();
        let is_taken = run.expect("the oracle is installed").status.success();
        let object = is_taken.then(|| fs::read(&output).unwrap());
        assert_eq!(outcome(object.as_deref()), expected, "{tool}:\n{source}");
    }
}
