//! The cases in `programs/*.smp`, each in every mode. A line `// case NAME` begins one, and its
//! other comments say what to expect:
//!
//! - `// run ARG -> TEXT`: what it prints, or `trap LINE MESSAGE`.
//! - `// error TEXT`, at the end of a line: the first error is on that line, and holds the text.

use std::fs;

use seaway::simple::Compiler;

use crate::{in_repository, modes};

/// The name and the source of each.
pub fn cases() -> Vec<(String, String)> {
    let files = fs::read_dir(in_repository("crates/seaway/tests/simple/programs")).unwrap();
    let texts: Vec<_> =
        files.map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap()).collect();
    let cases = texts.iter().flat_map(|text| text.split("// case ").skip(1));
    cases
        .filter_map(|case| case.split_once('\n'))
        .map(|(name, source)| (name.into(), source.into()))
        .collect()
}

#[test]
fn cases_do_what_their_comments_say() {
    for (name, source) in cases() {
        for compiler in modes() {
            check(&name, &source, &compiler);
            check(&name, &source, &compiler.collect_always(true));
        }
    }
}

fn check(name: &str, source: &str, compiler: &Compiler) {
    let compiled = compiler.compile("case.smp", source);
    if let Some((line, phrase)) =
        (1..).zip(source.lines()).find_map(|(at, line)| Some((at, line.split_once("// error ")?.1)))
    {
        let error = compiled.expect_err(name);
        let first = &error.diagnostics()[0];
        return assert!(
            first.line() == Some(line) && first.message().contains(phrase),
            "{name}: {error}"
        );
    }
    let program = compiled.unwrap_or_else(|error| panic!("{name}: {error}"));
    let runs: Vec<_> = source
        .lines()
        .filter_map(|line| line.strip_prefix("// run ")?.split_once(" -> "))
        .collect();
    assert!(!runs.is_empty(), "{name} expects nothing");
    for (arg, expected) in runs {
        assert_eq!(
            outcome(&program, arg.parse().unwrap()),
            expected,
            "{name} with {arg} in {compiler:?}"
        );
    }
}

pub fn outcome(program: &seaway::simple::Program, arg: i64) -> String {
    let mut instance = program.instance().unwrap();
    instance.capture_output();
    match instance.run_and_print(arg) {
        Ok(()) => String::from_utf8(instance.take_output()).unwrap().trim_end().to_owned(),
        Err(trap) => format!("trap {} {}", trap.line().unwrap_or(0), trap.message()),
    }
}

#[test]
fn the_benchmarks_print_their_checksums() {
    let folder = in_repository("bench/simple/programs");
    let cases: Vec<serde_json::Value> =
        serde_json::from_slice(&fs::read(folder.join("cases.json")).unwrap()).unwrap();
    for (case, compiler) in cases.iter().flat_map(|case| modes().map(|compiler| (case, compiler))) {
        let name = format!("{}.smp", case["name"].as_str().unwrap());
        let program = compiler.compile(&name, fs::read(folder.join(&name)).unwrap()).unwrap();
        assert_eq!(
            outcome(&program, case["small"]["arg"].as_i64().unwrap()),
            case["small"]["checksum"].to_string().trim_matches('"').replace("\\n", "\n"),
            "{name}"
        );
    }
}

/// A block of Simple in the manual must compile, and if it ends with `// TEXT`, print that.
#[test]
fn the_manual_tells_the_truth() {
    for page in ["README.md", "docs/simple.md"] {
        let text = fs::read_to_string(in_repository(page)).unwrap();
        for source in
            text.split("```simple\n").skip(1).map(|rest| rest.split_once("```").unwrap().0)
        {
            Compiler::new().check(page, source).unwrap_or_else(|error| panic!("{error}\n{source}"));
            if let Some(expected) = source.lines().last().and_then(|line| line.strip_prefix("// "))
            {
                assert_eq!(outcome(&Compiler::new().compile(page, source).unwrap(), 0), expected);
            }
        }
    }
}

#[test]
fn floats_print_in_the_shortest_form_that_reads_back() {
    let program =
        Compiler::new().compile("f.smp", "val text = { flt x -> sys.num.floatText(x); };").unwrap();
    let (mut instance, mut random) = (program.instance().unwrap(), fastrand::Rng::with_seed(1));
    let powers_of_two = (1..2047).map(|exponent| exponent << 52);
    let others: Vec<u64> =
        (0..3000).map(|_| random.u64(..) >> random.u32(..3).pow(5) << random.u32(..2)).collect();
    let digits = |text: &str| {
        text.split('e').next().unwrap().replace(['.', '-'], "").trim_matches('0').len()
    };
    for x in powers_of_two.chain(others).map(f64::from_bits).filter(|x| x.is_finite()) {
        let Ok(seaway::simple::Value::Bytes(text)) = instance.call("text", &[x.into()]) else {
            panic!("{x}")
        };
        let text = String::from_utf8(text).unwrap();
        assert_eq!((text.parse(), digits(&text)), (Ok(x), digits(&format!("{x:e}"))), "{text}");
    }
}
