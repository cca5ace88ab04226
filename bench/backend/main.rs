//! Times Seaway's builder beside Cranelift, both driven by the front end of the example `language`.
//!
//! `backend-race REPEAT PROGRAM...` prints a line for each program: its path, and Seaway's and
//! Cranelift's seconds of compiling, and then of running. A last line is for a small function.

mod cranelift;
#[path = "../../crates/seaway/examples/language/lower.rs"]
mod lower;
#[path = "../../crates/seaway/examples/language/syntax.rs"]
mod syntax;

use std::time::Instant;

use seaway::backend::{Compiled, Jit};

type Main = unsafe extern "C" fn() -> i64;

/// Twenty operations, which nothing folds.
const SMALL: &str = "fn main() {
    let a = array(4);
    let x = a[0] * 3 + a[1];
    let y = (x ^ a[2]) - (x >> 7);
    if x < y { y = y * x + 11; }
    a[3] = (y << 3) + x;
    return (x & y) | (y >> 2);
}";

fn main() {
    let mut arguments = std::env::args().skip(1);
    let repeat: usize = arguments.next().and_then(|count| count.parse().ok()).expect("a count");
    let mut jit = Jit::new();
    let mut peer = cranelift::Jit::new();
    // Cranelift frees no code, so neither does Seaway here.
    let mut kept = Vec::new();
    for path in arguments {
        let text = std::fs::read_to_string(&path).expect("a program");
        let program = syntax::parse(&text).expect("a valid program");
        let [own, theirs] = race(
            40 * repeat,
            [&mut || kept.push(compile(&mut jit, &text, &program)), &mut || {
                _ = peer.compile(&program)
            }],
        );
        let compiled = compile(&mut jit, &text, &program);
        let mains = [compiled.pointer(), peer.compile(&program)];
        // SAFETY: the programs stay within their arrays.
        let run = |at: usize| unsafe { mains[at]() };
        assert_eq!(run(0), run(1), "{path}");
        let [running, their_running] = race(repeat, [&mut || _ = run(0), &mut || _ = run(1)]);
        println!("{path} {own} {theirs} {running} {their_running}");
    }
    let small = syntax::parse(SMALL).expect("a valid program");
    let mut first_call = || {
        kept.push(compile(&mut jit, SMALL, &small));
        // SAFETY: as above.
        _ = kept.last().map(|main| unsafe { main.call(()) });
    };
    // SAFETY: as above.
    let [own, theirs] =
        race(200 * repeat, [&mut first_call, &mut || _ = unsafe { peer.compile(&small)() }]);
    println!("small {own} {theirs}");
}

fn compile(jit: &mut Jit, text: &str, program: &[syntax::Function<'_>]) -> Compiled<Main> {
    let module = lower::module("program", text, program).expect("a module");
    jit.add(&module).and_then(|code| code.get("main")).expect("its code")
}

/// The best time of each. They take turns, so that a busy machine slows both alike.
fn race(rounds: usize, mut rivals: [&mut dyn FnMut(); 2]) -> [f64; 2] {
    let mut best = [f64::INFINITY; 2];
    for _ in 0..rounds {
        for (best, rival) in best.iter_mut().zip(&mut rivals) {
            let start = Instant::now();
            rival();
            *best = best.min(start.elapsed().as_secs_f64());
        }
    }
    best
}
