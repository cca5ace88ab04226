//! The library, as a host uses it.

use seaway::simple::{Cause, Compiler, Instance, Value};

use crate::modes;

fn instances(source: &str) -> [Instance; 3] {
    modes().map(|compiler| compiler.compile("test.smp", source).unwrap().instance().unwrap())
}

#[test]
fn diagnostics_are_data() {
    let error = Compiler::new().check("a.smp", "int count;\nreturn cuont + 1.5 % 2;").unwrap_err();
    let [first, second] = error.diagnostics() else { panic!("{error}") };
    assert_eq!((first.file(), first.line(), first.column()), (Some("a.smp"), Some(2), Some(8)));
    assert_eq!(
        (first.help(), second.message()),
        (Some("did you mean 'count'?"), "Cannot '%' flt and int")
    );
}

#[test]
fn values_are_converted_on_the_way_in_and_copied_on_the_way_out() {
    let source = "
        struct Point { int x; };
        val narrow = { u8 n, f32 x -> n + x; };
        val reverse = { i16[]? a -> if (a) { val first = a[0]; a[0] = a[1]; a[1] = first; } a; };
        val flags = { bool[~] a -> a; };
        val singles = { f32[~] a -> a; };
        val point = { int n -> n ? new Point { x = n; }; };";
    for mut instance in instances(source) {
        let mut call = |name, arguments: &[Value]| instance.call(name, arguments).unwrap();
        assert_eq!(call("narrow", &[257.into(), 16777217.into()]), Value::Float(16777217.0));
        assert_eq!(call("reverse", &[Value::Ints(vec![65535, 2])]), Value::Ints(vec![2, -1]));
        assert_eq!(call("reverse", &[Value::Null]), Value::Null);
        assert_eq!(call("flags", &[Value::Ints(vec![2, 3])]), Value::Ints(vec![0, 1]));
        assert_eq!(
            call("singles", &[Value::Floats(vec![0.1])]),
            Value::Floats(vec![0.1_f32.into()])
        );
        assert_eq!(call("singles", &[Value::Ints(vec![3])]), Value::Floats(vec![3.0]));
        assert_eq!(call("point", &[7.into()]), Value::Json(r#"{"x":7}"#.into()));
        for (name, wrong) in [
            ("nothing", vec![]),
            ("point", vec![]),
            ("point", vec![0.5.into()]),
            ("flags", vec![Value::Null]),
        ] {
            assert_eq!(instance.call(name, &wrong).unwrap_err().cause(), Cause::Call);
        }
    }
}

#[test]
fn streams_and_arguments_are_the_hosts() {
    let source = r#"sys.io.p(sys.io.stdin()); sys.io.err(sys.os.args()[1] || ""); if (arg) sys.os.exit(arg);"#;
    for mut instance in instances(source) {
        instance.capture_output();
        instance.set_input(vec![b'x'; 100_000]);
        instance.set_arguments(["one", "two"]);
        assert_eq!(instance.run(0), Ok(None));
        assert_eq!(
            (instance.take_output().len(), instance.take_errors()),
            (100_000, b"two".into())
        );
        assert_eq!(instance.run(7).unwrap_err().cause(), Cause::Exit(7));
    }
}

#[test]
fn the_host_outlives_traps() {
    let source = "
        val deep = { int n -> deep(n + 1) + 1; };
        val hoard = { int n -> int[]?[] all = new int[]?[n]; while (n--) all[n] = new int[1000]; all#; };";
    for mut instance in instances(source) {
        instance.limit_memory(1 << 20);
        assert_eq!(instance.call("deep", &[0.into()]).unwrap_err().cause(), Cause::Stack);
        assert_eq!(instance.call("hoard", &[100.into()]), Ok(100.into()));
        let trap = instance.call("hoard", &[150.into()]).unwrap_err();
        assert_eq!((trap.cause(), trap.line()), (Cause::Memory, Some(3)));
    }
}

#[test]
fn host_functions_give_arrays_and_may_panic() {
    let source = r#"{int -> u8[]?} word = "host"; return word(arg);"#;
    let word = |arguments: &[Value]| match arguments {
        [Value::Int(0)] => Ok(Value::Null),
        [Value::Int(1)] => Ok("one".into()),
        [Value::Int(2)] => Ok(2.into()),
        _ => panic!("too many"),
    };
    for compiler in modes() {
        let mut instance = compiler
            .host_function("word", word)
            .compile("t.smp", source)
            .unwrap()
            .instance()
            .unwrap();
        assert_eq!(
            [0, 1].map(|arg| instance.run(arg).unwrap()),
            [Some(Value::Null), Some("one".into())]
        );
        assert_eq!(instance.run(2).unwrap_err().cause(), Cause::Host);
        assert!(
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| instance.run(3))).is_err()
        );
        assert_eq!(instance.run(1), Ok(Some("one".into())));
    }
}

#[test]
fn threads_share_a_program() {
    let source = std::fs::read(crate::in_repository("examples/simple/primes.smp")).unwrap();
    let program = Compiler::new().compile("primes.smp", source).unwrap();
    let threads = [10, 100, 1000, 10_000].map(|limit| {
        let mut instance = program.instance().unwrap();
        std::thread::spawn(move || instance.run(limit))
    });
    assert_eq!(
        threads.map(|thread| thread.join().unwrap().unwrap()),
        [4, 25, 168, 1229].map(|n| Some(n.into()))
    );
}

#[test]
fn rules_that_surprise_a_c_programmer_are_warned_of() {
    let warnings = |source: &str| Compiler::new().warnings("t.smp", source).unwrap();
    for (source, phrase) in [
        ("bool b = arg & 4;", "lowest bit"),
        ("val f = { bool b -> b; }; f(arg);", "lowest bit"),
        ("bool[] all = new bool[1]; all[0] = 2;", "lowest bit"),
        (r#"{int -> u64} labs = "C";"#, "Unknown type 'u64'"),
        ("arg | 2 & 0;", "'|' is applied before '&'"),
        ("arg == 1 ^ arg < 2 & 0;", "'^' is applied before '&'"),
        ("arg | 2 ^ 1;", "'|' is applied before '^'"),
        ("arg == 1 < 2;", "'==' is applied before '<'"),
        (r#"sys.num.text(arg) == "0";"#, "where strings are"),
        (r#"f(); val b = "0" != "1"; val f = { -> 1; };"#, "where strings are"),
    ] {
        let [warning] = &warnings(source)[..] else { panic!("{source}") };
        assert!(warning.is_warning() && warning.message().contains(phrase), "{source}: {warning}");
    }
    let plain = r#"val odd = { int n -> n & 1; }; val small = arg < 9;
        bool a = true, b = arg & 1, c = !arg || a & b, d = odd(arg), e = small, f = (arg & 4) != 0;
        a ^= arg > 2; (arg | 2) & 0; arg | (2 & 0); arg & 2 | 1; "a"[0] == "b"[0]; sys.io.read("x") == null;"#;
    assert_eq!(warnings(plain), []);
}
