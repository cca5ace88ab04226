//! The Rust of `docs/backend.md`.

#[test]
#[rustfmt::skip]
fn the_page_runs() -> Result<(), seaway::Error> {
    use seaway::backend::{Binary, Compiler, Jit, Linkage, Module, Signature, Type};
    use seaway::build::{Build, Emit};

    let mut module = Module::new();
    let signature = Signature::new([Type::I64], Some(Type::I64));
    let triangle = module.function("triangle", Linkage::Export, signature)?;

    // while n != 0 { sum += n; n -= 1; } return sum;
    let mut f = module.define(triangle);
    let [n, sum] = [f.variable(Type::I64), f.variable(Type::I64)];
    let [head, body, done] = [f.block(), f.block(), f.block()];
    let [argument, one] = [f.param(0), f.int(Type::I64, 1)];
    f.set(n, argument);
    f.jump(head);
    f.switch_to(head);
    let [count, total] = [f.get(n), f.get(sum)];
    f.branch(count, body, done);
    f.switch_to(body);
    let [more, less] = [f.binary(Binary::Add, total, count), f.binary(Binary::Sub, count, one)];
    f.set(sum, more);
    f.set(n, less);
    f.jump(head);
    f.switch_to(done);
    f.ret(Some(total));
    f.finish()?;

    let code = Jit::new().add(&module)?;
    let triangle = code.get::<unsafe extern "C" fn(i64) -> i64>("triangle")?;
    // SAFETY: the function touches no memory.
    assert_eq!(unsafe { triangle.call((100,)) }?, 5050);

    let object = Compiler::new().build(&module, &Build::new(Emit::Object).target("aarch64"))?;
    assert!(object.bytes().starts_with(b"\x7fELF"));
    Ok(())
}

#[test]
fn the_page_is_that_test() {
    let page = include_str!("../../../../docs/backend.md");
    let shown = page.split("```rust").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let squeezed = |text: &str| String::from_iter(text.split_whitespace());
    assert!(squeezed(include_str!("manual.rs")).contains(&squeezed(shown)));
}
