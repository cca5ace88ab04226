//! Listings: addresses, bytes, instructions, labels and relocations.

mod elf;

use std::fmt::Write;

use seaway_isa::{Decoded, Machine, Operand};

pub use elf::list_elf;

use crate::Target;

/// How many bytes the column of bytes is wide. A longer instruction pushes its text aside.
const BYTES_SHOWN: usize = 8;

/// Lists raw bytes that lie at an address.
pub fn list_raw(bytes: &[u8], address: u64, target: Target) -> String {
    let mut out = String::new();
    Code { bytes, address, labels: &[], relocations: &[], elsewhere: &[], is_image: true }
        .list(&*target.disassembler(), &mut out);
    out
}

/// A name for an address.
#[derive(Clone, Debug)]
struct Label {
    address: u64,
    name: String,
    /// The size of the data that it names, or 0 for code.
    data: u64,
}

/// A run of instructions, with what is known about it in the order of addresses.
struct Code<'a> {
    bytes: &'a [u8],
    address: u64,
    labels: &'a [Label],
    /// Each address with its relocation in words.
    relocations: &'a [(u64, String)],
    /// The labels by which targets are named.
    elsewhere: &'a [Label],
    /// Whether its text would be assembled into an image, and not into an object.
    is_image: bool,
}

impl Code<'_> {
    fn list(&self, machine: &dyn Machine, out: &mut String) {
        let (mut labels, mut relocations) = (self.labels, self.relocations);
        let (mut offset, mut decoded, mut data_end) = (0, Decoded::default(), 0);
        while offset < self.bytes.len() {
            let address = self.address.wrapping_add(offset as u64);
            while let Some(label) = labels
                .split_first()
                .map(|(first, _)| first)
                .filter(|label| label.address <= address)
            {
                let _ = writeln!(out, "\n{address:016x} <{}>:", label.name);
                data_end = offset.saturating_add(label.data as usize);
                labels = &labels[1..];
            }
            // No instruction runs over a label, so a listing finds its step again at each.
            let room = labels.first().map_or(usize::MAX, |next| (next.address - address) as usize);
            let rest = &self.bytes[offset..self.bytes.len().min(offset.saturating_add(room))];
            decoded.clear();
            if offset < data_end {
                decoded.size = BYTES_SHOWN.min(data_end - offset);
                decoded.text.push_str("<data>");
            } else if !machine.decode(rest, &mut decoded) {
                decoded.text.push_str("<invalid>");
            } else if self.is_image {
                decoded.spell_targets_from_here(machine.dialect());
            }
            let bytes = &rest[..decoded.size.clamp(1, rest.len())];
            let count = relocations
                .partition_point(|&(at, _)| at < address.saturating_add(bytes.len() as u64));
            self.line(address, bytes, &decoded, count == 0, out);
            for (at, relocation) in relocations.split_off(..count).unwrap_or_default() {
                let _ = writeln!(out, "{:10}{at:x}: {relocation}", "");
            }
            offset += bytes.len();
        }
    }

    fn line(
        &self,
        address: u64,
        bytes: &[u8],
        decoded: &Decoded,
        is_resolved: bool,
        out: &mut String,
    ) {
        let _ = write!(out, "{address:8x}: ");
        for byte in bytes {
            out.push(' ');
            out.extend(
                [byte >> 4, byte & 15]
                    .into_iter()
                    .filter_map(|digit| char::from_digit(digit.into(), 16)),
            );
        }
        out.extend(std::iter::repeat_n(' ', 3 * BYTES_SHOWN.saturating_sub(bytes.len()) + 2));
        out.push_str(&decoded.text);
        for (operand, _) in decoded.operands.iter().filter(|_| is_resolved) {
            if let Operand::Target(distance) = *operand {
                self.name_target(address.wrapping_add_signed(distance), out);
            }
        }
        out.push('\n');
    }

    /// Appends the address that a branch goes to, and the nearest label before that.
    fn name_target(&self, target: u64, out: &mut String) {
        let _ = write!(out, "  // {target:x}");
        let before =
            &self.elsewhere[..self.elsewhere.partition_point(|label| label.address <= target)];
        let _ = match before.last() {
            Some(label) if label.address == target => write!(out, " <{}>", label.name),
            Some(label) => write!(out, " <{}+{:#x}>", label.name, target - label.address),
            None => Ok(()),
        };
    }
}
