//! Code objects: descriptors, metadata and relocations.

use std::collections::BTreeSet;
use std::process::Command;

use insta::assert_snapshot;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};
use seaway::MessageFormat::Short;
use seaway::asm::list_elf;

use super::GPUS;
use crate::objects::sample;
use crate::oracle::Oracle;
use crate::{assembler, data_path, errors, hex};

/// Makes clang branch through `s_setpc` wherever the target is more than a few words away.
const LONG_BRANCHES: &str = "-mllvm=-amdgpu-s-branch-bits=5";

fn contents(object: &[u8], section: &str) -> Vec<u8> {
    let file = object::read::File::parse(object).unwrap();
    file.section_by_name(section).unwrap().data().unwrap().to_vec()
}

fn flags(object: &[u8]) -> u32 {
    u32::from_le_bytes(*object[48..].first_chunk().unwrap())
}

#[test]
fn listing() {
    assert_snapshot!(list_elf("amdgcn.o", &sample("amdgcn"), None).unwrap());
}

#[test]
fn metadata_is_packed_with_sorted_keys() {
    let source = ".amdgpu_metadata\r\n\tz: [-3, 300, 1.5, yes, !str 1, 'a ; b'] ; why\r
\tamdhsa.version: [1, 2]\r\n\tamdhsa.kernels: []\r\n.end_amdgpu_metadata";
    let note = contents(assembler("amdgcn").object(source).unwrap().bytes(), ".note");
    let expected = [
        &b"\x07\0\0\0\x38\0\0\0\x20\0\0\0AMDGPU\0\0"[..],
        b"\x83\xaeamdhsa.kernels\x90\xaeamdhsa.version\x92\x01\x02",
        b"\xa1z\x96\xfd\xcd\x01\x2c\xca\x3f\xc0\0\0\xc3\xa11\xa5a ; b",
    ];
    assert_eq!(hex(&note), hex(&expected.concat()));
}

#[test]
fn a_listed_descriptor_assembles_to_itself() {
    for name in GPUS {
        let accumulators = if name.ends_with("90a") || name.ends_with("942") {
            ".amdhsa_accum_offset 8"
        } else {
            ""
        };
        let source = format!(
            ".rodata\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr late\n.amdhsa_next_free_sgpr 97
             .amdhsa_user_sgpr_queue_ptr 1\n{accumulators}\n.end_amdhsa_kernel\nlate = 37"
        );
        let object = assembler(name).object(source).unwrap().into_bytes();
        let listing = list_elf("k.o", &object, None).unwrap();
        let directives = &listing[listing.find(".amdhsa_kernel").unwrap()..];
        let again = assembler(name).object(format!(".rodata\n{directives}")).unwrap();
        assert_eq!(contents(again.bytes(), ".rodata"), contents(&object, ".rodata"), "{name}");
    }
}

