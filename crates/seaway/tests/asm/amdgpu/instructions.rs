//! Single statements: their bytes, their text, and their errors.

use fastrand::Rng;
use insta::assert_snapshot;
use seaway::MessageFormat::Short;
use seaway::asm::Disassembler;

use super::{GPUS, random_instruction};
use crate::{assembler, data_path, encoding, errors, hex, target, text};

/// A line has a GPU, llvm-mc's bytes and a statement. One marked `~` is printed otherwise.
#[test]
fn known_encodings() {
    for line in std::fs::read_to_string(data_path("amdgcn.txt")).unwrap().lines() {
        let (gpu, rest) = line.split_once(' ').unwrap();
        let (expected, statement) = rest.trim_start().split_once(' ').unwrap();
        let (name, statement) = (format!("amdgcn/{gpu}"), statement.trim_start());
        let bytes = encoding(&assembler(&name), statement.trim_start_matches('~')).unwrap();
        assert_eq!(hex(&bytes), expected, "{line}");
        let printed = text(&Disassembler::new(target(&name)), &bytes).unwrap();
        assert!(statement.starts_with('~') || printed == statement, "{line} as {printed}");
    }
}

/// The second half of a long branch, as llvm-mc has it.
#[test]
fn a_distance_takes_the_literal() {
    let long_branch = "back: s_nop 0\nhere: s_addc_u32 s5, s5, (back - here) >> 32";
    assert_eq!(hex(&encoding(&assembler("amdgcn"), long_branch).unwrap()[4..]), "05ff0582ffffffff");
    let without_literal = "back: s_nop 0\nv_fma_f32 v0, . - back, v1, v2";
    assert_eq!(
        hex(&encoding(&assembler("amdgcn"), without_literal).unwrap()[4..]),
        "0000cbd184020a04"
    );
}

/// The disassembler also prints what breaks a rule between operands, but nothing else that the
/// assembler refuses.
#[test]
fn what_is_printed_is_read_back() {
    let mut rng = Rng::with_seed(6);
    let rules = [
        "constant bus",
        "must ",
        "`dmask`",
        "contradicts",
        "sets a bit that",
        "for its sign",
        "SCOPE_SYS",
        "cannot take `sext`",
    ];
    for name in GPUS {
        let (assembler, disassembler) = (assembler(name), Disassembler::new(target(name)));
        for _ in 0..4000 {
            let (bytes, printed) = random_instruction(&disassembler, &mut rng);
            let context = format!("{name} {} {printed}", hex(&bytes));
            match encoding(&assembler, &printed) {
                // Bits that do not matter are lost, but only once.
                Ok(clean) => {
                    let again = encoding(&assembler, &text(&disassembler, &clean).unwrap());
                    assert_eq!(again, Ok(clean), "{context}");
                }
                Err(error) => {
                    assert!(rules.iter().any(|rule| error.contains(rule)), "{context}: {error}")
                }
            }
        }
    }
}

#[test]
fn noise_does_no_harm() {
    let mut rng = Rng::with_seed(7);
    let scraps = b"vsa[]():,-|.0123456789x& ";
    for name in GPUS {
        let (assembler, disassembler) = (assembler(name), Disassembler::new(target(name)));
        let bytes: Vec<_> = (0..40_003).map(|_| rng.u8(..)).collect();
        assert!(disassembler.listing(&bytes, 0).lines().count() > 4000);
        let mut source = Vec::new();
        for _ in 0..3000 {
            let mut line = random_instruction(&disassembler, &mut rng).1.into_bytes();
            let at = rng.usize(..line.len());
            let scrap = vec![scraps[rng.usize(..scraps.len())]; [0, 1, 1, 12][rng.usize(..4)]];
            line.splice(at..line.len().min(at + rng.usize(..4)), scrap);
            source.extend(line.into_iter().chain([b'\n']));
        }
        assert!(assembler.object(source).unwrap_err().diagnostics().len() > 1000);
    }
}

#[test]
fn errors_teach() {
    let gfx900 = "v_ad_f32 v0, v1, v2
v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3]
v_add_f32 s0, v1, v2
v_add_f32 v0, v1
v_add_f32 v0, v1, v2, v3
v_fma_f32_sdwa v0, v1, v2, v3
v_add_f32 v0, s1, s2
v_fma_f32 v0, v1, v2, 1.5
s_add_u32 s0, 1000, 2000
s_mov_b64 s[1:2], 0
s_mov_b32 s102, 0
s_mov_b32 null, 0
s_mov_b32 src_scc, 0
s_nop 65536
s_nop 0.5
s_waitcnt vmcnt(64)
buffer_load_dword v0, off, s[0:3], 0 offset:4096
buffer_load_dword v0, v1, s[0:3], 0 glc offen
buffer_load_dword v0, v1, s[0:3], 0 idxen offen
global_load_dword v0, v[0:1], off glc glc
global_load_dword v0, v[0:1], off dlc
global_atomic_add v0, v[0:1], v2, off
image_load v0, v1, s[0:7] dmask:0x7
v_add_f16 v0, 70000.0, v1
s_branch nowhere";
    let gfx1100 = "v_add_f16 v0.l, v1, v2
v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v2, v2
v_dual_and_b32 v0, v1, v2 :: v_dual_mov_b32 v1, v2
image_sample v0, [v1, v2], s[0:7], s[0:3] dmask:1 dim:3D
image_sample v0, v1, s[0:7], s[0:3] dmask:1
v_add_f32_sdwa v0, v1, v2";
    let all = [("amdgcn/gfx900", gfx900), ("amdgcn/gfx1100", gfx1100)];
    let all = all.map(|(name, source)| {
        source.lines().map(move |line| format!("{line}\n  {}", errors(name, line, Short)))
    });
    assert_snapshot!(all.into_iter().flatten().collect::<String>());
}
