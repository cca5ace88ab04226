//! Listing, looking up, reachability and calls.

use seaway::ptx::Module;

use crate::{data, module, names};

#[test]
fn the_header_is_read() {
    let scene = data("scene.ptx");
    assert_eq!((scene.version(), scene.target(), scene.address_size()), ((8, 5), "sm_80", 64));
}

#[test]
fn a_kernel_reaches_through_calls_tables_and_aliases() {
    let scene = data("scene.ptx");
    let reaches = |name| names(scene.kernel(name).unwrap().reaches().unwrap());
    let uses = |name| names(scene.kernel(name).unwrap().uses().unwrap());
    assert_eq!(reaches("scene::fill<float>"), ["r7", "weights"]);
    assert_eq!(reaches("scene::fill<int>"), ["clear", "count", "lane1", "spare", "wipe"]);
    assert_eq!(uses("dispatch"), ["actions", "bump", "vprintf"]);
    assert_eq!(reaches("dispatch"), ["actions", "bump", "count", "count_2", "drop", "vprintf"]);
    assert!(scene.symbol("sampler").unwrap().uses().unwrap().is_empty());
}

#[test]
fn mentions_leave_out_comments_strings_and_locals() {
    let scene = data("scene.ptx");
    let text = scene.to_string();
    let mentions = scene.symbol("count").unwrap().mentions().unwrap();
    let lines: Vec<_> = mentions.iter().map(|range| text[..range.end].lines().count()).collect();
    assert_eq!(lines, [10, 11, 12, 12, 18, 42, 47, 71]);
}

#[test]
fn ranges_hide_only_their_own_names() {
    let module = module(
        ".global .u32 v, v3, v03, v4, v10, v12;
         .entry k() { .reg .u32 v<4>, v1<2>; op v, v3, v03, v4, v10, v12; }",
    );
    assert_eq!(names(module.kernel("k").unwrap().uses().unwrap()), ["v", "v03", "v12", "v4"]);
}

#[test]
fn a_forward_branch_binds_to_a_symbol_only_if_that_is_already_declared() {
    let uses = |text| module(text).kernel("k").unwrap().uses().unwrap().len();
    assert_eq!(uses(".global .u32 end; .entry k() { bra end; end: ret; }"), 1);
    assert_eq!(uses(".entry k() { bra end; end: ret; } .global .u32 end;"), 0);
}

#[test]
fn opcodes_and_modifiers_of_the_future_are_no_error() {
    let module = module(
        ".global .quantum .q7 g;
         .entry k() .warpdrive 9 { .hint g; tele.port::far.q7 {a, b}|p, [g + 4].wide; }",
    );
    assert_eq!(names(module.kernel("k").unwrap().uses().unwrap()), ["g"]);
}

#[test]
fn old_modules_are_read() {
    let text = "\t.version 2.1\n\t.target sm_20, map_f64_to_f32\n\
                .extern .func (.param .u32 r) f (.param .u32 a)\n\
                .tex .u64 image;\n.const[2] .u32 bank;\n\
                @@DWARF .section .debug_info, \"\",@progbits\n\
                .entry k { .param .u32 bank; tex.1d {a}, [image, {bank}]; }\n\
                .extern .func g\n";
    let module = Module::parse("old.ptx", text).unwrap();
    assert_eq!(names(module.symbols()), ["f", "image", "bank", "k", "g"]);
    assert_eq!(names(module.kernel("k").unwrap().uses().unwrap()), ["image"]);
    assert_eq!(module.address_size(), 32);
}

#[test]
fn sizes_follow_types_and_dimensions() {
    for (declaration, size) in [
        (".global .f16x2 v;", Some(4)),
        (".global .v4 .u16 v[3][0x10];", Some(384)),
        (".global .u32 v[] = {1, (2), 3};", Some(12)),
        (".global .u32 v[][2] = {{1, 2}, {3}};", Some(16)),
        (".global .b128 v[0xFFFFFFFFFFFFFFFF];", None),
        (".extern .shared .b8 v[];", None),
        (".global .texref v;", None),
    ] {
        assert_eq!(module(declaration).symbol("v").unwrap().size(), size, "{declaration}");
    }
}

#[test]
fn cpp_and_rust_names_are_demangled() {
    for (name, demangled) in [
        ("_Z4axpyfPf", Some("axpy(float, float*)")),
        ("_Z4axpyfPf$2$2", Some("axpy(float, float*)")),
        ("_ZN3gpu4axpy17h0123456789abcdefE", Some("gpu::axpy")),
        ("_RNvCs1234_3gpu4axpy", Some("gpu::axpy")),
        ("_Zero", None),
        ("f", None),
    ] {
        let module = module(&format!(".entry {name}() {{}}"));
        assert_eq!(module.kernel(name).unwrap().demangled().as_deref(), demangled);
    }
}

#[test]
fn a_demangled_name_may_be_shortened_while_it_stays_unique() {
    let scene = data("scene.ptx");
    for name in ["void scene::fill<int>(int*)", "scene::fill<int>(int *)", "scene::fill<int>"] {
        assert_eq!(scene.kernel(name).unwrap().name(), "_ZN5scene4fillIiEEvPT_");
    }
    let error = scene.kernel("scene::fill").unwrap_err();
    assert_eq!(
        error.diagnostics()[0].message(),
        "`scene::fill` could be any of 2 kernels in scene.ptx"
    );
    assert!(scene.extract(["scene::fill<int>"], []).unwrap().kernel("scene::fill").is_ok());
}

#[test]
fn a_register_that_hides_a_function_makes_its_call_indirect() {
    let module = module(
        ".func f(); .entry k() { call (a, b), f, (- 1, (2 + 3) * 4); { .reg .u64 f; call f, p; } }",
    );
    let calls = module.calls().unwrap();
    assert_eq!(Vec::from_iter(calls[0].arguments()), ["-1", "(2+3)*4"]);
    assert_eq!(Vec::from_iter(calls[0].returns()), ["a", "b"]);
    assert_eq!(names(calls[0].callee()), ["f"]);
    assert!(calls[1].callee().is_none());
}
