//! NVIDIA's assembler judges what the tools write. `PTXAS` names it, unless it is on the path.

use std::process::Command;
use std::{env, fs};

use object::{Object, ObjectSection};
use seaway::ptx::{self, Kind, Module};

use crate::data;
use crate::generate::Sample;

/// Assembles to a relocatable object, in which a kernel's code holds no addresses of its module.
fn assemble(module: &Module) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("in.ptx"), folder.path().join("out.o"));
    fs::write(&input, module.as_bytes()).unwrap();
    let mut ptxas = Command::new(env::var_os("PTXAS").unwrap_or("ptxas".into()));
    ptxas.args(["-c", "-arch=sm_80", "-o"]).args([&output, &input]);
    let result = ptxas.output().expect("ptxas should run; set PTXAS to its path");
    assert!(result.status.success(), "{}\n{module}", String::from_utf8_lossy(&result.stderr));
    fs::read(output).unwrap()
}

fn machine_code<'a>(object: &'a [u8], kernel: &str) -> &'a [u8] {
    let file = object::File::parse(object).unwrap();
    file.section_by_name(&format!(".text.{kernel}")).unwrap().data().unwrap()
}

fn samples() -> Vec<Module> {
    (0..6).map(|seed| Module::parse("sample.ptx", Sample::new(seed).text()).unwrap()).collect()
}

/// The scene's own debugging sections are only a sketch, so ptxas gets it without them.
fn scene() -> Module {
    let text = data("scene.ptx").to_string().replace(", debug", "");
    Module::parse("scene.ptx", text.split(".section .debug_info").next().unwrap()).unwrap()
}

fn kernels(module: &Module) -> impl Iterator<Item = &str> {
    module.symbols().filter(|symbol| symbol.kind() == Kind::Kernel).map(|symbol| symbol.name())
}

#[test]
#[ignore = "needs ptxas"]
fn an_extracted_kernel_has_the_same_machine_code() {
    for module in samples().into_iter().chain([scene()]) {
        let whole = assemble(&module);
        for kernel in kernels(&module) {
            let part = assemble(&module.extract([kernel], []).unwrap());
            assert_eq!(machine_code(&part, kernel), machine_code(&whole, kernel), "{kernel}");
        }
    }
}

#[test]
#[ignore = "needs ptxas"]
fn formatting_and_renaming_keep_the_machine_code() {
    for module in samples().into_iter().chain([scene()]) {
        let first = module.symbols().find(|symbol| symbol.kind() == Kind::Variable).unwrap();
        let changed = module.rename([(first.name(), "renamed")]).unwrap().format().unwrap();
        let (before, after) = (assemble(&module), assemble(&changed));
        for kernel in kernels(&module) {
            assert_eq!(machine_code(&after, kernel), machine_code(&before, kernel), "{kernel}");
        }
    }
}

#[test]
#[ignore = "needs ptxas"]
fn linking_unrelated_modules_keeps_the_machine_code() {
    let modules = samples();
    let linked = assemble(&ptx::link(&modules).unwrap());
    for module in &modules {
        let alone = assemble(module);
        for kernel in kernels(module) {
            assert_eq!(machine_code(&linked, kernel), machine_code(&alone, kernel), "{kernel}");
        }
    }
}

#[test]
#[ignore = "needs ptxas"]
fn modules_that_need_each_other_link_in_any_order() {
    let (first, second, scene) = (data("first.ptx"), data("second.ptx"), data("scene.ptx"));
    for order in [[&first, &second, &scene], [&scene, &second, &first]] {
        assert!(!machine_code(&assemble(&ptx::link(order).unwrap()), "run").is_empty());
    }
}
