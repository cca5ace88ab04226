//! Huge inputs and damaged ones. Work that grew faster than the input would not end here.

use std::fmt::Write;

use seaway::build::{Build, Emit};
use seaway::il::Compiler;

fn repeated(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

fn function(body: &str) -> String {
    format!("export function w $f(w %x, l %p) {{\n@start\n{body}\nret %x\n}}\n")
}

fn object(text: impl AsRef<[u8]>) -> Result<(), seaway::Error> {
    Compiler::new().build([("a.ssa", text)], &Build::new(Emit::Object)).map(drop)
}

#[test]
fn long_and_deep_programs_compile() {
    const COUNT: usize = 5000;
    let branch = |n| {
        format!("@a{n}\n%c =w ceqw %x, {n}\njnz %c, @b{n}, @a{}\n@b{n}\nstorew {n}, %p\n", n + 1)
    };
    let mut nested_types = "type :t0 = { b }\n".to_owned();
    for n in 0..COUNT {
        writeln!(nested_types, "type :t{} = {{ {{ :t{n} }} {{ :t{n} }} }}", n + 1).unwrap();
    }
    let calling =
        |n| format!("function $g{n}() {{\n@start\ncall $g{}()\ncall $g{0}()\nret\n}}\n", n + 1);
    for text in [
        function(&repeated(10 * COUNT, |n| format!("%x =w mul %x, %x\n%x =w add %x, {n}\n"))),
        function(&format!("{}@a{COUNT}", repeated(COUNT, branch))),
        function(&format!("call $g({})", repeated(COUNT, |_| "w %x, ".into()))),
        nested_types + &function(&format!("call $g(:t{COUNT} %p)")),
        repeated(COUNT, calling) + &function("call $g0()"),
        repeated(COUNT, |n| format!("export data $d{n} = {{ l $d{} }}\n", n + 1)),
        repeated(60_000, |n| format!("dbgfile \"{n}.c\"\n")) + &function("dbgloc 1"),
        "export data $zeros = { z 2000000000 }".into(),
    ] {
        object(&text).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
fn each_limit_is_an_error() {
    for (text, message) in [
        ("data $d = { z 2147483647, b 0 }".into(), "smaller than 2 GiB"),
        ("type :t = { l 268435456 }".into(), "smaller than 2 GiB"),
        ("data $d = align 8192 { b 0 }".into(), "from 0 to 4096"),
        (function("blit %p, %p, 2147483648"), "below 2 GiB"),
        (function("%s =l alloc8 1500000000\ncall $g(l %s)"), "larger than 1 GiB"),
        (repeated(65_536, |n| format!("dbgfile \"{n}.c\"\n")), "65,535 files"),
    ] {
        let error = object(text).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
        assert!(error.diagnostics()[0].line().is_some(), "{error}");
    }
    let text = "type :t = { b 2000000000 }\n".to_owned() + &function("call $g(:t %p)");
    let build = Build::new(Emit::Object).target("x86_64");
    let error = Compiler::new().build([("a.ssa", text)], &build).unwrap_err();
    assert!(error.to_string().contains("more than 8 MiB"), "{error}");
    let error = object(function(&"frobnicate\n".repeat(1500))).unwrap_err();
    assert_eq!(error.diagnostics().len(), 1000);
}

/// Words and lines change places, so that much of the result is still accepted.
#[test]
fn damaged_programs_are_compiled_or_refused() {
    let count = std::env::var("SEAWAY_MUTATIONS").map_or(1500, |count| count.parse().unwrap());
    let texts = [
        include_str!("programs/callbacks.ssa"),
        include_str!("programs/data.ssa"),
        include_str!("programs/frames.ssa"),
        include_str!("programs/passing.ssa"),
        include_str!("programs/setjmp.ssa"),
        include_str!("programs/threads.ssa"),
        include_str!("../../../engine/tests/engines/programs/generate/prelude.ssa"),
    ];
    let odd =
        ["0", "-1", "2147483647", "s_nan", "$main", "thread", "env", "...", "=s", "hlt", "\"", "{"];
    let mut accepted = 0;
    for seed in 0..count {
        let mut random = fastrand::Rng::with_seed(seed);
        let text = texts[random.usize(..texts.len())].replace("\nfunction", "\nexport function");
        let text = text.replace(',', " , ").replace('(', " ( ").replace(')', " ) ");
        let code = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        let mut lines: Vec<Vec<&str>> =
            code.map(|line| line.split_whitespace().collect()).collect();
        let words = lines.concat();
        for _ in 0..random.usize(1..4) {
            let [a, b] = [(); 2].map(|()| random.usize(..lines.len()));
            let at = random.usize(..lines[a].len());
            let sigil = &lines[a][at][..1];
            let alike: Vec<_> = words.iter().filter(|word| word.starts_with(sigil)).collect();
            match random.u8(..8) {
                0 => lines.swap(a, b),
                1 => lines.insert(a, lines[b].clone()),
                2 => drop(lines.remove(a)),
                3 => lines[a][at] = random.choice(odd).unwrap(),
                _ => lines[a][at] = random.choice(alike).unwrap_or(&"0"),
            }
        }
        let text: String = lines.iter().map(|line| line.join(" ") + "\n").collect();
        for is_optimized in [false, true] {
            let build = || {
                Compiler::new()
                    .optimize(is_optimized)
                    .build([("a.ssa", &text)], &Build::new(Emit::Object))
            };
            match std::panic::catch_unwind(build).unwrap_or_else(|_| panic!("seed {seed}:\n{text}"))
            {
                Ok(_) => accepted += 1,
                Err(error) => assert!(
                    error.diagnostics().iter().all(|it| it.line().is_some()),
                    "{error}\n{text}"
                ),
            }
        }
    }
    assert!(accepted > count / 4, "only {accepted} reach the optimizer");
}
