//! Broken modules, files as they are really saved, and great sizes.

use seaway::Error;
use seaway::ptx::{self, Module};

use crate::{HEADER, data, module};

fn read_whole(bytes: impl Into<Vec<u8>>) -> Result<Module, Error> {
    Module::parse("m.ptx", bytes)?.format()
}

#[test]
fn errors_have_their_place() {
    for (statements, wanted) in [
        (".entry k() {\n ret;", "2:12: error: this `{` is never closed"),
        (".entry k() { ret; } }", "2:21: error: this `}` closes nothing"),
        (".entry k() { } ret; }", "2:16: error: expected a module-level directive, found `ret`"),
        (".entry k() { /* ret; }", "2:14: error: this comment is never closed"),
        (".file 1 \"a\n", "2:9: error: this string is never closed"),
        (".entry k()", "2:11: error: expected a body or `;`, but the module ends here"),
        (".entry k(.param .u32 a { }", "2:24: error: expected `)`, found `{`"),
        (".entry k() { ret }", "2:18: error: expected `;`, found `}`"),
        (".entry k() { op {a; } }", "2:19: error: expected `}`, found `;`"),
        (".entry k() { { .entry j() {} } }", "2:16: error: expected a statement, found `.entry`"),
        (".global .u32 a = 1 .global .u32 b;", "2:20: error: expected `;`, found `.global`"),
        (".global .u32 a, a;", "2:17: error: `a` is defined twice"),
        (".func a(); .global .u32 a;", "2:25: error: `a` is both a function and a variable"),
        ("/* é */ .global\u{a0}.u32 a;", "2:16: error: the character U+00A0"),
        ("#include <a.h>", "2:1: error: a preprocessor line is not PTX"),
        (".version 8.0", "2:1: error: a module has only one `.version`"),
        (".global .u32 a<4000000000>;", "2:14: error: module-level ranges declare more than"),
    ] {
        let error = read_whole(format!("{HEADER}{statements}")).unwrap_err().to_string();
        assert!(error.starts_with(&format!("m.ptx:{wanted}")), "{statements}: {error}");
    }
}

#[test]
fn other_files_are_refused_as_what_they_are() {
    for (bytes, wanted) in [
        (&b"\x7fELF\x02\x01\x01\x33"[..], "is a cubin"),
        (b"\x50\xed\x55\xba\x01\0\x10\0", "is a fatbin"),
        (b"\xff\xfe.\0v\0", "is UTF-16"),
        (b"__global__ void k() {}", "expected `.version`"),
        (b"", "expected `.version`"),
    ] {
        let error = read_whole(bytes).unwrap_err().to_string();
        assert!(error.contains(wanted), "{error}");
    }
}

#[test]
fn an_unknown_kernel_gets_a_suggestion() {
    let scene = data("scene.ptx");
    let help = |name| scene.kernel(name).unwrap_err().diagnostics()[0].help().map(str::to_owned);
    assert_eq!(help("dispach").unwrap(), "did you mean `dispatch`?");
    assert_eq!(help("scene::fil<int>").unwrap(), "did you mean `scene::fill<int>`?");
    assert!(scene.kernel("bump").unwrap_err().to_string().contains("is a function, not a kernel"));
}

#[test]
fn the_way_a_file_was_saved_changes_no_result() {
    let clean = data("scene.ptx");
    let text = clean.to_string();
    let results = |module: &Module| {
        let built = [module.format(), module.extract(["dispatch"], []), ptx::link([module])];
        built.map(|result| result.unwrap().to_string())
    };
    for saved in [
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        format!("{text}\0"),
        text.trim_end().to_owned(),
        format!("\u{feff}{}\0", text.replace('\n', "\r\n")),
    ] {
        let module = Module::parse("saved.ptx", saved.as_str()).unwrap();
        assert_eq!(results(&module), results(&clean));
        let renamed = module.rename([("dispatch", "go")]).unwrap();
        assert_eq!(renamed.to_string(), saved.replace("dispatch", "go"));
    }
}

#[test]
fn comments_in_any_encoding_survive() {
    let text = |name: &[u8]| [HEADER.as_bytes(), b"/* \xe9t\xe9 */ .global .u32 ", name].concat();
    let module = Module::parse("m.ptx", text(b"a;")).unwrap();
    assert_eq!(module.rename([("a", "b")]).unwrap().as_bytes(), text(b"b;"));
    assert_eq!(read_whole(text(b"?")).unwrap_err().diagnostics()[0].column(), Some(24));
}

#[test]
fn deep_nesting_works() {
    let (open, close) = ("{".repeat(200_000), "}".repeat(200_000));
    let deep = module(&format!(
        ".global .u32 g; .global .u64 t[1] = {open} g {close}; .entry k() {open} op [t]; {close}"
    ));
    assert_eq!(deep.kernel("k").unwrap().reaches().unwrap().len(), 2);
    assert_eq!(deep.symbol("g").unwrap().mentions().unwrap().len(), 2);
    assert!(deep.format().unwrap().as_bytes().len() < 40 * deep.as_bytes().len());
}

#[test]
fn long_chains_work() {
    let links = (1..50_000).map(|n| format!(".global .u64 v{n} = v{};\n", n - 1));
    let chain = module(&format!(".global .u64 v0;\n{}", links.collect::<String>()));
    let user = module(".extern .global .u64 last; .global .u64 first = last;");
    let linked = ptx::link([&user, &chain]).unwrap();
    assert_eq!(linked.symbol("v49999").unwrap().reaches().unwrap().len(), 49_999);
}

#[test]
fn a_name_that_demangles_to_terabytes_is_left_as_it_is() {
    let digit = |n| char::from_digit(n, 36).unwrap().to_ascii_uppercase();
    let doublings = (0..35).map(|n| format!("S_IS{0}_S{0}_E", digit(n)));
    let name = format!("_Z1f1AIiiE{}", doublings.collect::<String>());
    let module = module(&format!(".entry {name}() {{}}"));
    assert_eq!(module.kernel(&name).unwrap().demangled(), None);
}
