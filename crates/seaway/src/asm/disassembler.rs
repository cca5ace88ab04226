//! From bytes to instructions.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use seaway_isa::{Decoded, Machine};

use super::{Effects, Listing, Target};
use crate::Error;

/// Decodes one target's instructions.
pub struct Disassembler {
    target: Target,
    machine: Box<dyn Machine>,
}

impl Disassembler {
    /// A disassembler for a target.
    pub fn new(target: Target) -> Self {
        Self { target, machine: target.0.disassembler() }
    }

    /// The instruction that `bytes` starts with, if it is one. `address` is where it lies.
    pub fn decode(&self, bytes: &[u8], address: u64) -> Option<Instruction> {
        self.decode_with(&mut Decoded::default(), bytes, address)
    }

    /// The same with a buffer, which a loop uses again.
    fn decode_with(
        &self,
        decoded: &mut Decoded,
        bytes: &[u8],
        address: u64,
    ) -> Option<Instruction> {
        decoded.clear();
        if !self.machine.decode(bytes, decoded) {
            return None;
        }
        let has_target = |operand: &(_, _)| matches!(operand.0, seaway_isa::Operand::Target(_));
        let object_text =
            decoded.operands.iter().any(has_target).then(|| decoded.text.as_str().into());
        decoded.spell_targets_from_here(self.machine.dialect());
        Some(Instruction {
            address,
            size: decoded.size,
            words: [decoded.text.as_str(), &decoded.mnemonic].concat().into(),
            text_length: decoded.text.len(),
            object_text,
            raw_operands: decoded.operands.as_slice().into(),
            operands: OnceLock::new(),
            entry: decoded.entry,
        })
    }

    /// The instructions that `bytes` holds, up to its end or to the first bytes that are none.
    pub fn instructions<'a>(
        &'a self,
        bytes: &'a [u8],
        address: u64,
    ) -> impl Iterator<Item = Instruction> + 'a {
        let mut offset = 0;
        let mut decoded = Decoded::default();
        std::iter::from_fn(move || {
            let here = address.wrapping_add(offset as u64);
            let next = self.decode_with(&mut decoded, &bytes[offset..], here);
            next.inspect(|instruction| offset += instruction.size)
        })
    }

    /// A listing of all the bytes, with addresses. It goes on past those that are no instruction.
    pub fn listing(&self, bytes: &[u8], address: u64) -> String {
        let mut text = String::new();
        Listing::new().stream_raw(self.target, bytes, address, |part| {
            text.push_str(part);
            true
        });
        text
    }
}

impl fmt::Debug for Disassembler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Disassembler").field(&self.target).finish()
    }
}

/// A listing of an ELF object or executable, with addresses, bytes, labels and relocations.
///
/// The file's header gives the architecture and the CPU, unless `cpu` names another. A [`Listing`]
/// has more choices. Features
/// may follow a colon there, and before that the name may be left out: `:+wavefrontsize64`.
pub fn list_elf(file_name: &str, bytes: &[u8], cpu: Option<&str>) -> Result<String, Error> {
    cpu.into_iter().fold(Listing::new(), Listing::cpu).text(file_name, bytes)
}

/// One instruction. It displays as text that assembles to the same bytes.
#[derive(Clone, Debug, Eq)]
pub struct Instruction {
    address: u64,
    size: usize,
    /// Its text and then its mnemonic. Allocations are most of what decoding costs.
    words: Box<str>,
    text_length: usize,
    /// There is none if it has no target, and so only one text.
    object_text: Option<Box<str>>,
    raw_operands: Box<[(seaway_isa::Operand, Range<usize>)]>,
    operands: OnceLock<Box<[Operand]>>,
    entry: Option<seaway_isa::table::Entry>,
}

impl Instruction {
    /// Where it lies.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Its mnemonic. BPF's text has none, so there it is a name such as `add32` or `ldxw`.
    pub fn mnemonic(&self) -> &str {
        &self.words[self.text_length..]
    }

    /// The text that it displays as.
    pub fn text(&self) -> &str {
        &self.words[..self.text_length]
    }

    /// Its text as llvm-mc prints it, for an object: there a number as a target is a distance.
    pub fn object_text(&self) -> &str {
        self.object_text.as_deref().unwrap_or(self.text())
    }

    /// Its operands, in the order of its text.
    pub fn operands(&self) -> &[Operand] {
        self.operands.get_or_init(|| {
            let raw = self.raw_operands.iter().cloned();
            raw.map(|(operand, part)| Operand::new(operand, &self.words[part], self.address))
                .collect()
        })
    }

    /// What it does to the flow of control, to memory and to registers. AMDGPU's do not say.
    pub fn effects(&self) -> Option<Effects> {
        let target = self.operands().iter().find_map(|operand| match operand {
            Operand::Target(address) => Some(*address),
            _ => None,
        });
        Some(Effects::new(self.entry?.effects()?, target))
    }
}

impl PartialEq for Instruction {
    fn eq(&self, other: &Self) -> bool {
        (self.address, self.size, &self.words, &self.raw_operands, self.entry)
            == (other.address, other.size, &other.words, &other.raw_operands, other.entry)
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.text())
    }
}

/// An operand of an [`Instruction`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operand {
    /// A register.
    Register(Register),
    /// A number, a mask or a flag.
    Immediate(i64),
    /// The address that a relative operand leads to.
    Target(u64),
    /// An address that the instruction computes.
    Memory(Address),
}

impl Operand {
    fn new(operand: seaway_isa::Operand, text: &str, address: u64) -> Self {
        use seaway_isa::Operand as Raw;
        match operand {
            Raw::Register(number) => Self::Register(Register { number, name: text.to_owned() }),
            Raw::Number(value) => Self::Immediate(value),
            Raw::Target(distance) => Self::Target(address.wrapping_add_signed(distance)),
            Raw::Address(parts) => Self::Memory(Address(parts)),
        }
    }
}

/// A register.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    pub(super) number: u8,
    pub(super) name: String,
}

impl Register {
    /// Its number among the registers of its kind.
    pub fn number(&self) -> u32 {
        self.number.into()
    }

    /// Its name, as the instruction's text has it.
    pub fn name(&self) -> &str {
        &self.name
    }
}

/// The parts of a computed address. Registers have the numbers that the instruction holds, so on
/// SystemZ a 0 stands for no register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address(seaway_isa::Address);

impl Address {
    /// The base register.
    pub fn base(&self) -> u32 {
        self.0.base.into()
    }

    /// The second register, if the instruction has one.
    pub fn index(&self) -> Option<u32> {
        self.0.index.map(u32::from)
    }

    /// The number that is added.
    pub fn displacement(&self) -> i64 {
        self.0.offset.into()
    }

    /// How many bytes lie there, if the operand says so.
    pub fn length(&self) -> Option<u32> {
        (self.0.length > 0).then_some(self.0.length.into())
    }
}
