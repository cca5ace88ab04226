//! Limits on Simple's errors and its code for BPF, from just inside and from just past them.

use seaway::build::{Build, Emit};
use seaway::simple::Compiler;

/// The assembly of a function that keeps so many values at once.
fn keeping(values: usize) -> Result<String, seaway::Error> {
    let defined = (0..values).map(|at| format!("int v{at} = x = x * 31 + (x >>> 9);\n"));
    let used = (0..values).map(|at| format!("x = x * 3 ^ v{at};\n"));
    let source = format!("val f = {{ int x ->\n{}x; }};", String::from_iter(defined.chain(used)));
    let artifact =
        Compiler::new().build("f.smp", source, &Build::new(Emit::Assembly).target("bpfel"))?;
    Ok(String::from_utf8_lossy(artifact.bytes()).into_owned())
}

#[test]
fn a_frame_for_bpf_has_512_bytes() {
    let too_many = (60..90).find(|&values| keeping(values).is_err()).unwrap();
    assert!(keeping(too_many - 1).unwrap().contains("r10 - 512"));
    assert!(keeping(too_many).unwrap_err().to_string().contains("allows 512"));
}

#[test]
fn a_function_for_bpf_has_two_million_nodes() {
    // Inlined, `gN` has 2^(N + 1) nodes.
    let calling = |levels: &str| {
        let level = |n| format!("val g{n} = {{ int x -> g{0}(g{0}(x)); }};\n", n - 1);
        let all = String::from_iter((1..20).map(level));
        let source =
            format!("val f = {{ int x -> val g0 = {{ int x -> x * x + 1; }};\n{all}{levels}; }};");
        let build = Build::new(Emit::Ir).target("bpfel");
        Compiler::new().optimize(false).build("f.smp", source, &build).map(drop)
    };
    assert_eq!(calling("g19(g18(g17(g16(x))))"), Ok(()));
    assert!(calling("g19(g18(g17(g16(g15(x)))))").unwrap_err().to_string().contains("too large"));
}

#[test]
fn the_first_thousand_errors_are_reported() {
    let last_reported = |errors: usize| {
        let error = Compiler::new().check("f.smp", "break;\n".repeat(errors)).unwrap_err();
        (error.diagnostics().len(), error.diagnostics().last().unwrap().line())
    };
    assert_eq!(last_reported(1000), (1000, Some(1000)));
    assert_eq!(last_reported(1001), (1000, Some(1000)));
}
