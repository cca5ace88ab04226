//! What is built ahead of time: assembly, line tables and the viewer's page.

use object::{Object, ObjectSymbol};
use seaway::backend::Type::{I8, I64};
use seaway::backend::{Access, Binary, Compiler, Module, Type};
use seaway::build::{Build, Emit};

use crate::export;

fn built(module: &Module, build: Build) -> Vec<u8> {
    Compiler::new().build(module, &build).unwrap().bytes().to_vec()
}

fn quadruple(has_source: bool) -> Module {
    let mut module = Module::new();
    module.source("first.txt", "unused\n").unwrap();
    let source = module.source("second.txt", "# </script>\nx * 4").unwrap();
    export(&mut module, "a \"name\"", (&[I64], I64), |f, params| {
        if has_source {
            f.position(source, 14);
        }
        let four = f.int(I64, 4);
        f.binary(Binary::Mul, params[0], four)
    });
    module
}

#[test]
fn positions_reach_the_line_table_and_the_page() {
    let assembly = built(&quadruple(true), Build::new(Emit::Assembly).line_table(true));
    assert!(String::from_utf8(assembly).unwrap().contains(".loc\t2 2 3"));
    let page = String::from_utf8(built(&quadruple(true), Build::new(Emit::Html))).unwrap();
    assert!(page.contains("x * 4") && page.contains("x * 2^n") && !page.contains("# </script>"));
    for emit in [Emit::Object, Emit::Assembly, Emit::Html] {
        assert!(!built(&quadruple(false), Build::new(emit).line_table(true)).is_empty());
    }
}

#[test]
fn every_target_gets_an_object() {
    for target in ["x86_64", "aarch64", "riscv64", "s390x", "sparcv9", "bpfel"] {
        let bytes =
            built(&quadruple(true), Build::new(Emit::Object).target(target).line_table(true));
        let file = object::File::parse(&*bytes).unwrap();
        assert!(file.symbols().any(|symbol| symbol.name() == Ok("a \"name\"")), "{target}");
    }
}

#[test]
fn classes_and_volatility_decide_what_is_loaded_again() {
    let loads = |make: fn(Access, &mut Module) -> Access| {
        let mut module = Module::new();
        let access = make(Access::new(I64), &mut module);
        export(&mut module, "f", (&[I64; 2], I64), |f, params| {
            let first = f.load(access, params[0]);
            f.store(I64, params[1], first);
            let second = f.load(access, params[0]);
            f.binary(Binary::Xor, first, second)
        });
        String::from_utf8(built(&module, Build::new(Emit::Ir))).unwrap().matches("load").count()
    };
    assert_eq!(loads(|access, _| access), 2);
    assert_eq!(loads(|access, module| access.class(module.alias_class())), 1);
    assert_eq!(loads(|access, module| access.class(module.alias_class()).volatile()), 2);
}

#[test]
fn structs_are_laid_out_as_in_c() {
    let mut module = Module::new();
    let union = module.union_type(&[(I8, 9), (I64, 1)]).unwrap();
    let outer = module.struct_type(&[(I8, 1), (Type::Struct(union), 2), (I8, 1)]).unwrap();
    assert_eq!(module.layout(union), Ok((16, 8, &[0, 0][..])));
    assert_eq!(module.layout(outer), Ok((48, 8, &[0, 8, 40][..])));
}
