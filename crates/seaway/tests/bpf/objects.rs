//! What is in a program's object, and the options that shape it.

use std::fs;
use std::process::Command;

use object::{Object, ObjectSection};
use seaway::build::{BpfKind, BpfProgram, Build, Emit};
use seaway::simple::Compiler;

use crate::linux::succeed;
use crate::support::in_repository;
use crate::{firewall, xdp};

fn section(object: &[u8], name: &str) -> Vec<u8> {
    object::File::parse(object).unwrap().section_by_name(name).expect(name).data().unwrap().to_vec()
}

/// Builds a file `a.smp`, and gives `a.o` or else the error.
fn command(source: &str, options: &str) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.smp"), source).unwrap();
    let mut seaway = Command::new(env!("CARGO_BIN_EXE_seaway"));
    seaway.current_dir(&folder).args(["build", "a.smp"]).args(options.split(' '));
    let errors = seaway.output().unwrap().stderr;
    fs::read(folder.path().join("a.o")).map_err(|_| String::from_utf8(errors).unwrap())
}

#[test]
fn each_kind_has_its_section_and_its_verdicts_for_a_trap() {
    let kinds =
        [("xdp", "xdp", [1, 2]), ("tc", "classifier", [2, 0]), ("socket", "socket", [0, -1])];
    for (kind, name, [drop, pass]) in kinds {
        for (option, verdict) in [("", drop), (" --on-trap pass", pass), (" --on-trap -7", -7_i32)]
        {
            let options = format!("--target bpfel --program {kind}{option}");
            let code = section(&command("val f = { u8[] p -> p[0]; };", &options).unwrap(), name);
            assert_eq!(code[code.len() - 12..][..4], verdict.to_le_bytes(), "{options}");
        }
    }
}

#[test]
fn options_name_the_entry_and_the_licence() {
    let source = "val f = { u8[] p -> 1; }, g = { u8[~] p -> 2; };";
    let object = command(source, "--target bpfel --program xdp --entry g --license MIT").unwrap();
    assert_eq!(section(&object, "xdp")[4], 2);
    assert_eq!(section(&object, "license"), b"MIT\0");
    for (options, phrase) in [
        ("--target bpfel --program xdp", "Both 'f' and 'g'"),
        ("--target bpfel --program xdp --entry h", "no function 'h'"),
        ("--target bpfel --program xdp --on-trap maybe", "`drop`, `pass` or a number"),
        ("--target bpfel --program xdp --emit exe", "no executables"),
        ("--target bpfel --entry f", "--program"),
        ("--program xdp", "--target bpfel"),
    ] {
        let error = command(source, options).unwrap_err();
        assert!(error.contains(phrase), "{error}");
    }
}

/// Some loaders make a map of each section of data, which cannot be empty.
#[test]
fn no_section_is_empty() {
    let object = xdp("val f = { u8[] p -> 2; };").unwrap();
    assert!(object::File::parse(&object[..]).unwrap().sections().all(|it| it.size() > 0));
}

#[test]
fn variables_of_one_name_get_symbols_of_their_own() {
    use object::ObjectSymbol;

    let source = "int x = 1; int x_3 = 2; struct S { int x = x_3 + 1; };
        val f = { u8[] p -> x++; x_3++; new S.x; };";
    let object = xdp(source).unwrap();
    let file = object::File::parse(&object[..]).unwrap();
    let names = file.symbols().map(|symbol| symbol.name().unwrap());
    assert_eq!(Vec::from_iter(names.filter(|name| name.starts_with('x'))), ["x", "x_3", "x_4"]);
}

#[test]
fn sums_in_shared_memory_are_atomic() {
    const ATOMIC_ADDS: [u8; 2] = [0xc3, 0xdb];
    let state = "int n; u32 w; val a = new i32[9]; struct S { int x; }; val s = new S;";
    for statements in [
        "n++; --n;",
        "w += p[0] ? 2 : p[1]; w -= p[2];",
        "a[p[0]] += p#; s.x -= sys.bpf.random();",
        "for (int i = 0; i < 9; i++) { a[i]++; if (n > 5) n += 1 + i; }",
    ] {
        let object = xdp(&format!("{state} val f = {{ u8[] p -> {statements} return n; }};"));
        let code = section(&object.unwrap(), "xdp");
        let sums = code.chunks(8).filter(|word| ATOMIC_ADDS.contains(&word[0]));
        assert_eq!(sums.count(), 2, "{statements}");
    }
}

#[test]
fn the_level_of_optimization_changes_nothing() {
    let build = Build::new(Emit::Object).target("bpfel").program(BpfProgram::new(BpfKind::Xdp));
    let plain = Compiler::new().optimize(false).build("f.smp", firewall(), &build).unwrap();
    assert_eq!(plain.bytes(), xdp(&firewall()).unwrap());
}

#[test]
#[cfg(feature = "asm")]
fn the_listing_assembles_to_the_object() {
    use seaway::asm::{Assembler, Target};

    for (target, kind, code) in
        [("bpfel", BpfKind::Xdp, "xdp"), ("bpfeb", BpfKind::Socket, "socket")]
    {
        let [listing, object] = [Emit::Assembly, Emit::Object].map(|emit| {
            let build = Build::new(emit).target(target).program(BpfProgram::new(kind));
            Compiler::new().build("f.smp", firewall(), &build).unwrap().bytes().to_vec()
        });
        let assembled = Assembler::new(Target::new(target).unwrap()).object(&listing).unwrap();
        for name in [code, ".data", ".maps", "license", ".BTF", ".BTF.ext"] {
            assert_eq!(section(assembled.bytes(), name), section(&object, name), "{name}");
        }
    }
}

#[test]
#[ignore = "needs clang-22"]
fn the_example_is_about_as_short_as_its_twin() {
    let folder = tempfile::tempdir().unwrap();
    let mut clang = Command::new("clang-22");
    clang.args(["-O2", "--target=bpfel", "-c"]).arg(in_repository("examples/bpf/firewall.c"));
    succeed(folder.path(), &mut clang);
    let objects = [xdp(&firewall()).unwrap(), fs::read(folder.path().join("firewall.o")).unwrap()];
    let [own, twin] = objects.map(|object| section(&object, "xdp").len() / 8);
    assert!(5 * own <= 6 * twin, "{own} instructions against {twin}");
}
