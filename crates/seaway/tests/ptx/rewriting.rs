//! What `rename`, `extract`, `link` and `fmt` write, and what they refuse.

use insta::assert_snapshot;
use seaway::ptx::{self, Module};

use crate::{data, module, names};

#[test]
fn formatted() {
    assert_snapshot!(data("scene.ptx").format().unwrap());
}

#[test]
fn extracted() {
    let kernels = ["scene::fill<float>", "scene::fill<int>"];
    assert_snapshot!(data("scene.ptx").extract(kernels, ["host_only"]).unwrap());
}

#[test]
fn linked() {
    assert_snapshot!(ptx::link([&data("first.ptx"), &data("second.ptx")]).unwrap());
}

#[test]
fn pairs_apply_at_once() {
    let renamed = module(".global .u32 a, b = a; // a").rename([("a", "b"), ("b", "a")]).unwrap();
    assert!(renamed.to_string().ends_with(".global .u32 b, a = b; // a"));
}

#[test]
fn renames_that_would_change_the_meaning_are_refused() {
    let module = module(
        ".global .u32 a, b, g<2>;\n.entry k(.param .u32 p) {\n.reg .u32 r<2>; op [a], %tid.x;\nend: }",
    );
    for (pairs, reason) in [
        (&[("a", "b")][..], "m.ptx:2:17: error: cannot rename `a` to `b`: the name is taken"),
        (&[("a", "c"), ("b", "c")], "`a` is to get the same name"),
        (&[("a", "c"), ("a", "d")], "it is also to become `c`"),
        (&[("a", "p")], "m.ptx:4:21: error: cannot rename `a` to `p`: a local of that name"),
        (&[("a", "r1")], "a local of that name would hide it"),
        (&[("b", "end")], "m.ptx:5:1: error: cannot rename `b` to `end`: a label"),
        (&[("b", "%tid")], "a special register has that name"),
        (&[("g1", "c")], "it is one of a range"),
        (&[("a", "9")], "not a PTX name"),
        (&[("a", "_")], "not a PTX name"),
        (&[("a", "x; y")], "not a PTX name"),
        (&[("a", "inlined_at")], "not a PTX name"),
        (&[("z", "c")], "m.ptx has no symbol `z`"),
    ] {
        let error = module.rename(pairs.iter().copied()).unwrap_err().to_string();
        assert!(error.contains(reason), "{pairs:?}: {error}");
    }
    assert!(module.rename([("a", "r2"), ("b", "p"), ("k", "k")]).is_ok());
}

#[test]
fn a_private_name_yields_and_resolves_nothing() {
    let private = module(".global .u32 x, x$1;");
    let linked = ptx::link([&private, &module(".extern .global .u32 x;"), &private]).unwrap();
    assert_eq!(names(linked.symbols()), ["x$1$1", "x$1", "x", "x$3", "x$1$3"]);
    assert!(!linked.symbol("x").unwrap().is_defined());
}

#[test]
fn the_first_weak_definition_wins() {
    let weak = |value| module(&format!(".weak .global .u32 w = {value};"));
    assert!(ptx::link([&weak(1), &weak(2)]).unwrap().to_string().ends_with("w = 1;\n"));
}

#[test]
fn the_highest_target_wins() {
    let targets = ["sm_90", "sm_100", "sm_52"];
    let modules =
        targets.map(|it| Module::parse(it, format!(".version 8.6 .target {it}")).unwrap());
    assert_eq!(ptx::link(&modules).unwrap().target(), "sm_100");
}

#[test]
fn conflicts_are_refused() {
    let first = module(".visible .global .u32 x;\n.entry k() {}");
    let narrow = Module::parse("n.ptx", ".version 8.0 .target sm_80").unwrap();
    for (second, message) in [
        (module(".entry k() {}"), "`k` is defined both here and at m.ptx:3"),
        (
            module(".extern .func x();"),
            "`x` is a function here, but a `.global` variable at m.ptx:2",
        ),
        (module(".extern .const .u32 x;"), "`x` is a `.const` variable here"),
        (narrow, "n.ptx has 32-bit addresses, having no `.address_size`"),
    ] {
        let error = ptx::link([&first, &second]).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    assert_eq!(ptx::link([&first, &first]).unwrap_err().diagnostics().len(), 2);
    assert!(ptx::link([]).is_err());
}
