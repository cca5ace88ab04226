//! Arithmetic that the builder defines for all operands, against Rust's.

use seaway::backend::Type::{F32, F64, I32, I64};
use seaway::backend::{Binary, Checked, Jit, Module};

use crate::{engines, export};

macro_rules! overflows {
    ($test:ident $ty:ident $signed:ty, $unsigned:ty) => {
        #[test]
        fn $test() {
            let numbers =
                [0, 1, -1, 2, -2, 46341, <$signed>::MAX, <$signed>::MIN, <$signed>::MAX / 2 + 1];
            type Oracle = fn($signed, $signed) -> bool;
            let rows: [(Checked, Oracle); 6] = [
                (Checked::Add, |a, b| a.overflowing_add(b).1),
                (Checked::Sub, |a, b| a.overflowing_sub(b).1),
                (Checked::Mul, |a, b| a.overflowing_mul(b).1),
                (Checked::UnsignedAdd, |a, b| (a as $unsigned).overflowing_add(b as $unsigned).1),
                (Checked::UnsignedSub, |a, b| (a as $unsigned).overflowing_sub(b as $unsigned).1),
                (Checked::UnsignedMul, |a, b| (a as $unsigned).overflowing_mul(b as $unsigned).1),
            ];
            for (op, oracle) in rows {
                let mut module = Module::new();
                export(&mut module, "f", (&[$ty; 2], I32), |f, it| f.checked(op, it[0], it[1]).1);
                for code in engines(&module) {
                    let f = code.get::<unsafe extern "C" fn($signed, $signed) -> i32>("f").unwrap();
                    for (a, b) in numbers.into_iter().flat_map(|a| numbers.map(|b| (a, b))) {
                        // SAFETY: it touches no memory.
                        let overflows = unsafe { f.call((a, b)) };
                        assert_eq!(overflows, Ok(oracle(a, b).into()), "{op:?} {a} {b}");
                    }
                }
            }
        }
    };
}

overflows!(narrow_overflows I32 i32, u32);
overflows!(wide_overflows I64 i64, u64);

#[test]
fn floats_saturate() {
    let mut module = Module::new();
    export(&mut module, "int", (&[F64], I32), |f, it| f.convert(I32, it[0]));
    export(&mut module, "unsigned", (&[F32], I64), |f, it| f.convert_unsigned(I64, it[0]));
    for code in engines(&module) {
        let int = code.get::<unsafe extern "C" fn(f64) -> i32>("int").unwrap();
        let unsigned = code.get::<unsafe extern "C" fn(f32) -> u64>("unsigned").unwrap();
        for x in
            [0.0, -0.9, 2.7, -2.7, 2147483647.9, 3e9, -3e9, 1e19, 1e30, f64::NAN, f64::NEG_INFINITY]
        {
            // SAFETY: they touch no memory.
            let results = unsafe { (int.call((x,)), unsigned.call((x as f32,))) };
            assert_eq!(results, (Ok(x as i32), Ok(x as f32 as u64)), "{x}");
        }
    }
}

#[test]
fn a_division_traps_at_its_line() {
    let mut module = Module::new();
    let source = module.source("sums.txt", "first\nsecond\n").unwrap();
    export(&mut module, "rem", (&[I64; 2], I64), |f, it| f.binary(Binary::Rem, it[0], it[1]));
    export(&mut module, "div", (&[I64; 2], I64), |f, it| {
        f.position(source, 6);
        f.binary(Binary::Div, it[0], it[1])
    });
    type Operation = unsafe extern "C" fn(i64, i64) -> i64;
    for code in engines(&module) {
        // SAFETY: it touches no memory.
        assert_eq!(unsafe { code.get::<Operation>("rem").unwrap().call((i64::MIN, -1)) }, Ok(0));
    }
    let div = Jit::new().interpret(true).add(&module).unwrap().get::<Operation>("div").unwrap();
    // SAFETY: as above.
    let [zero, least, fine] = [(1, 0), (i64::MIN, -1), (7, -1)].map(|it| unsafe { div.call(it) });
    assert!(
        zero.clone().unwrap_err().to_string().starts_with("sums.txt:2:1: error: division by zero")
    );
    assert_eq!((least, fine), (zero, Ok(-7)));
}
