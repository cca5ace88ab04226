//! Random encodings, held against llvm-mc in both directions. `SEED=N` draws other ones,
//! `SEAWAY_ENCODINGS=N` so many, and `SEAWAY_GPUS=gfx904,gfx1100:+wavefrontsize64` for these.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use seaway::asm::Disassembler;

use super::{GPUS, llvm_mc, random_instruction};
use crate::oracle::Oracle;
use crate::{assembler, encoding, hex, target};

/// How many encodings the oracle must decode, on each GPU.
const COUNT: usize = 20_000;
const BATCH: usize = 12_000;
/// `s_nop 12345`, which parts the answers.
const MARK: [u8; 4] = [0x39, 0x30, 0x80, 0xbf];

/// Half are instructions. The others have a bit flipped, and may be anything.
fn draw(disassembler: &Disassembler, rng: &mut Rng) -> Vec<u8> {
    loop {
        let (mut bytes, _) = random_instruction(disassembler, rng);
        if rng.bool() {
            let place = rng.usize(..8 * bytes.len());
            bytes[place / 8] ^= 1 << (place % 8);
        }
        // The oracle crashes on a literal that is cut off, and on SDWA's selector 7.
        bytes.extend([0; 4]);
        let is_fatal =
            |at: usize| bytes[at] == 0xf9 && bytes[at + 5..at + 8].iter().any(|byte| byte & 7 == 7);
        if !(0..bytes.len() - 4).step_by(4).any(is_fatal) {
            return bytes;
        }
    }
}

fn disassemble(name: &'static str, encodings: &[Vec<u8>]) -> Vec<Option<String>> {
    let input: String = encodings.iter().map(|bytes| format!("{bytes:?}\n{MARK:?}\n")).collect();
    let Some(output) = llvm_mc(name, &input, &["-disassemble", "--disable-symbolication"]) else {
        if encodings.len() == 1 {
            return vec![Some("/* a crash */".into())];
        }
        let parts = encodings.chunks(encodings.len().div_ceil(4));
        return parts.flat_map(|part| disassemble(name, part)).collect();
    };
    let printed = String::from_utf8(output.stdout).unwrap();
    let first = |answer: &str| answer.lines().next().map(|line| line.trim().to_owned());
    let texts: Vec<_> = printed.split_terminator("\ts_nop 0x3039\n").map(first).collect();
    assert_eq!(texts.len(), encodings.len());
    texts
}

/// The oracle's bytes for each text that it takes.
fn assemble<'a>(name: &'static str, texts: &BTreeSet<&'a str>) -> BTreeMap<&'a str, Vec<u8>> {
    let input: String = texts.iter().flat_map(|&text| [text, "\n.byte 1\n"]).collect();
    let output = llvm_mc(name, &input, &["-show-encoding"]).expect("llvm-mc does not crash");
    let (refused, printed) = (Oracle::refused(&output), String::from_utf8(output.stdout).unwrap());
    let answers = texts.iter().zip(printed.split("\t.byte\t1\n")).enumerate();
    let bytes = |answer: &str| -> Option<Vec<u8>> {
        let list = answer.split_once("encoding: [")?.1.split_once(']')?.0;
        list.split(',').map(|byte| u8::from_str_radix(byte.get(2..)?, 16).ok()).collect()
    };
    let taken = answers.filter(|(index, _)| !refused.contains(&(2 * index)));
    taken.filter_map(|(_, (&text, answer))| Some((text, bytes(answer)?))).collect()
}

/// A comment in the oracle's text marks an operand that it could not decode.
fn usable(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.contains("/*"))
}

/// One side's text for some bytes, and what each side assembles that to.
#[derive(Debug)]
struct Side {
    text: Option<String>,
    by_us: Option<Vec<u8>>,
    by_them: Option<Vec<u8>>,
}

impl Side {
    fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    /// The oracle lacks the longest addresses of multisampled images, 1/2π for some 16-bit
    /// operands, three `ttmp` registers, some returns of atomic operations to accumulation
    /// registers, and apertures where only a register can stand.
    fn is_beyond_it(&self) -> bool {
        let (mnemonic, operands) = self.text().split_once(' ').unwrap_or_default();
        let has_aperture = operands.contains("src_shared") || operands.contains("src_private");
        operands.contains("_MSAA")
            || mnemonic.contains("16_") && operands.contains("0.159")
            || mnemonic.ends_with("b96") && operands.starts_with("ttmp")
            || mnemonic.contains("_atomic_") && operands.starts_with('a')
            || has_aperture
                && ["s_movrels_b32", "s_cbranch_join", "v_readfirstlane_b32", "v_readlane_b32"]
                    .contains(&mnemonic)
    }

