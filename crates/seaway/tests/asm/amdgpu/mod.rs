//! AMDGPU: its instructions, its code objects, and both against LLVM's.

mod instructions;
mod objects;
mod oracle;

use std::process::Output;

use fastrand::Rng;
use seaway::asm::Disassembler;

use crate::oracle::Oracle;

/// One GPU of each instruction set, and RDNA's with 64 lanes.
const GPUS: [&str; 17] = [
    "amdgcn/gfx600",
    "amdgcn/gfx700",
    "amdgcn/gfx803",
    "amdgcn/gfx900",
    "amdgcn/gfx906",
    "amdgcn/gfx908",
    "amdgcn/gfx90a",
    "amdgcn/gfx942",
    "amdgcn/gfx950",
    "amdgcn/gfx1010",
    "amdgcn/gfx1030",
    "amdgcn/gfx1100",
    "amdgcn/gfx1150",
    "amdgcn/gfx1200",
    "amdgcn/gfx1012:+wavefrontsize64",
    "amdgcn/gfx1151:+wavefrontsize64",
    "amdgcn/gfx1201:+wavefrontsize64",
];

/// llvm-mc for a target, whose features follow a colon. Gives `None` if it crashes.
fn llvm_mc(name: &'static str, input: &str, options: &[&str]) -> Option<Output> {
    let (gpu, features) = name.split_once(':').unwrap_or((name, ""));
    Oracle(gpu).attempt(input, &[options, &[&format!("-mattr={features}")]].concat())
}

/// Random bytes that decode, and their text. Formats with few encodings get their share.
fn random_instruction(disassembler: &Disassembler, rng: &mut Rng) -> (Vec<u8>, String) {
    let prefix = match rng.u8(..16) {
        0 => rng.u32(..0x7c),
        1 => rng.u32(0x7c..0x80),
        2 => rng.u32(0x80..0xc0),
        3 => rng.u32(0xbe..0xc0),
        4..8 => rng.u32(0xd0..0xd8),
        _ => rng.u32(0xc0..0xfc),
    };
    // These sources announce SDWA, DPP and the literal.
    let source = [0xf9, 0xfa, 0xe9, 0xff].get(rng.usize(..10)).copied();
    for _ in 0..40 {
        let density = rng.u8(1..4);
        let mut words = [0; 5].map(|_| (0..density).fold(!0, |word, _| word & rng.u32(..)));
        words[0] = prefix << 24 | words[0] & 0xff_ffff | rng.u32(..) & 0xff_0000;
        if let Some(source) = source.filter(|_| matches!(prefix, ..0x80 | 0xcc | 0xd0..0xd8)) {
            let word = &mut words[usize::from(prefix >= 0x80)];
            *word = *word & !0x1ff | source;
        }
        // A scaled multiplication is two instructions in one.
        if prefix == 0xd3 && rng.u8(..8) == 0 {
            words[0] = 0xd3ac_0000 | words[0] & 0x1800;
            words[1] = words[1] & 0x1803_ffff | 0x2_0100;
            words[2] = words[2] & 0x87fe | [0xd3ad_0800, 0xd3ae_0800][rng.usize(..2)];
            words[3] = words[3] & !0x201 | 0x2_0100;
        }
        let bytes = words.map(u32::to_le_bytes).concat();
        if let Some(found) = disassembler.decode(&bytes, 0) {
            return (bytes[..found.size()].to_vec(), found.to_string());
        }
    }
    random_instruction(disassembler, rng)
}
