//! Random calls of the builder must give an error, or code that agrees with the interpreter.

#[path = "../../crates/seaway/tests/backend/generate.rs"]
mod generate;

pub fn check(input: &[u8]) {
    crate::choices::prepare(input);
    generate::check(0);
}
