//! Files as people save them, very large programs, and the limits.

use seaway::simple::{Cause, Compiler, Value};

use crate::modes;
use crate::programs::outcome;

fn prints(source: impl AsRef<[u8]>, arg: i64) -> String {
    let outcomes =
        modes().map(|compiler| outcome(&compiler.compile("t.smp", &source).unwrap(), arg));
    assert!(outcomes.iter().all(|other| *other == outcomes[0]));
    outcomes[0].clone()
}

fn refusal(source: &str) -> String {
    Compiler::new().check("t.smp", source).unwrap_err().diagnostics()[0].message().to_owned()
}

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    let clean = "// naïve\nval s = \"a\nb\";\n\treturn s#; /* é */ //";
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = clean.chars().map(|letter| letter as u8).collect();
    for saved in [
        clean.into(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(),
        utf16,
        latin1,
    ] {
        assert_eq!(prints(saved, 0), "3");
    }
    assert_eq!(prints("", 0), "");
    assert!(refusal("return “x”;").contains("outside ASCII"));
}

#[test]
fn long_programs_work() {
    let chain: String =
        (0..2000).map(|n| format!("if (arg == {n}) return {}; else ", n * 3)).collect();
    assert_eq!(prints(chain + "return -1;", 1999), "5997");
    assert_eq!(prints(format!("return 0{};", " + arg".repeat(50_000)), 2), "100000");
    assert_eq!(prints(format!("return 1{};", " && arg".repeat(5_000)), 2), "2");
    let calls: String =
        (0..5000).map(|n| format!("val g{n} = {{ int x -> g{}(x) + 1; }};", n + 1)).collect();
    assert_eq!(prints(calls + "val g5000 = { int x -> x; }; return g0(arg);", 2), "5002");
}

#[test]
fn long_chains_of_declarations_are_seen_ahead() {
    let aliases: String = (0..5000).map(|n| format!("val a{} = a{n};", n + 1)).collect();
    let source = format!(
        "val early = f(3); val a0 = f; {aliases} val f = {{ int n -> n ? a5000(n - 1) : 0.5; }}; return early;"
    );
    assert_eq!(prints(source, 0), "0.5");
}

