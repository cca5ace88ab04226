//! Each limit that the manual states: a module that just meets it, and one just past it.

use seaway::ptx::{self, Module};

use crate::{HEADER, module};

#[test]
fn size_of_a_module() {
    // Zeros that are never written take no memory.
    let parse = |size: usize| {
        let (mut bytes, start) = (vec![0; size], format!("{HEADER}//"));
        bytes[..start.len()].copy_from_slice(start.as_bytes());
        bytes[size - 1] = b'.';
        Module::parse("m.ptx", bytes).map(drop)
    };
    parse((2 << 30) - 1).unwrap();
    assert!(parse(2 << 30).unwrap_err().to_string().contains("limit of 2 GiB"));
}

#[test]
fn names_in_ranges() {
    // Each of the eight names has an eighth of a MiB, with its digit.
    let ranges = format!("{HEADER}.global .u32 {}<8>;", "g".repeat((1 << 17) - 1));
    assert_eq!(Module::parse("m.ptx", ranges.as_str()).unwrap().symbols().count(), 8);
    let error = Module::parse("m.ptx", ranges + ".global .u32 h<1>;").unwrap_err();
    assert!(error.to_string().contains("limit of 1 MiB"));
}

#[test]
fn levels_of_indentation() {
    let indentation = |depth| {
        let nested =
            module(&format!(".entry k() {} ret; {}", "{".repeat(depth), "}".repeat(depth)));
        nested.format().unwrap().to_string().lines().find_map(|line| line.find("ret;")).unwrap()
    };
    assert_eq!([15, 16, 17].map(indentation), [60, 64, 64]);
}

#[test]
fn conflicts_that_are_reported() {
    let reported = |count: usize| {
        let library = module(&format!(".visible .global .u32 g<{count}>;"));
        ptx::link([&library, &library]).unwrap_err().diagnostics().len()
    };
    assert_eq!([25, 26].map(reported), [25, 25]);
}

#[test]
fn length_of_a_demangled_name() {
    let demangled_length = |length: usize| {
        let letters = length - "()".len();
        let name = format!("_Z{letters}{}v", "f".repeat(letters));
        let module = module(&format!(".entry {name}() {{}}"));
        module.kernel(&name).unwrap().demangled().map(|text| text.len())
    };
    assert_eq!([1 << 16, (1 << 16) + 1].map(demangled_length), [Some(1 << 16), None]);
}
