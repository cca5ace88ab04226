//! `link` writes only what ptxas takes, and says what it drops.

use seaway::ptx::{self, Module};

use crate::module;

fn targeted(target: &str, statements: &str) -> Module {
    let text = format!(".version 8.8 .target {target} .address_size 64\n{statements}");
    Module::parse("m.ptx", text).unwrap()
}

fn linked(modules: [Module; 2]) -> String {
    ptx::link(&modules).map_or_else(|error| error.to_string(), |module| module.to_string())
}

#[test]
fn a_variable_is_as_aligned_as_any_input_has_it() {
    for (first, second, expected) in [
        (
            ".common .global .align 16 .b8 c[16];",
            ".common .global .align 1 .b8 c[17];",
            "16 .b8 c[17]",
        ),
        (".common .global .u64 c;", ".visible .global .b8 c[8];", ".global .align 8 .b8 c[8]"),
        (".weak .global .b8 c[4];", ".extern .global .align 4 .b8 c[];", ".align 4 .b8 c[4]"),
    ] {
        let text = linked([first, second].map(module));
        assert!(text.contains(expected), "{text}");
    }
}

#[test]
fn the_target_has_the_features_of_every_input() {
    for (first, second, expected) in [
        ("sm_90a", "sm_80", ".target sm_90a"),
        ("sm_100f", "sm_100a", ".target sm_100a"),
        ("sm_100f", "sm_103", ".target sm_103f"),
        ("sm_90a", "sm_100", "cannot link `sm_90a` with `sm_100`"),
        ("sm_100f", "sm_101", "cannot link `sm_100f` with `sm_101`"),
        ("sm_120", "sm_100f", "cannot link `sm_100f` with `sm_120`"),
    ] {
        let text = linked([first, second].map(|target| targeted(target, "")));
        assert!(text.contains(expected), "{text}");
    }
}

#[test]
fn instructions_that_the_new_header_lacks_are_refused() {
    let with = |body: &str, other: &str| {
        linked([targeted("sm_60", &format!(".entry k() {{ {body} }}")), targeted(other, "")])
    };
    assert!(with("@!p shfl.up.b32 r, r, 1, 0;", "sm_70").contains("2:18: error: this `shfl`"));
    assert!(with("shfl.up.b32 r, r, 1, 0;", "sm_61").contains(".target sm_61"));
    assert!(with("vote.sync.all.pred p, p, 1;", "sm_70").contains(".target sm_70"));
    let fetch = with("tex.1d.v4.f32.s32 {a}, [t, {i}];", "sm_60, texmode_independent");
    assert!(fetch.contains("this `tex` cannot be linked"));
}

#[test]
fn a_prototype_must_fit_its_definition() {
    let with = |prototype: &str| {
        let definition = ".visible .func f(.param .b32 a, .param .align 4 .b8 b[8]) { ret; }";
        linked([&format!(".extern .func {prototype};"), definition].map(module))
    };
    assert!(!with("f(.param .u32 x, .param .align 4 .b8 y[8])").contains("error"));
    for prototype in [
        "f(.param .b32 x)",
        "f(.param .b64 x, .param .align 4 .b8 y[8])",
        "f(.param .b32 x, .param .align 8 .b8 y[8])",
        "(.param .b32 r) f(.param .b32 x, .param .align 4 .b8 y[8])",
    ] {
        assert!(with(prototype).contains("`f` has other parameters or results"), "{prototype}");
    }
}

#[test]
fn a_label_in_a_range_yields_to_a_symbol() {
    let kernel = ".entry k() { t: .branchtargets N<2>; brx.idx r, t; N0: trap; N1: ret; }";
    let text = linked([kernel, ".visible .global .u32 N1;"].map(module));
    assert!(text.contains(".branchtargets N0, N1$1; brx.idx r, t; N0: trap; N1$1: ret;"), "{text}");
}

#[test]
fn line_markers_are_comments() {
    let marked = module("# 1 \"{.ptx\" 2\n.entry k() {\n#line 5 \"a\"\nret; }");
    assert!(marked.format().unwrap().to_string().contains("#line 5 \"a\"\n"));
}

#[test]
fn dropped_debugging_data_is_reported() {
    let described = module(".entry k() { ret; }\n.section .debug_info { .b8 1 }");
    assert_eq!(described.extract(["k"], []).unwrap().warnings().len(), 1);
    assert_eq!(ptx::link([&described]).unwrap().warnings().len(), 1);
    let lines_only = module(".entry k() { ret; }\n.section .debug_loc { }");
    assert!(ptx::link([&lines_only]).unwrap().warnings().is_empty());
}