    /// Whether the assemblers agree on the text, or else the oracle's fault that parts them.
    fn assemblers(&self) -> Option<Option<&'static str>> {
        let text = self.text();
        match (&self.by_us, &self.by_them) {
            (ours, theirs) if ours == theirs => Some(None),
            (Some(_), Some(_)) if text.starts_with("s_setreg_imm32") => {
                Some(Some("it reads a float as 0"))
            }
            _ if text.contains("lit(") => Some(Some("it loses `lit`")),
            (None, Some(_)) if text.contains("::") && text.contains("lds_direct") => {
                Some(Some("it reads a register that is gone"))
            }
            (None, Some(_))
                if text.contains("_barrier_")
                    && (text.contains("src_") || text.ends_with("null")) =>
            {
                Some(Some("it takes a register for a barrier's number"))
            }
            (Some(_), _) if self.is_beyond_it() => Some(Some("it lacks some operands")),
            _ => None,
        }
    }
}

/// What the two sides come to on some bytes, unless they differ for no known reason.
/// docs/amdgpu.md lists the oracle's faults.
fn verdict(bytes: &[u8], ours: &Side, theirs: &Side) -> Option<&'static str> {
    if let Some(fault) = ours.assemblers()?.or(theirs.assemblers()?) {
        return Some(fault);
    }
    let gives_them_back =
        |side: &Side| side.by_them.as_ref().is_some_and(|back| bytes.starts_with(back));
    let squeezed = |side: &Side| side.text().replace(' ', "");
    match (&ours.text, &theirs.text) {
        (None, None) => Some("both refuse"),
        _ if squeezed(ours) == squeezed(theirs) => Some("both agree"),
        (_, Some(_)) if theirs.by_them.is_none() => Some("it prints what it cannot assemble"),
        (_, Some(_)) if !gives_them_back(theirs) => Some("its text gives other bytes"),
        (Some(_), None) if gives_them_back(ours) => Some("it cannot decode what it assembles"),
        (Some(_), None) if ours.is_beyond_it() => Some("it lacks some operands"),
        _ => None,
    }
}

fn compare(name: &'static str, count: usize, rng: &mut Rng) -> Vec<String> {
    let assembler = assembler(name);
    let disassembler = Disassembler::new(target(name));
    let (mut counts, mut faults, mut decoded) = (BTreeMap::<_, usize>::new(), Vec::new(), 0);
    // It cannot disassemble these two at all, so it only judges our text.
    let is_old = name.ends_with("gfx600") || name.ends_with("gfx700");
    while decoded < count {
        let encodings: Vec<_> = (0..BATCH).map(|_| draw(&disassembler, rng)).collect();
        let text = |bytes: &Vec<u8>| Some(disassembler.decode(bytes, 0)?.object_text().to_owned());
        let ours: Vec<_> = encodings.iter().map(text).collect();
        let theirs = if is_old { ours.clone() } else { disassemble(name, &encodings) };
        decoded += theirs.iter().flatten().count();
        let by_them = assemble(name, &ours.iter().chain(&theirs).filter_map(usable).collect());
        let side = |text: &Option<String>| Side {
            text: text.clone(),
            by_us: usable(text).and_then(|text| encoding(&assembler, text).ok()),
            by_them: usable(text).and_then(|text| by_them.get(text).cloned()),
        };
        for (bytes, (ours, theirs)) in
            encodings.iter().zip(ours.iter().map(side).zip(theirs.iter().map(side)))
        {
            match verdict(bytes, &ours, &theirs) {
                Some(verdict) => *counts.entry(verdict).or_default() += 1,
                None => faults
                    .push(format!("{name} {} ours {ours:02x?} theirs {theirs:02x?}", hex(bytes))),
            }
        }
    }
    println!("{name}: {counts:?}");
    assert!(counts["both agree"] + faults.len() > count * 4 / 5, "{name}: {counts:?}");
    faults
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn random_encodings() {
    let mut rng = Rng::with_seed(std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap()));
    let count = std::env::var("SEAWAY_ENCODINGS").map_or(COUNT, |count| count.parse().unwrap());
    let names = std::env::var("SEAWAY_GPUS").map_or(GPUS.into(), |list| {
        list.split(',').map(|gpu| &*format!("amdgcn/{gpu}").leak()).collect::<Vec<_>>()
    });
    let start = |name| {
        let mut rng = rng.fork();
        std::thread::spawn(move || compare(name, count, &mut rng))
    };
    let runs: Vec<_> = names.into_iter().map(start).collect();
    let faults: Vec<_> = runs.into_iter().flat_map(|run| run.join().unwrap()).collect();
    assert!(faults.is_empty(), "{} differ:\n{}", faults.len(), faults.join("\n"));
}