#[test]
fn flags_name_the_gpu_and_its_features() {
    let flags_of = |name, source| flags(assembler(name).object(source).unwrap().bytes());
    assert_eq!(flags_of("amdgcn/gfx1031", ""), 0x37);
    assert_eq!(flags_of("amdgcn/gfx90a", ""), 0x53f);
    assert_eq!(
        flags_of("amdgcn/gfx90a", r#".amdgcn_target "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-""#),
        0xe3f
    );
}

#[test]
fn registers_are_counted() {
    let source = "v_mov_b32 v7, s9\n.byte .amdgcn.next_free_vgpr, .amdgcn.next_free_sgpr
.amdgcn.next_free_vgpr = 0\nv_rcp_f64 v[1:2], vcc\n.byte .amdgcn.next_free_vgpr";
    let code = contents(assembler("amdgcn").object(source).unwrap().bytes(), ".text");
    assert_eq!([code[4], code[5], code[10]], [8, 10, 3]);
}

#[test]
fn errors_have_their_own_lines() {
    let good = std::fs::read_to_string(data_path("amdgcn.s")).unwrap();
    let spoiled = [
        ("--gfx900", "--gfx906"),
        ("next_free_sgpr .amdgcn", "next_free_vgpr .amdgcn"),
        (".amdhsa_next_free_sgpr", "; "),
        (".amdhsa_kernarg_size", ".amdhsa_kernarg_sise"),
        (".amdhsa_kernarg_size", ".amdhsa_wavefront_size32"),
        ("segment_ptr 1", "segment_ptr 2"),
        ("stack, 16", "stack, -1"),
        (".end_amdhsa_kernel", ""),
        ("global_buffer", "global"),
        (".sgpr_count: 8", ".sgpr_count: many"),
        (".vgpr_count", ".sgpr_count"),
        ("    .symbol: scale.kd\n", ""),
        ("[1, 2]", "[1, 2}"),
        (".end_amdgpu_metadata", ""),
    ];
    let first = |(from, to)| {
        errors("amdgcn", good.replace(from, to), Short).lines().next().unwrap().to_owned()
    };
    assert_snapshot!(spoiled.map(first).join("\n"));
}

/// What a linker takes from an object, but for the line and frame tables, whose bytes may differ.
fn summary(object: &[u8]) -> BTreeSet<String> {
    let file = object::read::File::parse(object).unwrap();
    let section_name = |index| file.section_by_index(index).unwrap().name().unwrap();
    let mut facts = BTreeSet::from([format!("{:?}", file.flags())]);
    for symbol in file.symbols().filter(|symbol| {
        symbol.name().is_ok_and(|name| !name.is_empty() && !name.starts_with(".L"))
    }) {
        let place = (symbol.section_index().map(section_name), symbol.address(), symbol.size());
        facts.insert(format!("{:?} {place:?} {:?}", symbol.name(), symbol.flags()));
    }
    let is_compared =
        |name: &str| [".text", ".rodata", ".note", ".bss", ".debug_info"].contains(&name);
    for section in file.sections().filter(|section| section.name().is_ok_and(is_compared)) {
        let name = section.name().unwrap();
        facts.insert(format!("{name} {} {}", section.align(), hex(section.data().unwrap())));
        for (offset, relocation) in section.relocations() {
            let RelocationTarget::Symbol(index) = relocation.target() else { unreachable!() };
            let symbol = file.symbol_by_index(index).unwrap();
            let home = symbol.section_index().map(section_name);
            let address = symbol.address().wrapping_add_signed(relocation.addend());
            facts.insert(format!("{name}+{offset} {:?} {home:?}+{address}", relocation.flags()));
        }
    }
    facts
}

#[test]
#[ignore = "needs clang-22, llvm-mc-22 and ld.lld-22"]
fn compiled_kernels_match_and_link() {
    let folder = tempfile::tempdir().unwrap();
    let (object, library) = (folder.path().join("kernels.o"), folder.path().join("kernels.so"));
    // gfx600 has no generic addresses, which OpenCL 2 needs.
    for (name, options) in
        GPUS[1..].iter().zip([&["-O2"][..], &["-O0"], &["-O3", "-g", LONG_BRANCHES]].iter().cycle())
    {
        let compiled = Command::new("clang-22")
            .args(["--target=amdgcn-amd-amdhsa", "-cl-std=CL2.0", "-nogpulib", "-S", "-o", "-"])
            .arg(name.replace("amdgcn/", "-mcpu="))
            .args(*options)
            .arg(data_path("kernels.cl"))
            .output()
            .expect("clang-22 is installed");
        assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));
        let source = String::from_utf8(compiled.stdout).unwrap();
        let ours = assembler(name).object(&source).unwrap().into_bytes();
        let theirs = Oracle(name).run(&source, &["-filetype=obj"]).stdout;
        assert_eq!(summary(&ours), summary(&theirs), "{name}");

        std::fs::write(&object, ours).unwrap();
        let linked =
            Command::new("ld.lld-22").arg("-shared").arg(&object).arg("-o").arg(&library).status();
        assert!(linked.expect("ld.lld-22 is installed").success(), "{name}");
        let listing = list_elf("kernels.so", &std::fs::read(&library).unwrap(), None).unwrap();
        assert!(listing.contains(".amdhsa_kernel histogram"), "{name}");
    }
}
