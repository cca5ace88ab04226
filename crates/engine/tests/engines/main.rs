//! Holds machine code and the optimizer against the interpreter on an unoptimized graph.

#![allow(unsafe_code, reason = "the programs touch only their own memory")]

mod files;
mod graphs;
mod manual;
mod programs;

use std::ops::Range;

use seaway_engine::{Context, Engine, Executable};
use seaway_ir::{Convention, Linkage, Module, OptLevel, TrapCode};

type Mode = (Engine, OptLevel);
type Outcomes = Vec<Result<i64, TrapCode>>;

const REFERENCE: Mode = (Engine::Interpreter, OptLevel::None);

/// The others. On the baseline, operations that this CPU has are built out of simpler ones.
const MODES: [Mode; 5] = [
    (Engine::Interpreter, OptLevel::Full),
    (Engine::Native, OptLevel::None),
    (Engine::Native, OptLevel::Full),
    (Engine::Baseline, OptLevel::None),
    (Engine::Baseline, OptLevel::Full),
];

/// What the function `test` gives for each pair of arguments, one call after the other.
fn run(mut module: Module, (engine, level): Mode, inputs: &[[i64; 2]]) -> Outcomes {
    let test = module.functions.values_mut().find(|it| it.name == "test").expect("no `test`");
    test.linkage = Linkage::Entry;
    let has_context = test.graph.signature.convention == Convention::Context;
    let executable = Executable::new(module, engine, level).unwrap();
    assert_eq!(executable.unchecked(), [], "too large for the allocation checker");
    let test = executable.entry("test").unwrap();
    let mut context = has_context.then(|| Context::new(&executable).unwrap());
    let call = |input: &[i64; 2]| {
        let arguments = input.map(|word| word as u64);
        // SAFETY: see the top of the file.
        let outcome = unsafe {
            match &mut context {
                Some(context) => executable.call(context, test, &arguments),
                None => executable.call_c(test, &arguments),
            }
        };
        outcome.map(|word| word as i64).map_err(|trap| trap.code)
    };
    inputs.iter().map(call).collect()
}

/// The seeds that an environment variable asks for, as `COUNT` or as `FIRST..END`.
fn seeds(variable: &str, usual_count: u64) -> Range<u64> {
    let Ok(asked) = std::env::var(variable) else { return 0..usual_count };
    let (first, end) = asked.split_once("..").unwrap_or(("0", &asked));
    first.parse().unwrap()..end.parse().unwrap()
}
