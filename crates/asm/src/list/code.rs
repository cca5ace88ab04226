//! Lists one run of instructions.

use std::fmt::Write;
use std::ops::RangeInclusive;

use seaway_isa::{Decoded, Halves, Machine, Operand};

use super::Sink;

/// How many bytes the column of bytes is wide. A longer instruction pushes its text aside.
const BYTES_SHOWN: usize = 8;

/// How much text is gathered before it is handed on.
const PAGE_SIZE: usize = 1 << 16;

/// The text that has not been handed on yet.
pub struct Page<'a> {
    pub text: String,
    /// `None` once it wants no more.
    sink: Option<Sink<'a>>,
    has_file: bool,
}

impl<'a> Page<'a> {
    pub fn new(sink: Sink<'a>) -> Self {
        Self { text: String::new(), sink: Some(sink), has_file: false }
    }

    pub fn start_file(&mut self, heading: &str) {
        let gap = if std::mem::replace(&mut self.has_file, true) { "\n" } else { "" };
        let _ = writeln!(self.text, "{gap}{heading}");
    }

    pub fn flush(&mut self) {
        self.sink.take_if(|sink| !sink(&self.text));
        self.text.clear();
    }
}

/// A name for an address.
#[derive(Clone, Debug)]
pub struct Label {
    pub address: u64,
    pub name: String,
    /// The size of what it names, or 0.
    pub size: u64,
    pub is_data: bool,
}

impl Label {
    /// The size of the data that it names, or 0 for code.
    fn data(&self) -> usize {
        if self.is_data { self.size as usize } else { 0 }
    }

    /// The data that it names, in a section that lies at `address`.
    pub fn bytes<'a>(&self, address: u64, section: &'a [u8]) -> Option<&'a [u8]> {
        section.get(self.address.wrapping_sub(address) as usize..)?.get(..self.data())
    }
}

/// An address, and some words about it.
pub type Note = (u64, String);

/// A run of instructions, with what is known about it in the order of addresses.
#[derive(Default)]
pub struct Code<'a> {
    pub bytes: &'a [u8],
    pub address: u64,
    pub labels: &'a [Label],
    /// They stand below their instructions.
    pub relocations: &'a [Note],
    /// Whole lines, which stand above their instructions.
    pub sources: &'a [Note],
    /// The labels by which targets are named.
    pub elsewhere: &'a [Label],
    /// Whether its addresses are final, so that a number which it builds may be one.
    pub is_linked: bool,
    /// Whether its text would be assembled into an image, and not into an object.
    pub is_image: bool,
}

impl Code<'_> {
    /// Lists the instructions that start in a range of addresses.
    pub fn list(&self, range: RangeInclusive<u64>, machine: &dyn Machine, page: &mut Page) {
        let (first, last) = range.into_inner();
        let mut labels = &self.labels[self.labels.partition_point(|label| label.address < first)..];
        let mut relocations =
            &self.relocations[self.relocations.partition_point(|note| note.0 < first)..];
        let mut sources = self.sources;
        let mut offset = first.saturating_sub(self.address) as usize;
        let mut data_end = 0;
        let mut decoded = Decoded::default();
        let mut halves = Halves::default();
        while offset < self.bytes.len()
            && let address = self.address.wrapping_add(offset as u64)
            && address <= last
            && page.sink.is_some()
        {
            let out = &mut page.text;
            while let Some(label) = labels.first().filter(|label| label.address <= address) {
                let _ = writeln!(out, "\n{address:016x} <{}>:", label.name);
                data_end = offset.saturating_add(label.data());
                halves = Halves::default();
                labels = &labels[1..];
            }
            if let Some((_, lines)) = take_up_to(&mut sources, address).last() {
                out.push_str(lines);
            }
            // No instruction runs over a label, so a listing finds its step again at each.
            let room = labels.first().map_or(usize::MAX, |next| (next.address - address) as usize);
            let rest = &self.bytes[offset..self.bytes.len().min(offset.saturating_add(room))];
            decoded.clear();
            let is_instruction = offset >= data_end && machine.decode(rest, &mut decoded);
            if offset < data_end {
                decoded.size = BYTES_SHOWN.min(data_end - offset);
                decoded.text.push_str("<data>");
            } else if !is_instruction {
                decoded.text.push_str("<invalid>");
            } else if self.is_image {
                decoded.spell_targets_from_here(machine.dialect());
            }
            let bytes = &rest[..decoded.size.clamp(1, rest.len())];
            let own = take_up_to(&mut relocations, address.saturating_add(bytes.len() as u64 - 1));
            let is_known = is_instruction && own.is_empty();
            let built = if is_known {
                machine.follow(bytes, address, &mut halves, &mut decoded)
            } else {
                halves = Halves::default();
                None
            };
            push_instruction(address, bytes, &decoded.text, out);
            for (operand, _) in decoded.operands.iter().filter(|_| is_known) {
                if let Operand::Target(distance) = *operand {
                    name_address(address.wrapping_add_signed(distance), self.elsewhere, out);
                }
            }
            if let Some(built) = built {
                name_address(built, if self.is_linked { self.elsewhere } else { &[] }, out);
            }
            out.push('\n');
            for (at, relocation) in own {
                let _ = writeln!(out, "          {at:x}: {relocation}");
            }
            offset += bytes.len();
            if page.text.len() >= PAGE_SIZE {
                page.flush();
            }
        }
    }
}

/// Takes the notes up to an address, and at it.
fn take_up_to<'a>(notes: &mut &'a [Note], address: u64) -> &'a [Note] {
    let count = notes.iter().take_while(|note| note.0 <= address).count();
    notes.split_off(..count).unwrap_or_default()
}

fn push_instruction(address: u64, bytes: &[u8], text: &str, out: &mut String) {
    const SPACES: &str = "                          ";
    let digit = |value: u64| char::from(b"0123456789abcdef"[value as usize & 15]);
    // The formatting machinery would take as long as all the decoding.
    let digits = (address | 1).ilog2() as usize / 4 + 1;
    out.push_str(&SPACES[..8usize.saturating_sub(digits)]);
    out.extend((0..digits).rev().map(|place| digit(address >> (4 * place))));
    out.push_str(": ");
    for &byte in bytes {
        out.extend([' ', digit(u64::from(byte) >> 4), digit(byte.into())]);
    }
    out.push_str(&SPACES[..3 * BYTES_SHOWN.saturating_sub(bytes.len()) + 2]);
    out.push_str(text);
}

/// Appends an address as a comment, with the nearest label before it.
fn name_address(address: u64, labels: &[Label], out: &mut String) {
    let _ = write!(out, "  // {address:x}");
    let _ = match labels[..labels.partition_point(|label| label.address <= address)].last() {
        Some(label) if label.address == address => write!(out, " <{}>", label.name),
        Some(label) => write!(out, " <{}+{:#x}>", label.name, address - label.address),
        None => Ok(()),
    };
}
