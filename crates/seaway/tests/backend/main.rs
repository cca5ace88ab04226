//! The builder for other languages, as its users call it.
#![cfg(feature = "backend")]
#![allow(unsafe_code, reason = "the tests call the code that they build")]

mod generate;
mod jit;
mod manual;
mod misuse;
mod outputs;
mod programs;
mod random;
mod values;

use seaway::backend::{
    Code, Function, FunctionBuilder, Jit, Linkage, Module, Signature, Type, Value,
};

/// Machine code and the interpreter, each with the optimizer and without.
fn engines(module: &Module) -> impl Iterator<Item = Code> {
    (0..4).map(|mode| Jit::new().interpret(mode < 2).optimize(mode % 2 == 0).add(module).unwrap())
}

fn import(module: &mut Module, name: &str, signature: Signature) -> Function {
    module.function(name, Linkage::Import, signature).unwrap()
}

/// Exports a function that returns what `body` gives, from its parameters.
fn export(
    module: &mut Module,
    name: &str,
    (params, result): (&[Type], Type),
    body: impl FnOnce(&mut FunctionBuilder<'_>, &[Value]) -> Value,
) -> Function {
    let signature = Signature::new(params.iter().copied(), Some(result));
    let function = module.function(name, Linkage::Export, signature).unwrap();
    let mut f = module.define(function);
    let params = Vec::from_iter((0..params.len()).map(|index| f.param(index)));
    let result = body(&mut f, &params);
    f.ret(Some(result));
    f.finish().unwrap();
    function
}
