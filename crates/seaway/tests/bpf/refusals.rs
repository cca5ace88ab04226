//! What the kernel would not take is an error at its line.

use seaway::build::{BpfKind, BpfProgram};

use crate::{build, xdp};

/// A filter with these statements, after a top level on the same line.
fn filter(top_level: &str, statements: &str) -> String {
    format!("{top_level} val f = {{ u8[] p -> int x = p[0];\n{statements}\nreturn x; }};")
}

#[track_caller]
fn assert_refused(outcome: Result<Vec<u8>, seaway::Error>, line: u32, phrase: &str) {
    let error = outcome.map(drop).expect_err(phrase);
    let first = &error.diagnostics()[0];
    assert!(first.line() == Some(line) && first.message().contains(phrase), "{error}");
}

#[test]
fn what_a_function_cannot_do() {
    for (top_level, statement, phrase) in [
        ("", "x = x * 0.5 < 3;", "no floating point"),
        ("", "x = new u8[x][p[1]];", "no heap"),
        ("", "val g = { int n -> n < 2 ? n : g(n - 1) + g(n - 2); }; x = g(x);", "no recursion"),
        ("", "sys.io.p(\"x\");", "no C library"),
        ("", "x = (x ? { -> 1; } : { -> 2; })();", "function"),
        ("val a = new u8[4];", "x = (x ? a : p)[1];", "chosen at run time"),
        ("val a = new u8[4];", "x = a == p;", "compared"),
        ("u8[] !a = new u8[4];", "a = p;", "cannot assign an outer array"),
        (
            "val a = sys.bpf.map(1), b = sys.bpf.map(2);",
            "x = sys.bpf.get(x ? a : b, 1);",
            "chosen at run time",
        ),
        ("", "sys.bpf.trace(p, 1);", "must be a string"),
    ] {
        assert_refused(xdp(&filter(top_level, statement)), 2, phrase);
    }
    let socket = BpfProgram::new(BpfKind::Socket);
    assert_refused(build(&filter("", "p[1] = 2;"), socket), 2, "cannot change its packet");
    let closed = BpfProgram::new(BpfKind::Tc).license("Proprietary");
    assert_refused(build(&filter("", "sys.bpf.trace(\"x\", x);"), closed), 2, "`Dual MIT/GPL`");
}

#[test]
fn what_the_top_level_cannot_do() {
    for (top_level, statement, phrase) in [
        ("flt ratio = 0.5;", "x = ratio < x;", "but not flt"),
        ("val rows = new int[]?[4];", "x = rows#;", "but not"),
        ("val none = new int[0];", "x = none#;", "room for nothing"),
        (
            "val a = new int[4]; for (int i = 0; i < 4; i++) a[i] = i;",
            "x = a[x];",
            "only store constants",
        ),
        ("val a = new int[4]; a[4] = 1;", "x = a[x];", "traps"),
        (
            "val m = sys.bpf.map(4); sys.bpf.set(m, 1, 1);",
            "x = sys.bpf.get(m, x);",
            "only store constants",
        ),
        ("{int} bpf_ktime_get_ns = \"C\";", "", "no C functions"),
    ] {
        assert_refused(xdp(&filter(&format!("\n\n{top_level}"), statement)), 3, phrase);
    }
    assert_refused(xdp("val f = { int x -> x; };"), 1, "No function can be the entry");
}

#[test]
fn loops_need_a_bound() {
    for head in [
        "for (int i = 0; i < 10; i++)",
        "for (int i = 10; i >= 0; i -= 3)",
        "for (int i = 0; i != 10; i++)",
        "for (u8 i = 0; i < 200; i++)",
        "for (int i = 0; i < p[1]; i++)",
        "for (int i = 0; i < p# && i < 1000; i++)",
        "for (int i = n; i < n + 6; i++)",
        "for (int i = n; i; i = i >>> 1)",
        "for (int i = n; i; i = i & i - 1)",
        "for (int i = 1; i < 1000; i *= 3)",
        "for (int i = 0; table[i]; i++)",
        "for (int i = p[1]; i--;)",
        "for (int i = 0, stop = n; i < stop && i < 9; i += 1 + p[i])",
    ] {
        let source = filter("int n; val table = new int[9];", &format!("{head} x = x * 3 + i;"));
        assert_eq!(xdp(&source).map(drop), Ok(()), "{head}");
    }
    for (head, phrase) in [
        ("for (int i = 0;; i++)", "needs a bound"),
        ("for (int i = 0; i < n; i++)", "needs a bound"),
        ("for (int i = 0; i != 9; i += 2)", "needs a bound"),
        ("for (int i = 0; i < 9; i += p[i])", "needs a bound"),
        ("for (u8 i = 0; i < p[1] + 9; i++)", "needs a bound"),
        ("for (int i = n; i <= n + 6; i++)", "needs a bound"),
        ("for (int i = n; i; i >>= 1)", "needs a bound"),
        ("for (int i = 0; i < p#; i++)", "too many"),
        ("for (int j = 0; j < 999; j++) for (int i = 0; i < 999; i++)", "too many"),
    ] {
        assert_refused(xdp(&filter("int n;", &format!("{head} x = x * 3 + i;"))), 2, phrase);
    }
}

#[test]
fn sizes_have_limits() {
    let state = |bytes: u32| xdp(&filter(&format!("val a = new u8[{bytes}];"), "x = a[x];"));
    assert!(state(1 << 28).is_ok());
    assert_refused(state((1 << 28) + 1), 1, "256 MiB");
    let map = |keys: u32| {
        xdp(&filter(&format!("val m = sys.bpf.map({keys});"), "x = sys.bpf.get(m, x);"))
    };
    assert!(map(1 << 24).is_ok());
    assert_refused(map((1 << 24) + 1), 1, "at most 16777216");
    let code = |steps: usize| xdp(&filter("", &"x = x * x + 1;".repeat(steps)));
    assert!(code(8180).is_ok());
    assert_refused(code(8192), 1, "16384 instructions");
    let frame =
        "val a = new int[40], b = new int[40]; a[x] = 1; b[p[1]] = 2; x = a[p[2]] + b[p[3]];";
    assert_refused(xdp(&filter("", frame)), 1, "allows 512");
}
