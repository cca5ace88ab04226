//! Which crate may use which. docs/architecture.md gives the reasons.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;

/// Each crate, and those that it may use. They all stand above it.
const LAYERS: &[(&str, &[&str])] = &[
    ("source", &[]),
    ("ptx", &["source"]),
    ("object", &[]),
    ("isa", &["object", "source"]),
    ("asm", &["isa", "object", "source"]),
    ("jit", &["isa", "object"]),
    ("ir", &[]),
    ("opt", &["ir"]),
    ("interp", &["ir", "opt"]),
    ("codegen", &["ir", "isa", "object", "opt"]),
    ("engine", &["codegen", "interp", "ir", "jit", "opt"]),
    ("simple", &["engine", "ir", "source"]),
    ("il", &["ir", "source"]),
    ("backend", &["engine", "ir", "source"]),
    ("tree", &[]),
    ("grammar", &["engine", "ir", "source", "tree"]),
    ("parser", &["grammar", "source", "tree"]),
    ("viewer", &["ir", "opt"]),
    ("python", &[]),
];

fn cargo(line: &str) -> String {
    crate::output(Command::new(env!("CARGO")).args(line.split(' ')).arg("--offline"))
}

/// All the packages that go into the library with one feature.
fn packages_of(feature: &str) -> BTreeSet<String> {
    let options = "--prefix none --edges normal --no-default-features --features";
    let tree = cargo(&format!("tree -p seaway {options} {feature}"));
    tree.lines().filter_map(|line| line.split(' ').next()).map(str::to_owned).collect()
}

#[test]
fn each_crate_uses_only_what_it_may() {
    let metadata: Value =
        serde_json::from_str(&cargo("metadata --no-deps --format-version 1")).unwrap();
    fn short_name(package: &Value) -> Option<&str> {
        package["name"].as_str()?.strip_prefix("seaway-")
    }
    for package in metadata["packages"].as_array().unwrap() {
        let Some(name) = short_name(package) else { continue };
        let (_, allowed) = LAYERS.iter().find(|row| row.0 == name).expect(name);
        let dependencies = package["dependencies"].as_array().unwrap().iter();
        for used in dependencies.filter(|used| used["kind"] != "dev").filter_map(short_name) {
            assert!(allowed.contains(&used), "{name} may not use {used}");
        }
    }
}

#[test]
fn a_feature_brings_in_no_other_tool() {
    for (feature, others) in [
        ("asm", &["ir", "opt", "codegen", "jit", "ptx"][..]),
        ("ptx", &["ir", "isa", "object"]),
        ("simple", &["il", "grammar", "asm", "ptx"]),
        ("il", &["simple", "grammar", "asm", "ptx"]),
        ("backend", &["simple", "il", "grammar", "asm", "ptx"]),
        ("grammar", &["simple", "asm", "ptx"]),
    ] {
        let packages = packages_of(feature);
        assert!(packages.contains(&format!("seaway-{feature}")));
        for other in others {
            assert!(!packages.contains(&format!("seaway-{other}")), "{feature} brings {other}");
        }
        // The peers are not part of the product, nor the command's needs of the library.
        for stranger in ["clap", "cranelift-codegen", "llvm-sys", "pest", "regex"] {
            assert!(!packages.contains(stranger), "{feature} brings {stranger}");
        }
    }
}