#[test]
fn a_long_list_is_printed() {
    let source = "struct L { L? next; }; L? !list; while (arg--) list = new L { next = list; }; return list;";
    let printed = outcome(&Compiler::new().compile("t.smp", source).unwrap(), 300_000);
    assert!(printed == format!("{}null{}", r#"{"next":"#.repeat(300_000), "}".repeat(300_000)));
}

#[test]
fn nesting_is_limited() {
    let shapes: [fn(usize) -> String; 6] = [
        |n| format!("return {}arg{};", "(".repeat(n), ")".repeat(n)),
        |n| format!("{}return arg;{}", "{".repeat(n), "}".repeat(n)),
        |n| format!("return {}arg;", "!".repeat(n)),
        |n| format!("{}return arg;", "if (arg) ".repeat(n)),
        |n| format!("{}return arg;", "while (arg) ".repeat(n)),
        |n| format!("return {}0;", "arg ? 1 : ".repeat(n)),
    ];
    for shape in shapes {
        assert_eq!(prints(shape(9_998), 1), "1");
        for depth in [9_999, 200_000] {
            assert_eq!(refusal(&shape(depth)), "The text is nested more than 10000 levels deep");
        }
    }
    assert_eq!(prints(format!("int{} a; return a;", "[]?".repeat(100)), 0), "null");
    assert_eq!(
        refusal(&format!("int{} a;", "[]?".repeat(101))),
        "The type is nested more than 100 levels deep"
    );
}

#[test]
fn a_source_is_under_two_gibibytes() {
    // Pages that are only read take no memory.
    let mut source = vec![0; 1 << 31];
    source[..2].copy_from_slice(b"//");
    assert!(Compiler::new().check("t.smp", &source).unwrap_err().to_string().contains("2 GiB"));
    assert_eq!(Compiler::new().check("t.smp", &source[..source.len() - 1]), Ok(()));
}

#[test]
fn the_stack_and_tail_calls_are_limited() {
    let source = "val deep = { int n -> n ? deep(n - 1) + 1 : 0; }; val spin = { int n -> n ? spin(n - 1) : 7; };";
    let mut instance =
        Compiler::new().optimize(false).compile("t.smp", source).unwrap().instance().unwrap();
    let mut call =
        |name, count: i64| instance.call(name, &[count.into()]).map_err(|trap| trap.cause());
    // Such a frame has 16 bytes.
    assert_eq!(
        [call("deep", 62 << 16), call("deep", 64 << 16)],
        [Ok(Value::Int(62 << 16)), Err(Cause::Stack)]
    );
    assert_eq!(
        [call("spin", (1 << 30) - 1), call("spin", 1 << 30)],
        [Ok(Value::Int(7)), Err(Cause::Stack)]
    );
}

#[test]
fn a_type_settles_in_a_limited_number_of_turns() {
    let cycle = |length: usize| {
        let link = |n: usize| {
            format!(
                "val g{n} = {{ int x -> if (x) g{}(x - 1); x ? g{}(x - 1) : 1; }};",
                length.min(n + 1),
                n - 1
            )
        };
        Compiler::new().check(
            "t.smp",
            "val g0 = { int x -> g1(x); 0.5; };".to_owned()
                + &(1..=length).map(link).collect::<String>(),
        )
    };
    assert_eq!(cycle(48), Ok(()));
    assert!(cycle(49).unwrap_err().diagnostics()[0].help().unwrap().contains("50 turns"));
}

/// With one parse of the declaration for each function, the work allowed for cycles would run out.
#[test]
fn a_struct_may_have_many_defaults_whose_functions_need_it() {
    let all = |line: fn(usize) -> String| String::from_iter((0..1000).map(line));
    let fields = all(|n| format!("var x{n} = g{n}(null);\n"));
    let functions = all(|n| format!("val g{n} = {{ S? s -> s ? s.x{n} : {n}.5; }};\n"));
    let source = format!("struct S {{ {fields} }};\n{functions}return g999(new S);");
    let program = Compiler::new().optimize(false).compile("t.smp", source).unwrap();
    assert_eq!(program.instance().unwrap().run(0), Ok(Some(999.5.into())));
}

#[test]
fn recursion_within_recursion_ends() {
    let nest = |inner, n| format!("val g{n} = {{ int x -> {inner} x ? g{n}(x - 1) : 0.5; }};");
    let outcome = Compiler::new().check("t.smp", (0..60).fold(String::new(), nest));
    assert!(outcome.is_ok() || outcome.unwrap_err().to_string().contains("No defined return type"));
}

#[test]
fn damaged_programs_are_compiled_or_refused() {
    let folder = crate::in_repository("");
    let texts = [
        "examples/simple/wordfreq.smp",
        "crates/seaway/tests/simple/programs/language.smp",
        "crates/seaway/tests/simple/programs/guesses.smp",
    ]
    .map(|path| std::fs::read_to_string(folder.join(path)).unwrap());
    let (mut random, mut refused) = (fastrand::Rng::with_seed(1), 0);
    let cases: Vec<&str> = texts.iter().flat_map(|text| text.split("// case")).collect();
    let rounds = std::env::var("SEAWAY_PROGRAMS").map_or(1500, |count| count.parse().unwrap());
    for _ in 0..rounds {
        let text = cases[random.usize(..cases.len())].split_once('\n').unwrap_or_default().1;
        let mut words: Vec<&str> =
            text.split_inclusive(|next: char| !next.is_alphanumeric()).collect();
        for _ in 0..random.usize(1..4).min(words.len()) {
            let (to, from) = (random.usize(..words.len()), random.usize(..words.len()));
            words[to] = if random.bool() { words[from] } else { " " };
        }
        if let Err(error) = Compiler::new().compile("t.smp", words.concat()) {
            assert!(error.diagnostics()[0].line().is_some(), "{error}\n{}", words.concat());
            refused += 1;
        }
    }
    assert!(refused > 0 && refused < rounds);
}
