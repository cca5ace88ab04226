//! A small language, from text to code in memory and to a file. `docs/backend.md` walks through it.
//!
//! ```text
//! language [PROGRAM [OUTPUT.o | OUTPUT.s | OUTPUT.html [TARGET]]]
//! ```

mod lower;
mod syntax;

use std::error::Error;
use std::fs;
use std::process::ExitCode;

use seaway::backend::{Compiler, Jit, Module};
use seaway::build::{Build, Emit};

const PRIMES: &str = include_str!("primes.toy");

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    command(&arguments)
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn command(arguments: &[String]) -> Result<(), Box<dyn Error>> {
    let module = match arguments.first() {
        Some(path) => compile(path, &fs::read_to_string(path)?)?,
        None => compile("primes.toy", PRIMES)?,
    };
    let Some(output) = arguments.get(1) else {
        println!("{}", run(&module)?);
        return Ok(());
    };
    let emit = match output.rsplit('.').next() {
        Some("s") => Emit::Assembly,
        Some("html") => Emit::Html,
        _ => Emit::Object,
    };
    let build = Build::new(emit).target(arguments.get(2).map_or("host", String::as_str));
    Ok(fs::write(output, Compiler::new().build(&module, &build.line_table(true))?.bytes())?)
}

fn compile(name: &str, text: &str) -> Result<Module, Box<dyn Error>> {
    let located = |(at, message): syntax::Mistake| {
        format!("{name}:{}: error: {message}", 1 + text[..at].matches('\n').count())
    };
    let program = syntax::parse(text).map_err(located)?;
    Ok(lower::module(name, text, &program)?)
}

#[allow(unsafe_code, reason = "the language does not check its indexes")]
fn run(module: &Module) -> Result<i64, seaway::Error> {
    let main = Jit::new().add(module)?.get::<unsafe extern "C" fn() -> i64>("main")?;
    // SAFETY: the program is trusted, as one in C would be.
    unsafe { main.call(()) }
}

#[test]
fn it_counts_the_primes() {
    assert_eq!(run(&compile("primes.toy", PRIMES).unwrap()).unwrap(), 78498);
}

#[test]
fn mistakes_have_their_places() {
    let error = |text| compile("t", text).unwrap_err().to_string();
    assert_eq!(error("fn f() {\nreturn x; }"), "t:2: error: `x` is not defined");
    assert!(error("fn f(a) {\n  return f(); }").starts_with("t:2:3: error: in `f`, at step"));
}
