//! A Simple program must do the same as machine code as in the interpreter at `-O0`.

#[path = "../../crates/seaway/tests/simple/random/expressions.rs"]
mod expressions;
#[path = "../../crates/seaway/tests/simple/random/garbage.rs"]
mod garbage;
#[path = "../../crates/seaway/tests/simple/random/generate.rs"]
mod generate;

use seaway::simple::Compiler;

use generate::{Subset, program};

pub fn check(input: &[u8]) {
    let Some((kind, choices)) = input.split_first() else { return };
    crate::choices::prepare(choices);
    let source = program(0, if kind % 2 == 0 { Subset::TopLevel } else { Subset::Everything });
    if std::env::var_os("SEAWAY_SHOW").is_some() {
        println!("{source}");
    }
    let expected = behaviour(&Compiler::new().optimize(false).interpret(true), &source);
    assert_eq!(behaviour(&Compiler::new(), &source), expected);
}

/// What each run prints, how it ends, and what it leaves in memory, even if it traps.
fn behaviour(compiler: &Compiler, source: &str) -> [String; 3] {
    let mut instance = compiler.compile("random.smp", source).unwrap().instance().unwrap();
    instance.capture_output();
    [0, 37, -5].map(|arg| {
        let outcome = instance.run_and_print(arg);
        format!("{outcome:?} {:?} {:?}", instance.take_output(), instance.call("digest", &[]))
    })
}
