//! Holds machine code and the optimizer against the interpreter on an unoptimized graph.

#![allow(unsafe_code, reason = "the graphs touch only their context and their data")]

mod files;
mod random;

use seaway_engine::{Context, Engine, Executable};
use seaway_ir::{Module, OptLevel, TrapCode};

/// The first is the reference.
const MODES: [(Engine, OptLevel); 4] = [
    (Engine::Interpreter, OptLevel::None),
    (Engine::Interpreter, OptLevel::Full),
    (Engine::Native, OptLevel::None),
    (Engine::Native, OptLevel::Full),
];

/// What the entry `main` gives for each pair of arguments.
fn run(
    module: Module,
    (engine, level): (Engine, OptLevel),
    inputs: &[[i64; 2]],
) -> Vec<Result<i64, TrapCode>> {
    let executable = Executable::new(module, engine, level).unwrap();
    let (main, mut context) =
        (executable.entry("main").unwrap(), Context::new(&executable).unwrap());
    // SAFETY: see the top of the file.
    let call = |input: &[i64; 2]| unsafe {
        executable.call(&mut context, main, &input.map(|word| word as u64))
    };
    inputs
        .iter()
        .map(call)
        .map(|outcome| outcome.map(|word| word as i64).map_err(|trap| trap.code))
        .collect()
}
