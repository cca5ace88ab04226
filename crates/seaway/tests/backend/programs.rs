//! Objects that C calls, on each CPU: structs, variable arguments, threads and tail calls.

use std::fs;
use std::process::Command;

use seaway::backend::Type::{F32, F64, I8, I32, I64, U8};
use seaway::backend::{
    Access, Binary, Compare, Compiler, Item, Linkage, Module, Signature, Storage, Type, Update,
};
use seaway::build::{Artifact, Build, Emit};

use crate::{engines, export, import};

/// As qemu and the GNU tools call them.
pub const CPUS: [&str; 5] = ["x86_64", "aarch64", "riscv64", "s390x", "sparc64"];

/// What some objects print, with a C program.
pub fn run(cpu: &str, objects: &[Artifact], driver: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("driver.c"), driver).unwrap();
    for (number, object) in objects.iter().enumerate() {
        fs::write(folder.path().join(format!("{number}.o")), object.bytes()).unwrap();
    }
    let emulator = if cpu == std::env::consts::ARCH {
        String::new()
    } else {
        format!("qemu-{cpu} -L /usr/{cpu}-linux-gnu")
    };
    let script = format!("{cpu}-linux-gnu-gcc driver.c *.o -pthread && {emulator} ./a.out");
    let output = Command::new("sh").args(["-c", &script]).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{cpu}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// `is_even` and `is_odd` hand a count to each other, one of them through a table.
fn parity(module: &mut Module) {
    let signature = Signature::new([I64], Some(I32));
    let functions = ["is_odd", "is_even"]
        .map(|name| module.function(name, Linkage::Export, signature.clone()).unwrap());
    let table = module.data("table", Linkage::Export, Storage::Writable).unwrap();
    module.define_data(table, 8, [Item::Address(functions[1].into(), 0)]).unwrap();
    for (answer, function) in (0..).zip(functions) {
        let mut f = module.define(function);
        let [done, on] = [f.block(), f.block()];
        let count = f.param(0);
        f.branch(count, on, done);
        f.switch_to(done);
        let result = f.int(I32, answer);
        f.ret(Some(result));
        f.switch_to(on);
        let one = f.int(I64, 1);
        let less = f.binary(Binary::Sub, count, one);
        if answer == 1 {
            f.tail_call(functions[0], &[less]);
        } else {
            let table = f.address(table);
            let next = f.load(I64, table);
            f.tail_call_indirect(&signature, next, &[less]);
        }
        f.finish().unwrap();
    }
}

fn library() -> Module {
    let mut module = Module::new();
    parity(&mut module);

    let point = Type::Struct(module.struct_type(&[(I8, 1), (F32, 1), (F64, 1)]).unwrap());
    let show = import(&mut module, "show", Signature::new([point], Some(point)));
    export(&mut module, "doubled", (&[point], point), |f, params| {
        let y = Access::new(F64).offset(8);
        let old = f.load(y, params[0]);
        let new = f.binary(Binary::Add, old, old);
        f.store(y, params[0], new);
        f.call(show, &[params[0]])
    });

    let printf = import(&mut module, "printf", Signature::new([I64], Some(I32)).variadic());
    let say =
        module.function("say", Linkage::Export, Signature::new([I64], None).variadic()).unwrap();
    let mut f = module.define(say);
    let list = f.va_start();
    let arguments = [f.param(0), f.va_arg(F64, list), f.va_arg(I32, list)];
    f.call(printf, &arguments);
    f.ret(None);
    f.finish().unwrap();

    let own = module.data("own", Linkage::Local, Storage::ThreadLocal).unwrap();
    module.define_data(own, 8, [Item::Numbers(I64, vec![0])]).unwrap();
    export(&mut module, "count", (&[I64], I64), |f, params| {
        let [step, most] = [1, 50_001].map(|number| f.int(I64, number));
        let [again, done] = [f.block(), f.block()];
        f.jump(again);
        f.switch_to(again);
        f.update(Update::Add, I64, params[0], step);
        let nine = f.int(I64, 9);
        let byte = f.binary(Binary::Add, params[0], nine);
        let small_step = f.int(I32, 1);
        f.update(Update::Add, U8, byte, small_step);
        let own = f.address(own);
        let before = f.load(I64, own);
        let after = f.binary(Binary::Add, before, step);
        f.store(I64, own, after);
        let goes_on = f.compare(Compare::Lt, after, most);
        f.branch(goes_on, again, done);
        f.switch_to(done);
        after
    });
    module
}

#[test]
fn tail_calls_take_no_stack() {
    let mut module = Module::new();
    parity(&mut module);
    for code in engines(&module) {
        let is_even = code.get::<unsafe extern "C" fn(i64) -> i32>("is_even").unwrap();
        // SAFETY: it touches only its own table.
        assert_eq!(unsafe { is_even.call((4_500_001,)) }, Ok(0));
    }
}

#[test]
#[ignore = "needs qemu and the cross compilers"]
fn c_calls_each_cpus_objects() {
    for cpu in CPUS {
        for is_optimized in [false, true] {
            let build = Build::new(Emit::Object).target(cpu);
            let object = Compiler::new().optimize(is_optimized).build(&library(), &build).unwrap();
            let printed = run(cpu, &[object], include_str!("driver.c"));
            assert_eq!(printed, "1 0\n-3 1.5 5\n6\n2.5 7\n100002 1 162 3\n", "{cpu}");
        }
    }
}
