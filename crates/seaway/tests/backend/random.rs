//! Random modules in every engine, and on every CPU. `SEAWAY_PROGRAMS` says how many.

use std::fmt::Write;

use seaway::backend::Compiler;
use seaway::build::{Build, Emit};

use crate::generate::{check, module};
use crate::programs::{CPUS, run};

fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("SEAWAY_PROGRAMS").map_or(usual, |count| count.parse().unwrap())
}

#[test]
fn engines_agree() {
    let accepted = seeds(300).filter_map(check).count();
    assert!(2 * accepted > seeds(300).count(), "only {accepted} ran");
}

#[test]
#[ignore = "needs qemu and the cross compilers"]
fn cpus_agree() {
    let cases =
        Vec::from_iter(seeds(80).filter_map(|seed| Some((seed, module(seed).ok()?, check(seed)?))));
    for cpu in CPUS {
        let mut objects = Vec::new();
        let mut driver = "int printf(const char *, ...);\nint main(void) {\n".to_owned();
        let mut expected = String::new();
        for (seed, module, digest) in &cases {
            match Compiler::new()
                .optimize(seed % 3 > 0)
                .build(module, &Build::new(Emit::Object).target(cpu))
            {
                Ok(object) => objects.push(object),
                Err(error) if error.to_string().contains("a tail call") => continue,
                Err(error) => panic!("{cpu}, seed {seed}: {error}"),
            }
            writeln!(driver, "long case{seed}(void); printf(\"{seed} %ld\\n\", case{seed}());")
                .unwrap();
            writeln!(expected, "{seed} {digest}").unwrap();
        }
        assert!(2 * objects.len() > cases.len());
        let printed = run(cpu, &objects, &(driver + "}\n"));
        assert_eq!(printed.lines().zip(expected.lines()).find(|(a, b)| a != b), None, "{cpu}");
        assert_eq!(printed.len(), expected.len(), "{cpu}");
    }
}
