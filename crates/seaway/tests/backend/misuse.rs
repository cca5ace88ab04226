//! Each mistake is an error that says where it is.

use seaway::backend::Type::{F32, F64, I32, I64, U8};
use seaway::backend::{
    Binary, Compiler, FunctionBuilder, Item, Jit, Linkage, Module, Signature, Storage,
};
use seaway::build::{Build, Emit};

use crate::{export, import};

/// The error of a function `f` from an `I64` to an `I64`.
fn error(body: impl FnOnce(&mut FunctionBuilder<'_>)) -> String {
    let mut module = Module::new();
    let function = module.function("f", Linkage::Export, Signature::new([I64], Some(I64))).unwrap();
    let mut f = module.define(function);
    body(&mut f);
    f.finish().unwrap_err().diagnostics()[0].message().to_owned()
}

#[test]
fn steps_are_checked() {
    type Mistake = fn(&mut FunctionBuilder<'_>);
    let mistakes: [Mistake; 16] = [
        |f| _ = f.param(1),
        |f| _ = f.int(I32, 1 << 32),
        |f| _ = f.variable(U8),
        |f| _ = f.slot(8, 3),
        |f| _ = f.va_start(),
        |f| f.ret(None),
        |f| _ = f.param(0),
        |f| {
            let [a, b] = [f.param(0), f.float(F64, 1.0)];
            f.binary(Binary::Add, a, b);
        },
        |f| {
            let x = f.float(F32, 1.0);
            f.binary(Binary::Xor, x, x);
        },
        |f| {
            f.trap();
            f.trap();
        },
        |f| {
            let [x, minus_one] = [f.int(I32, 0), f.int(I32, -1)];
            let block = f.block();
            let sum = f.binary(Binary::Add, x, minus_one);
            f.switch(sum, &[(-1, block), (0xffff_ffff, block)], block);
        },
        |f| {
            let nothing = import(f.module(), "g", Signature::new([], None));
            let result = f.call(nothing, &[]);
            f.ret(Some(result));
        },
        |f| {
            let printf = import(f.module(), "printf", Signature::new([I64], Some(I32)).variadic());
            let arguments = [f.param(0), f.float(F32, 1.0)];
            f.call(printf, &arguments);
        },
        |f| {
            let mut stranger = None;
            export(f.module(), "g", (&[I64], I64), |_, params| *stranger.insert(params[0]));
            f.ret(stranger);
        },
        |f| _ = f.call(import(&mut Module::new(), "g", Signature::new([], None)), &[]),
        |f| {
            let [arm, join] = [f.block(), f.block()];
            let x = f.param(0);
            f.branch(x, arm, join);
            f.switch_to(arm);
            let sum = f.binary(Binary::Add, x, x);
            f.jump(join);
            f.switch_to(join);
            f.ret(Some(sum));
        },
    ];
    insta::assert_snapshot!(mistakes.map(error).join("\n"));
}

#[test]
fn declarations_are_checked() {
    let mut module = Module::new();
    let nothing = || Signature::new([], None);
    let imported = import(&mut module, "g", nothing());
    let data = module.data("d", Linkage::Export, Storage::Constant).unwrap();
    let errors = [
        module.function("g", Linkage::Export, nothing()).unwrap_err(),
        module.function("a\nb", Linkage::Local, nothing()).unwrap_err(),
        module.define(imported).finish().unwrap_err(),
        module.define_data(data, 1, [Item::Numbers(U8, vec![256])]).unwrap_err(),
        module.define_data(data, 1, [Item::Zeros(1 << 31)]).unwrap_err(),
        module.struct_type(&[(I64, 1 << 29)]).unwrap_err(),
        Jit::new().add(&module).unwrap_err(),
        Compiler::new().build(&module, &Build::new(Emit::Object)).unwrap_err(),
    ];
    insta::assert_snapshot!(errors.map(|error| error.to_string()).join("\n"));
}

#[test]
fn a_tail_call_must_fit_its_callers_arguments() {
    let mut module = Module::new();
    let wide = import(&mut module, "wide", Signature::new([I64; 9], None));
    let narrow = module.function("narrow", Linkage::Export, Signature::new([I64], None)).unwrap();
    let mut f = module.define(narrow);
    let x = f.param(0);
    f.tail_call(wide, &[x; 9]);
    f.finish().unwrap();
    let error = Compiler::new().build(&module, &Build::new(Emit::Object)).unwrap_err();
    assert!(
        error.to_string().contains("in `narrow`: a tail call needs more of the stack"),
        "{error}"
    );
}
