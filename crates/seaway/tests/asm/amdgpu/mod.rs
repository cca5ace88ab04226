//! AMDGPU: its instructions, its code objects, and both against LLVM's.

mod instructions;
mod objects;
mod oracle;

use fastrand::Rng;
use seaway::asm::Disassembler;

/// One GPU of each instruction set.
const GPUS: [&str; 10] = [
    "amdgcn/gfx600",
    "amdgcn/gfx700",
    "amdgcn/gfx803",
    "amdgcn/gfx900",
    "amdgcn/gfx906",
    "amdgcn/gfx90a",
    "amdgcn/gfx942",
    "amdgcn/gfx1030",
    "amdgcn/gfx1100",
    "amdgcn/gfx1200",
];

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
        let bytes = words.map(u32::to_le_bytes).concat();
        if let Some(found) = disassembler.decode(&bytes, 0) {
            return (bytes[..found.size()].to_vec(), found.to_string());
        }
    }
    random_instruction(disassembler, rng)
}
