//! Replays the inputs that fuzzing has found, through the fuzz targets' own checks.

#[path = "../../../../fuzz/src/readers.rs"]
mod readers;

use std::fs;

#[test]
fn inputs_that_once_failed() {
    let mut count = 0;
    for folder in fs::read_dir(crate::support::in_repository("fuzz/inputs")).unwrap() {
        let folder = folder.unwrap();
        let check = match folder.file_name().to_str().unwrap() {
            "assembly" => readers::assembly,
            "decoders" => readers::decoders,
            "elf" => readers::elf,
            "grammar" => readers::grammar,
            "il" => readers::il,
            "ir" => readers::ir,
            "pattern" => readers::pattern,
            "perl" => readers::perl,
            "ptx" => readers::ptx,
            "simple" => readers::simple,
            other => panic!("{other} is no target"),
        };
        for file in fs::read_dir(folder.path()).unwrap() {
            let path = file.unwrap().path();
            println!("{}", path.display());
            check(&fs::read(path).unwrap());
            count += 1;
        }
    }
    assert!(count > 0);
}
