//! Code in memory: the host's symbols, modules that are added later, and memory that is freed.

use seaway::backend::Type::{F64, I32, I64};
use seaway::backend::{Access, Binary, Jit, Module, Signature};

use crate::{engines, export, import};

type Unary = unsafe extern "C" fn(i32) -> i32;

/// A module whose export adds a number to what its import gives, or else to its argument.
fn link(name: &str, number: i64, before: Option<&str>) -> Module {
    let mut module = Module::new();
    let before = before.map(|name| import(&mut module, name, Signature::new([I32], Some(I32))));
    export(&mut module, name, (&[I32], I32), |f, params| {
        let so_far = before.map_or(params[0], |before| f.call(before, params));
        let number = f.int(I32, number);
        f.binary(Binary::Add, so_far, number)
    });
    module
}

#[test]
fn a_module_uses_the_host_and_earlier_modules() {
    extern "C" fn triple(x: i32) -> i32 {
        3 * x
    }
    for is_interpreted in [false, true] {
        let mut jit = Jit::new().interpret(is_interpreted);
        jit.symbol("triple", triple as *const ());
        // The name is one whose meaning in C the optimizer knows.
        let first = jit.add(&link("abs", 1, Some("triple"))).unwrap();
        let second =
            jit.add(&link("second", 10, Some("abs"))).unwrap().get::<Unary>("second").unwrap();
        drop(first);
        let newer = jit.add(&link("abs", 100, None)).unwrap();
        let third = jit.add(&link("third", 0, Some("abs"))).unwrap().get::<Unary>("third").unwrap();
        drop((jit, newer));
        // SAFETY: they touch no memory.
        assert_eq!(unsafe { [second.call((-5,)), third.call((-5,))] }, [Ok(-4), Ok(95)]);
    }
}

#[test]
fn types_must_agree() {
    let mut jit = Jit::new();
    let code = jit.add(&link("f", 1, None)).unwrap();
    let error = code.get::<unsafe extern "C" fn(f64)>("f").unwrap_err();
    assert_eq!(error.diagnostics()[0].message(), "in `f`: it is (i32) -> i32, not (f64)");
    let mut module = Module::new();
    import(&mut module, "f", Signature::new([F64], None));
    assert_eq!(jit.add(&module).unwrap_err(), error);
    drop(code);
    let error = jit.add(&link("g", 1, Some("f"))).unwrap_err();
    assert!(error.to_string().contains("in `f`: neither the host"), "{error}");
}

#[test]
fn modules_are_freed() {
    let mut jit = Jit::new().optimize(false);
    let module = link("f", 1, None);
    let addresses = std::collections::HashSet::<_>::from_iter(
        (0..2000).map(|_| jit.add(&module).unwrap().address("f")),
    );
    assert!(addresses.len() < 1000, "no address is used again");
}

#[test]
fn the_c_library_sees_all_classes() {
    let mut module = Module::new();
    let class = Access::new(I64).class(module.alias_class());
    let memcpy = import(&mut module, "memcpy", Signature::new([I64; 3], Some(I64)));
    export(&mut module, "f", (&[I64; 2], I64), |f, params| {
        let eight = f.int(I64, 8);
        f.store(class, params[0], eight);
        f.call(memcpy, &[params[0], params[1], eight]);
        f.load(class, params[0])
    });
    for code in engines(&module) {
        let f = code.get::<unsafe extern "C" fn(*mut i64, *const i64) -> i64>("f").unwrap();
        // SAFETY: each address is of eight bytes.
        assert_eq!(unsafe { f.call((&mut 0, &42)) }, Ok(42));
    }
}
