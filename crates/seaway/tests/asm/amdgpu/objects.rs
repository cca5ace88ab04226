//! Code objects: descriptors, metadata and relocations.

use std::collections::BTreeSet;
use std::process::Command;

use insta::assert_snapshot;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};
use seaway::MessageFormat::Short;
use seaway::asm::list_elf;

use super::{GPUS, llvm_mc};
use crate::objects::sample;
use crate::{assembler, data_path, errors, hex, target};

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
    let source = ".amdgpu_metadata\r\n\tz: [-3, 300, 1.5, true, !str 1, 'a ; b'] ; why\r
\tamdhsa.version: [1, 2]\r\n\tamdhsa.kernels: []\r\n.end_amdgpu_metadata";
    let note = contents(assembler("amdgcn").object(source).unwrap().bytes(), ".note");
    let expected = [
        &b"\x07\0\0\0\x38\0\0\0\x20\0\0\0AMDGPU\0\0"[..],
        b"\x83\xaeamdhsa.kernels\x90\xaeamdhsa.version\x92\x01\x02",
        b"\xa1z\x96\xfd\xcd\x01\x2c\xca\x3f\xc0\0\0\xc3\xa11\xa5a ; b",
    ];
    assert_eq!(hex(&note), hex(&expected.concat()));
}

/// What metadata with these further lines holds beside the two keys that it must have.
fn packed(yaml: &str) -> Result<Vec<u8>, String> {
    let source = format!(
        ".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels:\n{yaml}\n.end_amdgpu_metadata"
    );
    let object = assembler("amdgcn").object(source).map_err(|error| error.to_string())?;
    let note = contents(object.bytes(), ".note");
    Ok(note[55..20 + usize::from(note[4])].to_vec())
}

#[test]
fn metadata_is_any_yaml() {
    for (yaml, expected) in [
        ("x: [y, No, true]", &b"\xa1x\x93\xa1y\xa2No\xc3"[..]),
        ("x: {z: 1, 2: 2, true: 3, -1: 4}", b"\xa1x\x84\xff\x04\x02\x02\xc3\x03\xa1z\x01"),
        ("x: &both [1]\ny: *both", b"\xa1x\x91\x01\xa1y\x91\x01"),
        ("x: [1, ; one\n2]", b"\xa1x\x92\x01\x02"),
        ("x: it's;not", b"\xa1x\xa4it's"),
        ("x: |\n  a\n  b\ny: !own 1", b"\xa1x\xa4a\nb\n\xa1y\xa11"),
    ] {
        assert_eq!(packed(yaml).as_deref().map(hex), Ok(hex(expected)), "{yaml}");
    }
    let doubled = (1..40).map(|n| format!("k{n}: &k{n} [*k{0}, *k{0}]\n", n - 1));
    let error = packed(&format!("k0: &k0 1\n{}", doubled.collect::<String>())).unwrap_err();
    assert!(error.contains("copy at most 1 MiB"), "{error}");
}

/// The descriptor of a kernel with these further settings, from its third word of resources on.
fn resources(name: &str, settings: &str) -> Result<String, String> {
    let source = format!(
        ".amdhsa_kernel k\n.amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8
         {settings}\n.end_amdhsa_kernel"
    );
    let object = assembler(name).object(source).map_err(|error| error.to_string())?;
    Ok(hex(&contents(object.bytes(), ".text")[44..60]))
}

#[test]
fn features_are_the_defaults_of_a_descriptor() {
    for (name, settings, expected) in [
        ("amdgcn/gfx1100", "", "000000000000ace08000000000040000"),
        ("amdgcn/gfx1100:+wavefrontsize64,+cumode", "", "000000000100acc08000000000000000"),
        ("amdgcn/gfx90a:+tgsplit", ".amdhsa_accum_offset 4", "000001004000ac008000000000000000"),
    ] {
        assert_eq!(resources(name, settings).unwrap(), expected, "{name}");
    }
}

#[test]
fn preloaded_arguments_take_registers() {
    let preload = |count| {
        let settings = ".amdhsa_accum_offset 4\n.amdhsa_user_sgpr_kernarg_preload_length";
        resources("amdgcn/gfx942", &format!("{settings} {count}"))
    };
    assert_eq!(preload("16").unwrap(), "000000008000ac00a000000000001000");
    assert!(preload("17").unwrap_err().contains("16"));
    assert!(preload("2\n.amdhsa_kernarg_size 7").unwrap_err().contains("more is preloaded"));
}

