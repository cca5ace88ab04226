//! Random programs, which must do the same in the interpreter at `-O0` and as machine code.
//!
//! `SEAWAY_PROGRAMS` sets how many each test tries, and `SEAWAY_SEED` the first seed. A program
//! that shows a difference is shrunk and printed, ready for `tests/simple/programs`.

mod definitions;
mod expressions;
mod garbage;
mod generate;

use std::panic::{AssertUnwindSafe, catch_unwind};

use seaway::simple::Compiler;

use crate::modes;
pub use generate::{Subset, program};

pub const ARGS: [i64; 3] = [0, 37, -5];

#[test]
fn programs_without_functions_agree_in_all_modes() {
    try_programs(Subset::TopLevel, 150, modes_differ);
}

#[test]
fn programs_with_functions_agree_in_all_modes() {
    try_programs(Subset::Everything, 150, modes_differ);
}

#[test]
fn collecting_at_every_allocation_changes_nothing() {
    try_programs(Subset::Garbage, 60, |source| {
        let expected = behaviour(&modes()[0], source)?;
        let differs = |mode: Compiler| {
            behaviour(&mode.collect_always(true), source).as_ref() != Ok(&expected)
        };
        Ok(modes().into_iter().skip(1).chain([Compiler::new().interpret(true)]).any(differs))
    });
}

/// What `check` accepts never faults, and neither that nor its meaning depends on the order of the
/// definitions, or on whether a function is called by its own name.
#[test]
fn definitions_mean_the_same_in_any_order() {
    let seeds = seeds(300);
    let mut accepted = 0;
    for seed in seeds.clone() {
        let [first, others @ ..] = definitions::arrangements(seed);
        let [reference, unoptimized, optimized] = modes();
        let expected = meaning(&reference, &first);
        for mode in [&unoptimized, &optimized] {
            assert_eq!(meaning(mode, &first), expected, "seed {seed}, {mode:?}:\n{first}");
        }
        for other in others {
            assert_eq!(meaning(&unoptimized, &other), expected, "seed {seed}:\n{other}\n\n{first}");
        }
        accepted += u64::from(expected.is_some());
    }
    let count = seeds.end - seeds.start;
    println!("{accepted} of {count} programs are accepted");
    assert!(count < 100 || (count / 5..count * 9 / 10).contains(&accepted));
}

/// What a program prints or why it traps, if it is accepted.
fn meaning(compiler: &Compiler, source: &str) -> Option<[String; 3]> {
    let program = compiler.compile("random.smp", source).ok()?;
    let run = |arg| {
        let mut instance = program.instance().unwrap();
        instance.capture_output();
        let trap = instance.run_and_print(arg).err().map(|trap| trap.message().to_owned());
        format!("{} {trap:?}", String::from_utf8_lossy(&instance.take_output()))
    };
    Some([0, 2, 4].map(run))
}

pub fn seeds(usual_count: u64) -> std::ops::Range<u64> {
    let setting = |name| std::env::var(name).ok().map(|text: String| text.parse::<u64>().unwrap());
    let first = setting("SEAWAY_SEED").unwrap_or(0);
    first..first + setting("SEAWAY_PROGRAMS").unwrap_or(usual_count)
}

/// `differ` gives an error for a program that does not compile.
pub fn try_programs(
    subset: Subset,
    usual_count: u64,
    differ: impl Fn(&str) -> Result<bool, seaway::Error>,
) {
    // A panic in the compiler is a difference too.
    let differ =
        |source: &str| catch_unwind(AssertUnwindSafe(|| differ(source))).unwrap_or(Ok(true));
    for seed in seeds(usual_count) {
        let source = program(seed, subset);
        if differ(&source).unwrap_or_else(|error| panic!("seed {seed}: {error}\n{source}")) {
            panic!(
                "seed {seed} shows a difference:\n{}",
                shrink(&source, |smaller| differ(smaller) == Ok(true))
            );
        }
    }
}

fn modes_differ(source: &str) -> Result<bool, seaway::Error> {
    let [reference, others @ ..] = modes();
    let expected = behaviour(&reference, source)?;
    Ok(others.iter().any(|mode| behaviour(mode, source).as_ref() != Ok(&expected)))
}

/// What each run prints, how it ends, and what it leaves in memory, even if it traps.
fn behaviour(compiler: &Compiler, source: &str) -> Result<Vec<String>, seaway::Error> {
    let mut instance = compiler.compile("random.smp", source)?.instance()?;
    instance.capture_output();
    let run = |arg| {
        let outcome = instance.run_and_print(arg);
        format!("{outcome:?} {:?} {:?}", instance.take_output(), instance.call("digest", &[]))
    };
    Ok(ARGS.map(run).into())
}

/// Takes out statements, and the braces around others, for as long as the fault stays.
pub fn shrink(source: &str, is_faulty: impl Fn(&str) -> bool) -> String {
    let mut lines: Vec<&str> = source.lines().collect();
    let indent = |line: &str| line.len() - line.trim_start().len();
    loop {
        let count = lines.len();
        for start in (0..count).rev() {
            let Some(&first) = lines.get(start) else { continue };
            let is_end = |line: &&str| indent(line) <= indent(first) && !line.ends_with('{');
            let Some(end) = lines[start..].iter().position(is_end).map(|length| start + length)
            else {
                continue;
            };
            let inside = lines.get(start + 1..end).unwrap_or_default();
            let attempts =
                [&[][..], inside].map(|kept| [&lines[..start], kept, &lines[end + 1..]].concat());
            if let Some(smaller) =
                attempts.into_iter().find(|smaller| is_faulty(&smaller.join("\n")))
            {
                lines = smaller;
            }
        }
        if lines.len() == count {
            return lines.join("\n");
        }
    }
}

#[test]
fn shrinking_keeps_only_what_the_fault_needs() {
    let source = "int a;\nif (a) {\n  a++;\n  a = 7;\n}\nreturn a;";
    assert_eq!(
        shrink(source, |smaller| smaller.contains('7')
            && smaller.contains('{') == smaller.contains('}')),
        "  a = 7;"
    );
}