#[test]
fn features_must_fit_the_gpu() {
    for (id, message) in [
        ("gfx1030:xnack+", "gfx1030 has no feature `xnack`"),
        ("gfx906:+wavefrontsize32", "gfx906 has no feature `wavefrontsize32`"),
        ("gfx1100:+wavefrontsize32,+wavefrontsize64", "cannot both be on"),
        ("gfx906:xnak-", "amdgcn has no feature `xnak`"),
    ] {
        let error = target("amdgcn").with_cpu(id).unwrap_err().to_string();
        assert!(error.contains(message), "{id}: {error}");
    }
    let other = r#".amdgcn_target "amdgcn-amd-amdhsa--gfx906:xnack+""#;
    assert!(errors("amdgcn/gfx906:xnack-", other, Short).contains("the opposite"));
    let dual = "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v2";
    assert!(errors("amdgcn/gfx1100:+wavefrontsize64", dual, Short).contains("needs 32 lanes"));
    assert!(errors("amdgcn/gfx1010", "v_dot4_i32_i8 v0, v1, v2, v3", Short).contains("gfx1011"));
}

#[test]
fn a_listing_takes_the_lanes_from_a_descriptor() {
    let source = "k: v_cmp_eq_u32 vcc, v0, v1\n.rodata\n.amdhsa_kernel k
.amdhsa_next_free_vgpr 2\n.amdhsa_next_free_sgpr 0\n.end_amdhsa_kernel";
    let object = assembler("amdgcn/gfx1030:+wavefrontsize64").object(source).unwrap();
    let listing = |cpu| list_elf("k.o", object.bytes(), cpu).unwrap();
    assert!(listing(None).contains("_e32 vcc, v0"));
    assert!(listing(Some(":+wavefrontsize32")).contains("_e32 vcc_lo, v0"));
}

#[test]
fn a_listing_names_a_gpu_that_it_cannot_read() {
    let mut object = sample("amdgcn");
    for (number, name) in [(0x49, "is for gfx1250"), (0xee, "an unknown AMD GPU (e_flags 0x")] {
        object[48] = number;
        let error = list_elf("k.o", &object, None).unwrap_err().to_string();
        assert!(error.contains(name), "{error}");
        assert!(list_elf("k.o", &object, Some("gfx900")).unwrap().contains("s_endpgm"));
    }
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn every_gpu_has_llvms_flags_and_version() {
    let source = ".byte .amdgcn.gfx_generation_number, .amdgcn.gfx_generation_minor
.byte .amdgcn.gfx_generation_stepping, 0";
    for gpu in target("amdgcn").cpus() {
        let name = format!("amdgcn/{gpu}").leak();
        let theirs = llvm_mc(name, source, &["-filetype=obj"]).unwrap().stdout;
        let ours = assembler(name).object(source).unwrap();
        assert_eq!(summary(ours.bytes()), summary(&theirs), "{gpu}");
    }
}

#[test]
fn a_listed_descriptor_assembles_to_itself() {
    for name in GPUS {
        let accumulators = if ["90a", "942", "950"].iter().any(|cdna| name.ends_with(cdna)) {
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
    assert_eq!(flags_of("amdgcn/gfx906:sramecc+:xnack-", ""), 0xe2f);
    assert_eq!(flags_of("amdgcn/gfx11-generic:-xnack", ""), 0x100_0054);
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
        let (gpu, features) = name.split_once(':').unwrap_or((name, ""));
        let compiled = Command::new("clang-22")
            .args(["--target=amdgcn-amd-amdhsa", "-cl-std=CL2.0", "-nogpulib", "-S", "-o", "-"])
            .arg(gpu.replace("amdgcn/", "-mcpu="))
            .args(features.strip_prefix('+').map(|feature| format!("-m{feature}")))
            .args(*options)
            .arg(data_path("kernels.cl"))
            .output()
            .expect("clang-22 is installed");
        assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));
        let source = String::from_utf8(compiled.stdout).unwrap();
        let ours = assembler(name).object(&source).unwrap().into_bytes();
        let theirs = llvm_mc(name, &source, &["-filetype=obj"]).unwrap().stdout;
        assert_eq!(summary(&ours), summary(&theirs), "{name}");

        std::fs::write(&object, ours).unwrap();
        let linked =
            Command::new("ld.lld-22").arg("-shared").arg(&object).arg("-o").arg(&library).status();
        assert!(linked.expect("ld.lld-22 is installed").success(), "{name}");
        let listing = list_elf("kernels.so", &std::fs::read(&library).unwrap(), None).unwrap();
        assert!(listing.contains(".amdhsa_kernel histogram"), "{name}");
    }
}
